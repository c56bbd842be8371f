//! `manifest`, and the policy reports that are drawn from one.

mod records;
mod verify;

use std::cell::Cell;
use std::sync::Arc;

use semaprax_evidence::manifest::{self, Limits, Manifest};
use semaprax_evidence::policy::{self, Report};
use semaprax_protocol::{
    self as wire, Error, EvaluateDeltaParams, EvaluateParams, Kernel, ManifestParams,
    PolicyDeltaReport, PolicyReport, Source, Subject,
};
use serde::de::DeserializeOwned;

pub use records::Recorder;

use self::records::NONCLAIMS;
use crate::cache::{Reuse, Sealed};
use crate::codes::{self, from_evidence};
use crate::files::Files;
use crate::key::{Key, KeyBuilder};
use crate::policy::{Config, Coverage};
use crate::project::Inputs;
use crate::proving::Proofs;
use crate::{Context, Engine};

/// All that the manifest of one file is made from, as it was just read.
struct Material {
    inputs: Inputs,
    config: Option<Config>,
}

impl Engine {
    pub fn manifest(
        &self,
        context: &Context,
        params: ManifestParams,
    ) -> Result<wire::Manifest, Error> {
        let limits =
            Limits::new(params.max_bytes, params.max_obligations).map_err(from_evidence)?;
        let sealed = self.seal(
            context,
            self.material(&params.source)?,
            limits,
            params.kernel,
        )?;
        let envelope = match params.public {
            true => manifest::public_view(&sealed.envelope).map_err(from_evidence)?,
            false => sealed.envelope.clone(),
        };
        Ok(wire::Manifest { envelope })
    }

    pub fn evaluate(
        &self,
        context: &Context,
        params: EvaluateParams,
    ) -> Result<PolicyReport, Error> {
        let profile = params.profile.parse().map_err(from_evidence)?;
        let limits =
            Limits::new(params.max_bytes, params.max_obligations).map_err(from_evidence)?;
        let Subject::Source(source) = &params.subject else {
            return typed(policy::evaluate(
                &*self.subject(context, &params.subject, limits)?,
                profile,
            ));
        };
        let material = self.material(source)?;
        let key = KeyBuilder::default()
            .add(self.envelope_key(&material, limits))
            .add(&params.profile)
            .finish();
        let cache = &self.0.caches.evaluations;
        if let Some(report) = cache.get(&key) {
            return Ok(PolicyReport::clone(&report));
        }
        let sealed = self.seal(context, material, limits, None)?;
        let report: PolicyReport = typed(policy::evaluate(&sealed.manifest, profile))?;
        if sealed.is_stable {
            cache.insert(key, Arc::new(report.clone()));
        }
        Ok(report)
    }

    pub fn evaluate_delta(
        &self,
        context: &Context,
        params: EvaluateDeltaParams,
    ) -> Result<PolicyDeltaReport, Error> {
        let profile = params.profile.parse().map_err(from_evidence)?;
        let limits =
            Limits::new(params.max_bytes, params.max_obligations).map_err(from_evidence)?;
        let base = self.subject(context, &params.base, limits)?;
        let candidate = self.subject(context, &params.candidate, limits)?;
        typed(policy::evaluate_delta(
            &base,
            &candidate,
            params.as_of.as_deref(),
            profile,
        ))
    }

    fn subject(
        &self,
        context: &Context,
        subject: &Subject,
        limits: Limits,
    ) -> Result<Arc<Manifest>, Error> {
        match subject {
            Subject::Envelope(envelope) => manifest::verify_envelope(envelope)
                .map(Arc::new)
                .map_err(from_evidence),
            Subject::Source(source) => Ok(self
                .seal(context, self.material(source)?, limits, None)?
                .manifest
                .clone()),
        }
    }

    fn material(&self, source: &Source) -> Result<Material, Error> {
        let files = Files::new(&self.0.access, source)?;
        let inputs = Inputs::read(&files)?;
        if inputs.modules[inputs.focus.start].file.place != files.subject {
            let message = format!(
                "a manifest is of one source file, and {} is a project; `check` covers a whole project",
                source.path
            );
            return Err(Error::new(codes::NOT_A_FILE, message));
        }
        Ok(Material {
            config: Config::find(&files, &inputs)?,
            inputs,
        })
    }

    fn seal(
        &self,
        context: &Context,
        material: Material,
        limits: Limits,
        kernel: Option<Kernel>,
    ) -> Result<Arc<Sealed>, Error> {
        let (key, cache) = (
            self.envelope_key(&material, limits),
            &self.0.caches.envelopes,
        );
        if let Some(sealed) = cache.get(&key).filter(|_| kernel.is_none()) {
            return Ok(sealed);
        }
        let (manifest, is_stable) = self.derive(context, material, kernel, Reuse::Cached)?;
        let envelope = manifest
            .to_envelope(limits, NONCLAIMS)
            .map_err(from_evidence)?;
        let sealed = Arc::new(Sealed {
            manifest: Arc::new(manifest),
            envelope,
            is_stable,
        });
        if is_stable && kernel.is_none() {
            cache.insert(key, sealed.clone());
        }
        Ok(sealed)
    }

    /// The manifest, and whether another run would give the same.
    fn derive(
        &self,
        context: &Context,
        material: Material,
        kernel: Option<Kernel>,
        reuse: Reuse,
    ) -> Result<(Manifest, bool), Error> {
        let kernel = kernel
            .map(|kernel| Ok::<_, Error>((kernel, self.kernel_version(kernel)?)))
            .transpose()?;
        let analysis = self.compile_inputs(material.inputs, reuse);
        analysis.ensure_compiles()?;
        let coverage = Coverage::new(material.config.as_ref(), &analysis)?;
        let proofs = Proofs::new(self, context, &analysis, reuse);
        proofs.prove_focus()?;
        let recorder = Recorder {
            proofs: &proofs,
            coverage: &coverage,
            artifact: analysis
                .artifact()
                .ok()
                .map(|artifact| artifact.digest.as_str()),
            kernel,
            kernel_gave_up: Cell::new(false),
        };
        let manifest = recorder.manifest()?;
        Ok((
            manifest,
            proofs.is_stable() && !recorder.kernel_gave_up.get(),
        ))
    }

    fn envelope_key(&self, Material { inputs, config }: &Material, limits: Limits) -> Key {
        let mut key = KeyBuilder::default();
        key.add(self.prover_settings(&self.0.options))
            .add(inputs.key())
            .add(inputs.focus.start.to_le_bytes());
        key.add(&inputs.modules[inputs.focus.start].file.path)
            .add(format!("{limits:?}"));
        if let Some(config) = config {
            config.add_to(&mut key);
        }
        key.finish()
    }
}

fn typed<T: DeserializeOwned>(report: Report) -> Result<T, Error> {
    serde_json::from_str(&report.into_json().map_err(from_evidence)?).map_err(codes::internal)
}
