//! Reads envelopes, those of other tools too. It checks neither more nor less than the reference
//! toolchain does, or the two would disagree on what is well formed.

use serde_json::{Value, json};

use super::{Assumption, Kind, Manifest, Method, Obligation, SCHEMA, Source, WRAPPER};
use crate::reader::{Object, Read, strictly_ascending};
use crate::wrapper::Wrapper;
use crate::{Class, Code, Error, json};

/// Checks that an envelope is undamaged and consistent (`SPX-Z103`). Its digest has no secret, so
/// this says nothing of who wrote it, or of whether its claims are true.
pub fn verify_envelope(envelope: &str) -> Result<Manifest, Error> {
    Ok(open(envelope)?.0)
}

/// Whether a verified envelope's `nonclaims` are exactly these.
pub fn has_nonclaims(envelope: &str, nonclaims: &[&str]) -> Result<bool, Error> {
    Ok(open(envelope)?.1["nonclaims"] == json!(nonclaims))
}

/// The payload of a verified envelope, less everything that could disclose the source.
pub fn public_view(envelope: &str) -> Result<String, Error> {
    let (manifest, mut payload) = open(envelope)?;
    payload["source"] = json!({ "revision": manifest.source.revision });
    for assumption in items(&mut payload["assumptions"]) {
        assumption["rationale"] = Value::Null;
    }
    for method in
        items(&mut payload["obligations"]).flat_map(|obligation| items(&mut obligation["methods"]))
    {
        for key in ["detail", "proof_ref", "counterexample_ref"] {
            method[key] = Value::Null;
        }
        method["inputs"] = json!([]);
    }
    Ok(json::sorted(&payload))
}

fn items(array: &mut Value) -> impl Iterator<Item = &mut Value> {
    array.as_array_mut().into_iter().flatten()
}

fn open(envelope: &str) -> Result<(Manifest, Value), Error> {
    Wrapper::open(envelope, &[WRAPPER])
        .and_then(|(_, payload)| Ok((read_manifest(&payload)?, payload)))
        .map_err(|fault| {
            Error::new(
                Code::EnvelopeMalformed,
                format!("malformed envelope: {fault}"),
            )
        })
}

fn read_manifest(payload: &Value) -> Read<Manifest> {
    let keys = [
        "schema",
        "source",
        "limits",
        "counts",
        "obligations",
        "assumptions",
        "nonclaims",
    ];
    let payload = Object::closed(payload, "payload", &keys)?;
    payload.constant("schema", SCHEMA)?;
    let manifest = Manifest {
        source: Source::read(&payload)?,
        assumptions: payload.array("assumptions", read_assumption)?,
        obligations: payload.array("obligations", read_obligation)?,
    };
    strictly_ascending(&manifest.assumptions, "assumption ids", |assumption| {
        &assumption.id
    })?;
    strictly_ascending(&manifest.obligations, "obligation ids", |obligation| {
        &obligation.id
    })?;
    manifest.check_records()?;
    let counts = json!(manifest.counts());
    if *payload.value("counts") != counts {
        return Err(format!("`counts` should be {counts}"));
    }
    Ok(manifest)
}

fn read_assumption(value: &Value) -> Read<Assumption> {
    let keys = [
        "id",
        "owner",
        "rationale",
        "scope",
        "review_by",
        "dependents",
    ];
    let record = Object::closed(value, "assumption", &keys)?;
    Ok(Assumption {
        id: record.string("id")?,
        owner: record.string("owner")?,
        rationale: record.string("rationale")?,
        scope: record.string("scope")?,
        review_by: record.nullable("review_by", Object::string)?,
        dependents: record.strings("dependents")?,
    })
}

fn read_obligation(value: &Value) -> Read<Obligation> {
    let keys = [
        "id",
        "declaration_id",
        "kind",
        "classification",
        "methods",
        "assumption_ids",
    ];
    let record = Object::closed(value, "obligation", &keys)?;
    let obligation = Obligation {
        id: record.string("id")?,
        declaration_id: record.string("declaration_id")?,
        kind: record.token("kind", Kind::from_token)?,
        methods: record.array("methods", read_method)?,
    };
    let (recorded, derived) = (
        record.token("classification", Class::from_token)?,
        obligation.classification(),
    );
    if recorded != derived {
        return Err(format!(
            "`classification` is `{recorded}`, but its methods give `{derived}`"
        ));
    }
    if record.strings("assumption_ids")? != obligation.assumption_ids() {
        return Err("`assumption_ids` is not the sorted union of its methods' lists".into());
    }
    Ok(obligation)
}

const METHOD_KEYS: &[&str] = &[
    "class",
    "tool",
    "tool_version",
    "inputs",
    "bounds",
    "assumption_ids",
    "proof_ref",
    "counterexample_ref",
    "runtime_fallback",
    "test_refs",
    "target",
    "artifact_digest",
    "detail",
];

fn read_method(value: &Value) -> Read<Method> {
    let record = Object::closed(value, "method", METHOD_KEYS)?;
    let optional = |key| record.nullable(key, Object::string);
    Ok(Method {
        class: record.token("class", Class::from_token)?,
        tool: record.string("tool")?,
        tool_version: record.string("tool_version")?,
        inputs: record.strings("inputs")?,
        bounds: optional("bounds")?,
        assumption_ids: record.strings("assumption_ids")?,
        proof_ref: optional("proof_ref")?,
        counterexample_ref: optional("counterexample_ref")?,
        runtime_fallback: record.read("runtime_fallback", "a boolean", Value::as_bool)?,
        test_refs: record.strings("test_refs")?,
        target: optional("target")?,
        artifact_digest: optional("artifact_digest")?,
        detail: optional("detail")?,
    })
}
