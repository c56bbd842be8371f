//! The report formats, each read back by a program that is not ours.

mod recipe;

use semaprax_tests::{Run, Sandbox, tools};
use serde_json::{Value, json};

const SHOP: &str = include_str!("shop.spx");

/// It would close an element, an attribute, a CDATA section or a workflow command, or open a link.
const HOSTILE: &str = "</script></pre><img src=x onerror=alert(1)>'\" ]]> &amp; {{7*7}} [a](b) %0A\n::error::x\u{1b}[31m\u{ffff}";
const HOSTILE_FILE: &str = "a <b>&\"c\", 100%: é#.spx";

fn shop() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("src/shop.spx", SHOP);
    sandbox
}

/// The text stands in an id, a comment, a counterexample and a file's name.
fn hostile() -> Sandbox {
    let sandbox = Sandbox::new();
    let (literal, comment) = (format!("{HOSTILE:?}"), HOSTILE.replace('\n', " "));
    let function = format!("fn echo(s: string) -> bool ensures result {{ s != {literal} }}");
    let always = format!("fn text() -> string ensures string_len(result) == 0 {{ {literal} }}");
    sandbox.write(
        HOSTILE_FILE,
        format!("module m;\n// {comment}\n@id({literal})\n{always}\n@id(\"m.echo\")\n{function}\n"),
    );
    sandbox
}

/// What the independent reader of this format makes of the report. None means skip the test.
fn read_back(sandbox: &Sandbox, format: &str, code: i32) -> Option<Value> {
    let python = tools::python_with(match format {
        "sarif" => "sarif-pydantic",
        "junit" => "junitparser",
        _ => tools::optional("chromium").map(|_| "playwright")?,
    })?;
    let file = format!("report.{format}");
    sandbox
        .client(&["check", "--format", format, "-o", &file])
        .exits(code);
    let reader = tools::repository().join("tests/e2e/reports/read_back.py");
    Some(
        Run::of(sandbox.command(python).arg(reader).arg(file))
            .exits(0)
            .json(),
    )
}

fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

#[test]
fn sarif_holds_every_diagnostic_where_it_is() {
    let sandbox = Sandbox::new();
    let breaks_a_requires =
        r#"@id("shop.free") fn free(price: i64) -> i64 { discounted(price, 100) }"#;
    sandbox.write("src/shop.spx", [SHOP, breaks_a_requires].concat());
    let Some(log) = read_back(&sandbox, "sarif", 1) else {
        return;
    };
    let report = sandbox
        .client(&["check", "--format", "json"])
        .exits(1)
        .json();
    let run = &log["runs"][0];
    assert_eq!(
        items(&run["results"]).len(),
        items(&report["diagnostics"]).len()
    );
    for (result, diagnostic) in items(&run["results"])
        .iter()
        .zip(items(&report["diagnostics"]))
    {
        let (place, location) = (
            &result["locations"][0]["physicalLocation"],
            &diagnostic["location"],
        );
        assert_eq!(
            [
                &result["ruleId"],
                &result["level"],
                &place["region"]["startLine"],
                &place["region"]["startColumn"]
            ],
            [
                &diagnostic["code"],
                &diagnostic["severity"],
                &location["line"],
                &location["column"]
            ]
        );
        assert_eq!(place["artifactLocation"]["uri"], "src/shop.spx");
        assert!(
            items(&run["tool"]["driver"]["rules"])
                .iter()
                .any(|rule| rule["id"] == result["ruleId"])
        );
    }
    let has = |member: &str| {
        items(&run["results"])
            .iter()
            .any(|result| result.get(member).is_some())
    };
    assert!(
        ["codeFlows", "fixes", "partialFingerprints"]
            .into_iter()
            .all(has),
        "{run:#}"
    );

    sandbox.client(&["baseline", "src/shop.spx"]).exits(0);
    let excused = read_back(&sandbox, "sarif", 0).unwrap();
    assert!(
        items(&excused["runs"][0]["results"])
            .iter()
            .any(|result| result["suppressions"][0]["kind"] == "external")
    );
}

#[test]
fn junit_has_a_case_for_each_goal_and_fails_as_the_gate_does() {
    let sandbox = shop();
    let Some(cases) = read_back(&sandbox, "junit", 1) else {
        return;
    };
    let goals = &sandbox.client(&["check", "--format", "json"]).json()["goals"];
    assert_eq!(items(&cases).len(), items(goals).len());
    let failed: Vec<_> = items(&cases)
        .iter()
        .filter(|case| case["outcome"] == "Failure")
        .collect();
    assert_eq!(
        failed.iter().map(|case| &case["name"]).collect::<Vec<_>>(),
        ["shop.amount_due: ensures 0"]
    );
    assert!(
        text(&failed[0]["message"]).starts_with("refuted: amount_due("),
        "{failed:?}"
    );

    sandbox.write("src/shop.spx", "module shop;\nfn f() -> i64 { true }\n");
    let cases = read_back(&sandbox, "junit", 1).unwrap();
    assert!(
        items(&cases)
            .iter()
            .any(|case| case["outcome"] == "Failure" && text(&case["text"]).contains("SPX-T103")),
        "{cases}"
    );
}

#[test]
fn a_check_that_could_not_be_done_looks_clean_in_no_format() {
    let sandbox = shop().without_solver();
    assert!(
        sandbox
            .client(&["check", "--format", "github"])
            .exits(2)
            .stdout
            .starts_with("::error title=incomplete::")
    );
    if let Some(log) = read_back(&sandbox, "sarif", 2) {
        assert_eq!(
            log["runs"][0]["invocations"][0]["executionSuccessful"],
            false
        );
    }
    if let Some(cases) = read_back(&sandbox, "junit", 2) {
        assert!(items(&cases).iter().any(|case| case["outcome"] == "Error"));
    }
    assert!(
        sandbox
            .client(&["check", "--format", "html"])
            .exits(2)
            .stdout
            .contains("<title>INCOMPLETE")
    );
}

#[test]
fn the_page_shows_totals_verdicts_counterexamples_and_invariants_in_place() {
    let sandbox = shop();
    let Some(page) = read_back(&sandbox, "html", 1) else {
        return;
    };
    let summary = &sandbox.client(&["check", "--format", "json"]).json()["summary"];
    assert_eq!(page["status"], "FAIL");
    assert_eq!(
        page["totals"],
        json!([summary["proved"], summary["refuted"]])
    );
    assert_eq!([&page["requests"], &page["dead_links"]], [&json!([]); 2]);

    let lines = items(&page["lines"]);
    assert_eq!(
        lines
            .iter()
            .map(|line| text(&line["text"]))
            .collect::<Vec<_>>(),
        SHOP.lines().collect::<Vec<_>>()
    );
    let line = |wanted: &str| {
        lines
            .iter()
            .find(|line| text(&line["text"]).trim() == wanted)
            .unwrap()
    };
    let (proved, refuted) = (
        line("ensures result >= 0 && result <= price"),
        line("ensures result >= 0"),
    );
    assert_eq!(
        [&proved["badges"], &refuted["badges"]],
        [&json!(["proved"]), &json!(["refuted"])]
    );
    assert!(proved["colour"] != refuted["colour"] && proved["colour"] != lines[0]["colour"]);
    assert!(text(&refuted["note"]).contains("amount_due("), "{refuted}");
    assert!(text(&line("while left >= size {")["note"]).contains("invariant"));
}

#[test]
fn hostile_text_stays_text_in_the_page() {
    let sandbox = hostile();
    let Some(page) = read_back(&sandbox, "html", 1) else {
        return;
    };
    assert_eq!(
        [&page["foreign"], &page["requests"], &page["dead_links"]],
        [&json!([]); 3]
    );
    let source = sandbox.read(HOSTILE_FILE).replace('\u{1b}', "\u{fffd}");
    assert_eq!(
        items(&page["lines"])
            .iter()
            .map(|line| text(&line["text"]))
            .collect::<Vec<_>>(),
        source.lines().collect::<Vec<_>>()
    );
    assert!(text(&page["text"]).contains(HOSTILE_FILE));
    let id = HOSTILE.lines().next().unwrap();
    assert!(
        items(&page["titles"])
            .iter()
            .any(|title| text(title).starts_with(id)),
        "{}",
        page["titles"]
    );
}

#[test]
fn hostile_text_stays_text_in_the_other_formats() {
    let sandbox = hostile();
    let report = sandbox
        .client(&["check", "--format", "json"])
        .exits(1)
        .json();
    let annotations = sandbox
        .client(&["check", "--format", "github"])
        .exits(1)
        .stdout;
    let lines: Vec<_> = annotations.lines().collect();
    let (headline, commands) = lines.split_last().unwrap();
    assert!(headline.starts_with("FAIL under") && !annotations.contains('\u{1b}'));
    assert_eq!(commands.len(), items(&report["diagnostics"]).len());
    assert!(
        commands[0].starts_with("::error file=a <b>&\"c\"%2C 100%25%3A é#.spx,line=4,"),
        "{annotations}"
    );
    assert!(commands[0].contains("%250A"));

    if let Some(log) = read_back(&sandbox, "sarif", 1) {
        let result = &log["runs"][0]["results"][0];
        assert_eq!(
            result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"],
            "a%20%3Cb%3E%26%22c%22%2C%20100%25%3A%20%C3%A9%23.spx"
        );
        assert_eq!(
            result["locations"][0]["logicalLocations"][0]["fullyQualifiedName"],
            HOSTILE
        );
        assert!(
            text(&result["message"]["text"]).contains(r"{{{{7*7}}}} \[a\](b)"),
            "{result}"
        );
    }
    if let Some(cases) = read_back(&sandbox, "junit", 1) {
        let id = HOSTILE.lines().next().unwrap();
        assert!(
            items(&cases)
                .iter()
                .any(|case| text(&case["name"]).starts_with(id)
                    && text(&case["suite"]).ends_with(HOSTILE_FILE)),
            "{cases}"
        );
    }
}
