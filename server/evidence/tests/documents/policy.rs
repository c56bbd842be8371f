use semaprax_evidence::Class::{self, *};
use semaprax_evidence::delta::Delta;
use semaprax_evidence::manifest::{Assumption, Kind, Manifest, Method, Obligation, Source};
use semaprax_evidence::policy::{Profile, Report, evaluate, evaluate_delta};
use serde_json::{Value, json};

fn obligation(id: &str, kind: Kind, methods: Vec<Method>) -> Obligation {
    let mut obligation = Obligation::new(kind, "f", "");
    obligation.id = id.into();
    obligation.methods = methods;
    obligation
}

fn of_class(id: &str, class: Class) -> Obligation {
    obligation(id, Kind::Postcondition, vec![Method::new(class, "t", "1")])
}

fn citing_the_assumption(id: &str) -> Obligation {
    let mut obligation = of_class(id, Assumed);
    obligation.methods[0].assumption_ids = vec!["a".into()];
    obligation
}

fn manifest(obligations: impl Into<Vec<Obligation>>) -> Manifest {
    let assumption = Assumption {
        id: "a".into(),
        review_by: Some("2026-06-01".into()),
        ..Assumption::default()
    };
    Manifest::new(
        Source::new("p", "r", b""),
        obligations.into(),
        vec![assumption],
    )
    .unwrap()
}

fn parsed(report: Report) -> Value {
    serde_json::from_str(&report.into_json().unwrap()).unwrap()
}

#[test]
fn each_profile_accepts_its_classes() {
    for (profile, weakest) in
        Profile::ALL
            .iter()
            .zip([CompilerProved, RuntimeGuarded, TestEvidenced, Open])
    {
        let passing = Class::ALL
            .iter()
            .copied()
            .filter(|class| evaluate(&manifest([of_class("o", *class)]), *profile).passed());
        assert_eq!(
            passing.collect::<Vec<_>>(),
            Class::ALL[weakest as usize..],
            "{profile}"
        );
    }
    assert_eq!(
        "Require-Static"
            .parse::<Profile>()
            .unwrap_err()
            .code
            .as_str(),
        "SPX-Z601"
    );
}

#[test]
fn incomparable_classes_are_settled_by_name() {
    assert_eq!(
        Class::classification_of([SmtProved, CompilerProved]),
        CompilerProved
    );
    assert_eq!(
        Class::classification_of([RuntimeGuarded, ModelChecked]),
        ModelChecked
    );
    assert_eq!(
        Class::classification_of([AttemptInconclusive, RuntimeGuarded]),
        RuntimeGuarded
    );
}

#[test]
fn a_report_is_sorted_and_ends_in_a_newline() {
    let text = evaluate(&manifest([]), Profile::RequireStatic)
        .into_json()
        .unwrap();
    let start = r#"{"ci_status":"pass","counts":{"obligations_total":0,"satisfied":0,"unsatisfied":0},"nonclaims":["proof_data"#;
    assert!(
        text.starts_with(start) && text.ends_with("\"}}\n"),
        "{text}"
    );
}

#[test]
fn the_suggested_action_follows_class_and_kind() {
    let (guard, assume, split, invariant) = (
        "add_runtime_guard",
        "mark_explicit_assumption",
        "split_function",
        "add_invariant",
    );
    for (class, expected) in [
        (Open, json!([guard, guard, invariant, guard])),
        (AttemptInconclusive, json!([guard, guard, invariant, guard])),
        (Assumed, json!([assume, assume, invariant, assume])),
        (TestEvidenced, json!([split, split, invariant, split])),
        (
            RuntimeGuarded,
            json!([
                "strengthen_precondition",
                "weaken_postcondition",
                invariant,
                assume
            ]),
        ),
        (SmtProved, json!([null, null, null, null])),
    ] {
        let actions = [Kind::Precondition, Kind::Postcondition, Kind::OwnershipParameter, Kind::Effect].map(|kind| {
            let subject = manifest([obligation("o", kind, vec![Method::new(class, "t", "1")])]);
            parsed(evaluate(&subject, Profile::RequireStatic))["obligations"][0]["suggested_next_action"].take()
        });
        assert_eq!(json!(actions), expected, "{class}");
    }
}

#[test]
fn a_guard_is_removable_only_beside_a_proof_of_the_same_artifact() {
    let bound = |class, artifact: Option<&str>| {
        let mut method = Method::new(class, "t", "1");
        (method.target, method.artifact_digest) = (Some("wasm".into()), artifact.map(Into::into));
        method
    };
    let guards =
        [None, Some("same"), Some("tested")].map(|artifact| bound(RuntimeGuarded, artifact));
    let others = [
        bound(ModelChecked, Some("same")),
        bound(TestEvidenced, Some("tested")),
        bound(SmtProved, None),
    ];
    let subject = manifest([obligation(
        "o",
        Kind::Postcondition,
        [guards, others].concat(),
    )]);
    let advice = |profile| -> Vec<String> {
        let report = parsed(evaluate(&subject, profile));
        let guards = report["obligations"][0]["runtime_guards"]
            .as_array()
            .unwrap()
            .iter();
        guards
            .map(|guard| {
                format!(
                    "{} {}",
                    guard["removable"],
                    guard["reason"].as_str().unwrap()
                )
            })
            .collect()
    };
    let expected = [
        "false guard_target_or_artifact_not_bound",
        "true statically_discharged_for_exact_target_and_artifact",
        "false no_accepted_static_discharge_for_exact_target_and_artifact",
    ];
    assert_eq!(advice(Profile::AllowRuntimeGuard), expected);
    assert_eq!(
        advice(Profile::ReportOnly),
        ["false report_only_profile_grants_no_removal_authority"; 3]
    );
}

#[test]
fn a_delta_puts_each_change_in_its_list() {
    let base = manifest([
        of_class("gone", Open),
        of_class("up", Open),
        of_class("down", SmtProved),
        of_class("across", ModelChecked),
        of_class("cites", Assumed),
    ]);
    let candidate = manifest([
        citing_the_assumption("new"),
        of_class("up", Assumed),
        of_class("down", Open),
        of_class("across", RuntimeGuarded),
        citing_the_assumption("cites"),
    ]);
    let expected = concat!(
        r#"{"schema":"semaprax.assurance-manifest-delta.v1","added":["new"],"removed":["gone"],"#,
        r#""strengthened":[{"id":"up","from":"open","to":"assumed"}],"weakened":[{"id":"down","from":"smt_proved","to":"open"}],"#,
        r#""reclassified":[{"id":"across","from":"model_checked","to":"runtime_guarded"}],"#,
        r#""assumption_changed":["cites"],"stale":["cites"]}"#
    );
    assert_eq!(
        Delta::between(&base, &candidate, Some("2026-06-01")).to_json(),
        expected
    );
    assert!(
        Delta::between(&base, &candidate, Some("2026-05-31"))
            .stale
            .is_empty()
    );
    let report = evaluate_delta(&base, &candidate, None, Profile::AllowTestEvidence)
        .into_json()
        .unwrap();
    assert!(
        report.contains(
            r#"[{"from":"smt_proved","id":"down","to":"open"}]},"new_open_obligations":["new"]"#
        ),
        "{report}"
    );
}

#[test]
fn a_delta_fails_only_on_what_is_weakened_stale_or_new() {
    for (base, candidate, passes) in [
        (
            vec![of_class("o", TheoremProved)],
            vec![of_class("o", SmtProved)],
            false,
        ),
        (vec![], vec![of_class("o", RuntimeGuarded)], false),
        (
            vec![citing_the_assumption("o")],
            vec![citing_the_assumption("o")],
            false,
        ),
        (vec![of_class("o", SmtProved)], vec![], true),
        (
            vec![of_class("o", ModelChecked)],
            vec![of_class("o", RuntimeGuarded)],
            true,
        ),
        (vec![of_class("o", Open)], vec![of_class("o", Open)], true),
    ] {
        let (base, candidate) = (manifest(base), manifest(candidate));
        let passed =
            |profile| evaluate_delta(&base, &candidate, Some("2027-01-01"), profile).passed();
        assert_eq!(
            (passed(Profile::RequireStatic), passed(Profile::ReportOnly)),
            (passes, true),
            "{candidate:?}"
        );
    }
}

#[test]
fn an_oversized_report_is_refused() {
    let report = evaluate(
        &manifest([of_class(&"o".repeat(16 << 20), Open)]),
        Profile::ReportOnly,
    );
    assert_eq!(report.into_json().unwrap_err().code.as_str(), "SPX-Z602");
}
