//! Our verifier against the reference's, on seeded mutations of valid envelopes.

use std::collections::BTreeSet;

use semaprax_tests::attestation::{Keys, Reference, SCHEMAS};
use semaprax_tests::{Random, Run, tools};
use serde_json::{Value, json};

use super::verifying::vectors;
use super::{parse, signing};

/// For each version.
const MUTATIONS: usize = 1000;
/// The reference takes at most 128 paths.
const FILES_A_RUN: usize = 125;

/// Values at the edge of some rule of the shape.
fn edge_values() -> Value {
    json!([
        null, true, false, 0, -1, 1.5, -0.0, 1e21, 9_007_199_254_740_992_u64, 9_007_199_254_740_993_u64,
        "", " ", "\u{1c}", "\u{a0}", "x", "a/b", "é🦀", "x\n", "\u{fdd0}", "i".repeat(128), "i".repeat(129),
        "passed", "failed", "skipped", "missing", "inconclusive", "stale", "verified", "incomplete", "draft",
        "executed", "self_asserted", "verifier_authoritative", "allow", "deny", "held", "semaprax-check",
        "hmac-sha256", "lamport-sha256/1", "cce.proof.v1", "cce.proof.v2",
        "continuity", "continuity:obligations:", "continuity:obligations:t", "continuity:obligations:x",
        "2024-02-29T23:59:59.000000Z", "2023-02-29T00:00:00.000000Z", "0000-01-01T00:00:00.000000Z",
        format!("sha256:{}", "0".repeat(64)), format!("sha256:{}", "A".repeat(64)), "0".repeat(64),
        [], [""], ["x"], ["x", "x"], [1], [{}], {}, { "x": 1 },
    ])
}

fn pointers(value: &Value, at: String, found: &mut Vec<String>) {
    match value {
        Value::Object(members) => members.iter().for_each(|(name, member)| {
            pointers(
                member,
                format!("{at}/{}", name.replace('~', "~0").replace('/', "~1")),
                found,
            );
        }),
        // A signature's 768 blocks would crowd out everything else.
        Value::Array(items) => items
            .iter()
            .take(4)
            .zip(0..)
            .for_each(|(item, index)| pointers(item, format!("{at}/{index}"), found)),
        _ => {}
    }
    found.push(at);
}

fn mutate_value(envelope: &mut Value, random: &mut Random) {
    let mut places = Vec::new();
    pointers(envelope, String::new(), &mut places);
    if random.below(3) == 0 {
        places.retain(|place| {
            place.is_empty() || place.starts_with("/verif") && place.matches('/').count() <= 3
        });
    }
    let edge = random.pick(edge_values().as_array().unwrap()).clone();
    match (
        envelope.pointer_mut(random.pick(&places).as_str()).unwrap(),
        random.below(3),
    ) {
        (Value::Object(members), 0) if !members.is_empty() => {
            let name = members
                .keys()
                .nth(random.below(members.len()))
                .unwrap()
                .clone();
            members.remove(&name);
        }
        (Value::Object(members), 1) => {
            let name = random.pick(&[
                "extra",
                "source",
                "control",
                "fingerprint",
                "details",
                "exit_code",
                "reason",
            ]);
            members.insert((*name).to_owned(), edge);
        }
        (Value::Array(items), 0) if !items.is_empty() => {
            drop(items.remove(random.below(items.len())))
        }
        (Value::Array(items), 1) if !items.is_empty() => items.push(random.pick(items).clone()),
        (Value::String(text), 0) => *text = text.to_uppercase(),
        (place, _) => *place = edge,
    }
}

fn mutate_text(text: &mut Vec<u8>, random: &mut Random) {
    let fragments = [
        " ",
        "\n",
        ",",
        "\"",
        "0",
        ".0",
        "e400",
        "-",
        "\\ud800",
        "\\u0061",
        "\u{feff}",
        "\"status\":\"x\",",
        "NaN",
        "}",
    ];
    let at = random.below(text.len());
    match random.below(4) {
        0 => text[at] ^= 1 << random.below(8),
        1 => drop(text.remove(at)),
        _ => drop(text.splice(at..at, random.pick(&fragments).bytes())),
    }
}

#[test]
fn our_verdicts_agree_with_the_reference() {
    SCHEMAS.into_iter().for_each(agree_on);
}

fn agree_on(schema: &str) {
    let Some(reference) = Reference::find(schema) else {
        return;
    };
    let (sandbox, hmac) = signing(|sandbox| Keys::hmac(sandbox).issuing(schema));
    let attest = |sandbox: &semaprax_tests::Sandbox, source| {
        sandbox.client(&["attest", source, "--task", "t"]).json()
    };
    let mut seeds = vec![attest(&sandbox, "good.spx"), attest(&sandbox, "bad.spx")];
    let lamport = Keys::lamport(&sandbox, 1).issuing(schema);
    let sandbox = sandbox.with_env("SEMAPRAX_ATTEST_CONFIG", &lamport.config);
    seeds.push(attest(&sandbox, "good.spx"));
    let sound = vectors("proof")
        .into_iter()
        .filter(|vector| vector["expect"]["errors"] == json!([]));
    seeds.extend(sound.map(|vector| parse(vector["document"].as_str().unwrap())));
    seeds.retain(|seed| seed["schema_version"] == schema);

    // A mutation that is signed again gets past the first two checks, and so tests the others.
    let mut random = Random::new(7);
    let mut files = Vec::new();
    let mut to_sign = Vec::new();
    for index in 0..MUTATIONS {
        let (name, way) = (format!("m/{index:04}.json"), random.below(5));
        let mut envelope = seeds[if way < 2 {
            random.below(3)
        } else {
            random.below(seeds.len())
        }]
        .clone();
        if way > 0 {
            mutate_value(&mut envelope, &mut random);
        }
        let mut text = envelope.to_string().into_bytes();
        match way {
            0 => mutate_text(&mut text, &mut random),
            1 => {}
            _ => to_sign.push(name.clone()),
        }
        sandbox.write(&name, text);
        files.push(name);
    }
    let signer = tools::repository().join("tests/e2e/attestation/sign_again.py");
    Run::of(
        sandbox
            .command(&reference.python)
            .arg("-B")
            .args([&signer, &reference.script, &hmac.secret])
            .args(to_sign),
    )
    .exits(0);

    let mut seen = BTreeSet::new();
    for (batch, files) in files.chunks(FILES_A_RUN).enumerate() {
        let (mut ours, mut theirs) = (
            sandbox.command(tools::client()),
            reference.command(&sandbox),
        );
        ours.args([
            "attestation",
            "verify",
            "--format",
            "json",
            "--expect-schema",
            schema,
        ]);
        for keys in [&hmac, &lamport].into_iter().filter(|_| batch % 4 != 0) {
            ours.args(&keys.flags);
            theirs.args(&keys.reference_flags);
        }
        let scope = if batch == 5 {
            &["--expect-project=other"][..]
        } else if batch == 1 {
            &[
                "--expect-project=shop",
                "--expect-tenant=acme",
                "--expect-task=t",
            ][..]
        } else {
            &[]
        };
        let [ours, theirs] =
            [ours, theirs].map(|mut command| Run::of(command.args(scope).args(files)));
        assert_eq!(ours.code, theirs.code);
        let (ours, theirs) = (ours.json(), theirs.json());
        for (index, file) in files.iter().enumerate() {
            let [ours, theirs] = [&ours[index], &theirs[index]].map(|answer| {
                ["file", "verdict", "errors", "checks"].map(|member| &answer[member])
            });
            assert_eq!(
                ours,
                theirs,
                "{}",
                String::from_utf8_lossy(&std::fs::read(sandbox.path(file)).unwrap())
            );
            seen.extend(
                ours[2]
                    .as_array()
                    .unwrap()
                    .iter()
                    .chain([ours[1]])
                    .map(|word| word.as_str().unwrap().to_owned()),
            );
        }
    }
    let expected = "VALID INCOMPLETE UNVERIFIED INVALID E_CJSON E_SHAPE E_DIGEST E_SIGNATURE E_UNREGISTERED E_STATUS E_PROJECT";
    assert!(
        expected.split(' ').all(|word| seen.contains(word)),
        "{seen:?}"
    );
}
