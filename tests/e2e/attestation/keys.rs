//! Keys stay secret, and a Lamport key signs once.

use std::collections::HashSet;
use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use rustix::process::Signal;
use semaprax_tests::attestation::Keys;
use semaprax_tests::{Connection, Sandbox};
use serde_json::{Value, json};

use super::{parse, signing, verify};

fn fingerprint(attestation: &Value) -> String {
    let envelope = parse(attestation["document"].as_str().unwrap());
    envelope["signature"]["fingerprint"]
        .as_str()
        .unwrap()
        .to_owned()
}

/// The fingerprints of all that the daemon signs until it has no key left.
fn exhaust(daemon: &mut Connection) -> Vec<String> {
    let mut used = Vec::new();
    loop {
        match daemon.call("attest", json!({ "path": "good.spx" })) {
            Ok(attestation) => used.push(fingerprint(&attestation)),
            Err(error) if error.message.contains("is spent") => return used,
            Err(error) => panic!("{error:?}"),
        }
    }
}

fn key_files(folder: &Path) -> Vec<PathBuf> {
    let files = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    files
        .filter(|file| file.extension() == Some("key".as_ref()))
        .collect()
}

#[test]
fn keygen_makes_private_files_and_replaces_none() {
    let sandbox = Sandbox::new();
    let (hmac, lamport) = (Keys::hmac(&sandbox), Keys::lamport(&sandbox, 2));
    let key = sandbox.read("hmac.key");
    assert_ne!(sandbox.server(&["keygen", "hmac", "hmac.key"]).code, 0);
    assert_eq!(sandbox.read("hmac.key"), key);

    Keys::lamport(&sandbox, 3);
    let files = key_files(&lamport.secret);
    assert_eq!(
        (
            files.len(),
            sandbox.read("lamport/registry.txt").lines().count()
        ),
        (5, 5)
    );
    for path in files.iter().chain([&hmac.secret, &lamport.secret]) {
        assert_eq!(path.metadata().unwrap().mode() & 0o077, 0, "{path:?}");
    }
}

#[test]
fn a_bad_set_up_is_refused_at_the_start_without_showing_the_key() {
    let sandbox = Sandbox::new();
    let keys = Keys::hmac(&sandbox);
    let key = sandbox.read("hmac.key");
    let refusal = |config: &str| {
        let run = sandbox.server(&["serve", "--stdio", "--attest-config", config]);
        assert!(run.code != 0 && !run.stderr.contains(key.trim()), "{run:?}");
        run.stderr
    };
    let valid = sandbox.read("hmac.toml");
    for (text, cause) in [
        (
            format!("{valid}profile = \"report-only\""),
            "nothing to attest",
        ),
        (
            format!("{valid}profle = \"require-static\""),
            "line 4: unknown field `profle`",
        ),
        (format!("{valid}lamport_key_dir = \".\""), "exactly one"),
        (valid.replace("acme", "a/b"), "`tenant` must be"),
        (valid.replace("hmac.key", "absent.key"), "cannot find"),
        (key.clone(), "line 1"),
    ] {
        sandbox.write("other.toml", text);
        assert!(refusal("other.toml").contains(cause), "{cause}");
    }
    fs::set_permissions(&keys.secret, Permissions::from_mode(0o640)).unwrap();
    assert!(refusal(&keys.config).contains("open to other users"));
    assert!(
        verify(&sandbox, &keys, &["proof.json"])
            .exits(64)
            .stderr
            .contains("open to other users")
    );
}

#[test]
fn the_key_reaches_no_log() {
    let (sandbox, keys) = signing(Keys::hmac);
    let sandbox = sandbox.with_env("SEMAPRAX_LOG", "trace");
    let daemon = sandbox.serve(&[]);
    let socket = daemon.socket.to_str().unwrap();
    sandbox
        .client(&["--socket", socket, "attest", "good.spx", "-o", "proof.json"])
        .exits(0);
    verify(&sandbox, &keys, &["--socket", socket, "proof.json"]).exits(0);
    let log = daemon.log();
    assert!(
        log.contains("verify_attestations") && !log.contains(sandbox.read("hmac.key").trim()),
        "{log}"
    );
}

#[test]
fn daemons_that_race_use_each_key_once() {
    let (sandbox, keys) = signing(|sandbox| Keys::lamport(sandbox, 24));
    let mut used: Vec<_> = std::thread::scope(|scope| {
        let racers = [(); 4].map(|()| scope.spawn(|| exhaust(&mut sandbox.stdio(&[]))));
        racers
            .into_iter()
            .flat_map(|racer| racer.join().unwrap())
            .collect()
    });
    let registry = sandbox.read("lamport/registry.txt");
    let mut listed: Vec<_> = registry.lines().collect();
    used.sort();
    listed.sort_unstable();
    assert_eq!(used, listed);
    assert_eq!(key_files(&keys.secret), [] as [PathBuf; 0]);
}

#[test]
fn neither_a_crash_nor_a_restored_file_lets_a_key_sign_again() {
    let (sandbox, keys) = signing(|sandbox| Keys::lamport(sandbox, 24));
    let copies: Vec<_> = key_files(&keys.secret)
        .into_iter()
        .map(|file| (fs::read(&file).unwrap(), file))
        .collect();
    let mut used = Vec::new();
    for _ in 0..4 {
        let mut daemon = sandbox.serve(&[]);
        let mut connection = daemon.connect();
        let requests = [(); 4].map(|()| connection.start("attest", json!({ "path": "good.spx" })));
        used.push(fingerprint(&connection.finish(requests[0]).unwrap()));
        daemon.signal(Signal::KILL);
        daemon.wait();
        for (content, file) in &copies {
            fs::write(file, content)
                .and_then(|()| fs::set_permissions(file, Permissions::from_mode(0o600)))
                .unwrap();
        }
    }
    used.extend(exhaust(&mut sandbox.stdio(&[])));
    assert!(used.len() >= 12);
    assert_eq!(used.iter().collect::<HashSet<_>>().len(), used.len());
}

#[test]
fn a_key_under_a_second_name_does_not_sign() {
    let (sandbox, keys) = signing(|sandbox| Keys::lamport(sandbox, 1));
    fs::rename(&key_files(&keys.secret)[0], keys.secret.join("copy.key")).unwrap();
    let refused = sandbox.client(&["attest", "good.spx"]).exits(2);
    assert!(
        refused.stdout.is_empty() && refused.stderr.contains("set aside"),
        "{refused:?}"
    );
}

#[test]
fn an_envelope_that_cannot_be_saved_is_not_lost() {
    let (sandbox, _) = signing(|sandbox| Keys::lamport(sandbox, 1));
    assert_eq!(
        sandbox
            .client(&["attest", "good.spx", "-o", "absent/proof.json"])
            .exits(2)
            .json()["status"],
        "verified"
    );
}
