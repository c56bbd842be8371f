//! What a manifest is made of. Fields stand in the order that envelopes write them.

use serde::Serialize;

use crate::Class;
use crate::digest::Domain;
use crate::reader::{Object, Read};

/// Something that must hold of one declaration, with the evidence for it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Obligation {
    pub id: String,
    pub declaration_id: String,
    pub kind: Kind,
    pub methods: Vec<Method>,
}

impl Obligation {
    /// An obligation with no evidence yet. `locator` is a position, such as `ensure:0`.
    pub fn new(kind: Kind, declaration_id: &str, locator: &str) -> Self {
        Self {
            id: kind.obligation_id(declaration_id, locator),
            declaration_id: declaration_id.to_owned(),
            kind,
            methods: Vec::new(),
        }
    }

    pub fn classification(&self) -> Class {
        Class::classification_of(self.methods.iter().map(|method| method.class))
    }

    /// Those that its methods cite, sorted and once each.
    pub fn assumption_ids(&self) -> Vec<&str> {
        let cited = self
            .methods
            .iter()
            .flat_map(|method| &method.assumption_ids);
        let mut ids: Vec<_> = cited.map(String::as_str).collect();
        ids.sort_unstable();
        ids.dedup();
        ids
    }
}

tokens! {
    #[non_exhaustive]
    pub enum Kind {
        Precondition = "precondition",
        Postcondition = "postcondition",
        OwnershipParameter = "ownership_parameter",
        OwnershipResult = "ownership_result",
        Effect = "effect",
        Exhaustiveness = "exhaustiveness",
        ResourceCleanup = "resource_cleanup",
        GeneratedInterface = "generated_interface",
        SessionProtocol = "session_protocol",
        ArchitectureLaw = "architecture_law",
    }
}

impl Kind {
    /// Each field follows its length, so no choice of names makes two obligations share an id.
    pub fn obligation_id(self, declaration_id: &str, locator: &str) -> String {
        format!(
            "semaprax.obligation.v1:{}:{self}:{}:{declaration_id}:{}:{locator}",
            self.as_str().len(),
            declaration_id.len(),
            locator.len()
        )
    }
}

/// One piece of evidence for an obligation.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Method {
    pub class: Class,
    pub tool: String,
    pub tool_version: String,
    pub inputs: Vec<String>,
    pub bounds: Option<String>,
    pub assumption_ids: Vec<String>,
    pub proof_ref: Option<String>,
    pub counterexample_ref: Option<String>,
    pub runtime_fallback: bool,
    pub test_refs: Vec<String>,
    pub target: Option<String>,
    pub artifact_digest: Option<String>,
    pub detail: Option<String>,
}

impl Method {
    /// A record whose other fields are null, empty or false.
    pub fn new(class: Class, tool: impl Into<String>, tool_version: impl Into<String>) -> Self {
        Self {
            class,
            tool: tool.into(),
            tool_version: tool_version.into(),
            inputs: Vec::new(),
            bounds: None,
            assumption_ids: Vec::new(),
            proof_ref: None,
            counterexample_ref: None,
            runtime_fallback: false,
            test_refs: Vec::new(),
            target: None,
            artifact_digest: None,
            detail: None,
        }
    }
}

/// Something taken on trust, and who answers for it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Assumption {
    pub id: String,
    pub owner: String,
    pub rationale: String,
    pub scope: String,
    /// `YYYY-MM-DD`.
    pub review_by: Option<String>,
    /// Obligation ids.
    pub dependents: Vec<String>,
}

impl Assumption {
    /// Whether its review was due on or before `as_of`.
    pub fn is_stale(&self, as_of: &str) -> bool {
        self.review_by.as_deref().is_some_and(|due| due <= as_of)
    }
}

/// The file that a document is about.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Source {
    /// As the caller spelled it. A verifier never opens it.
    pub path: String,
    /// Stays the same when only layout changes.
    pub revision: String,
    pub sha256: String,
}

impl Source {
    /// The source of a manifest, given the file's exact bytes.
    pub fn new(path: impl Into<String>, revision: impl Into<String>, bytes: &[u8]) -> Self {
        Self {
            path: path.into(),
            revision: revision.into(),
            sha256: Domain::ManifestSource.digest(bytes),
        }
    }

    pub(crate) fn read(payload: &Object) -> Read<Self> {
        let source = payload.object("source", &["path", "revision", "sha256"])?;
        Ok(Self {
            path: source.string("path")?,
            revision: source.string("revision")?,
            sha256: source.digest("sha256")?,
        })
    }
}
