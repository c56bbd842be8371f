//! With no option given, nothing is lost, leaked or passed that should not be.

use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::net::UnixListener;
use std::process::Stdio;

use semaprax_tests::lsp::Editor;
use semaprax_tests::report::{edited, list};
use semaprax_tests::{Run, Sandbox, eventually, shop, tools};
use serde_json::json;

const PROVED: &str = "module a;\n@id(\"f\") fn f(x: i64, y: i64) -> i64\n    requires x > y && y > 0\n    ensures result > 0\n{ x - y }\n";
const FAILING: &str = "module b;\n@id(\"g\") fn g(n: u8) -> u8 { 9u8 / n }\n";

#[test]
fn no_output_replaces_what_a_check_reads() {
    let sandbox = Sandbox::new();
    shop::write(&sandbox, "shop");
    sandbox.write("a.spx", PROVED);
    sandbox.write("listed.src", format!("\u{feff}// A source.\n\n{PROVED}"));
    sandbox.write("assurance.toml", "");
    sandbox.write("b.assurance-baseline.json", "{}");
    symlink("a.spx", sandbox.path("link.json")).unwrap();
    for file in [
        "a.spx",
        "link.json",
        "listed.src",
        "assurance.toml",
        "shop/semaprax.toml",
        "b.assurance-baseline.json",
    ] {
        let before = sandbox.read(file);
        for command in [
            &["check", "a.spx"][..],
            &["build", "a.spx"],
            &["certificate", "export", "a.spx", "f"],
        ] {
            let refused = sandbox.client(&[command, &["-o", file]].concat()).exits(2);
            assert!(refused.stderr.contains("will not write"), "{refused:?}");
            assert_eq!(sandbox.read(file), before);
        }
    }
}

#[test]
fn an_output_is_whole_or_absent_and_keeps_its_link_and_mode() {
    let sandbox = Sandbox::new();
    sandbox.write("b.spx", FAILING);
    let report = sandbox.write("reports/real.json", "old");
    std::fs::set_permissions(&report, PermissionsExt::from_mode(0o600)).unwrap();
    symlink("reports/real.json", sandbox.path("out.json")).unwrap();
    sandbox
        .client(&["check", "b.spx", "--format", "json", "-o", "out.json"])
        .exits(0);
    assert!(sandbox.read("reports/real.json").contains("\"pass\""));
    assert_eq!(
        report.metadata().unwrap().permissions().mode() & 0o777,
        0o600
    );
    sandbox
        .client(&["check", "gone.spx", "--format", "json", "-o", "out.json"])
        .exits(2);
    assert!(!report.exists());
    assert!(
        sandbox
            .client(&["check", "b.spx", "-o", "/dev/stdout"])
            .exits(0)
            .stdout
            .contains("PASS")
    );

    sandbox
        .client(&["baseline", "b.spx", "--profile", "require-static"])
        .exits(0);
    let baseline = sandbox.read("b.assurance-baseline.json");
    let full_disk =
        "trap '' XFSZ; ulimit -f 0; exec \"$0\" baseline b.spx --profile require-static";
    Run::of(
        sandbox
            .command("sh")
            .args(["-c", full_disk])
            .arg(tools::client()),
    )
    .exits(2);
    assert_eq!(sandbox.read("b.assurance-baseline.json"), baseline);
}

#[test]
fn a_baseline_keeps_an_entry_until_its_finding_is_gone_and_survives_a_renamed_variable() {
    let sandbox = Sandbox::new();
    let strict = |code| {
        sandbox
            .client(&["check", "b.spx", "--profile", "require-static"])
            .exits(code)
    };
    sandbox.write("b.spx", FAILING);
    sandbox
        .client(&["baseline", "b.spx", "--profile", "require-static"])
        .exits(0);
    sandbox
        .client(&["baseline", "b.spx", "--profile", "report-only"])
        .exits(0);
    strict(0);

    sandbox.write(
        "b.spx",
        edited(&edited(FAILING, "n: u8", "parts: u8"), "/ n", "/ parts"),
    );
    assert!(!strict(0).stdout.contains("SPX-Z711"));
    // The new division has the old one's shape, but the entry is taken.
    sandbox.write(
        "b.spx",
        edited(
            &edited(FAILING, "n: u8", "m: u8, n: u8"),
            "9u8 / n",
            "9u8 / m + 9u8 / n",
        ),
    );
    assert!(strict(1).stdout.contains("division by zero in `9u8 / m`"));

    sandbox.write("b.spx", edited(FAILING, "/ n", "/ 3u8"));
    sandbox.client(&["baseline", "b.spx"]).exits(0);
    assert!(
        !sandbox
            .read("b.assurance-baseline.json")
            .contains("fingerprint")
    );
}

#[test]
fn an_incomplete_run_never_says_pass() {
    let sandbox = Sandbox::new().without_solver();
    sandbox.write("a.spx", PROVED);
    assert_eq!(
        sandbox
            .client(&["check", "--format", "json"])
            .exits(2)
            .json()["ci_status"],
        "fail"
    );
    let sarif = sandbox
        .client(&["check", "--format", "sarif"])
        .exits(2)
        .json();
    assert_eq!(sarif["runs"][0]["properties"]["ci_status"], "fail");
    sandbox.client(&["baseline"]).exits(2);
}

#[test]
fn an_assumption_expires_by_todays_date() {
    let sandbox = Sandbox::new();
    sandbox.write("a.spx", PROVED);
    let record = "id = 'old'\nowner = 'us'\nrationale = 'r'\nscope = 's'\nreview_by = 2020-01-01\ncovers = ['f']";
    sandbox.write("assurance.toml", format!("[[assumption]]\n{record}"));
    assert!(
        sandbox
            .client(&["check"])
            .exits(1)
            .stdout
            .contains("SPX-Z709")
    );
    sandbox.client(&["check", "--as-of", "2019-12-31"]).exits(0);

    let mut editor = Editor::start(&sandbox, &[]);
    editor.open("a.spx", PROVED);
    eventually("the editor is told", || {
        editor.ok("status", json!({}));
        editor
            .heard
            .iter()
            .any(|message| message.to_string().contains("SPX-Z709"))
    });
}

#[test]
fn a_group_is_served_only_within_a_root() {
    let refused = Sandbox::new()
        .server(&["serve", "--socket", "s.sock", "--group", "0"])
        .exits(1);
    assert!(refused.stderr.contains("--root /"));
}

#[test]
fn the_private_daemon_keeps_no_descriptor_of_its_first_client() {
    let sandbox = Sandbox::new();
    let holding = "exec \"$0\" status 7>job.lock";
    let status = Run::of(
        sandbox
            .command("sh")
            .args(["-c", holding])
            .arg(tools::client()),
    )
    .exits(0)
    .json();
    let open = std::fs::read_dir(format!("/proc/{}/fd", status["pid"])).unwrap();
    assert!(
        !open
            .flatten()
            .flat_map(|entry| entry.path().read_link())
            .any(|target| target.ends_with("job.lock"))
    );
}

#[test]
fn the_client_gives_up_on_a_daemon_that_says_nothing() {
    let sandbox = Sandbox::new();
    let _silent = UnixListener::bind(sandbox.path("silent.sock")).unwrap();
    let given_up = sandbox
        .client(&["status", "--socket", "silent.sock"])
        .exits(2);
    assert!(given_up.stderr.contains("has said nothing"), "{given_up:?}");
}

#[test]
fn no_format_lets_a_hidden_character_through() {
    let sandbox = Sandbox::new();
    let hidden = ['\u{1b}', '\u{9b}', '\u{202e}'];
    let noise = String::from_iter(hidden);
    sandbox.write(
        &format!("a{noise}.spx"),
        edited(FAILING, "n }", &format!("n }} // {noise}")),
    );
    for format in ["human", "json", "sarif", "junit", "github", "html"] {
        let report = sandbox
            .client(&["check", "--profile", "require-static", "--format", format])
            .exits(1)
            .stdout;
        assert!(
            report.contains("division by zero") && !report.contains(hidden),
            "{format}: {report}"
        );
    }
}

#[test]
fn text_that_changed_during_the_check_is_not_shown() {
    let sandbox = Sandbox::new();
    sandbox.write("a.spx", PROVED);
    let solver = sandbox.held_solver();
    let daemon = sandbox.serve(&["--z3", solver.path()]);
    let mut command = sandbox.command(tools::client());
    let client = command
        .args(["check", "--socket"])
        .arg(&daemon.socket)
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    eventually("a solver starts", || {
        daemon.connect().ok("status", json!({}))["pool"]["spawned"] != 0
    });
    sandbox.write("a.spx", edited(PROVED, "result > 0", "result < 0"));
    solver.mend();
    let report = String::from_utf8(client.wait_with_output().unwrap().stdout).unwrap();
    assert!(
        report.contains("has changed") && !report.contains("result < 0"),
        "{report}"
    );
}

#[test]
fn the_language_server_ends_with_its_editor() {
    let sandbox = Sandbox::new();
    for by_flag in [false, true] {
        let mut parent = sandbox.command("sleep").arg("600").spawn().unwrap();
        let flag = format!("--clientProcessId={}", parent.id());
        let mut editor = Editor::uninitialized(&sandbox, &[flag.as_str()][..usize::from(by_flag)]);
        editor.ok(
            "initialize",
            json!({"processId": (!by_flag).then(|| parent.id()), "capabilities": {}}),
        );
        parent.kill().and_then(|()| parent.wait()).unwrap();
        assert_eq!(editor.connection.wait().code(), Some(1));
    }
}

#[test]
fn an_editor_without_action_literals_gets_commands() {
    let sandbox = Sandbox::new();
    let mut editor = Editor::with_capabilities(&sandbox, &[], json!({}));
    editor.open("b.spx", FAILING);
    let place = json!({"line": 1, "character": 12});
    let asked = json!({"textDocument": {"uri": editor.uri("b.spx")}, "range": {"start": place, "end": place}});
    let actions = editor.ok("textDocument/codeAction", asked);
    assert!(
        list(&actions)
            .iter()
            .all(|action| action["command"].is_string()),
        "{actions:#}"
    );
    editor.ok(
        "workspace/executeCommand",
        json!({"command": actions[0]["command"], "arguments": actions[0]["arguments"]}),
    );
    let applied = editor
        .heard
        .iter()
        .find(|message| message["method"] == "workspace/applyEdit");
    assert!(applied.unwrap().to_string().contains("requires n"));
}
