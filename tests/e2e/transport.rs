//! JSON-RPC on stdio and on a socket: the main job, bad input, limits and cancellation.

use semaprax_tests::programs::{self, Linear};
use semaprax_tests::{Connection, Run, Sandbox, eventually, tools};
use serde_json::{Value, json};

/// Afterwards the daemon must still be serving.
fn on_both_transports(test: impl Fn(&Sandbox, &mut Connection)) {
    for is_socket in [false, true] {
        let sandbox = Sandbox::new();
        let daemon = is_socket.then(|| sandbox.serve(&[]));
        let mut connection = daemon
            .as_ref()
            .map_or_else(|| sandbox.stdio(&[]), |it| it.connect());
        test(&sandbox, &mut connection);
        assert_eq!(
            connection.ok("status", json!({}))["solver"]["identity"],
            "z3"
        );
    }
}

fn status(id: impl Into<Value>) -> Value {
    json!({"jsonrpc": "2.0", "id": id.into(), "method": "status"})
}

/// The id, JSON-RPC code and `SPX-…` code of the reply to one line.
fn refusal(connection: &mut Connection, line: &[u8]) -> Value {
    connection.send_bytes(&[line, b"\n"].concat());
    let reply = connection.receive().unwrap();
    json!([
        reply["id"],
        reply["error"]["code"],
        reply["error"]["data"]["code"]
    ])
}

const SOUND: &str = r#"module pick;
@id("pick.larger")
fn larger(a: i64, b: i64) -> i64
    ensures result >= a && result >= b
{ if a > b { a } else { b } }
"#;

#[test]
fn the_main_job() {
    on_both_transports(|sandbox, connection| {
        sandbox.write("sound.spx", SOUND);
        sandbox.write("broken.spx", SOUND.replace("a > b", "a < b"));
        for (path, gate, answer) in [
            ("sound.spx", "pass", "unsat"),
            ("broken.spx", "fail", "sat"),
        ] {
            let report = connection.ok(
                "evaluate",
                json!({"path": path, "profile": "require-static"}),
            );
            assert_eq!(report["ci_status"], gate);

            let goal = json!({"path": path, "declaration_id": "pick.larger", "ensures_index": 0});
            let exported = connection.ok("export_certificate", goal.clone());
            assert_eq!(connection.ok("export_certificate", goal), exported);
            let certificate = exported["certificate"].as_str().unwrap();
            let verification = json!({"certificate": certificate, "path": path, "kernel": "z3"});
            assert_eq!(
                connection.ok("verify_certificate", verification)["verdict"],
                "VALID"
            );

            let document: Value = serde_json::from_str(certificate).unwrap();
            let script = sandbox.write(
                "script.smt2",
                document["payload"]["script"].as_str().unwrap(),
            );
            let plain = Run::of(sandbox.command(tools::z3()).arg(script));
            assert_eq!(plain.stdout.lines().next(), Some(answer));
        }
        let versions = json!({
            "base": {"path": "sound.spx"}, "candidate": {"path": "broken.spx"}, "profile": "require-static"
        });
        let report = connection.ok("evaluate_delta", versions);
        assert_eq!(report["ci_status"], "fail");
        assert_eq!(report["delta"]["weakened"][0]["from"], "smt_proved");
    });
}

#[test]
fn a_message_that_is_no_request_is_refused() {
    on_both_transports(|_, connection| {
        let cases: [(&[u8], Value, i32); 10] = [
            (b"{\"jsonrpc\": \"2.0\", \"id\": 1,", Value::Null, -32700),
            (b"\xff\xfe", Value::Null, -32700),
            (b"{} {}", Value::Null, -32700),
            (b"[1,", Value::Null, -32700),
            (b"7", Value::Null, -32600),
            (b"[]", Value::Null, -32600),
            (br#"{"id": 3, "method": "status"}"#, json!(3), -32600),
            (
                br#"{"jsonrpc": "2.0", "id": "x", "method": 1}"#,
                json!("x"),
                -32600,
            ),
            (
                br#"{"jsonrpc": "2.0", "id": {}, "method": "status"}"#,
                Value::Null,
                -32600,
            ),
            (
                br#"{"jsonrpc": "2.0", "id": 1, "id": 2, "method": "status"}"#,
                Value::Null,
                -32600,
            ),
        ];
        for (line, id, number) in cases {
            assert_eq!(
                refusal(connection, line),
                json!([id, number, "SPX-R009"]),
                "{}",
                line.escape_ascii()
            );
        }
    });
}

#[test]
fn a_bad_request_gets_an_error_that_names_the_cause() {
    on_both_transports(|sandbox, connection| {
        sandbox.write("a.spx", SOUND);
        let envelope = connection.ok("manifest", json!({"path": "a.spx"}));
        let forged = envelope["envelope"]
            .as_str()
            .unwrap()
            .replace("smt_proved", "theorem_proved");
        let cases = [
            ("chek", json!({}), -32601, "", "chek"),
            ("check", json!({}), -32602, "SPX-R001", "path"),
            ("check", json!(["a.spx"]), -32602, "SPX-R001", "by name"),
            (
                "check",
                json!({"path": "a.spx", "profil": "x"}),
                -32602,
                "SPX-R001",
                "profil",
            ),
            (
                "check",
                json!({"path": "absent.spx"}),
                -32000,
                "SPX-I001",
                "absent.spx",
            ),
            (
                "manifest",
                json!({"path": "b.spx", "text": "module b;\nfn f( {"}),
                -32000,
                "SPX-P105",
                "b.spx:2",
            ),
            (
                "evaluate",
                json!({"envelope": forged, "profile": "report-only"}),
                -32000,
                "SPX-Z103",
                "",
            ),
        ];
        for (method, params, number, code, cause) in cases {
            let error = connection.err(method, params);
            assert_eq!((error.code, error.spx()), (number, code), "{error:?}");
            assert!(error.message.contains(cause), "{error:?}");
        }
    });
}

#[test]
fn an_id_comes_back_as_it_was_sent() {
    on_both_transports(|_, connection| {
        for id in [
            "-1",
            "1.5",
            "\"é\"",
            "null",
            "123456789012345678901234567890",
        ] {
            let request =
                format!("\r\n\n{{\"jsonrpc\":\"2.0\",\"method\":\"status\",\"id\":{id}}}\r\n");
            connection.send_bytes(request.as_bytes());
            let reply = connection.receive_line().unwrap();
            assert!(
                reply.contains(&format!("\"id\":{id},\"result\":")),
                "{reply}"
            );
        }
    });
}

#[test]
fn a_batch_is_answered_in_one_message_and_a_notification_never() {
    on_both_transports(|_, connection| {
        let notification = json!({"jsonrpc": "2.0", "method": "no such method"});
        connection.send(&notification);
        connection.send(&json!([notification, notification]));
        connection.send(&json!([status("a"), notification, 7, status("b")]));
        let replies = connection.receive().unwrap();
        let replies = replies.as_array().unwrap().iter();
        let outline: Value = replies
            .map(|reply| json!([reply["id"], reply["error"]["code"]]))
            .collect();
        assert_eq!(outline, json!([["a", null], [null, -32600], ["b", null]]));
    });
}

#[test]
fn what_is_too_large_is_refused_and_what_fits_is_served() {
    let sandbox = Sandbox::new();
    let connection = &mut sandbox.stdio(&[]);
    let too_large = json!([null, -32600, "SPX-R005"]);
    assert_eq!(refusal(connection, &vec![b'x'; (64 << 20) + 1]), too_large);
    let batch = |length| (0..length).map(status).collect::<Value>();
    assert_eq!(
        refusal(connection, batch(1_025).to_string().as_bytes()),
        too_large
    );
    connection.send(&batch(1_024));
    let replies = connection.receive().unwrap();
    assert_eq!(
        replies
            .as_array()
            .unwrap()
            .iter()
            .filter(|it| it["result"].is_object())
            .count(),
        1_024
    );

    let deep = "[".repeat(200_000) + &"]".repeat(200_000);
    let request = format!(
        r#"{{"jsonrpc":"2.0","id":1,"method":"check","params":{{"path":"a","text":{deep}}}}}"#
    );
    assert_eq!(
        refusal(connection, request.as_bytes()),
        json!([1, -32602, "SPX-R001"])
    );
    connection.ok("status", json!({}));
}

#[test]
fn a_full_queue_refuses_and_its_requests_are_still_answered() {
    let sandbox = Sandbox::new();
    let solver = sandbox.held_solver();
    sandbox.write("a.spx", SOUND);
    let daemon = sandbox.serve(&["--z3", solver.path(), "--timeout-ms", "300000"]);
    let mut connection = daemon.connect();
    let queued: Vec<_> = (0..4_096)
        .map(|_| connection.start("check", json!({"path": "a.spx"})))
        .collect();
    assert_eq!(
        connection.err("check", json!({"path": "a.spx"})).spx(),
        "SPX-R004"
    );
    daemon.connect().ok("compile", json!({"path": "a.spx"}));
    solver.mend();
    for id in queued {
        assert_eq!(connection.finish(id).unwrap()["ci_status"], "pass");
    }
    assert_eq!(connection.ok("status", json!({}))["cache"]["misses"], 1);
}

#[test]
fn a_request_can_be_overtaken_and_cancelled() {
    let sandbox = Sandbox::new();
    let solver = sandbox.held_solver();
    let mut connection = sandbox.stdio(&["--z3", solver.path(), "--timeout-ms", "300000"]);
    let [cancelled, kept] = [1, 2].map(|number| {
        let text = programs::module([Linear::sound(number)]);
        connection.start("check", json!({"path": "a.spx", "text": text}))
    });
    eventually("a proof has begun", || connection.queries() > 0);
    connection.cancel(cancelled);
    connection.cancel(999_999);
    let error = connection.finish(cancelled).unwrap_err();
    assert_eq!((error.code, error.spx()), (-32800, "SPX-R002"));
    solver.mend();
    assert_eq!(connection.finish(kept).unwrap()["summary"]["proved"], 3);
}

#[test]
fn requests_are_answered_after_the_input_has_ended() {
    let sandbox = Sandbox::new();
    let daemon = sandbox.serve(&[]);
    let mut connections = [sandbox.stdio(&[]), daemon.connect()];
    for connection in &mut connections {
        let params = json!({"path": "a.spx", "text": SOUND});
        let with_no_newline =
            json!({"jsonrpc": "2.0", "id": 1, "method": "check", "params": params});
        connection.send_bytes(with_no_newline.to_string().as_bytes());
        connection.close_input();
        assert_eq!(connection.finish(1).unwrap()["ci_status"], "pass");
        assert_eq!(connection.receive(), None);
    }
    assert!(connections[0].wait().success());
}

#[test]
fn every_method_that_is_described_is_offered() {
    let sandbox = Sandbox::new();
    let mut connection = sandbox.stdio(&[]);
    let document = connection.ok("rpc.discover", json!({}));
    let methods = document["methods"].as_array().unwrap();
    assert!(methods.len() >= 17);
    for method in methods {
        let error = connection.err(method["name"].as_str().unwrap(), json!({"unheard_of": 1}));
        assert_eq!(error.code, -32602, "{}: {error:?}", method["name"]);
    }
    assert_eq!(connection.ok("shutdown", json!({})), Value::Null);
    assert!(connection.wait().success());
}
