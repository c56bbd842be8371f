use serde_json::Value;

use super::*;

fn canonical(text: &str) -> Result<String, String> {
    parse(text.as_bytes()).map(|value| value.canonical())
}

#[test]
fn what_two_readers_could_see_differently_is_refused() {
    let too_deep = "[".repeat(100_000);
    let too_long = format!("\"{}\"", "a".repeat(1 << 20));
    for (text, why) in [
        (r#"{"x":{"a":1,"\u0061":2}}"#, "repeated"),
        (r#""\ud83e""#, "surrogate"),
        (r#""\udd80\ud83e""#, "surrogate"),
        (r#""\ud83e\u0041""#, "surrogate"),
        (r#"{"\ufdd0":0}"#, "noncharacter"),
        (r#""\ud83f\udffe""#, "noncharacter"),
        ("\"\u{10ffff}\"", "noncharacter"),
        ("9007199254740993", "exactly"),
        ("-1152921504606847000", "exactly"),
        ("1e400", "too large"),
        ("\u{feff}0", "byte-order mark"),
        ("0 0", "trailing"),
        ("[1,]", "no JSON value"),
        ("NaN", "no JSON value"),
        ("01", "leading zero"),
        (r#""\u+041""#, "hex"),
        ("\"\t\"", "control"),
        (&too_deep, "nesting"),
        (&too_long, "1 MiB"),
    ] {
        let error = canonical(text).unwrap_err();
        assert!(error.contains(why), "{why}: {error}");
    }
}

#[test]
fn canonical_form_follows_ecmascript() {
    let deep = "[".repeat(128) + &"]".repeat(128);
    for (text, expected) in [
        (
            "[-0, -0.0, 1e21, 1E-7, 1e-6, 1e-400, 1.50]",
            "[0,0,1e+21,1e-7,0.000001,0,1.5]",
        ),
        (
            "[9007199254740992, 9007199254740993.0]",
            "[9007199254740992,9007199254740992]",
        ),
        ("18446744073709551616", "18446744073709552000"),
        (
            r#"{"\uff21":0, "\ud83e\udd80":1, "":2}"#,
            r#"{"":2,"🦀":1,"Ａ":0}"#,
        ),
        (
            r#""\/\u0008\u001F\u007f\u2028""#,
            "\"/\\b\\u001f\u{7f}\u{2028}\"",
        ),
        (&deep, &deep),
    ] {
        assert_eq!(canonical(text).as_deref(), Ok(expected));
    }
}

/// Whatever we accept, serde_json accepts and another implementation canonicalises alike. Whatever
/// serde_json accepts, we refuse only by a rule of I-JSON.
fn agrees_with_independent_libraries(bytes: &[u8]) {
    const STRICTER: [&str; 4] = ["repeated", "noncharacter", "exactly", "1 MiB"];
    match (parse(bytes), serde_json::from_slice::<Value>(bytes)) {
        (Ok(ours), Ok(theirs)) => assert_eq!(
            ours.canonical(),
            serde_json_canonicalizer::to_string(&theirs).unwrap()
        ),
        (Err(error), Ok(_)) => assert!(STRICTER.iter().any(|rule| error.contains(rule)), "{error}"),
        (Ok(_), Err(error)) => assert!(error.to_string().contains("recursion limit"), "{error}"),
        (Err(_), Err(_)) => {}
    }
}

#[test]
fn every_short_sequence_of_fragments_agrees_with_independent_libraries() {
    const FRAGMENTS: [&str; 20] = [
        "",
        "{",
        "}",
        "[",
        "]",
        ",",
        "\"a\":",
        "\"",
        "\\",
        "\\ud83e",
        "\\udd80",
        "é",
        "\n",
        "-",
        "0",
        "9007199254740993",
        ".",
        "e",
        "null",
        "1234567",
    ];
    for case in 0..FRAGMENTS.len().pow(4) {
        let text: String = (0..4)
            .map(|place| FRAGMENTS[case / FRAGMENTS.len().pow(place) % FRAGMENTS.len()])
            .collect();
        agrees_with_independent_libraries(text.as_bytes());
    }
}

/// Random bytes seldom get past the first one, so this edits a document that uses every rule.
/// `BOLERO_RANDOM_ITERATIONS` makes it run longer, and `cargo bolero test` guides it by coverage.
#[test]
fn fuzz() {
    const SEED: &str = r#"{"a":[0,-0,1.5e-7,1E21,9007199254740992,4.9e-324,true,null,[],{}],"b":{"\u0061":"\ud83e\udd80\n\/\u001f","🦀":"\ufdcf","Ａ":"é\\"}}"#;
    const ALPHABET: &[u8] = br#"{}[],:"\u0123456789abdefE+-. "#;
    bolero::check!()
        .with_type::<(u8, [(u8, u8, u8); 4])>()
        .for_each(|&(count, edits)| {
            let mut text = SEED.as_bytes().to_vec();
            for &(way, at, byte) in &edits[..=usize::from(count) % edits.len()] {
                let (at, likely) = (
                    usize::from(at) % text.len(),
                    ALPHABET[usize::from(byte) % ALPHABET.len()],
                );
                match way % 5 {
                    0 => text[at] = byte,
                    1 => text[at] = likely,
                    2 => text.insert(at, likely),
                    3 => drop(text.drain(at..=at)),
                    _ => drop(text.splice(at..at, SEED.bytes().skip(byte.into()).take(12))),
                }
            }
            agrees_with_independent_libraries(&text);
        });
}
