//! `semaprax-client`, as a person runs it.

use semaprax_tests::{Run, Sandbox, programs, tools};
use serde_json::{Value, json};

const SHOP: &str = include_str!("../../docs/examples/shop.spx");

fn with_shop() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("shop.spx", SHOP);
    sandbox
}

fn checked_files(report: &Value) -> Vec<&str> {
    let files = report["files"].as_array().unwrap().iter();
    let mut paths: Vec<_> = files
        .filter(|it| it["role"] == "checked")
        .map(|it| it["path"].as_str().unwrap())
        .collect();
    paths.sort_unstable();
    paths
}

#[test]
fn check_shows_a_proof_and_a_counterexample() {
    let run = with_shop().client(&["check", "shop.spx"]).exits(1);
    assert_eq!(run.stderr, "");
    insta::assert_snapshot!(run.stdout);
}

#[test]
fn check_puts_a_likely_failure_before_remote_overflows() {
    let sandbox = Sandbox::new();
    let helper = |n| format!("@id(\"stats.times{n}\") fn times{n}(a: i64) -> i64 {{ a * {n} }}\n");
    let helpers: String = (2..7).map(helper).collect();
    let mean =
        "@id(\"stats.mean\")\nfn mean(total: u8, count: u8) -> u8\n{\n    total / count\n}\n";
    sandbox.write("stats.spx", format!("module stats;\n{helpers}{mean}"));
    let check = |args: &[&str]| sandbox.client(args).exits(0).stdout;
    assert_eq!(check(&["check"]).matches("warning[").count(), 1);
    assert_eq!(
        check(&["check", "--verbose"]).matches("warning[").count(),
        6
    );

    sandbox.write("a.spx", format!("module a;\n{helpers}"));
    insta::assert_snapshot!(check(&["check"]));
}

#[test]
fn a_large_programs_goals_are_counted_and_listed_only_on_request() {
    let sandbox = Sandbox::new();
    sandbox.write("a.spx", programs::linear(51));
    let brief = sandbox.client(&["check"]).exits(0).stdout;
    assert!(
        brief.starts_with("51 functions in 1 file, 204 goals: 153 proved"),
        "{brief}"
    );
    assert_eq!(
        sandbox
            .client(&["check", "-v"])
            .stdout
            .matches(": ensures ")
            .count(),
        102
    );
    let listed = |args: &[&str]| {
        sandbox.client(args).json()["goals"]
            .as_array()
            .unwrap()
            .len()
    };
    assert_eq!(listed(&["check", "--format", "json"]), 204);
    assert_eq!(
        listed(&["call", "check", r#"{"path": "a.spx", "max_goals": 2}"#]),
        2
    );
}

#[test]
fn check_shows_compile_errors_with_their_source() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "shop.spx",
        SHOP.replace("total - voucher", "total - vuocher"),
    );
    insta::assert_snapshot!(sandbox.client(&["check"]).exits(1).stdout);
}

#[test]
fn the_printed_command_reproduces_the_counterexample() {
    let sandbox = Sandbox::new().with_env("PATH", tools::client().parent().unwrap());
    sandbox.write("-it's a $shop é.spx", SHOP);
    let report = sandbox.client(&["check"]).exits(1).stdout;
    let (_, command) = report
        .lines()
        .find_map(|line| line.split_once("= run: "))
        .unwrap();
    let run = Run::of(sandbox.command("/bin/sh").args(["-c", command])).exits(1);
    assert!(
        run.stderr.contains("semaprax.contract.v1, code 2"),
        "{run:?}"
    );
}

#[test]
fn the_overflow_in_the_languages_first_sample_reproduces() {
    let Some(sample) = tools::shared("corpus/programs/meaning.spx") else {
        return;
    };
    let (sandbox, sample) = (Sandbox::new(), sample.to_str().unwrap());
    let report = sandbox
        .client(&["check", sample, "--format", "json"])
        .exits(0)
        .json();
    let call = report["diagnostics"][0]["counterexample"]["call"]
        .as_str()
        .unwrap();
    assert!(call.starts_with("add(") && sandbox.client(&["check", sample]).stdout.contains(call));
    let outcome = sandbox
        .client(&["run", "--format", "json", sample, call])
        .exits(1)
        .json();
    assert_eq!(
        outcome["failure"],
        json!({"domain": "semaprax.arithmetic.v1", "code": 1})
    );
}

#[test]
fn a_folder_gives_its_projects_and_loose_files_once_each() {
    let sandbox = Sandbox::new();
    let manifest = "schema = \"semaprax.project.v1\"\nname = \"app\"\nentry = \"linear\"\n\
                    sources = [\"src/lib.spx\"]\nweb_exports = []\ntests = []\n";
    sandbox.write("app/semaprax.toml", manifest);
    for path in [
        "app/src/lib.spx",
        "app/scratch.spx",
        "loose.spx",
        "ünï/çode.spx",
    ] {
        sandbox.write(path, programs::linear(1));
    }
    sandbox.write(".gitignore", "build/\n*.old.spx\n");
    for ignored in ["build/shop.spx", "app/shop.old.spx", ".hidden/shop.spx"] {
        sandbox.write(ignored, SHOP);
    }
    let check = |paths: &[&str]| sandbox.client(&[&["check", "--format", "json"], paths].concat());
    for paths in [&[][..], &[".", "app", "./loose.spx", "app/src/lib.spx"]] {
        let report = check(paths).exits(0).json();
        assert_eq!(
            checked_files(&report),
            [
                "app/scratch.spx",
                "app/src/lib.spx",
                "loose.spx",
                "ünï/çode.spx"
            ]
        );
        assert_eq!(report["summary"]["proved"], 12);
    }
    assert_eq!(
        checked_files(&check(&["build/shop.spx"]).exits(1).json()),
        ["build/shop.spx"]
    );
}

#[test]
fn check_exits_2_when_it_cannot_do_the_job() {
    let sandbox = Sandbox::new();
    assert!(
        sandbox
            .client(&["check"])
            .exits(2)
            .stderr
            .contains("no source found")
    );
    sandbox.write("a.spx", programs::linear(1));
    let partial = sandbox.client(&["check", "a.spx", "absent.spx"]).exits(2);
    assert!(
        partial.stderr.contains("absent.spx") && partial.stdout.contains("3 proved"),
        "{partial:?}"
    );
    assert!(
        sandbox
            .client(&["check", "--profile", "strict"])
            .exits(2)
            .stderr
            .contains("require-static")
    );
    assert!(
        sandbox
            .client(&["--socket", "absent.sock", "check"])
            .exits(2)
            .stderr
            .contains("absent.sock")
    );
    insta::assert_snapshot!(sandbox.without_solver().client(&["check"]).exits(2).stdout);
}

#[test]
fn a_terminal_gets_progress_and_colour_but_none_of_the_sources_escapes() {
    let Some(script) = tools::optional("script") else {
        return;
    };
    let sandbox = Sandbox::new()
        .with_env("TERM", "xterm")
        .with_env("NO_COLOR", "");
    sandbox.write(
        "shop.spx",
        SHOP.replace("result >= 0\n", "result >= 0 // \x1b]0;title\x07\n"),
    );
    let mut on_terminal = sandbox.command(script);
    on_terminal
        .env("CLIENT", tools::client())
        .args(["-qec", "\"$CLIENT\" check", "/dev/null"]);
    let shown = Run::of(&mut on_terminal).exits(1).stdout;
    assert!(
        shown.contains("checking 0/") && shown.contains("\x1b[31mFAIL"),
        "{shown:?}"
    );
    assert!(
        shown.contains("title") && !shown.contains("\x1b]"),
        "{shown:?}"
    );
}

#[test]
fn run_takes_a_call_or_an_id_and_values() {
    let sandbox = with_shop();
    let run = |args: &[&str]| sandbox.client(&[&["run", "shop.spx"], args].concat());
    assert_eq!(run(&[]).exits(0).stdout, "1200\n");
    assert_eq!(run(&["discounted(200, 10)"]).exits(0).stdout, "180\n");
    assert_eq!(
        run(&["shop.discounted", "200", "10"]).exits(0).stdout,
        "180\n"
    );
    let failures = [
        &["shop.discounted", "-1", "10"][..],
        &["discounted(200)"],
        &["discounted(2, true)"],
        &["discount()"],
    ];
    let told = failures.map(|args| {
        let Run {
            code,
            stdout,
            stderr,
        } = run(args);
        format!(
            "$ run shop.spx {}\n{stdout}{stderr}exit {code}\n",
            args.join(" ")
        )
    });
    insta::assert_snapshot!(told.join("\n"));
}

#[test]
fn build_writes_the_module_that_a_certificate_binds() {
    let sandbox = with_shop();
    assert!(
        sandbox
            .client(&["build", "shop.spx"])
            .exits(0)
            .stdout
            .ends_with("  shop.wasm\n")
    );
    let engine = wasmi::Engine::default();
    let module =
        wasmi::Module::new(&engine, std::fs::read(sandbox.path("shop.wasm")).unwrap()).unwrap();
    let mut store = wasmi::Store::new(&engine, ());
    let instance = wasmi::Instance::new(&mut store, &module, &[]).unwrap();
    assert_eq!(
        instance
            .get_typed_func::<(), i64>(&store, "main")
            .unwrap()
            .call(store, ())
            .unwrap(),
        1200
    );

    sandbox
        .client(&[
            "certificate",
            "export",
            "shop.spx",
            "shop.discounted",
            "-o",
            "proof.json",
        ])
        .exits(0);
    let verify =
        |args: &[&str]| sandbox.client(&[&["certificate", "verify", "proof.json"], args].concat());
    let valid = verify(&[
        "--source",
        "shop.spx",
        "--kernel",
        "z3",
        "--artifact",
        "shop.wasm",
    ])
    .exits(0);
    insta::assert_snapshot!(valid.stdout);
    assert!(
        verify(&["--source", "shop.spx"])
            .exits(2)
            .stdout
            .starts_with("UNVERIFIED")
    );
    assert!(
        verify(&["--artifact", "shop.spx"])
            .exits(1)
            .stdout
            .starts_with("INVALID")
    );
    verify(&["--kernel", "yices"]).exits(64);
}

#[test]
fn the_references_verbs_print_its_documents_and_keep_its_exit_codes() {
    let sandbox = with_shop();
    let envelope = sandbox
        .client(&["assurance-manifest", "shop.spx"])
        .exits(0)
        .stdout;
    let called = sandbox
        .client(&["call", "manifest", r#"{"path": "shop.spx"}"#])
        .exits(0)
        .json();
    assert_eq!(envelope.strip_suffix('\n'), called["envelope"].as_str());

    let policy = sandbox
        .client(&[
            "assurance-policy",
            "shop.spx",
            "--profile",
            "require-static",
        ])
        .exits(0);
    assert_eq!(policy.json()["ci_status"], "fail");
    let diff = sandbox
        .client(&[
            "assurance-diff",
            "shop.spx",
            "shop.spx",
            "--profile",
            "report-only",
        ])
        .exits(0);
    assert_eq!(diff.json()["schema"], "semaprax.assurance-policy-delta.v1");

    sandbox
        .client(&["assurance-manifest", "absent.spx"])
        .exits(1);
    sandbox
        .client(&["assurance-manifest", "shop.spx", "--max-obligations", "1"])
        .exits(1);
    sandbox
        .client(&["assurance-manifest", "shop.spx", "--max-bytes", "04096"])
        .exits(2);
    sandbox
        .client(&["assurance-policy", "--profile", "report-only", "shop.spx"])
        .exits(2);
}

#[test]
fn each_setting_has_its_own_daemon_until_it_is_stopped() {
    let sandbox = Sandbox::new();
    assert!(
        sandbox
            .client(&["stop"])
            .exits(0)
            .stderr
            .contains("no daemon")
    );
    let first = sandbox.client(&["status"]).exits(0).json();
    let other = Run::of(
        sandbox
            .command(tools::client())
            .arg("status")
            .env("SEMAPRAX_WORKERS", "11"),
    )
    .json();
    assert_eq!(other["pool"]["workers"], 11);
    assert_eq!(sandbox.client(&["status"]).json(), first);
    sandbox.client(&["stop"]).exits(0);
    assert_ne!(
        sandbox.client(&["status"]).exits(0).json()["pid"],
        first["pid"]
    );
}

#[test]
fn a_daemon_that_cannot_start_says_why() {
    for (variable, value) in [
        ("SEMAPRAX_WORKERS", "many"),
        ("SEMAPRAX_ATTEST_CONFIG", "absent.toml"),
    ] {
        let run = Sandbox::new()
            .with_env(variable, value)
            .client(&["status"])
            .exits(2);
        assert!(run.stderr.contains(value), "{run:?}");
    }
}
