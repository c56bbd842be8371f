//! A daemon that has been running gives what a fresh one gives, and asks the solver only what is new.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use semaprax_tests::report::edited;
use semaprax_tests::{Connection, Random, Sandbox};
use serde_json::{Value, json};

const MANIFEST: &str = "schema = 'semaprax.project.v1'\nentry = 'app'\nsources = ['app.spx', 'lib.spx']\nweb_exports = ['count']\n";

const APP: &str = r#"module app;
use function @id("step") from lib as step;
use function @id("small") from lib as small;
use type @id("span") from lib as Span;
@id("twice") fn twice(x: i64) -> i64 requires small(x) ensures result <= x + 2 { step(step(x)) }
@id("width") fn width(s: Span) -> i64 ensures result >= 0 { s.hi - s.lo }
@id("count") fn count(n: i64) -> i64 requires n >= 0 ensures result == n {
    let mut i = 0;
    //@ invariant i <= n
    while i < n { i = i + 1; 0 }
    i
}
// @id("rogue") fn rogue(x: i64) -> i64 { twice(x) }
@id("main") fn main() -> i64 { twice(3) }
"#;

const LIB: &str = r#"module lib;
@id("span") record Span { @id("lo") lo: i64, @id("hi") hi: i64, } requires lo >= 0 && lo <= hi
@id("small") fn small(x: i64) -> bool { x >= 0 && x < 100 }
@id("step") fn step(x: i64) -> i64 { x + 1 }
@id("apart") fn apart(x: i64, y: i64) -> i64 ensures result >= x { if x > y { x } else { y } }
"#;

const CONFIG: &str = "# [[test_evidence]]\n# tests = ['t']\n# covers = ['twice']\n";

/// Each can be made and undone. Most keep the size of the file.
const EDITS: [(&str, &str, &str); 11] = [
    ("lib.spx", "x + 1", "x + 2"),
    ("lib.spx", "x < 100", "x > 100"),
    ("lib.spx", "lo <= hi", "lo != hi"),
    ("lib.spx", "{ x } else", "{ x + } else"),
    ("lib.spx", "module lib;", "module lib; // moved\n"),
    ("app.spx", "invariant i <= n", "invariant i >= n"),
    ("app.spx", "// @id(\"rogue\")", "   @id(\"rogue\")"),
    ("app.spx", "twice(3)", "twice(-3)"),
    ("app.spx", "result == n", "result != n"),
    ("semaprax.toml", "['count']", "['twice']"),
    (
        "assurance.toml",
        CONFIG,
        "[[test_evidence]]\ntests = ['t']\ncovers = ['twice']\n",
    ),
];

fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    for (name, text) in [
        ("semaprax.toml", MANIFEST),
        ("app.spx", APP),
        ("lib.spx", LIB),
        ("assurance.toml", CONFIG),
    ] {
        sandbox.write(name, text);
    }
    sandbox
}

fn requests() -> Vec<(&'static str, Value)> {
    vec![
        ("check", json!({"path": ".", "profile": "require-static"})),
        ("check", json!({"path": "lib.spx"})),
        ("manifest", json!({"path": "app.spx"})),
        ("manifest", json!({"path": "./app.spx"})),
        (
            "evaluate",
            json!({"path": "app.spx", "profile": "require-static"}),
        ),
        (
            "evaluate",
            json!({"path": "app.spx", "profile": "report-only"}),
        ),
        (
            "evaluate",
            json!({"path": "lib.spx", "profile": "require-static"}),
        ),
        (
            "export_certificate",
            json!({"path": "app.spx", "declaration_id": "twice", "ensures_index": 0}),
        ),
        ("compile", json!({"path": "."})),
    ]
}

/// The exact replies, by request. They are all sent at once, in a shuffled order.
fn documents(daemon: &mut Connection, random: &mut Random) -> BTreeMap<u64, String> {
    let mut unsent: Vec<_> = requests().into_iter().enumerate().collect();
    let count = unsent.len();
    while !unsent.is_empty() {
        let (id, (method, params)) = unsent.swap_remove(random.below(unsent.len()));
        daemon.send(&json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}));
    }
    let replies = (0..count).map(|_| daemon.receive_line().unwrap());
    replies
        .map(|line| {
            (
                serde_json::from_str::<Value>(&line).unwrap()["id"]
                    .as_u64()
                    .unwrap(),
                line,
            )
        })
        .collect()
}

fn fresh(sandbox: &Sandbox, workers: &str) -> Connection {
    let store = tempfile::tempdir_in(sandbox.dir()).unwrap().keep();
    sandbox.stdio(&["--workers", workers, "--cache-dir", store.to_str().unwrap()])
}

#[test]
fn after_any_edits_a_warm_daemon_equals_a_fresh_one() {
    let (sandbox, mut random) = (project(), Random::new(5));
    let mut warm = fresh(&sandbox, "4");
    let mut seen = vec![documents(&mut warm, &mut random)];
    // Every edit is made and undone; the first is broken, mended and broken again; then they are mixed.
    let singly = (0..EDITS.len()).flat_map(|edit| [edit; 2]).chain([0, 0, 0]);
    let mixed: Vec<_> = (0..12).map(|_| random.below(EDITS.len())).collect();
    for (round, edit) in singly.chain(mixed).enumerate() {
        let (name, one, other) = EDITS[edit];
        let (text, stamp) = (
            sandbox.read(name),
            sandbox.path(name).metadata().unwrap().modified().unwrap(),
        );
        let (from, to) = if text.contains(other) {
            (other, one)
        } else {
            (one, other)
        };
        let file = sandbox.write(name, edited(&text, from, to));
        fs::File::open(file).unwrap().set_modified(stamp).unwrap();

        let answers = documents(&mut warm, &mut random);
        let is_undone = round < EDITS.len() * 2 && round % 2 == 1;
        let expected = if is_undone {
            seen[0].clone()
        } else {
            documents(&mut fresh(&sandbox, "1"), &mut random)
        };
        assert_eq!(answers, expected, "round {round}: {from} to {to}");
        assert!(
            round >= EDITS.len() * 2 || Some(&answers) != seen.last(),
            "{to} changes nothing, so it tests nothing"
        );
        seen.push(answers);
    }
}

#[test]
fn only_an_edited_function_and_its_dependants_are_proved_again() {
    let sandbox = project();
    let mut daemon = sandbox.stdio(&["--cache-dir", "store"]);
    let cost = |daemon: &mut Connection| {
        let before = daemon.ok("status", json!({}));
        daemon.ok("check", json!({"path": "."}));
        let after = daemon.ok("status", json!({}));
        let grown = |part: &str, count: &str| {
            after[part][count].as_u64().unwrap() - before[part][count].as_u64().unwrap()
        };
        (grown("cache", "misses"), grown("pool", "queries"))
    };
    assert!(cost(&mut daemon).1 > 0);
    for (name, from, to, functions) in [
        ("lib.spx", "module lib;", "// a comment\nmodule lib;\n\n", 0),
        ("app.spx", "let mut i = 0;", "let mut i=0; // from zero", 0),
        ("lib.spx", "x > y", "x >= y", 1),
        ("app.spx", "invariant i <= n", "invariant n >= i", 1),
        ("app.spx", "// @id(\"rogue\")", "@id(\"rogue\")", 1),
        ("lib.spx", "x + 1", "1 + x", 4),
        ("lib.spx", "1 + x", "x + 1", 0),
    ] {
        sandbox.write(name, edited(&sandbox.read(name), from, to));
        let (misses, queries) = cost(&mut daemon);
        assert!(
            misses == functions && (functions > 0 || queries == 0),
            "{to}: {misses} functions, {queries} queries"
        );
    }
    assert_eq!(
        cost(&mut sandbox.stdio(&["--cache-dir", "store"])),
        (0, 0),
        "after a restart"
    );
}

#[test]
fn identical_requests_at_once_are_proved_once() {
    let sandbox = project();
    let mut alone = fresh(&sandbox, "2");
    alone.ok("check", json!({"path": "."}));
    let mut crowded = fresh(&sandbox, "2");
    for id in [(); 8].map(|()| crowded.start("check", json!({"path": "."}))) {
        crowded.finish(id).unwrap();
    }
    let misses =
        |daemon: &mut Connection| daemon.ok("status", json!({}))["cache"]["misses"].clone();
    assert_eq!(misses(&mut crowded), misses(&mut alone));
}

#[test]
fn a_store_in_any_state_costs_no_answer() {
    let sandbox = project();
    let check = |daemon: &mut Connection| daemon.ok("check", json!({"path": "."}));
    let mut first = sandbox.stdio(&["--cache-dir", "store"]);
    let expected = check(&mut first);
    let file = sandbox.dir().join(
        first.ok("status", json!({}))["cache"]["store"]
            .as_str()
            .unwrap(),
    );
    let sound = fs::read(&file).unwrap();
    drop(first);

    let with_digests_altered = |bytes: &[u8]| {
        let mut bytes = bytes.to_vec();
        let places: Vec<_> = (0..bytes.len())
            .filter(|&at| bytes[at..].starts_with(b"sha256:"))
            .collect();
        assert!(!places.is_empty());
        places.into_iter().for_each(|at| bytes[at + 8] ^= 1);
        bytes
    };
    for damaged in [
        vec![0xab; 9000],
        sound[..sound.len() / 2].to_vec(),
        with_digests_altered(&sound),
    ] {
        fs::write(&file, damaged).unwrap();
        let mut daemon = sandbox.stdio(&["--cache-dir", "store"]);
        assert_eq!(check(&mut daemon), expected);
        assert!(daemon.queries() > 0);
    }

    let set_mode =
        |path: &Path, mode| fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
    set_mode(&file, 0o400);
    set_mode(&sandbox.path("store"), 0o500);
    assert_eq!(
        check(&mut sandbox.stdio(&["--cache-dir", "store"])),
        expected,
        "read-only"
    );
    set_mode(&sandbox.path("store"), 0o700);
    assert_eq!(
        check(&mut sandbox.stdio(&["--cache-dir", "app.spx/store"])),
        expected,
        "no folder can be made"
    );

    // With no room for a single page, every write fails as it does on a full disk.
    let mut full = sandbox.command("sh");
    full.args([
        "-c",
        "trap '' XFSZ; ulimit -f 0; exec \"$0\" serve --stdio --cache-dir full 2>/dev/null",
    ]);
    assert_eq!(
        check(&mut Connection::to_child(
            full.arg(semaprax_tests::tools::server())
        )),
        expected,
        "full"
    );
}
