//! A daemon that is left running: its socket, its peers, its signals, its store and a crowd.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::Path;

use rustix::process::Signal;
use semaprax_tests::programs::{self, Linear};
use semaprax_tests::soak::Soak;
use semaprax_tests::{
    Connection, Daemon, FakeSolver, Run, Sandbox, children_of, eventually, is_running, tools,
};
use serde_json::{Value, json};

fn function(number: usize) -> Value {
    json!({"path": "a.spx", "text": programs::module([Linear::sound(number)])})
}

#[track_caller]
fn assert_proves(connection: &mut Connection, number: usize) {
    assert_eq!(
        connection.ok("check", function(number))["summary"]["proved"],
        3
    );
}

fn serve_at(sandbox: &Sandbox, socket: &Path, flags: &[&str]) -> Daemon {
    let mut command = sandbox.command(tools::server());
    Daemon::start(
        command.args(["serve", "--socket"]).arg(socket).args(flags),
        socket,
    )
}

/// A daemon whose only worker is held by the request that is returned.
fn in_mid_proof(sandbox: &Sandbox, solver: &FakeSolver) -> (Daemon, Connection, u64) {
    let daemon = sandbox.serve(&[
        "--z3",
        solver.path(),
        "--workers",
        "1",
        "--timeout-ms",
        "3000000",
    ]);
    let mut connection = daemon.connect();
    let id = connection.start("check", function(0));
    eventually("the solver runs", || {
        connection.ok("status", json!({}))["pool"]["spawned"] == 1
    });
    (daemon, connection, id)
}

#[test]
fn a_vanished_clients_work_is_cancelled() {
    let sandbox = Sandbox::new();
    let (daemon, connection, _) = in_mid_proof(&sandbox, &sandbox.held_solver());
    drop(connection);
    eventually("its solver is killed", || {
        children_of(daemon.pid()).is_empty()
    });
}

#[test]
fn a_client_that_does_not_read_or_stops_half_way_delays_nobody() {
    let sandbox = Sandbox::new();
    let daemon = sandbox.serve(&[]);
    let (mut deaf, mut halting) = (daemon.connect(), daemon.connect());
    let unread: Vec<_> = (0..30)
        .map(|_| deaf.start("rpc.discover", json!({})))
        .collect();
    halting.send_bytes(br#"{"jsonrpc": "2.0", "id": 1, "#);
    assert_proves(&mut daemon.connect(), 0);
    assert!(unread.into_iter().all(|id| deaf.finish(id).is_ok()));
}

#[test]
fn short_requests_do_not_wait_behind_long_proofs() {
    let sandbox = Sandbox::new();
    let (daemon, mut busy, _) = in_mid_proof(&sandbox, &sandbox.held_solver());
    for number in 1..100 {
        busy.start("check", function(number));
    }
    busy.ok("status", json!({}));
    let mut run = function(7);
    run["call"] = "f7(0, 0)".into();
    assert_eq!(daemon.connect().ok("run", run)["value"], "7");
}

#[test]
fn a_late_client_does_not_wait_for_anothers_backlog() {
    const BACKLOG: u64 = 400;
    let sandbox = Sandbox::new();
    let solver = sandbox.held_solver();
    let (daemon, mut greedy, _) = in_mid_proof(&sandbox, &solver);
    for number in 1..BACKLOG {
        greedy.start("check", function(number as usize));
    }
    let mut late = daemon.connect();
    let id = late.start("check", function(1_000));
    late.ok("status", json!({}));
    solver.mend();
    late.finish(id).unwrap();
    assert!(late.queries() < BACKLOG);
}

#[test]
fn connections_past_the_limit_are_refused_until_one_leaves() {
    let sandbox = Sandbox::new();
    let daemon = sandbox.serve(&[]);
    daemon.connect().ok("status", json!({}));
    let admitted = || {
        let mut connection = daemon.connect();
        let _ = std::io::Write::write_all(connection.stream().get_mut(), b"[]\n");
        let code = connection.receive().unwrap()["error"]["data"]["code"].take();
        (code != "SPX-R004").then_some(connection)
    };
    let mut crowd = Vec::new();
    eventually("512 are connected", || {
        crowd.extend(std::iter::from_fn(admitted).take(600));
        crowd.len() >= 512
    });
    assert_eq!(crowd.len(), 512);
    let refused = sandbox.client(&["--socket", daemon.socket.to_str().unwrap(), "status"]);
    assert!(refused.exits(2).stderr.contains("512 connections"));
    crowd.pop();
    eventually("there is room", || admitted().is_some());
}

#[test]
fn only_the_owner_and_the_named_group_are_served() {
    let Some((setpriv, socat)) = tools::setpriv().zip(tools::optional("socat")) else {
        return;
    };
    let (sandbox, public) = (Sandbox::new(), tempfile::tempdir().unwrap());
    fs::set_permissions(&public, Permissions::from_mode(0o755)).unwrap();
    let ask = |daemon: &Daemon, groups: &[&str], method: &str| {
        let request = sandbox.write(
            "request",
            json!({"jsonrpc": "2.0", "id": 1, "method": method}).to_string(),
        );
        let mut command = sandbox.command(&setpriv);
        command
            .arg("--reuid=4241")
            .args(groups)
            .arg(&socat)
            .args(["-s", "-t", "300", "-"])
            .arg(&daemon.socket);
        let reply = Run::of(command.stdin(fs::File::open(request).unwrap())).json();
        reply["error"]["data"]["code"]
            .as_str()
            .unwrap_or("served")
            .to_owned()
    };
    let stranger = ["--regid=4241", "--clear-groups"];
    let members = [
        ["--regid=4242", "--clear-groups"],
        ["--regid=4241", "--groups=4242"],
    ];

    for (flags, mode, of_members) in [
        (&[][..], 0o600, "SPX-R006"),
        (&["--group", "4242", "--root", "/"], 0o660, "served"),
    ] {
        let daemon = serve_at(&sandbox, &public.path().join("daemon.sock"), flags);
        assert_eq!(daemon.socket.metadata().unwrap().mode() & 0o777, mode);
        // With the file's mode out of the way, only the check of the peer is left.
        fs::set_permissions(&daemon.socket, Permissions::from_mode(0o666)).unwrap();
        assert_eq!(ask(&daemon, &stranger, "status"), "SPX-R006");
        for member in &members {
            assert_eq!(ask(&daemon, member, "shutdown"), "SPX-R006");
            assert_eq!(ask(&daemon, member, "status"), of_members);
        }
    }
}

#[test]
fn the_root_confines_paths_links_and_imports() {
    let sandbox = Sandbox::new();
    sandbox.write("outside.spx", programs::linear(1));
    sandbox.write("root/inside.spx", programs::linear(1));
    symlink("../outside.spx", sandbox.path("root/link.spx")).unwrap();
    symlink("..", sandbox.path("root/up")).unwrap();
    let manifest = "schema = \"semaprax.project.v1\"\nname = \"app\"\nentry = \"linear\"\n\
                    sources = [\"module.spx\"]\nweb_exports = []\ntests = []\n";
    sandbox.write("root/app/semaprax.toml", manifest);
    symlink("../../outside.spx", sandbox.path("root/app/module.spx")).unwrap();

    let mut connection = sandbox.stdio(&["--root", "root"]);
    connection.ok("compile", json!({"path": "root/inside.spx"}));
    for path in [
        "outside.spx",
        "absent.spx",
        "root/../outside.spx",
        "root/link.spx",
        "root/up/outside.spx",
        "root/app",
    ] {
        assert_eq!(
            connection.err("compile", json!({"path": path})).spx(),
            "SPX-I003",
            "{path}"
        );
    }
}

#[test]
fn pipes_and_devices_are_not_sources() {
    let sandbox = Sandbox::new();
    Run::of(sandbox.command("mkfifo").arg("pipe.spx")).exits(0);
    let mut connection = sandbox.stdio(&[]);
    for path in ["pipe.spx", "/dev/null"] {
        assert_eq!(
            connection.err("check", json!({"path": path})).spx(),
            "SPX-I002"
        );
    }
}

#[test]
fn a_stale_socket_is_replaced_and_nothing_else_is() {
    let sandbox = Sandbox::new();
    let mut first = serve_at(&sandbox, &sandbox.path("daemon.sock"), &[]);
    let rival = sandbox
        .server(&["serve", "--socket", "daemon.sock"])
        .exits(1);
    assert!(rival.stderr.contains("already listening"), "{rival:?}");
    assert_eq!(first.connect().ok("status", json!({}))["pid"], first.pid());

    first.signal(Signal::KILL);
    first.wait();
    assert!(first.socket.exists());
    let second = serve_at(&sandbox, &first.socket, &[]);
    assert_eq!(
        second.connect().ok("status", json!({}))["pid"],
        second.pid()
    );

    sandbox.write("notes", "mine");
    sandbox.server(&["serve", "--socket", "notes"]).exits(1);
    assert_eq!(sandbox.read("notes"), "mine");
}

#[test]
fn twenty_clients_starting_at_once_get_one_daemon() {
    let sandbox = Sandbox::new();
    let crowd = || {
        let mut pids: Vec<_> = std::thread::scope(|scope| {
            let status = || {
                sandbox.client(&["status"]).exits(0).json()["pid"]
                    .as_i64()
                    .unwrap()
            };
            let clients: Vec<_> = (0..20).map(|_| scope.spawn(status)).collect();
            clients
                .into_iter()
                .map(|client| client.join().unwrap())
                .collect()
        });
        pids.dedup();
        assert_eq!(pids.len(), 1, "{pids:?}");
        pids[0] as i32
    };
    let first = crowd();
    rustix::process::kill_process(rustix::process::Pid::from_raw(first).unwrap(), Signal::KILL)
        .unwrap();
    eventually("it is dead", || {
        std::os::unix::net::UnixStream::connect(&sandbox.private_sockets()[0]).is_err()
    });
    assert_ne!(crowd(), first);
}

#[test]
fn sigterm_drains() {
    let sandbox = Sandbox::new();
    let solver = sandbox.held_solver();
    let (mut daemon, mut connection, id) = in_mid_proof(&sandbox, &solver);
    daemon.signal(Signal::TERM);
    eventually("the socket is gone", || !daemon.socket.exists());
    assert_eq!(connection.err("status", json!({})).spx(), "SPX-R007");
    solver.mend();
    assert_eq!(connection.finish(id).unwrap()["summary"]["proved"], 3);
    assert!(daemon.wait().success());
}

#[test]
fn a_second_signal_cancels_what_is_left() {
    let sandbox = Sandbox::new();
    let (mut daemon, mut connection, id) = in_mid_proof(&sandbox, &sandbox.held_solver());
    daemon.signal(Signal::TERM);
    eventually("it drains", || !daemon.socket.exists());
    daemon.signal(Signal::INT);
    assert_eq!(connection.finish(id).unwrap_err().spx(), "SPX-R002");
    assert!(daemon.wait().success());
}

#[test]
fn an_idle_daemon_exits_and_a_connected_client_keeps_it() {
    let sandbox = Sandbox::new();
    let mut daemon = sandbox.serve(&["--idle-exit", "2"]);
    let mut connection = daemon.connect();
    std::thread::sleep(std::time::Duration::from_millis(2_500));
    daemon.connect().ok("status", json!({}));
    connection.close_input();
    assert!(daemon.wait().success());
    assert!(!daemon.socket.exists());
}

#[test]
fn kill_9_in_mid_proof_leaves_no_solver_and_a_store_that_opens() {
    let sandbox = Sandbox::new();
    assert_proves(&mut sandbox.stdio(&[]), 1);
    // Real Z3, too busy ever to notice that its input has ended.
    sandbox.write(
        "endless.smt2",
        "(declare-const x Int)(declare-const y Int)(declare-const z Int)
         (assert (and (> x 1) (> y 1) (= (+ (* x x x) (* y y y)) (* z z z))))(check-sat)",
    );
    let solver = sandbox.faulty_solver(r#"exec "$z3" -T:600 endless.smt2"#);
    let (mut daemon, _connection, _) = in_mid_proof(&sandbox, &solver);
    let [z3] = children_of(daemon.pid())[..] else {
        panic!("there is one worker")
    };
    daemon.signal(Signal::KILL);
    daemon.wait();
    eventually("Z3 is gone", || !is_running(z3));

    let mut restarted = sandbox.stdio(&[]);
    assert_proves(&mut restarted, 1);
    assert_eq!(restarted.queries(), 0);
}

#[test]
fn a_damaged_full_or_unusable_store_costs_no_answer() {
    let sandbox = Sandbox::new();
    let mut connection = sandbox.stdio(&[]);
    assert_proves(&mut connection, 0);
    let store = connection.ok("status", json!({}))["cache"]["store"].take();
    fs::write(store.as_str().unwrap(), [0xab; 20_000]).unwrap();
    assert_proves(&mut connection, 1);
    assert_proves(&mut sandbox.stdio(&[]), 0);

    sandbox.write("a-file", "");
    assert_proves(&mut sandbox.stdio(&["--cache-dir", "a-file/store"]), 0);

    let mut full = sandbox.command("sh");
    full.args([
        "-c",
        r#"ulimit -f 1; exec "$0" serve --stdio --cache-dir full"#,
    ])
    .arg(tools::server());
    let mut connection = Connection::to_child(&mut full);
    assert_proves(&mut connection, 0);
    assert_proves(&mut connection, 1);
}

#[test]
fn a_read_only_store_gives_what_it_has() {
    let Some(setpriv) = tools::setpriv() else {
        return;
    };
    let sandbox = Sandbox::new();
    assert_proves(&mut sandbox.stdio(&["--cache-dir", "store"]), 0);
    Run::of(sandbox.command("chmod").args(["-R", "a-w", "store"])).exits(0);
    let mut bound_by_modes = sandbox.command(setpriv);
    bound_by_modes
        .args(["--bounding-set=-dac_override", "--inh-caps=-dac_override"])
        .arg(tools::server());
    let mut connection =
        Connection::to_child(bound_by_modes.args(["serve", "--stdio", "--cache-dir", "store"]));
    assert_proves(&mut connection, 0);
    assert_eq!(connection.queries(), 0);
    assert_proves(&mut connection, 1);
}

#[test]
fn a_short_soak() {
    let soaked = Soak {
        clients: 16,
        rounds: 2,
        requests: 400,
        functions: 200,
    }
    .run();
    assert!(soaked.kills > 0 && soaked.undecided < soaked.replies / 10);
    assert_eq!(soaked.descriptors[0], soaked.descriptors[1]);
}
