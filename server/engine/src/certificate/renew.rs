//! `renew_certificate`. It reads neither a cache nor the old certificate's hints or script.

use std::collections::HashMap;

use semaprax_evidence::{Code, certificate as document};
use semaprax_lang::hir::ModuleId;
use semaprax_protocol::{Certificate, Error, RenewCertificateParams};

use super::claim::{declaring_module, named_source};
use crate::cache::Reuse;
use crate::codes::{self, from_evidence};
use crate::proving::Proofs;
use crate::{Context, Engine};

impl Engine {
    pub fn renew_certificate(
        &self,
        context: &Context,
        params: RenewCertificateParams,
    ) -> Result<Certificate, Error> {
        let old = document::Certificate::parse(&params.certificate).map_err(from_evidence)?;
        let analysis = self.open(&params.source, Reuse::Nothing)?;
        let module = declaring_module(&analysis, &old)
            .map_err(|why| Error::new(Code::CertificateDrift.as_str(), why))?;
        let modules = (0..analysis.inputs.modules.len()).map(|index| ModuleId(index as u32));
        let sources: HashMap<_, _> = modules
            .map(|module| named_source(&analysis, module))
            .collect();
        old.confirm_source(analysis.file(module).text.as_bytes())
            .and_then(|()| old.confirm_sources(|name| sources.get(name).copied()))
            .map_err(from_evidence)?;

        let proofs = Proofs::new(self, context, &analysis, Reuse::Nothing);
        let (renewed, refutation) = self
            .export(&proofs, &old.declaration_id, old.goal)
            .map_err(|mut error| {
                if error.code == codes::NOTHING_TO_CERTIFY {
                    error.message = format!(
                        "the old claim does not stand as certified: {}",
                        error.message
                    );
                }
                error
            })?;
        let why = match (&old.counterexample, refutation) {
            (None, Some(call)) => format!("it says `proved`, and `{call}` refutes the goal"),
            (Some(_), None) => "it says `refuted`, and the goal is proved".to_owned(),
            _ => return Ok(renewed),
        };
        Err(Error::new(
            Code::CertificateInvalid.as_str(),
            format!("the old claim does not stand: {why}"),
        ))
    }
}
