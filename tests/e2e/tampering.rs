//! Alters each field of a document in turn and seals it again. Only the named ones may stay `VALID`.

use std::collections::BTreeSet;

use semaprax_tests::documents::{payload, reseal};
use semaprax_tests::report::text;
use semaprax_tests::{Connection, Random, Sandbox};
use serde_json::{Value, json};

const SOURCE: &str = r#"module a;
@id("max") fn max(x: i64, y: i64) -> i64 requires x != 7 ensures result >= x { if x > y { x } else { y } }
@id("same") fn same(x: i64) -> i64 ensures result > 0 ensures result == x { x }
@id("count") fn count(n: i64) -> i64 requires n >= 0 ensures result == n { let mut i = 0; while i < n { i = i + 1; 0 } i }
@id("share") fn share(n: u8) -> u8 ensures result > 9u8 { 200u8 / n }
"#;

const CONFIG: &str = r#"
[[assumption]]
id = "lucky"
owner = "us"
rationale = "it never is 7"
scope = "tests"
review_by = 2099-01-01
covers = ["max require:0"]

[[test_evidence]]
tests = ["a.tests"]
covers = ["same ensure:0"]
"#;

/// The lists of docs/certificates.md. `*` stands for any index.
const FREE_IN_A_CERTIFICATE: &[&str] = &[
    "/source/path",
    "/solver/version",
    "/limits/max_output_bytes",
    "/hints",
    "/counterexample/model",
];
const FREE_IN_AN_ENVELOPE: &[&str] = &[
    "/source/path",
    "/limits",
    "/obligations/*/methods/*/tool_version",
];

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("a.spx", SOURCE);
    sandbox.write("assurance.toml", CONFIG);
    sandbox
}

fn export(daemon: &mut Connection, id: &str, which: (&str, Value)) -> String {
    let params = json!({"path": "a.spx", "declaration_id": id, which.0: which.1});
    text(&daemon.ok("export_certificate", params)["certificate"]).to_owned()
}

fn verify(daemon: &mut Connection, certificate: &str) -> Value {
    daemon.ok(
        "verify_certificate",
        json!({"certificate": certificate, "path": "a.spx", "kernel": "z3"}),
    )
}

/// Each field by its pointer, with other values of its kind.
fn alterations(value: &Value, at: &str, random: &mut Random, found: &mut Vec<(String, Value)>) {
    let others = match value {
        Value::Null => vec![json!("invented")],
        Value::Bool(truth) => vec![json!(!truth)],
        Value::Number(number) => vec![json!(
            number.as_u64().unwrap_or(0) + 1 + random.below(2) as u64
        )],
        Value::String(text) => {
            // One character, so that a digest keeps its form.
            let mut other: Vec<_> = text.chars().chain(text.is_empty().then_some(' ')).collect();
            let at = other.len() - 1 - random.below(other.len().min(8));
            other[at] = if other[at] == '1' { '2' } else { '1' };
            vec![json!(String::from_iter(other))]
        }
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                alterations(item, &format!("{at}/{index}"), random, found);
            }
            match items.last() {
                Some(last) => vec![json!([]), items.iter().chain([last]).cloned().collect()],
                None => vec![json!(["invented"])],
            }
        }
        Value::Object(members) => {
            for (key, member) in members {
                let key = key.replace('~', "~0").replace('/', "~1");
                alterations(member, &format!("{at}/{key}"), random, found);
            }
            vec![Value::Null]
        }
    };
    found.extend(others.into_iter().map(|other| (at.to_owned(), other)));
}

/// Gives the number of alterations tried.
fn assert_only_free_fields_stay_valid(
    document: &str,
    free: &[&str],
    mut verify: impl FnMut(&str) -> Value,
) -> usize {
    assert_eq!(verify(&reseal(document, |_| {}))["verdict"], "VALID");
    let mut found = Vec::new();
    alterations(&payload(document), "", &mut Random::new(11), &mut found);
    // Sealing reads the first and writes the second.
    found.retain(|(pointer, _)| !["", "/schema", "/script_sha256"].contains(&pointer.as_str()));
    // An envelope records the solver's time limit among its `inputs`.
    found.retain(|(_, other)| {
        !other
            .as_str()
            .is_some_and(|it| it.starts_with("timeout_ms:"))
    });
    let mut accepted = BTreeSet::new();
    for (pointer, other) in &found {
        let forged = reseal(document, |forged| {
            *forged.pointer_mut(pointer).unwrap() = other.clone()
        });
        let steps = pointer
            .split('/')
            .map(|step| step.parse::<usize>().map_or(step, |_| "*"));
        let field = steps.collect::<Vec<_>>().join("/");
        if verify(&forged)["verdict"] == "VALID" && !free.iter().any(|free| field.starts_with(free))
        {
            accepted.insert(format!("{pointer} = {other}"));
        }
    }
    assert!(accepted.is_empty(), "{accepted:#?}");
    found.len()
}

#[test]
fn no_altered_certificate_stays_valid() {
    let sandbox = sandbox();
    let mut daemon = sandbox.stdio(&[]);
    let clause = || ("ensures_index", json!(0));
    for (id, which) in [
        ("max", clause()),
        ("same", clause()),
        ("count", clause()),
        ("share", ("goal", json!("safety"))),
    ] {
        let certificate = export(&mut daemon, id, which);
        let tried = assert_only_free_fields_stay_valid(&certificate, FREE_IN_A_CERTIFICATE, |it| {
            verify(&mut daemon, it)
        });
        assert!(tried > 30);
    }
}

#[test]
fn no_altered_envelope_stays_valid() {
    let sandbox = Sandbox::new();
    // Each verification proves the file afresh, so it is a small one.
    let lines = SOURCE
        .lines()
        .filter(|line| !line.contains("count") && !line.contains("share"));
    sandbox.write("a.spx", lines.collect::<Vec<_>>().join("\n"));
    sandbox.write("assurance.toml", CONFIG);
    let mut daemon = sandbox.stdio(&[]);
    let envelope = daemon.ok("manifest", json!({"path": "a.spx"}))["envelope"].take();
    let mut verify = |envelope: &str| {
        daemon.ok(
            "verify_envelope",
            json!({"envelope": envelope, "path": "a.spx"}),
        )
    };
    assert!(
        assert_only_free_fields_stay_valid(text(&envelope), FREE_IN_AN_ENVELOPE, &mut verify) > 200
    );

    let with_a_kernel = reseal(text(&envelope), |forged| {
        for obligation in forged["obligations"].as_array_mut().unwrap() {
            let methods = obligation["methods"].as_array_mut().unwrap();
            if let Some(mut invented) = methods
                .iter()
                .find(|method| method["tool"] == "z3")
                .cloned()
            {
                invented["tool"] = json!("cvc5");
                methods.push(invented);
            }
        }
    });
    assert_eq!(verify(&with_a_kernel)["verdict"], "INVALID");

    let later = json!({"schema": "semaprax.assurance-manifest.v2", "signature": ""});
    assert!(
        text(&verify(&later.to_string())["errors"][0]["message"]).contains("assurance-manifest.v2")
    );
}

#[test]
fn the_counterexample_of_one_clause_refutes_no_other() {
    let sandbox = sandbox();
    let mut daemon = sandbox.stdio(&[]);
    let [false_clause, true_clause] =
        [0, 1].map(|index| export(&mut daemon, "same", ("ensures_index", json!(index))));
    let forged = reseal(&true_clause, |forged| {
        forged["verdict"] = json!("refuted");
        forged["counterexample"] = payload(&false_clause)["counterexample"].take();
    });
    let report = verify(&mut daemon, &forged);
    assert_eq!(
        [&report["verdict"], &report["checks"]["replay"]].map(text),
        ["INVALID", "FAIL"]
    );
}

#[test]
fn a_claim_says_no_more_than_was_checked() {
    let sandbox = sandbox();
    let mut daemon = sandbox.stdio(&[]);
    let safety = export(&mut daemon, "same", ("goal", json!("safety")));
    let report = verify(&mut daemon, &safety);
    assert_eq!(
        [&report["verdict"], &report["claim"]].map(text),
        [
            "VALID",
            "fn same(x: i64) -> i64 has no failure other than its own `ensures` being false"
        ]
    );
}
