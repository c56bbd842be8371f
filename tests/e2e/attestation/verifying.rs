//! The vectors and the exit codes, through the daemon and the client.

use std::collections::BTreeMap;
use std::fs;

use semaprax_tests::attestation::{Keys, Reference};
use semaprax_tests::{Sandbox, tools};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::{parse, signing, verify};

pub fn vectors(folder: &str) -> Vec<Value> {
    let folder = tools::repository()
        .join("server/evidence/tests/vectors")
        .join(folder);
    let mut files: Vec<_> = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    files.sort();
    assert!(files.len() > 10);
    files
        .iter()
        .map(|file| parse(&fs::read_to_string(file).unwrap()))
        .collect()
}

#[test]
fn the_daemon_gives_every_vector_its_answer() {
    let sandbox = Sandbox::new();
    let mut daemon = sandbox.stdio(&[]);
    for (folder, method) in [
        ("proof", "verify_attestation"),
        ("receipt", "verify_receipt"),
    ] {
        for vector in vectors(folder) {
            let answer = daemon.ok(
                method,
                json!({ "document": vector["document"], "context": vector["context"] }),
            );
            for (member, expected) in vector["expect"].as_object().unwrap() {
                assert_eq!(&answer[member], expected, "{}", vector["name"]);
            }
        }
    }
    let misspelt = json!({ "document": "{}", "context": { "expected_projekt": "shop" } });
    assert_eq!(daemon.err("verify_attestation", misspelt).code, -32602);
}

#[test]
fn a_batch_exits_by_its_worst_verdict() {
    let (sandbox, hmac) = signing(Keys::hmac);
    sandbox
        .client(&["attest", "good.spx", "-o", "hmac.json"])
        .exits(0);
    let keys = Keys::lamport(&sandbox, 2);
    let sandbox = sandbox.with_env("SEMAPRAX_ATTEST_CONFIG", &keys.config);
    sandbox
        .client(&["attest", "good.spx", "-o", "valid.json"])
        .exits(0);
    sandbox
        .client(&["attest", "bad.spx", "-o", "failed.json"])
        .exits(1);
    sandbox.write(
        "forged.json",
        sandbox
            .read("failed.json")
            .replace("\"failed\"", "\"passed\""),
    );

    let files = ["valid.json", "failed.json", "hmac.json", "forged.json"];
    for (length, code) in [(1, 0), (2, 3), (3, 2), (4, 1)] {
        let mut batch = files[..length].to_vec();
        verify(&sandbox, &keys, &batch).exits(code);
        batch.reverse();
        verify(&sandbox, &keys, &batch).exits(code);
    }
    assert!(
        verify(&sandbox, &hmac, &["valid.json"])
            .exits(1)
            .stdout
            .contains("E_UNREGISTERED")
    );

    sandbox.write(
        "saved.txt",
        format!(
            "\u{feff}# ours\r\n\r\n{}",
            sandbox.read("lamport/registry.txt").replace('\n', "\r\n")
        ),
    );
    sandbox
        .client(&[
            "attestation",
            "verify",
            "valid.json",
            "--registry",
            "saved.txt",
        ])
        .exits(0);
    for usage in [
        &[][..],
        &["valid.json", "--no-such-flag"],
        &["valid.json", "--registry", "good.spx"],
        &["valid.json", "--source", "absent.spx"],
    ] {
        verify(&sandbox, &keys, usage).exits(64);
    }
}

#[test]
fn a_file_that_cannot_be_read_is_invalid() {
    let (sandbox, keys) = signing(Keys::hmac);
    let envelope = sandbox.client(&["attest", "good.spx"]).exits(0).stdout;
    let padded = |length: usize| envelope.clone() + &" ".repeat(length - envelope.len());
    sandbox.write("largest.json", padded(1 << 20));
    verify(&sandbox, &keys, &["largest.json"]).exits(0);

    sandbox.write("large.json", padded((1 << 20) + 1));
    sandbox.write("latin1.json", b"\"\xe9\"");
    let answers = verify(
        &sandbox,
        &keys,
        &[
            "--format",
            "json",
            "large.json",
            "latin1.json",
            "absent.json",
        ],
    )
    .exits(1)
    .json();
    for (index, cause) in ["1 MiB", "UTF-8", "No such file"].into_iter().enumerate() {
        let answer = &answers[index];
        assert_eq!(
            (&answer["errors"], &answer["checks"]),
            (&json!(["E_CJSON"]), &json!({}))
        );
        assert!(
            answer["details"][0].as_str().unwrap().contains(cause),
            "{answer}"
        );
    }
}

#[test]
fn a_document_is_judged_alike_by_its_text_and_by_its_path() {
    let (sandbox, keys) = signing(Keys::hmac);
    let envelope = sandbox.client(&["attest", "good.spx"]).exits(0).stdout;
    let forged = envelope.replace("acme", "evil");
    sandbox.write("inside/good.json", &envelope);
    sandbox.write("inside/forged.json", &forged);
    sandbox.write("outside.json", &envelope);
    let mut daemon = sandbox.stdio(&["--root", "inside"]);
    let context = json!({"hmac_key_hex": std::fs::read_to_string(&keys.secret).unwrap().trim()});
    let request = |documents| json!({"documents": documents, "context": context});

    let by_text = daemon.ok("verify_attestations", request(json!([envelope, forged])));
    let paths = json!([{"path": "inside/good.json"}, {"path": "inside/forged.json"}]);
    assert_eq!(daemon.ok("verify_attestations", request(paths)), by_text);
    assert_eq!(
        [0, 1].map(|index| &by_text["results"][index]["verdict"]),
        ["VALID", "INVALID"]
    );
    for (path, cause) in [
        ("outside.json", "--root"),
        ("inside/absent.json", "no such file"),
    ] {
        let error = daemon.err("verify_attestations", request(json!([{"path": path}])));
        assert!(error.message.contains(cause), "{error:?}");
    }
}

#[test]
fn receipts_have_exit_codes_of_their_own() {
    let sandbox = Sandbox::new();
    let verify = |context: &Value| {
        sandbox.write("context.json", context.to_string());
        sandbox.client(&[
            "attestation",
            "verify",
            "receipt.json",
            "--receipt",
            "context.json",
        ])
    };
    for vector in vectors("receipt") {
        sandbox.write("receipt.json", vector["document"].as_str().unwrap());
        let code = match vector["expect"]["verdict"].as_str().unwrap() {
            "CURRENT" => 0,
            "AUTHENTIC_HISTORICAL" => 3,
            _ => 4,
        };
        verify(&vector["context"]).exits(code);
        if code == 0 {
            verify(&json!({})).exits(2);
        }
    }
}

#[test]
fn every_vector_of_version_2_gets_its_answer() {
    let Some(reference) = Reference::find("cce.proof.v2") else {
        return;
    };
    let folder = reference.script.with_file_name("../vectors");
    let sandbox = Sandbox::new();
    let mut daemon = sandbox.stdio(&[]);
    let mut count = 0;
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.extension() != Some("json".as_ref()) || path.ends_with("index.json") {
            continue;
        }
        // The envelope goes as it is written, since some hold what a JSON library would change.
        let text = fs::read_to_string(&path).unwrap();
        let members: BTreeMap<String, &RawValue> = serde_json::from_str(&text).unwrap();
        let member = |name: &str| parse(members[name].get());
        let mut context = json!({ "expected_schema": "cce.proof.v2" });
        for (name, value) in member("context").as_object().unwrap() {
            let name = name.replace("fingerprints", "registry");
            context[name.replace("expect_", "expected_")] = value.clone();
        }
        let params = json!({ "document": members["envelope"].get(), "context": context });
        let answer = daemon.ok("verify_attestation", params);
        assert_eq!(answer["verdict"], member("expected_verdict"), "{path:?}");
        // A vector names the errors that must be among those reported.
        for error in member("expected_errors").as_array().unwrap() {
            assert!(
                answer["errors"].as_array().unwrap().contains(error),
                "{path:?}"
            );
        }
        count += 1;
    }
    assert_eq!(count, 50);
}
