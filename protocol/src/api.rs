//! The table of methods, from which both sides' traits and the OpenRPC document are made.
//!
//! jsonrpsee's own `#[rpc]` macro takes each parameter as an argument and ignores unknown ones, so a
//! misspelt `profile` would weaken a gate in silence. Here each method takes one strict struct.

use jsonrpsee::core::client::{ClientT, Error as ClientError};
use jsonrpsee::core::traits::ToRpcParams;
use jsonrpsee::types::{ErrorObjectOwned, Params};
use jsonrpsee::{Extensions, RpcModule};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use crate::openrpc::Document;
use crate::*;

/// The notification `{"id": …}` that cancels a request of the same connection.
pub const CANCEL_REQUEST: &str = "$/cancelRequest";

/// The parameters of one method.
pub trait Request: Serialize + DeserializeOwned + JsonSchema + Send + 'static {
    const METHOD: &'static str;
    const SUMMARY: &'static str;
    type Response: Serialize + DeserializeOwned + JsonSchema + Clone + Send + 'static;
}

macro_rules! methods {
    ($($summary:literal $function:ident = $name:literal ($params:ty) -> $response:ty;)*) => {
        $(impl Request for $params {
            const METHOD: &'static str = $name;
            const SUMMARY: &'static str = $summary;
            type Response = $response;
        })*

        /// The daemon's side of the API. `extensions` is what the transport attached to the request.
        /// A method that is left out answers with an error, so that later releases can add methods.
        pub trait AssuranceServer: Sized + Send + Sync + 'static {
            $(#[doc = $summary]
            fn $function(&self, _extensions: Extensions, _params: $params)
                -> impl Future<Output = Result<$response, Error>> + Send {
                async { Err(Error::internal(concat!("this server does not offer `", $name, "`"))) }
            })*

            fn into_rpc(self) -> RpcModule<Self> {
                let mut module = RpcModule::new(self);
                $(module
                    .register_async_method($name, |params, server, extensions| async move {
                        let params = by_name(&params)?;
                        server.$function(extensions, params).await.map_err(ErrorObjectOwned::from)
                    })
                    .expect("method names are distinct");)*
                module
            }
        }

        /// The caller's side of the API, on any jsonrpsee client.
        pub trait AssuranceClient: ClientT + Sync {
            fn send<R: Request>(&self, params: R) -> impl Future<Output = Result<R::Response, ClientError>> + Send {
                self.request(R::METHOD, ByName(params))
            }

            $(#[doc = $summary]
            fn $function(&self, params: $params) -> impl Future<Output = Result<$response, ClientError>> + Send {
                self.send(params)
            })*
        }

        /// What `rpc.discover` answers.
        pub fn openrpc_document() -> serde_json::Value {
            let mut document = Document::new();
            $(document.add::<$params>();)*
            document.finish()
        }
    };
}

methods! {
    "Prove or refute every contract and possible failure of a file or project, and apply the gate."
    check = "check" (CheckParams) -> CheckReport;
    "Make the baseline file under which today's findings no longer fail `check`."
    baseline = "baseline" (BaselineParams) -> BaselineFile;
    "Say what was tried for each goal of one function, at what cost, what was inferred, and what is in the way."
    explain = "explain" (ExplainParams) -> Explanation;
    "Find contracts that promise little: empty clauses, needless `requires`, and wrong bodies that would pass."
    audit = "audit" (AuditParams) -> Audit;
    "Decide whether a new version still promises what the old one did."
    compare = "compare" (CompareParams) -> Comparison;
    "Hold the obligations of a source or envelope to a profile."
    evaluate = "evaluate" (EvaluateParams) -> PolicyReport;
    "Hold the difference between two manifests to a profile."
    evaluate_delta = "evaluate_delta" (EvaluateDeltaParams) -> PolicyDeltaReport;
    "Make the assurance manifest of a file, with the prover's results merged in."
    manifest = "manifest" (ManifestParams) -> Manifest;
    "Check an envelope's structure and, given its source, everything that it claims."
    verify_envelope = "verify_envelope" (VerifyEnvelopeParams) -> EnvelopeVerification;
    "Export a certificate of one proved or refuted goal, which others can check."
    export_certificate = "export_certificate" (ExportCertificateParams) -> Certificate;
    "Export one proved goal as a Lean theorem."
    export_theorem = "export_theorem" (ExportTheoremParams) -> Theorem;
    "Check a certificate against its source, its artifact and a kernel."
    verify_certificate = "verify_certificate" (VerifyCertificateParams) -> CertificateVerification;
    "Decide an old certificate's goal afresh, and give today's certificate if the verdict is the same."
    renew_certificate = "renew_certificate" (RenewCertificateParams) -> Certificate;
    "Run one function in the interpreter."
    run = "run" (RunParams) -> RunOutcome;
    "Compile a file or project to a Wasm module that keeps its guards."
    compile = "compile" (CompileParams) -> WasmModule;
    "Run the gate with no cache, and sign the outcome."
    attest = "attest" (AttestParams) -> Attestation;
    "Verify an attestation, of either version."
    verify_attestation = "verify_attestation" (VerifyAttestationParams) -> AttestationVerification;
    "Verify many attestations, and whether a source is still the attested one."
    verify_attestations = "verify_attestations" (VerifyAttestationsParams) -> AttestationVerifications;
    "Verify a continuity receipt, of either version."
    verify_receipt = "verify_receipt" (VerifyReceiptParams) -> ReceiptVerification;
    "Report the version, the solver, and the counts of the pool and cache."
    status = "status" (StatusParams) -> Status;
    "Stop the daemon once its requests are answered. Only its owner may."
    shutdown = "shutdown" (ShutdownParams) -> ();
    "Describe these methods as an OpenRPC document."
    discover = "rpc.discover" (DiscoverParams) -> serde_json::Value;
}

impl<T: ClientT + Sync> AssuranceClient for T {}

struct ByName<R>(R);

impl<R: Serialize> ToRpcParams for ByName<R> {
    fn to_rpc_params(self) -> Result<Option<Box<RawValue>>, serde_json::Error> {
        serde_json::value::to_raw_value(&self.0).map(Some)
    }
}

fn by_name<R: Request>(params: &Params<'_>) -> Result<R, Error> {
    let text = match params.as_str() {
        Some(text) if params.is_object() => text,
        // Many clients send an empty array for no parameters.
        Some(_) if params.parse::<Option<[(); 0]>>().is_err() => {
            let message = format!("`{}` takes an object of parameters by name", R::METHOD);
            return Err(Error::invalid_params(message));
        }
        _ => "{}",
    };
    serde_json::from_str(text).map_err(|error| {
        Error::invalid_params(format!("bad parameters for `{}`: {error}", R::METHOD))
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn parse<R: Request>(params: serde_json::Value) -> Result<R, String> {
        by_name(&Params::new(Some(&params.to_string()))).map_err(|error| error.message)
    }

    #[test]
    fn a_misspelt_parameter_is_refused_beside_a_flattened_source() {
        let check = parse::<CheckParams>(json!({"path": "a.spx", "profil": "require-static"}));
        assert!(check.unwrap_err().contains("profil"));
        let evaluate = parse::<EvaluateParams>(json!({"path": "a", "profile": "p", "txt": ""}));
        assert!(evaluate.unwrap_err().contains("txt"));
        let nested = json!({"base": {"path": "a", "txt": ""}, "candidate": {"path": "b"}});
        assert!(parse::<CompareParams>(nested).unwrap_err().contains("txt"));
        assert!(parse::<AttestParams>(json!({"path": "a", "text": ""})).is_err());
    }

    #[test]
    fn a_subject_is_a_source_or_an_envelope() {
        let params = EvaluateParams::new(Source::new("a").with_text("t"), Profile::ReportOnly);
        let wire = json!({"path": "a", "text": "t", "profile": "report-only"});
        assert_eq!(serde_json::to_value(&params).unwrap(), wire);
        assert_eq!(parse(wire), Ok(params));
        assert!(
            parse::<EvaluateParams>(json!({"path": "a", "envelope": "e", "profile": "p"})).is_err()
        );
        assert!(parse::<EvaluateParams>(json!({"profile": "p"})).is_err());
    }

    #[test]
    fn parameters_go_by_name() {
        assert!(parse::<StatusParams>(json!([])).is_ok());
        assert!(
            parse::<CheckParams>(json!(["a.spx"]))
                .unwrap_err()
                .contains("by name")
        );
    }

    #[test]
    fn the_openrpc_document_lists_flattened_parameters_and_resolves() {
        let document = openrpc_document();
        let methods = document["methods"].as_array().unwrap();
        let params = |method: &str| -> Vec<String> {
            let method = methods
                .iter()
                .find(|entry| entry["name"] == method)
                .unwrap();
            let params = method["params"].as_array().unwrap().iter();
            params
                .map(|param| {
                    format!(
                        "{}{}",
                        param["name"].as_str().unwrap(),
                        if param["required"] == true { "!" } else { "" }
                    )
                })
                .collect()
        };
        assert_eq!(
            params("baseline"),
            [
                "path!",
                "allow_absent",
                "also",
                "as_of",
                "cwd",
                "effort",
                "functions",
                "max_goals",
                "overlay",
                "profile",
                "progress",
                "target",
                "text"
            ]
        );
        assert!(params("evaluate").contains(&"envelope".to_owned()));
        for reference in document.to_string().split("\"$ref\":\"#").skip(1) {
            let pointer = reference.split('"').next().unwrap();
            assert!(document.pointer(pointer).is_some(), "{pointer}");
        }
    }
}
