//! Code as users write it: loops, records, calls and failures. Targets are multiples of U.

use std::collections::HashSet;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use semaprax_tests::report::{list, text};
use semaprax_tests::{cpu_time, shapes, tools};
use serde_json::{Value, json};

use crate::measure::{Peer, Row, medians};
use crate::peers;
use crate::user::User;

fn unit() -> Peer<'static> {
    static U: LazyLock<Duration> =
        LazyLock::new(|| medians(3, |_| [peers::z3_by_push_and_pop(1_000)])[0]);
    ("U", *U)
}

/// The goals that must stay decided, each as `id kind index verdict`.
const VERDICTS: &str = include_str!("pay/verdicts.txt");

fn with_pay() -> User {
    let (user, folder) = (
        User::default(),
        tools::repository().join("tests/benchmark/pay"),
    );
    for file in files_below(&folder) {
        let name = file.strip_prefix(&folder).unwrap().to_str().unwrap();
        user.sandbox.write(name, std::fs::read(&file).unwrap());
    }
    user
}

pub fn pay() -> Vec<Row> {
    let (mut lost, mut timeouts) = (0, 0);
    let [cold, first_finding] = medians(3, |_| {
        let (taken, report) = with_pay().report(&["."]);
        let line = |goal: &Value| {
            let [id, kind, verdict] =
                ["declaration_id", "kind", "verdict"].map(|key| text(&goal[key]));
            format!(
                "{id} {kind} {} {verdict}",
                goal["index"].as_u64().unwrap_or(0)
            )
        };
        let found: HashSet<_> = list(&report["goals"]).iter().map(line).collect();
        let missing = VERDICTS.lines().filter(|line| !found.contains(*line));
        lost = lost.max(missing.inspect(|line| eprintln!("lost: {line}")).count() as u64);
        timeouts = timeouts.max(timeouts_in(&report));
        [taken, first_finding(&with_pay())]
    });
    let work = "Cold `check` of `pay`";
    vec![
        Row::within(work, cold, unit(), 8.0),
        Row::count(work, cold, (timeouts, "time-outs"), 0),
        Row::count(work, cold, (lost, "verdicts lost"), 0),
        Row::within(
            "Its first finding on the terminal",
            first_finding,
            unit(),
            1.0,
        ),
    ]
}

/// `script` gives the client a terminal.
fn first_finding(user: &User) -> Duration {
    let line = format!("{} check", tools::client().display());
    let mut command = user
        .sandbox
        .command(tools::optional("script").expect("script is on PATH"));
    command
        .args(["-qefc", &line, "/dev/null"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    let started = Instant::now();
    let mut terminal = command.spawn().unwrap();
    let mut screen = BufReader::new(terminal.stdout.take().unwrap())
        .lines()
        .map(Result::unwrap);
    assert!(screen.any(|line| line.contains("SPX-Z7")));
    let taken = started.elapsed();
    screen.for_each(drop);
    terminal.wait().unwrap();
    taken
}

pub fn pay_edits() -> Vec<Row> {
    let user = with_pay();
    let functions = user.report(&["."]).1["summary"]["functions"].take();
    let mut times = Vec::new();
    for file in files_below(&user.sandbox.path("src")) {
        let source = std::fs::read_to_string(&file).unwrap();
        // Each body opens on a line of its own.
        for (at, opening) in source.match_indices("\n{\n") {
            let (head, rest) = source.split_at(at + opening.len());
            std::fs::write(&file, format!("{head}    let edited = 0;\n{rest}")).unwrap();
            times.push(user.report(&["."]).0);
        }
        std::fs::write(&file, source).unwrap();
    }
    assert_eq!(functions, times.len());
    let [median] = medians(times.len(), |index| [times[index]]);
    vec![Row::within(
        "An edit to one function of `pay`, to the full result",
        median,
        unit(),
        1.0,
    )]
}

pub fn audit() -> Vec<Row> {
    let [audit, check] = medians(3, |_| {
        let (taken, run) = with_pay().run(&["audit"], &["."]);
        run.exits(1);
        [taken, with_pay().report(&["."]).0]
    });
    vec![Row::within(
        "Cold `audit` of `pay`",
        audit,
        ("cold `check`", check),
        3.0,
    )]
}

pub fn layered() -> Vec<Row> {
    let row = |(functions, most)| {
        let [cold] = medians(3, |_| {
            let user = User::default();
            user.sandbox.write("m.spx", shapes::layers(functions));
            let (taken, report) = user.report(&["m.spx"]);
            assert_eq!(timeouts_in(&report), 0);
            [taken]
        });
        Row::within(
            &format!("Cold `check`, {functions} layered functions with no contracts"),
            cold,
            unit(),
            most,
        )
    };
    [(30, 1.0), (1_000, 30.0)].map(row).into()
}

fn timeouts_in(report: &Value) -> u64 {
    list(&report["goals"])
        .iter()
        .filter(|goal| goal["reason"] == "timeout")
        .count() as u64
}

fn files_below(folder: &Path) -> Vec<PathBuf> {
    let mut entries: Vec<_> = folder
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    entries.sort();
    let expand = |path: PathBuf| {
        if path.is_dir() {
            files_below(&path)
        } else {
            vec![path]
        }
    };
    entries.into_iter().flat_map(expand).collect()
}

/// Each function of the corpus is proved alone, once all that it calls is in the cache.
pub fn dearest() -> Vec<Row> {
    let Some(corpus) = tools::shared("corpus") else {
        return Vec::new();
    };
    let user = User::default();
    let daemon = user.sandbox.serve(&[]);
    let mut connection = daemon.connect();
    let mut cost = |method, params| {
        let before = cpu_time(daemon.pid());
        let answer = connection.call(method, params);
        (
            cpu_time(daemon.pid()).saturating_sub(before),
            answer.unwrap_or_default(),
        )
    };
    let (mut dearest, mut timeouts) = ((Duration::ZERO, String::new()), 0);
    for path in files_below(&corpus)
        .iter()
        .filter(|path| path.extension() == Some("spx".as_ref()))
    {
        let (whole, report) = cost("check", json!({"path": path}));
        let Some(goals) = report["goals"].as_array() else {
            continue;
        };
        timeouts += timeouts_in(&report);
        // No function costs more than its file.
        for goal in goals
            .iter()
            .filter(|goal| goal["kind"] == "safety" && whole > dearest.0)
            .collect::<Vec<_>>()
        {
            let (taken, _) = cost(
                "explain",
                json!({"path": path, "declaration_id": goal["declaration_id"]}),
            );
            dearest = dearest.max((taken, text(&goal["declaration_id"]).to_owned()));
        }
    }
    let work = format!(
        "The dearest function of the corpus, `{}`, in processor time",
        dearest.1
    );
    vec![
        Row::within(&work, dearest.0, unit(), 3.0),
        Row::count(
            "The whole corpus, in processor time",
            cpu_time(daemon.pid()),
            (timeouts, "time-outs"),
            0,
        ),
    ]
}
