//! The systemd units and the scripted examples. `tests/install` covers the ways to install.

use std::fs;
use std::path::Path;

use rustix::process::Signal;
use semaprax_tests::{Daemon, Run, Sandbox, tools};
use serde_json::json;

const INSTALLED: &str = "/usr/local/bin/semaprax-server";

fn read(relative: &str) -> String {
    fs::read_to_string(tools::repository().join(relative)).unwrap()
}

#[test]
fn the_units_are_valid_and_hardened() {
    let Some(analyze) = tools::optional("systemd-analyze") else {
        return;
    };
    let sandbox = Sandbox::new();
    let units = ["semaprax.service", "semaprax.socket"].map(|name| {
        let unit = read(&format!("deploy/systemd/{name}"));
        sandbox.write(
            name,
            unit.replace(INSTALLED, tools::server().to_str().unwrap()),
        )
    });
    // An unknown setting is only a warning.
    let verified = Run::of(sandbox.command(&analyze).arg("verify").args(&units)).exits(0);
    assert!(!verified.stderr.contains("semaprax"), "{}", verified.stderr);
    let exposure_under_2 = ["security", "--offline=true", "--threshold=20"];
    Run::of(
        sandbox
            .command(&analyze)
            .args(exposure_under_2)
            .arg(&units[0]),
    )
    .exits(0);
}

#[test]
fn the_services_command_serves_an_activated_socket() {
    let Some(activate) = tools::optional("systemd-socket-activate") else {
        return;
    };
    let sandbox = Sandbox::new();
    sandbox.write("shop.spx", read("docs/examples/shop.spx"));
    let notifications = std::os::unix::net::UnixDatagram::bind(sandbox.path("notify")).unwrap();
    notifications
        .set_read_timeout(Some(semaprax_tests::PATIENCE))
        .unwrap();
    let notified = || {
        let mut message = [0; 64];
        let length = notifications.recv(&mut message).unwrap();
        String::from_utf8_lossy(message[..length].trim_ascii()).into_owned()
    };

    let service = read("deploy/systemd/semaprax.service");
    let start = service
        .lines()
        .find_map(|line| line.strip_prefix("ExecStart="))
        .unwrap();
    let arguments = start.strip_prefix(INSTALLED).unwrap();
    let arguments = arguments
        .replace("semaprax-clients", "4242")
        .replace("${SOURCE_ROOT}", ".");
    let socket = sandbox.path("activated.sock");
    let mut command = sandbox.command(activate);
    command
        .arg("--listen")
        .arg(&socket)
        .env("NOTIFY_SOCKET", sandbox.path("notify"));
    command.args([
        "-E",
        "NOTIFY_SOCKET",
        "-E",
        "SEMAPRAX_SMT_Z3_PATH",
        "-E",
        "XDG_CACHE_HOME",
    ]);
    let mut daemon = Daemon::start(
        command
            .arg(tools::server())
            .args(arguments.split_whitespace()),
        &socket,
    );

    assert_eq!(
        daemon.connect().ok("check", json!({"path": "shop.spx"}))["summary"]["refuted"],
        1
    );
    assert_eq!(notified(), "READY=1");
    daemon.signal(Signal::TERM);
    assert!(daemon.wait().success());
    assert_eq!(notified(), "STOPPING=1");
    assert!(socket.exists(), "the socket is systemd's to remove");
}

fn calls_over_the_socket(example: &str) {
    let sandbox = Sandbox::new();
    let daemon = sandbox.serve(&[]);
    let script = tools::repository().join("docs/examples").join(example);
    let run = |socket: &Path, file| Run::of(sandbox.command(&script).arg(socket).arg(file));
    let shop = read("docs/examples/shop.spx");
    sandbox.write("a \"shop\".spx", &shop);
    sandbox.write(
        "mended.spx",
        shop.replace(
            "total - voucher",
            "if voucher > total { 0 } else { total - voucher }",
        ),
    );

    let printed = run(&daemon.socket, "a \"shop\".spx").exits(1).stdout;
    assert!(
        printed.contains("shop.discounted postcondition proved\n"),
        "{printed}"
    );
    assert!(
        printed.contains("shop.amount_due postcondition refuted amount_due(0, 1)\n"),
        "{printed}"
    );
    run(&daemon.socket, "mended.spx").exits(0);
    assert!(
        run(&daemon.socket, "absent.spx")
            .exits(2)
            .stderr
            .contains("absent.spx")
    );
    run(&sandbox.path("absent.sock"), "mended.spx").exits(2);
}

#[test]
fn the_shell_example() {
    if tools::optional("jq")
        .and(tools::optional("socat"))
        .is_some()
    {
        calls_over_the_socket("check.sh");
    }
}

#[test]
fn the_python_example() {
    calls_over_the_socket("check.py");
}
