//! The levels of verification, over a compiler whose answers the tests choose.

use std::cell::Cell;

use semaprax_evidence::certificate::*;
use semaprax_evidence::{Error, digest};
use serde_json::{Value, json};

use crate::{resealed, set};

#[derive(Clone, Copy)]
struct Compiler {
    library: &'static [u8],
    returns: bool,
}

const COMPILER: Compiler = Compiler {
    library: b"library",
    returns: true,
};

impl Subject for Compiler {
    fn compiler_version(&self) -> &str {
        "1"
    }
    fn bytes(&self) -> Result<&[u8], String> {
        Ok(b"source")
    }
    fn rebuild(&self, _: &Certificate) -> Result<Box<dyn Claim + '_>, Error> {
        Ok(Box::new(*self))
    }
}

impl Claim for Compiler {
    fn statement(&self) -> String {
        "ensures result >= 0".into()
    }
    fn revision(&self) -> String {
        "r".into()
    }
    fn sources(&self) -> Vec<(String, &[u8])> {
        vec![("library.spx".into(), self.library)]
    }
    fn script(&self) -> &str {
        "(check-sat)\n"
    }
    fn bounds(&self) -> String {
        "loops".into()
    }
    fn theorem(&self) -> Result<String, String> {
        Err("none".into())
    }
    fn artifact(&self) -> Option<&[u8]> {
        Some(b"wasm")
    }
    fn replay(&self, recorded: &Counterexample) -> Result<Counterexample, String> {
        if recorded.int("a") < 0 {
            Ok(counterexample())
        } else {
            Err("it returns".into())
        }
    }
    fn some_input_returns(&self) -> bool {
        self.returns
    }
}

/// Gives its answer once, and so shows whether it was asked.
struct OneAnswer(Cell<Option<KernelAnswer>>);

impl Kernel for OneAnswer {
    fn check(&self, _: &dyn Claim) -> KernelAnswer {
        self.0.take().unwrap()
    }
}

fn counterexample() -> Counterexample {
    let entry = ModelEntry {
        name: "a".into(),
        sort: Sort::Int,
        value: "-1".into(),
    };
    Counterexample::new(
        Violation::EnsuresViolated(0),
        vec![entry],
        vec!["-1".into()],
    )
}

fn exported(goal: Goal, counterexample: Option<&Counterexample>) -> String {
    let limits = Limits {
        timeout_ms: 5000,
        max_output_bytes: 65536,
    };
    let facts = Export {
        path: "a.spx",
        source: b"source",
        declaration_id: "m.f",
        goal,
        compiler_version: "1",
        solver_version: "4",
        limits,
        hints: None,
        counterexample,
    };
    export(facts, &COMPILER)
}

fn proved() -> String {
    exported(Goal::Postcondition(0), None)
}

fn refuted() -> String {
    exported(Goal::Postcondition(0), Some(&counterexample()))
}

/// The verdict, the first letter of each check, the codes, and whether the kernel was asked.
fn outcome(
    text: &str,
    source: Option<Compiler>,
    artifact: Option<&[u8]>,
    answer: Option<KernelAnswer>,
) -> String {
    let kernel = OneAnswer(Cell::new(answer.clone()));
    let mut against = Against::default();
    against.source = source.as_ref().map(|source| source as &dyn Subject);
    against.artifact = artifact;
    against.kernel = answer.as_ref().map(|_| &kernel as &dyn Kernel);
    let Verification {
        verdict,
        checks,
        errors,
        claim,
        ..
    } = verify(text, against);
    assert_eq!(claim.is_some(), checks.source.as_str() == "PASS");
    let checks = [
        checks.structure,
        checks.source,
        checks.artifact,
        checks.replay,
        checks.kernel,
    ];
    let mut words = vec![
        verdict.to_string(),
        checks.map(|check| &check.as_str()[..1]).concat(),
    ];
    words.extend(errors.iter().map(|error| error.code.to_string()));
    words.extend((kernel.0.take() != answer).then(|| "asked".into()));
    words.join(" ")
}

const YES: Option<KernelAnswer> = Some(KernelAnswer::Confirmed);

#[test]
fn the_basic_form_has_the_references_keys_in_order() {
    let text = refuted();
    let keys = "schema source declaration_id obligation_id ensures_index compiler_version bounds artifact solver limits script script_sha256 verdict counterexample nonclaims";
    assert!(
        keys.split(' ')
            .map(|key| text.find(&format!("\"{key}\":")).unwrap())
            .is_sorted()
    );
    let payload = &serde_json::from_str::<Value>(&text).unwrap()["payload"];
    assert_eq!(payload.as_object().unwrap().len(), 15);
    assert_eq!(
        payload["script_sha256"],
        digest::in_domain("semaprax.smt-proof-certificate.script.v1", b"(check-sat)\n")
    );
    assert!(text.contains(r#"{"kind":"ensures_violated","detail":null,"ensures_index":0,"model":[{"name":"a","sort":"int","value":"-1"}]}"#));
}

#[test]
fn valid_needs_the_source_and_a_kernel_or_a_replay() {
    let source = Some(COMPILER);
    assert_eq!(outcome(&proved(), None, None, None), "UNVERIFIED PSSSS");
    assert_eq!(
        outcome(&proved(), None, Some(b"wasm"), None),
        "UNVERIFIED PSPSS"
    );
    assert_eq!(
        outcome(&proved(), None, None, YES),
        "UNVERIFIED PSSSS SPX-Z106"
    );
    assert_eq!(outcome(&proved(), source, None, None), "UNVERIFIED PPPSS");
    assert_eq!(outcome(&proved(), source, None, YES), "VALID PPPSP asked");
    assert_eq!(outcome(&refuted(), None, None, None), "UNVERIFIED PSSSS");
    assert_eq!(outcome(&refuted(), source, None, YES), "VALID PPPPS");
    assert_eq!(
        outcome(&exported(Goal::Safety, None), source, None, YES),
        "VALID PPPSP asked"
    );
    assert_eq!(
        outcome(
            &exported(Goal::Law, Some(&counterexample())),
            source,
            None,
            None
        ),
        "VALID PPPPS"
    );
}

#[test]
fn a_kernel_can_refuse_and_a_vacuous_claim_is_never_valid() {
    let answered = |answer| outcome(&proved(), Some(COMPILER), None, Some(answer));
    assert_eq!(
        answered(KernelAnswer::Rejected("sat".into())),
        "INVALID PPPSF SPX-Z106 asked"
    );
    assert_eq!(
        answered(KernelAnswer::GaveUp("unknown".into())),
        "UNVERIFIED PPPSS SPX-Z106 asked"
    );
    let never_returns = Compiler {
        returns: false,
        ..COMPILER
    };
    assert_eq!(
        outcome(&proved(), Some(never_returns), None, YES),
        "UNVERIFIED PPPSS SPX-Z106 asked"
    );
}

#[test]
fn a_kernel_is_never_asked_about_what_binding_refuses() {
    let other = json!(digest::plain(b"other"));
    let safety = exported(Goal::Safety, None);
    for (text, pointer, value, expected) in [
        (
            proved(),
            "/compiler_version",
            json!("0"),
            "INVALID PFSSS SPX-Z107",
        ),
        (
            proved(),
            "/source/sha256",
            other.clone(),
            "INVALID PFSSS SPX-Z107",
        ),
        (
            proved(),
            "/source/revision",
            json!("other"),
            "INVALID PFSSS SPX-Z107",
        ),
        (
            proved(),
            "/artifact/sha256",
            other,
            "INVALID PPFSS SPX-Z107",
        ),
        (
            refuted(),
            "/counterexample/model/0/value",
            json!("1"),
            "INVALID PPPFS SPX-Z106",
        ),
        (
            refuted(),
            "/counterexample/ensures_index",
            json!(1),
            "INVALID PPPFS SPX-Z106",
        ),
        (
            safety.clone(),
            "/bounds",
            json!("everything"),
            "INVALID PFSSS SPX-Z106",
        ),
        (
            safety.clone(),
            "/sources",
            json!([]),
            "INVALID PFSSS SPX-Z107",
        ),
        (
            exported(Goal::Safety, Some(&counterexample())),
            "/counterexample/model/0/value",
            json!("-2"),
            "INVALID PPPFS SPX-Z106",
        ),
    ] {
        let forged = resealed(&text, |payload| set(payload, pointer, value));
        assert_eq!(
            outcome(&forged, Some(COMPILER), None, YES),
            expected,
            "{pointer}"
        );
    }
    let other_script = resealed(&proved(), |payload| {
        payload["script"] = json!("");
        payload["script_sha256"] = json!(digest::Domain::CertificateScript.digest(b""));
    });
    assert_eq!(
        outcome(&other_script, Some(COMPILER), None, YES),
        "INVALID PFSSS SPX-Z106"
    );
    assert_eq!(
        outcome(&proved(), Some(COMPILER), Some(b"other"), YES),
        "INVALID PPFSS SPX-Z106"
    );
    assert_eq!(
        outcome(
            &safety,
            Some(Compiler {
                library: b"edited",
                ..COMPILER
            }),
            None,
            YES
        ),
        "INVALID PFSSS SPX-Z107"
    );
}

#[test]
fn the_structural_check_is_the_references() {
    let entry = |name, sort, value| json!({ "name": name, "sort": sort, "value": value });
    for (pointer, value, well_formed) in [
        ("/solver/identity", json!("other"), true),
        ("/artifact/bytes", json!(0), true),
        ("/nonclaims", json!([7]), true),
        ("/counterexample/ensures_index", json!(9), true),
        (
            "/counterexample/model",
            json!([entry("", "int", "+5"), entry("b", "int", "007")]),
            true,
        ),
        (
            "/counterexample/model",
            json!([entry("a", "int", "1"), entry("a", "int", "1")]),
            false,
        ),
        (
            "/counterexample/model",
            json!([entry("a", "bool", "1")]),
            false,
        ),
        ("/counterexample/kind", json!("trapped"), false),
        ("/counterexample/args", json!([]), false),
        ("/hints", json!(null), false),
        ("/verdict", json!("proved"), false),
        ("/ensures_index", json!(1), false),
        ("/limits/timeout_ms", json!(1.0), false),
        ("/bounds", json!("wider"), false),
        ("/artifact", json!(null), false),
        ("/script", json!(""), false),
        ("/nonclaims", json!(null), false),
    ] {
        let edited = resealed(&refuted(), |payload| set(payload, pointer, value));
        let expected = if well_formed {
            "UNVERIFIED PSSSS"
        } else {
            "INVALID FSSSS SPX-Z106"
        };
        assert_eq!(outcome(&edited, None, None, None), expected, "{pointer}");
    }
}
