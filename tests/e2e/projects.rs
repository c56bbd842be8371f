//! Projects, their dependencies and laws, and files as people save them.

use semaprax_tests::report::{codes, diagnostic, edited, goal, list, text, verdicts};
use semaprax_tests::{Sandbox, shop, tools};
use serde_json::{Value, json};

fn with_shop() -> Sandbox {
    let sandbox = Sandbox::new();
    shop::write(&sandbox, "shop");
    sandbox
}

#[test]
fn a_project_is_found_from_any_of_its_files_and_only_exports_are_open() {
    let sandbox = with_shop();
    let mut daemon = sandbox.stdio(&[]);
    let whole = daemon.ok(
        "check",
        json!({"path": "shop", "profile": "require-static"}),
    );
    assert_eq!(whole["ci_status"], "pass");
    assert_eq!(
        goal(&whole, "shop.total", "precondition")["verdict"],
        "proved"
    );
    assert_eq!(
        goal(&whole, "shop.quote", "precondition")["reason"],
        "open_world"
    );

    let parts = ["app", "price"].map(|name| {
        daemon.ok(
            "check",
            json!({"path": format!("{name}.spx"), "cwd": sandbox.path("shop/src")}),
        )
    });
    assert_eq!(
        parts.iter().flat_map(verdicts).collect::<Vec<_>>(),
        verdicts(&whole)
    );
    assert_eq!(daemon.ok("run", json!({"path": "shop"}))["value"], "50");
}

#[test]
fn an_edit_to_one_module_is_seen_at_once_by_the_other() {
    let sandbox = with_shop();
    let mut daemon = sandbox.stdio(&[]);
    let app = json!({"path": "shop/src/app.spx"});
    assert_eq!(daemon.ok("check", app.clone())["ci_status"], "pass");
    let dearer = edited(shop::PRICE, "* 25", "* 26");
    let unsaved = daemon.ok(
        "check",
        json!({"path": "shop/src/app.spx", "overlay": {"shop/src/price.spx": dearer}}),
    );
    assert_eq!(
        goal(&unsaved, "shop.quote", "postcondition")["verdict"],
        "refuted"
    );
    assert_eq!(daemon.ok("check", app)["ci_status"], "pass");

    sandbox.write(
        "shop/src/app.spx",
        edited(shop::APP, "total(count)", "total(count - 1)"),
    );
    let price = daemon.ok(
        "check",
        json!({"path": "shop/src/price.spx", "profile": "require-static"}),
    );
    assert_eq!(
        goal(&price, "shop.total", "precondition")["counterexample"]["call"],
        "quote(0)"
    );
    assert_eq!(
        diagnostic(&price, "SPX-Z702")["location"]["path"],
        "shop/src/app.spx"
    );
    assert_eq!(price["ci_status"], "fail");
}

#[test]
fn files_as_people_save_them_give_the_same_verdicts() {
    let sandbox = with_shop();
    let mut daemon = sandbox.stdio(&[]);
    let clean = verdicts(&daemon.ok("check", json!({"path": "shop"})));
    let flat = "# the shop\nweb_exports = [\n  'shop.quote', # public\n]\nsources = ['src/price.spx', './src/app.spx']\n\
                entry = 'shop.app'\nschema = 'semaprax.project.v1'\n";
    let savers: [fn(&str) -> String; 5] = [
        str::to_owned,
        |text| text.replace('\n', "\r\n"),
        |text| format!("\u{feff}{text}"),
        |text| text.replace("    ", "\t"),
        |text| text.trim_end().to_owned(),
    ];
    for save in savers {
        for manifest in [shop::MANIFEST, flat] {
            let files = [
                ("semaprax.toml", manifest),
                ("src/app.spx", shop::APP),
                ("src/price.spx", shop::PRICE),
                ("assurance.toml", "profile = 'require-static'\n"),
            ];
            for (name, text) in files {
                sandbox.write(&format!("Läden 店/{name}"), save(text));
            }
            let report = daemon.ok("check", json!({"path": "Läden 店"}));
            assert_eq!(
                (verdicts(&report), text(&report["profile"])),
                (clean.clone(), "require-static"),
                "{report:#}"
            );
        }
    }
    let utf16: Vec<u8> = "\u{feff}module a;"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for bytes in [&utf16[..], &utf16[2..], b"module a; // caf\xe9"] {
        sandbox.write("a.spx", bytes);
        let report = daemon.ok("check", json!({"path": "a.spx"}));
        assert!(text(&diagnostic(&report, "SPX-I005")["message"]).contains("not UTF-8"));
    }
    sandbox.write(
        "a.spx",
        "module a;\r// A comment.\rfn f() -> i64 { 1 / 0 }\r",
    );
    let report = daemon.ok("check", json!({"path": "a.spx"}));
    assert!(text(&diagnostic(&report, "SPX-I005")["message"]).contains("carriage return"));
}

#[test]
fn a_fault_in_the_manifest_is_named_at_its_line() {
    let sandbox = with_shop();
    let mut daemon = sandbox.stdio(&[]);
    for (from, to, code, line) in [
        ("src/price.spx", "src/prize.spx", "SPX-I001", 9),
        ("web =", "webb =", "SPX-J120", 12),
        ("shop.quote", "shop.quota", "SPX-J100", 12),
        ("manifest.v1", "other.v1", "SPX-J100", 1),
    ] {
        sandbox.write("shop/semaprax.toml", edited(shop::MANIFEST, from, to));
        let report = daemon.ok("check", json!({"path": "shop"}));
        assert_eq!(
            (
                codes(&report, "error"),
                &diagnostic(&report, code)["location"]["line"]
            ),
            (vec![code], &json!(line))
        );
    }
}

#[test]
fn the_standard_library_resolves_from_a_checkout_and_its_absence_costs_only_its_users() {
    let sandbox = with_shop();
    let package = |name: &str, dependencies: &str, library: &str| {
        let folder = format!("std/{}", name.replace('.', "-"));
        let modules = "[modules]\nentry = 'examples'\nsources = ['src/examples.spx', 'src/lib.spx', 'src/tests.spx']\n";
        sandbox.write(
            &format!("{folder}/semaprax.toml"),
            format!("schema = 'semaprax.manifest.v1'\n[package]\nversion = '0.1.0'\nnewer = true\n{modules}[dependencies]\n{dependencies}"),
        );
        sandbox.write(
            &format!("{folder}/src/lib.spx"),
            format!("module std.{name};\n{library}"),
        );
    };
    package(
        "num",
        "",
        "@id(\"std.num.min\") fn min(a: i64, b: i64) -> i64 { if a < b { a } else { b } }
        @id(\"std.num.newer\") fn newer(a: Newer) -> i64 { newer_builtin(a) }",
    );
    package(
        "num.cap",
        "std.num = '=0.1.0'",
        "use function @id(\"std.num.min\") from std.num as min;\n@id(\"std.cap\") fn cap(a: i64) -> i64 { min(a, 100) }",
    );
    let manifest = format!(
        "{}\n[dependencies]\nstd.num.cap = \"^0.1.0\"\n",
        shop::MANIFEST
    );
    sandbox.write("shop/semaprax.toml", &manifest);
    let app = edited(
        shop::APP,
        "as total;",
        "as total;\nuse function @id(\"std.cap\") from std.num.cap as cap;",
    );
    sandbox.write(
        "shop/src/app.spx",
        edited(
            &edited(&app, " && count <= 100", ""),
            "total(count)",
            "total(cap(count))",
        ),
    );

    let missing = sandbox
        .client(&["check", "shop", "--format", "json"])
        .exits(2)
        .json();
    assert_eq!(list(&missing["diagnostics"]).len(), 1, "{missing:#}");
    assert!(text(&diagnostic(&missing, "SPX-J121")["help"]).contains("SEMAPRAX_STD"));
    assert_eq!(
        goal(&missing, "shop.quote", "postcondition")["reason"],
        "missing_dependency"
    );
    assert_eq!(
        goal(&missing, "shop.total", "postcondition")["verdict"],
        "proved"
    );

    let mut daemon = sandbox.stdio(&["--std", "std"]);
    let found = daemon.ok(
        "check",
        json!({"path": "shop", "profile": "require-static"}),
    );
    assert_eq!(
        (&found["diagnostics"], &found["summary"]["files"]),
        (&json!([]), &json!(2))
    );
    sandbox.write("shop/semaprax.toml", edited(&manifest, "^0.1.0", "^0.2.0"));
    assert_eq!(
        codes(&daemon.ok("check", json!({"path": "shop"})), "error"),
        ["SPX-J121"]
    );

    sandbox.write("shop/semaprax.toml", &manifest);
    let std = sandbox.path("std");
    sandbox
        .with_env("SEMAPRAX_STD", std)
        .client(&["check", "shop"])
        .exits(0);
}

#[test]
fn a_law_is_held_to_the_evidence_that_it_names() {
    let sandbox = with_shop();
    let manifest = edited(
        shop::MANIFEST,
        "sources = [",
        "law_sources = [\"laws.spx\"]\nsources = [\"laws.spx\", ",
    );
    sandbox.write(
        "shop/semaprax.toml",
        edited(&manifest, "manifest.v1", "manifest.v2"),
    );
    let mut daemon = sandbox.stdio(&[]);
    let total = "relational (a: i64, b: i64) a <= b || b < a";
    // The law, its evidence, its verdict, and what the default and the strictest profile say.
    let cases = [
        (total, "smt_proved", "proved", [None, None]),
        (
            total,
            "theorem_proved",
            "proved",
            [Some("warning"), Some("error")],
        ),
        (
            "relational (a: i64, b: i64) a < b || b < a",
            "runtime_guarded",
            "refuted",
            [Some("error"), Some("error")],
        ),
        (
            "relational (a: i64) a + 1 > a",
            "smt_proved",
            "refuted",
            [Some("error"), Some("error")],
        ),
        (
            "contract \"shop.total\" ensures (result: i64) result >= 0",
            "smt_proved",
            "proved",
            [None, None],
        ),
        (
            "contract \"shop.total\" requires (count: i64) count >= 0 && count <= 1000",
            "model_checked",
            "proved",
            [None, None],
        ),
        (
            "contract \"shop.quote\" requires (count: i64) count >= 0 && count <= 100",
            "smt_proved",
            "inconclusive",
            [Some("warning"), Some("warning")],
        ),
    ];
    for (law, evidence, verdict, severities) in cases {
        sandbox.write(
            "shop/laws.spx",
            format!("module shop.laws;\n@id(\"law\") law {law} evidence {evidence};"),
        );
        for (profile, severity) in ["allow-runtime-guard", "require-static"]
            .into_iter()
            .zip(severities)
        {
            let report = daemon.ok("check", json!({"path": "shop", "profile": profile}));
            assert_eq!(
                goal(&report, "law", "law")["verdict"],
                verdict,
                "{law}: {report:#}"
            );
            assert_eq!(
                report["diagnostics"][0]["severity"].as_str(),
                severity,
                "{law}: {report:#}"
            );
        }
        let exported = daemon.call(
            "export_certificate",
            json!({"path": "shop/laws.spx", "declaration_id": "law", "goal": "law"}),
        );
        if law.contains("requires") {
            assert_eq!(exported.unwrap_err().spx(), "SPX-Z105");
        } else {
            let params = json!({"certificate": exported.unwrap()["certificate"], "path": "shop/laws.spx", "kernel": "z3"});
            assert_eq!(
                daemon.ok("verify_certificate", params)["verdict"],
                "VALID",
                "{law}"
            );
        }
    }
}

#[test]
fn a_root_confines_links_imports_and_configuration() {
    let sandbox = Sandbox::new();
    shop::write(&sandbox, "inside");
    sandbox.write("outside.spx", shop::PRICE);
    sandbox.write("assurance.toml", "not even TOML");
    std::os::unix::fs::symlink("../outside.spx", sandbox.path("inside/link.spx")).unwrap();
    std::os::unix::fs::symlink("..", sandbox.path("inside/up")).unwrap();
    let mut daemon = sandbox.stdio(&["--root", "inside"]);
    assert_eq!(
        daemon.ok("check", json!({"path": "inside"}))["ci_status"],
        "pass"
    );
    let importing = |path: &str| -> Value {
        json!({"path": "inside", "overlay": {"inside/semaprax.toml": edited(shop::MANIFEST, "src/price.spx", path)}})
    };
    let paths = [
        "outside.spx",
        "gone.spx",
        "inside/../outside.spx",
        "inside/link.spx",
        "inside/up/outside.spx",
        ".",
    ];
    for params in paths
        .map(|path| json!({"path": path}))
        .into_iter()
        .chain(["../outside.spx", "link.spx"].map(importing))
    {
        assert_eq!(
            daemon.err("check", params.clone()).spx(),
            "SPX-I003",
            "{params}"
        );
    }
}

#[test]
fn a_pipe_or_an_oversized_file_is_refused_unread() {
    let sandbox = Sandbox::new();
    rustix::fs::mkfifoat(
        rustix::fs::CWD,
        sandbox.path("pipe.spx"),
        rustix::fs::Mode::RWXU,
    )
    .unwrap();
    std::fs::File::create(sandbox.path("huge.spx"))
        .unwrap()
        .set_len((16 << 20) + 1)
        .unwrap();
    let mut daemon = sandbox.stdio(&[]);
    assert_eq!(
        daemon.err("check", json!({"path": "pipe.spx"})).spx(),
        "SPX-I002"
    );
    assert_eq!(
        daemon.err("check", json!({"path": "huge.spx"})).spx(),
        "SPX-I004"
    );
}

#[test]
fn a_law_that_asks_for_a_theorem_gets_one_from_lean() {
    let Some(lean) = tools::optional("lean") else {
        return;
    };
    let sandbox = Sandbox::new();
    let manifest = "schema = 'semaprax.manifest.v2'\n[modules]\nentry = 'a'\nsources = ['a.spx']\nlaw_sources = ['laws.spx']";
    sandbox.write("semaprax.toml", manifest);
    sandbox.write("a.spx", "module a; @id(\"main\") fn main() -> i64 { 0 }");
    sandbox.write("laws.spx", "module laws; @id(\"law\") law relational (a: i64, b: i64) a <= b || b < a evidence theorem_proved;");
    let mut daemon = sandbox.stdio(&["--lean", lean.to_str().unwrap(), "--timeout-ms", "300000"]);
    let strict = json!({"path": ".", "profile": "require-static"});
    let report = daemon.ok("check", strict.clone());
    assert_eq!(
        (
            &report["diagnostics"],
            &goal(&report, "law", "law")["evidence"]
        ),
        (&json!([]), &json!("theorem_proved"))
    );
    let queries = daemon.queries();
    assert_eq!(
        (daemon.ok("check", strict), daemon.queries()),
        (report, queries)
    );
}
