//! The structural check. For the basic form it is the reference toolchain's, no more and no less.

use serde_json::Value;

use super::{
    ARTIFACT_TARGET, Artifact, BASIC_BOUNDS, Certificate, Counterexample, Form, Goal, Limits,
    SourceDigest,
};
use crate::manifest::Source;
use crate::reader::{Object, Read};
use crate::wrapper::Wrapper;
use crate::{Code, Error};

const BASIC_KEYS: &[&str] = &[
    "schema",
    "source",
    "declaration_id",
    "obligation_id",
    "ensures_index",
    "compiler_version",
    "bounds",
    "artifact",
    "solver",
    "limits",
    "script",
    "script_sha256",
    "verdict",
    "counterexample",
    "nonclaims",
];
const EXTRA_KEYS: &[&str] = &["sources", "goal", "hints"];

impl Certificate {
    /// Checks that the text is undamaged and well formed (`SPX-Z106`), and nothing more.
    pub fn parse(text: &str) -> Result<Self, Error> {
        let wrappers: Vec<_> = Form::ALL.iter().map(|form| form.wrapper()).collect();
        Wrapper::open(text, &wrappers)
            .and_then(|(index, payload)| read_certificate(&payload, Form::ALL[index]))
            .map_err(|fault| {
                Error::new(
                    Code::CertificateInvalid,
                    format!("malformed certificate: {fault}"),
                )
            })
    }
}

fn read_certificate(payload: &Value, form: Form) -> Read<Certificate> {
    let extended = form == Form::Extended;
    let keys = [BASIC_KEYS, if extended { EXTRA_KEYS } else { &[] }].concat();
    let payload = Object::closed(payload, "payload", &keys)?;
    payload.constant("schema", form.as_str())?;
    let source = Source::read(&payload)?;
    let declaration_id = payload.non_empty("declaration_id")?;
    let goal = read_goal(&payload, form, &declaration_id)?;
    let compiler_version = payload.non_empty("compiler_version")?;

    let (sources, artifact) = if extended {
        (
            payload.array("sources", read_source_digest)?,
            payload.nullable("artifact", read_artifact)?,
        )
    } else {
        payload.constant("bounds", BASIC_BOUNDS)?;
        (Vec::new(), Some(read_artifact(&payload, "artifact")?))
    };
    let solver = payload.object("solver", &["identity", "version"])?;
    let solver = solver.string("version").and(solver.string("identity"))?;
    let limits = payload.object("limits", &["timeout_ms", "max_output_bytes"])?;
    let limits = Limits {
        timeout_ms: limits.integer("timeout_ms")?,
        max_output_bytes: limits.integer("max_output_bytes")?,
    };

    let script = payload.string("script")?;
    payload.string_where("script_sha256", "the script's digest", |digest| {
        digest == form.script_digest(&script)
    })?;
    let counterexample = match payload.string("verdict")?.as_str() {
        "proved" => payload.null("counterexample").map(|()| None)?,
        "refuted" => Some(Counterexample::read(&payload, form)?),
        other => {
            return Err(format!(
                "the verdict {other:?} is neither `proved` nor `refuted`"
            ));
        }
    };
    payload.read("nonclaims", "an array", Value::as_array)?;
    Ok(Certificate {
        form,
        declaration_id,
        goal,
        compiler_version,
        limits,
        hints: payload.value("hints").clone(),
        counterexample,
        source,
        sources,
        bounds: payload.string("bounds")?,
        artifact,
        script,
        solver,
        nonclaims: payload.value("nonclaims").clone(),
    })
}

fn read_goal(payload: &Object, form: Form, declaration_id: &str) -> Read<Goal> {
    let token = match form {
        Form::Basic => "postcondition".to_owned(),
        Form::Extended => payload.string("goal")?,
    };
    let goal = match token.as_str() {
        "postcondition" => Goal::Postcondition(payload.integer("ensures_index")?),
        "safety" => Goal::Safety,
        "law" => Goal::Law,
        "termination" => Goal::Termination,
        other => return Err(format!("{other:?} is no kind of goal")),
    };
    match goal.obligation_id(declaration_id) {
        Some(id) => payload.constant("obligation_id", &id)?,
        None => payload
            .null("ensures_index")
            .and(payload.null("obligation_id"))?,
    }
    Ok(goal)
}

fn read_artifact<'a>(payload: &Object<'a>, key: &'a str) -> Read<Artifact> {
    let artifact = payload.object(key, &["target", "bytes", "sha256"])?;
    artifact.constant("target", ARTIFACT_TARGET)?;
    Ok(Artifact {
        target: ARTIFACT_TARGET,
        bytes: artifact.integer("bytes")?,
        sha256: artifact.digest("sha256")?,
    })
}

fn read_source_digest(value: &Value) -> Read<SourceDigest> {
    let source = Object::closed(value, "source", &["path", "sha256"])?;
    Ok(SourceDigest {
        path: source.string("path")?,
        sha256: source.digest("sha256")?,
    })
}
