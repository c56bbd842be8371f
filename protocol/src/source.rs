//! How a request names the program that it is about.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Error;

/// A source file, or a project's folder.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Source {
    /// The file or folder. Documents record it as it is spelled here.
    pub path: String,
    /// The unsaved content of `path`, which then need not exist.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// The unsaved content of other files, by path.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub overlay: BTreeMap<String, String>,
    /// What relative paths resolve against; by default, the daemon's working directory.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cwd: Option<String>,
}

impl Source {
    pub fn new(path: impl Into<String>) -> Self {
        Self {
            path: path.into(),
            ..Self::default()
        }
    }

    pub fn with_text(mut self, text: impl Into<String>) -> Self {
        self.text = Some(text.into());
        self
    }

    pub fn with_cwd(mut self, cwd: impl Into<String>) -> Self {
        self.cwd = Some(cwd.into());
        self
    }
}

/// A [`Source`] that may be left out.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OptionalSource {
    /// The source file that the document is checked against.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    path: Option<String>,
    /// The unsaved content of `path`, which then need not exist.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    text: Option<String>,
    /// The unsaved content of other files, by path.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    overlay: BTreeMap<String, String>,
    /// What relative paths resolve against.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    cwd: Option<String>,
}

impl OptionalSource {
    /// Fails if there is content but no `path` for it to belong to.
    pub fn into_source(self) -> Result<Option<Source>, Error> {
        match self.path {
            Some(path) => Ok(Some(Source {
                path,
                text: self.text,
                overlay: self.overlay,
                cwd: self.cwd,
            })),
            None if self.text.is_none() && self.overlay.is_empty() => Ok(None),
            None => Err(Error::invalid_params("`text` and `overlay` need a `path`")),
        }
    }
}

impl From<Source> for OptionalSource {
    fn from(source: Source) -> Self {
        Self {
            path: Some(source.path),
            text: source.text,
            overlay: source.overlay,
            cwd: source.cwd,
        }
    }
}

/// A source, or an envelope that was made earlier or by another tool.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "SubjectFields", into = "SubjectFields")]
pub enum Subject {
    Source(Source),
    Envelope(String),
}

impl From<Source> for Subject {
    fn from(source: Source) -> Self {
        Self::Source(source)
    }
}

/// A source, or an envelope: exactly one of `path` and `envelope` is given.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SubjectFields {
    /// The source file. Documents record it as it is spelled here.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    path: Option<String>,
    /// The unsaved content of `path`, which then need not exist.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    text: Option<String>,
    /// The unsaved content of other files, by path.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    overlay: BTreeMap<String, String>,
    /// What relative paths resolve against.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    cwd: Option<String>,
    /// The exact text of a `semaprax.assurance-manifest.v1` envelope.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    envelope: Option<String>,
}

impl TryFrom<SubjectFields> for Subject {
    type Error = String;

    fn try_from(fields: SubjectFields) -> Result<Self, String> {
        let source = OptionalSource {
            path: fields.path,
            text: fields.text,
            overlay: fields.overlay,
            cwd: fields.cwd,
        };
        let source = source.into_source().map_err(|error| error.message)?;
        match (source, fields.envelope) {
            (Some(source), None) => Ok(Self::Source(source)),
            (None, Some(envelope)) => Ok(Self::Envelope(envelope)),
            _ => Err("give exactly one of `path` and `envelope`".to_owned()),
        }
    }
}

impl From<Subject> for SubjectFields {
    fn from(subject: Subject) -> Self {
        match subject {
            Subject::Source(source) => Self {
                path: Some(source.path),
                text: source.text,
                overlay: source.overlay,
                cwd: source.cwd,
                envelope: None,
            },
            Subject::Envelope(envelope) => Self {
                envelope: Some(envelope),
                ..Self::default()
            },
        }
    }
}
