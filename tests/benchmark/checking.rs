//! `check` and `evaluate`: cold, after an edit, warm, and at scale.

use std::time::Duration;

use semaprax_tests::programs::{self, Linear};
use semaprax_tests::{Connection, Sandbox};
use serde_json::{Value, json};

use crate::measure::{Row, medians, time};
use crate::peers;
use crate::user::User;

pub fn cold() -> Vec<Row> {
    let [ours, why3, z3] = medians(5, |_| {
        [
            Linears::new(100).check(),
            peers::why3(100),
            peers::z3_for_each_clause(100),
        ]
    });
    let work = "Cold `check`, 100 functions";
    vec![
        Row::faster(work, ours, ("`why3 prove -P z3`", why3), 25.0),
        Row::faster(work, ours, ("one Z3 process a clause", z3), 10.0),
    ]
}

pub fn large() -> Vec<Row> {
    const FUNCTIONS: usize = 1_000;
    let (mut reproved, mut after_comment, mut after_restart) = (0, 0, 0);
    let [cold, bare, edited, commented, restarted] = medians(7, |_| {
        let bare = peers::z3_by_push_and_pop(FUNCTIONS);
        let user = Linears::new(FUNCTIONS);
        let cold = user.check();

        let mut functions: Vec<_> = (0..FUNCTIONS).map(Linear::sound).collect();
        let [edited] = medians(5, |edit| {
            functions[100 + 200 * edit] = functions[100 + 200 * edit].edited(1);
            user.save(&programs::module(functions.clone()));
            let before = user.count("/cache/misses");
            let edited = user.check();
            reproved = reproved.max(user.count("/cache/misses") - before);
            [edited]
        });

        user.save(&format!("// A comment.\n{}", programs::module(functions)));
        let before = user.count("/pool/queries");
        let commented = user.check();
        after_comment += user.count("/pool/queries") - before;

        user.sandbox.client(&["stop"]).exits(0);
        let restarted = user.check();
        after_restart += user.count("/pool/queries");
        [cold, bare, edited, commented, restarted]
    });
    let edit = "Edit one of the 1,000, then `check`";
    vec![
        Row::within(
            "Cold `check`, 1,000 functions",
            cold,
            ("one Z3, push and pop", bare),
            2.0,
        ),
        Row::faster(edit, edited, ("cold", cold), 20.0),
        Row::count(edit, edited, (reproved, "functions proved again"), 1),
        Row::count(
            "Add a comment, then `check`",
            commented,
            (after_comment, "queries"),
            0,
        ),
        Row::count(
            "Restart with the store kept, then `check`",
            restarted,
            (after_restart, "queries"),
            0,
        ),
    ]
}

/// The daemon is running, the text is in the request, and every goal comes back.
pub fn socket() -> Vec<Row> {
    const FUNCTIONS: usize = 1_000;
    let [cold, edited] = medians(7, |_| {
        let sandbox = Sandbox::new();
        let daemon = sandbox.serve(&[]);
        let mut connection = daemon.connect();
        let mut check = |functions: &[Linear]| {
            let params = json!({"path": FILE, "text": programs::module(functions.iter().copied())});
            let (taken, reply) = round_trip(&mut connection, "check", &params);
            assert_eq!(
                reply.matches(r#""verdict":"proved""#).count(),
                3 * FUNCTIONS
            );
            taken
        };
        let mut functions: Vec<_> = (0..FUNCTIONS).map(Linear::sound).collect();
        let cold = check(&functions);
        let [edited] = medians(5, |edit| {
            functions[100 + 200 * edit] = functions[100 + 200 * edit].edited(1);
            [check(&functions)]
        });
        [cold, edited]
    });
    let work = "Edit one of the 1,000, as `text` over the socket, all goals returned";
    vec![Row::faster(work, edited, ("cold", cold), 20.0)]
}

/// From the request's first byte to the reply's last.
fn round_trip(connection: &mut Connection, method: &str, params: &Value) -> (Duration, String) {
    let request = format!(
        "{}\n",
        json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
    );
    let mut reply = String::new();
    let taken = time(|| {
        connection.send_bytes(request.as_bytes());
        reply = connection.receive_line().unwrap();
    });
    assert!(reply.contains("\"result\":"));
    (taken, reply)
}

pub fn warm() -> Vec<Row> {
    let user = Linears::new(10);
    user.check();
    let mut connection = user.connect();
    let mut round_trip = |method, params: &Value| round_trip(&mut connection, method, params).0;
    let subject = json!({"path": user.sandbox.path(FILE), "profile": "require-static"});
    let [evaluate, status] = medians(5_001, |_| {
        [
            round_trip("evaluate", &subject),
            round_trip("status", &json!({})),
        ]
    });
    let [check, z3] = medians(101, |_| {
        [user.check(), peers::z3_on_a_trivial_query(&user.sandbox)]
    });
    vec![
        Row::within(
            "Warm `evaluate`, 10 functions, over the socket",
            evaluate,
            ("`status`", status),
            4.0,
        ),
        Row::faster(
            "Warm `semaprax-client check`, whole process",
            check,
            ("Z3 on a trivial query", z3),
            1.0,
        ),
    ]
}

pub fn scale() -> Vec<Row> {
    let mut peaks = [0; 2];
    let [small, large] = medians(3, |_| {
        [(0, 1_000), (1, 10_000)].map(|(side, functions)| {
            let user = Linears::new(functions);
            let taken = user.check();
            peaks[side] = peaks[side].max(user.peak_kib());
            taken
        })
    });
    let (work, peer) = ("Cold `check`, 10,000 functions", "1,000 functions");
    vec![
        Row::within(work, large, (peer, small), 12.0),
        Row::memory(
            &format!("{work}, peak of daemon and solvers"),
            peaks[1],
            (peer, peaks[0]),
            10.0,
        ),
    ]
}

const FILE: &str = "linear.spx";

/// A user with one file of linear functions.
struct Linears {
    user: User,
    functions: usize,
}

impl Linears {
    fn new(functions: usize) -> Self {
        let user = Self {
            user: User::default(),
            functions,
        };
        user.save(&programs::linear(functions));
        user
    }

    fn save(&self, text: &str) {
        self.sandbox.write(FILE, text);
    }

    /// Times the whole process, which must prove both clauses and the safety of every function.
    fn check(&self) -> Duration {
        let (taken, run) = self.run(&["check"], &[FILE]);
        assert!(
            run.exits(0)
                .stdout
                .contains(&format!(": {} proved", 3 * self.functions))
        );
        taken
    }
}

impl std::ops::Deref for Linears {
    type Target = User;

    fn deref(&self) -> &User {
        &self.user
    }
}
