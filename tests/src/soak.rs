//! Many clients send mixed requests to one daemon, whose solvers are killed at random.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use rustix::process::{Pid, Signal};
use serde_json::{Value, json};

use crate::programs::{self, Linear};
use crate::{Connection, Daemon, Random, Sandbox, children_of, eventually, memory_kib};

pub struct Soak {
    pub clients: usize,
    /// The load comes in rounds, with no pause between those after the first.
    pub rounds: usize,
    /// Of one round.
    pub requests: usize,
    /// How many different functions are asked about.
    pub functions: usize,
}

#[derive(Default)]
pub struct Soaked {
    pub replies: usize,
    pub kills: usize,
    /// Requests that got no verdict, because a solver was killed twice under one query.
    pub undecided: usize,
    /// For each round, the median of the daemon's resident size under the load.
    pub resident_kib: Vec<u64>,
    /// At rest: after the first round, and after the last.
    pub descriptors: Vec<usize>,
}

/// Counted in replies and not in time, so that on a slow machine the solvers still get to start.
const KILL_INTERVAL: usize = 100;

impl Soak {
    /// Panics on a lost reply or a wrong answer.
    pub fn run(&self) -> Soaked {
        let sandbox = Sandbox::new();
        let daemon = sandbox.serve(&[]);
        let inherited = daemon.descriptors();
        let (mut soaked, mut random) = (Soaked::default(), Random::new(5));
        for round in 1..=self.rounds {
            self.round(&daemon, &mut random, &mut soaked);
            if round == 1 || round == self.rounds {
                soaked
                    .descriptors
                    .push(descriptors_at_rest(&daemon, &inherited));
            }
        }
        soaked
    }

    fn round(&self, daemon: &Daemon, random: &mut Random, soaked: &mut Soaked) {
        let replies = &AtomicUsize::new(0);
        std::thread::scope(|scope| {
            let clients = (0..self.clients).map(|_| {
                let random = Random::new(random.bits());
                scope.spawn(move || {
                    let mut client = Client {
                        connection: daemon.connect(),
                        random,
                        replies,
                    };
                    let mut undecided = 0;
                    while replies.load(Relaxed) < self.requests {
                        undecided += usize::from(!client.step(self.functions));
                        if client.random.below(50) == 0 {
                            client.connection = daemon.connect();
                        }
                    }
                    undecided
                })
            });
            let clients: Vec<_> = clients.collect();
            let (mut next_kill, mut resident) =
                (KILL_INTERVAL, vec![memory_kib(daemon.pid(), "VmRSS")]);
            while !clients.iter().all(|client| client.is_finished()) {
                if replies.load(Relaxed) >= next_kill
                    && let solvers @ [_, ..] = &children_of(daemon.pid())[..]
                {
                    next_kill = replies.load(Relaxed) + KILL_INTERVAL;
                    let victim = Pid::from_raw(random.pick(solvers).cast_signed()).unwrap();
                    soaked.kills +=
                        usize::from(rustix::process::kill_process(victim, Signal::KILL).is_ok());
                }
                resident.push(memory_kib(daemon.pid(), "VmRSS"));
                std::thread::sleep(Duration::from_millis(10));
            }
            resident.sort_unstable();
            soaked.resident_kib.push(resident[resident.len() / 2]);
            soaked.undecided += clients
                .into_iter()
                .map(|client| client.join().unwrap())
                .sum::<usize>();
        });
        soaked.replies += replies.load(Relaxed);
    }
}

/// New pipes are left out, since they come and go with the solvers, whose number is bounded apart.
fn descriptors_at_rest(daemon: &Daemon, inherited: &[String]) -> usize {
    let mut descriptors = Vec::new();
    let workers = daemon.connect().ok("status", json!({}))["pool"]["workers"]
        .as_u64()
        .unwrap() as usize;
    let mut steady_for = 0;
    eventually("the daemon is at rest", || {
        let now = daemon.descriptors();
        steady_for = if now == descriptors {
            steady_for + 1
        } else {
            0
        };
        descriptors = now;
        steady_for == 100
    });
    let of_solvers = |name: &&String| {
        (name.starts_with("pipe:") && !inherited.contains(name)) || name.contains("pidfd")
    };
    let solver_descriptors = descriptors.iter().filter(of_solvers).count();
    assert!(solver_descriptors <= 4 * workers, "{descriptors:?}");
    assert!(children_of(daemon.pid()).len() <= workers);
    descriptors.len() - solver_descriptors
}

struct Client<'a> {
    connection: Connection,
    random: Random,
    replies: &'a AtomicUsize,
}

impl Client<'_> {
    /// False if the answer was undecided.
    fn step(&mut self, functions: usize) -> bool {
        let number = self.random.below(functions);
        let is_sound = !number.is_multiple_of(4);
        let function = if is_sound {
            Linear::sound(number)
        } else {
            Linear::broken(number)
        };
        let text = programs::module([function]);
        let with = |mut params: Value| {
            (params["path"], params["text"]) = ("linear.spx".into(), text.as_str().into());
            params
        };
        match self.random.below(20) {
            0..8 => {
                let report = self.call("check", with(json!({}))).unwrap();
                return is_right(&report, is_sound);
            }
            8..11 => {
                let report = self
                    .call("evaluate", with(json!({"profile": "require-static"})))
                    .unwrap();
                let obligations = report["obligations"].as_array().unwrap().iter();
                let proved = obligations
                    .filter(|it| it["classification"] == "smt_proved")
                    .count();
                assert!(is_sound || proved < 2, "{report}");
                return !is_sound || proved == 2;
            }
            11..13 => {
                let run = with(json!({"function": function.id(), "args": ["0", "0"]}));
                let expected = is_sound.then(|| number.to_string());
                assert_eq!(self.call("run", run).unwrap()["value"], json!(expected));
            }
            // Verification uses no cache, so the solvers stay at work to the end.
            13 => {
                let goal = with(json!({"declaration_id": function.id(), "ensures_index": 1}));
                let mut exported = match self.call("export_certificate", goal) {
                    Ok(exported) => exported,
                    Err(code) => return (code == "SPX-Z105").then_some(false).expect(&code),
                };
                exported["kernel"] = "z3".into();
                let verified = self.call("verify_certificate", with(exported)).unwrap();
                assert_ne!(verified["verdict"], "INVALID", "{verified}");
                return verified["verdict"] == "VALID";
            }
            14 => assert_eq!(
                self.call("check", json!({"path": "absent.spx"}))
                    .unwrap_err(),
                "SPX-I001"
            ),
            15 => {
                let id = self.connection.start("check", with(json!({})));
                self.connection.cancel(id);
                self.replies.fetch_add(1, Relaxed);
                match self.connection.finish(id) {
                    Ok(report) => return is_right(&report, is_sound),
                    Err(error) => assert_eq!(error.spx(), "SPX-R002"),
                }
            }
            _ => assert!(self.call("status", json!({})).unwrap()["solver"].is_object()),
        }
        true
    }

    fn call(&mut self, method: &str, params: Value) -> Result<Value, String> {
        let reply = self.connection.call(method, params);
        self.replies.fetch_add(1, Relaxed);
        reply.map_err(|error| error.spx().to_owned())
    }
}

/// Panics if it is wrong, and is false if it is undecided.
fn is_right(report: &Value, is_sound: bool) -> bool {
    let goals = report["goals"].as_array().unwrap();
    let clause = goals
        .iter()
        .find(|goal| goal["kind"] == "postcondition" && goal["index"] == 1)
        .unwrap();
    if clause["reason"] == "solver_failed" {
        return false;
    }
    assert_eq!(
        clause["verdict"],
        if is_sound { "proved" } else { "refuted" },
        "{report}"
    );
    true
}
