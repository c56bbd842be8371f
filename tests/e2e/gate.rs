//! What `check` reports, and when it fails.

use semaprax_tests::Sandbox;
use semaprax_tests::report::{codes, diagnostic, edited, goal, list, text};
use serde_json::{Value, json};

const PROFILES: [&str; 4] = [
    "require-static",
    "allow-runtime-guard",
    "allow-test-evidence",
    "report-only",
];

fn program(functions: &str) -> Value {
    json!({"path": "a.spx", "text": format!("module a;\n{functions}")})
}

#[test]
fn each_kind_of_finding_fails_the_profiles_that_it_should() {
    let guarded = "@id(\"f\") fn f(x: i64) -> i64 requires x > 0 ensures result > 0 { x }";
    // The program, its finding, and how many profiles fail it, from the strictest.
    let cases = [
        (guarded.to_owned(), None, 0),
        (
            format!("{guarded} @id(\"m\") fn main() -> i64 {{ f(1) }}"),
            None,
            0,
        ),
        (
            format!("{guarded} @id(\"g\") fn g(x: i64) -> i64 {{ f(x) }}"),
            Some("SPX-Z702"),
            1,
        ),
        (
            "@id(\"f\") fn f(x: i64) -> i64 { x + 1 }".to_owned(),
            Some("SPX-Z702"),
            1,
        ),
        (
            edited(guarded, "x > 0", "x > 0 && x < 0"),
            Some("SPX-Z705"),
            1,
        ),
        (edited(guarded, "x > 0", "x >= 0"), Some("SPX-Z701"), 3),
        (
            format!("{guarded} @id(\"m\") fn main() -> i64 {{ f(0) }}"),
            Some("SPX-Z703"),
            3,
        ),
        (
            "@id(\"m\") fn main() -> i64 requires false { 0 }".to_owned(),
            Some("SPX-Z703"),
            3,
        ),
        (
            "@id(\"f\") fn f() -> i64 yields i64 -> i64 { yield 1 }".to_owned(),
            Some("SPX-Z706"),
            3,
        ),
        (
            "@id(\"f\") fn f() -> i64 { true }".to_owned(),
            Some("SPX-T103"),
            4,
        ),
    ];
    let sandbox = Sandbox::new();
    let mut daemon = sandbox.stdio(&[]);
    for (functions, code, failing) in cases {
        for (rank, profile) in PROFILES.into_iter().enumerate() {
            let mut params = program(&functions);
            params["profile"] = profile.into();
            let report = daemon.ok("check", params);
            let (status, severity) = if rank < failing {
                ("fail", "error")
            } else {
                ("pass", "warning")
            };
            assert_eq!(
                report["ci_status"], status,
                "{functions} under {profile}: {report:#}"
            );
            assert_eq!(
                codes(&report, severity),
                Vec::from_iter(code),
                "{functions} under {profile}"
            );
            assert_eq!(report["incomplete"], json!([]));
        }
    }
}

#[test]
fn a_counterexample_has_the_shape_that_scripts_rely_on() {
    let functions = "@id(\"app.f\")\nfn f(z: bool, a: i64) -> i64 requires z && a > -2\n    ensures result >= 0\n{ a }";
    let report = Sandbox::new().stdio(&[]).ok("check", program(functions));
    assert_eq!(report["schema"], "semaprax.assurance-check.v1");
    assert_eq!(report["profile"], "allow-runtime-guard");
    let refuted = goal(&report, "app.f", "postcondition");
    assert_eq!(
        (&refuted["index"], &refuted["reason"]),
        (&json!(0), &Value::Null)
    );
    assert_eq!(
        (&refuted["location"]["line"], &refuted["location"]["column"]),
        (&json!(4), &json!(5))
    );
    let model = json!([{"name": "a", "sort": "int", "value": "-1"}, {"name": "z", "sort": "bool", "value": "true"}]);
    let expected = json!({"kind": "ensures_violated", "detail": null, "ensures_index": 0, "model": model, "args": ["true", "-1"]});
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(refuted["counterexample"].get(key), Some(value), "{key}");
    }
    assert_eq!(
        goal(&report, "app.f", "precondition")["reason"],
        "open_world"
    );
}

#[test]
fn the_one_failure_that_an_export_reaches_is_not_buried() {
    let overflows: String = (0..12)
        .map(|n| format!("@id(\"o{n}\") fn o{n}(x: i64) -> i64 {{ x + {} }}\n", n + 1))
        .collect();
    let source = format!(
        "module a;\n{overflows}@id(\"share\") fn share(n: i64) -> i64 {{ 100 / n }}\n\
         @id(\"api\") fn api(n: i64) -> i64 requires n > 0 && n < 9 {{ share(n - 3) + o0(n) }}\n\
         @id(\"main\") fn main() -> i64 {{ api(1) }}"
    );
    let sandbox = Sandbox::new();
    sandbox.write("a.spx", source);
    sandbox.write(
        "semaprax.toml",
        "schema = 'semaprax.project.v1'\nentry = 'a'\nsources = ['a.spx']\nweb_exports = ['api']",
    );
    let report = sandbox
        .client(&["check", "--format", "json"])
        .exits(0)
        .json();
    let found = list(&report["diagnostics"]);
    assert_eq!(
        found[0]["message"],
        "`share(0)` fails: division by zero in `100 / n`"
    );
    assert_eq!(
        (&found[0]["reach"], &found[0]["reached_by"]),
        (&json!("reached"), &json!("api(3)"))
    );
    assert_eq!(
        found
            .iter()
            .filter(|found| found["reach"] == "unreached")
            .count(),
        12
    );
    assert_eq!(
        found.iter().filter(|found| found["brief"] != true).count(),
        1
    );

    assert!(found.iter().all(|found| found["declaration_id"] != "api"));
    let in_caller = goal(&report, "api", "safety");
    let chain: Vec<_> = list(&in_caller["counterexample"]["trace"])
        .iter()
        .map(|step| text(&step["message"]))
        .collect();
    assert_eq!(chain, ["calls `share`", "division by zero"]);
    let run = sandbox
        .client(&["run", "a.spx", "api(3)", "--format", "json"])
        .exits(1)
        .json();
    assert_eq!(
        run["failure"],
        json!({"domain": "semaprax.arithmetic.v1", "code": 4})
    );
}

#[test]
fn the_suggested_clause_fits_any_layout_and_makes_the_function_safe() {
    let layouts = [
        (
            "fn f(n: i64) -> i64\n{\n    100 / n\n}",
            "fn f(n: i64) -> i64\n    requires X\n{\n    100 / n\n}",
        ),
        (
            "fn f(n: i64) -> i64 {\r\n100 / n }",
            "fn f(n: i64) -> i64\r\n    requires X\r\n{\r\n100 / n }",
        ),
        (
            "fn f(n: i64) -> i64 ensures true { 100 / n }",
            "fn f(n: i64) -> i64 requires X ensures true { 100 / n }",
        ),
        (
            "fn f(n: i64) -> i64\n\trequires 100 / n > 1\n{ n }",
            "fn f(n: i64) -> i64\n\trequires X\n\trequires 100 / n > 1\n{ n }",
        ),
    ];
    let sandbox = Sandbox::new();
    let mut daemon = sandbox.stdio(&[]);
    for (before, after) in layouts {
        let mut source = format!("module a; @id(\"f\") {before}");
        let report = daemon.ok("check", json!({"path": "a.spx", "text": source}));
        let fix: semaprax_protocol::Fix =
            serde_json::from_value(diagnostic(&report, "SPX-Z702")["fix"].clone()).unwrap();
        source.replace_range(
            semaprax_protocol::LineIndex::new(&source).range(&fix.location),
            &fix.text,
        );
        assert_eq!(
            source,
            format!("module a; @id(\"f\") {}", after.replace('X', &fix.requires))
        );
        let report = daemon.ok("check", json!({"path": "a.spx", "text": source}));
        assert_eq!(goal(&report, "f", "safety")["verdict"], "proved");
    }
}

#[test]
fn a_written_invariant_that_fails_is_named_with_the_step() {
    let counting = "@id(\"f\") fn f(n: i64) -> i64 requires n >= 0 ensures result == n {
        let mut i = 0;
        //@ invariant HINT
        while i < n { i = i + 1; 0 }
        i
    }";
    let sandbox = Sandbox::new();
    let mut daemon = sandbox.stdio(&[]);
    for (hint, step) in [
        ("i > 0", "false before the first pass, with `i = 0`"),
        ("i < 5", "false after 5 passes, with `i = 5`"),
    ] {
        let report = daemon.ok("check", program(&edited(counting, "HINT", hint)));
        let message = text(&diagnostic(&report, "SPX-Z710")["message"]);
        assert!(
            message.contains(hint) && message.ends_with(step),
            "{message}"
        );
        assert_eq!(goal(&report, "f", "postcondition")["verdict"], "proved");
        assert_eq!(report["loops"][0]["location"]["line"], 5);
    }
}

#[test]
fn unchecked_code_is_counted_stays_open_and_costs_no_other_function() {
    let source = program(
        "@id(\"odd\") fn odd(y: i64) -> i64 yields i64 -> i64 ensures result == y { yield y }
         @id(\"plain\") fn plain(x: i64) -> i64 ensures result == x { x }",
    );
    let sandbox = Sandbox::new();
    let mut daemon = sandbox.stdio(&[]);
    let report = daemon.ok("check", source.clone());
    assert_eq!(
        (
            &report["summary"]["unchecked_functions"],
            &report["summary"]["unchecked"]
        ),
        (&json!(1), &json!(2))
    );
    assert!(text(&diagnostic(&report, "SPX-Z706")["message"]).contains("`yields`"));
    assert_eq!(goal(&report, "plain", "postcondition")["verdict"], "proved");

    let envelope = daemon.ok("manifest", source);
    let payload = semaprax_tests::documents::payload(text(&envelope["envelope"]));
    let of_odd = list(&payload["obligations"])
        .iter()
        .filter(|obligation| obligation["declaration_id"] == "odd");
    let classes: Vec<_> = of_odd
        .map(|obligation| text(&obligation["classification"]))
        .collect();
    assert_eq!(classes, ["runtime_guarded", "open", "open"]);
}

#[test]
fn a_broken_function_leaves_the_others_their_verdicts_and_is_an_error_of_other_methods() {
    let source = program(
        "@id(\"bad\") fn bad() -> i64 { 1 + }\n@id(\"good\") fn good(x: i64) -> i64 ensures result == x { x }",
    );
    let sandbox = Sandbox::new();
    let mut daemon = sandbox.stdio(&[]);
    let report = daemon.ok("check", source.clone());
    assert_eq!(codes(&report, "error"), ["SPX-P201"]);
    assert_eq!(goal(&report, "good", "postcondition")["verdict"], "proved");
    for method in ["manifest", "run", "compile"] {
        assert_eq!(daemon.err(method, source.clone()).spx(), "SPX-P201");
    }
}

#[test]
fn run_takes_an_id_a_name_or_a_call_and_refuses_what_is_no_input() {
    let source = program(
        "@id(\"span\") record Span { @id(\"lo\") lo: i64, @id(\"hi\") hi: i64, } requires lo <= hi
         @id(\"a.width\") fn width(s: Span, pad: u8) -> i64 { s.hi - s.lo + i64_from_u8(pad) }
         @id(\"a.deep\") fn deep(n: i64) -> i64 { deep(n) }",
    );
    let sandbox = Sandbox::new();
    let mut daemon = sandbox.stdio(&[]);
    let mut run = |mut params: Value| {
        params
            .as_object_mut()
            .unwrap()
            .extend(source.as_object().unwrap().clone());
        daemon.call("run", params)
    };
    let args = json!(["Span { lo: 1, hi: 3 }", "4u8"]);
    for asked in [
        json!({"function": "a.width", "args": args}),
        json!({"function": "width", "args": args}),
        json!({"call": "width(Span { lo: 1, hi: 3 }, 4u8)"}),
    ] {
        assert_eq!(run(asked).unwrap(), json!({"value": "6"}));
    }
    let deep = run(json!({"call": "deep(0)"})).unwrap();
    assert_eq!(
        (&deep["capacity"], &deep["diagnostic"]["code"]),
        (&json!("depth"), &json!("SPX-Z731"))
    );
    for (call, cause) in [
        ("width(Span { lo: 3, hi: 1 }, 4u8)", "invariant"),
        ("width(Span { lo: 1, hi: 3 }, 400)", "pad: u8"),
        ("width()", "takes 2 values"),
        ("height()", "no function"),
    ] {
        let error = run(json!({"call": call})).unwrap_err();
        assert!(
            error.spx() == "SPX-Z721" && error.message.contains(cause),
            "{error:?}"
        );
    }
    assert_eq!(run(json!({})).unwrap_err().spx(), "SPX-T105");
}

#[test]
fn a_long_call_chain_keeps_its_ends() {
    let source = program(
        "@id(\"down\") fn down(n: i64) -> i64 requires n >= 0 && n <= 99 { if n > 0 { down(n - 1) } else { 1 / n } }
         @id(\"main\") fn main() -> i64 { down(99) }",
    );
    let report = Sandbox::new().stdio(&[]).ok("check", source);
    let failure = diagnostic(&report, "SPX-Z703");
    let chain: Vec<_> = list(&failure["counterexample"]["trace"])
        .iter()
        .map(|step| text(&step["message"]))
        .collect();
    assert_eq!(
        (chain.len(), chain[11], chain[23]),
        (24, "leads on through 77 more calls", "division by zero")
    );
    assert_eq!(
        failure["location"],
        failure["counterexample"]["trace"][23]["location"]
    );
}
