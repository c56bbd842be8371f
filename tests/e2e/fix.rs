//! `fix`.

use std::process::Stdio;

use semaprax_tests::report::edited;
use semaprax_tests::{Sandbox, eventually, shop, tools};
use serde_json::json;

const SOURCE: &str = "\u{feff}module a; // é\r\n\r\n@id(\"a.share\")\r\nfn share(n: u8) -> u8 // Whole parts.\r\n{\r\n\t9u8 / n\r\n}\r\n\r\n\
    @id(\"a.rest\")\r\nfn rest(n: u8) -> u8\r\n  ensures result < 9u8\r\n{ 8u8 % n }";

#[test]
fn it_adds_only_the_clauses_and_the_diff_writes_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("a.spx", SOURCE);
    let diff = sandbox.client(&["fix", "--diff"]).exits(0).stdout;
    assert_eq!(
        (diff.matches("\n+ ").count(), sandbox.read("a.spx").as_str()),
        (2, SOURCE),
        "{diff}"
    );

    sandbox.client(&["fix", "--function", "a.rest"]).exits(0);
    assert_eq!(sandbox.read("a.spx").matches("requires").count(), 1);
    sandbox.client(&["fix", "a.spx"]).exits(0);
    let fixed = sandbox.read("a.spx");
    let (added, kept): (Vec<_>, Vec<_>) = fixed
        .split_inclusive('\n')
        .partition(|line| line.contains("requires"));
    assert!(
        added.len() == 2 && added.iter().all(|line| line.ends_with("\r\n")),
        "{fixed}"
    );
    assert_eq!(kept.concat(), SOURCE);
    sandbox
        .client(&["check", "--profile", "require-static"])
        .exits(0);
    sandbox.client(&["fix"]).exits(0);
    assert_eq!(sandbox.read("a.spx"), fixed);
}

#[test]
fn it_names_the_callers_that_it_broke_in_other_files_too() {
    let sandbox = Sandbox::new();
    shop::write(&sandbox, "shop");
    sandbox.write(
        "shop/src/price.spx",
        edited(shop::PRICE, "count * 25", "25 / count"),
    );
    let said = sandbox
        .client(&["fix", "shop/src/price.spx"])
        .exits(0)
        .stdout;
    assert!(
        said.contains("shop/src/app.spx:9:5: the caller `shop.quote` breaks"),
        "{said}"
    );
    assert_eq!(sandbox.read("shop/src/app.spx"), shop::APP);
}

#[test]
fn it_refuses_a_file_that_has_changed_or_does_not_compile() {
    let sandbox = Sandbox::new();
    let source = edited(
        SOURCE,
        "n: u8) -> u8 //",
        "n: u8, a: i64, b: i64) -> u8 requires a + 1 > b //",
    );
    sandbox.write("a.spx", &source);
    let solver = sandbox.held_solver();
    let daemon = sandbox.serve(&["--z3", solver.path()]);
    let mut command = sandbox.command(tools::client());
    let client = command
        .args(["fix", "--socket"])
        .arg(&daemon.socket)
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    eventually("a solver starts", || {
        daemon.connect().ok("status", json!({}))["pool"]["spawned"] != 0
    });
    let newer = format!("{source}\r\nfn");
    sandbox.write("a.spx", &newer);
    solver.mend();
    let ended = client.wait_with_output().unwrap();
    assert!(
        ended.status.code() == Some(2)
            && String::from_utf8_lossy(&ended.stderr).contains("has changed"),
        "{ended:?}"
    );
    sandbox.client(&["fix"]).exits(1);
    assert_eq!(sandbox.read("a.spx"), newer);
}
