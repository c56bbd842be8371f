//! The versions of CCE's documents. Each is read by its own rules.

use serde::Deserialize;

use super::ijson::Json;

/// The `schema_version` of an envelope.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub enum EnvelopeSchema {
    /// Up to CCE 0.1.6.
    #[default]
    #[serde(rename = "cce.proof.v1")]
    V1,
    /// From CCE 0.2.0.
    #[serde(rename = "cce.proof.v2")]
    V2,
}

/// The `schema_version` of a receipt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub enum ReceiptSchema {
    #[serde(rename = "cce.continuity-receipt.v1")]
    V1,
    #[serde(rename = "cce.continuity-receipt.v2")]
    V2,
}

pub(super) trait Versioned: Copy + PartialEq + 'static {
    const ALL: &[Self];

    fn name(self) -> &'static str;

    /// The version that the document declares, if it is one that we read.
    fn of(document: &Json) -> Result<Self, String> {
        let declared = document["schema_version"].as_str();
        let mut all = Self::ALL.iter().copied();
        all.find(|it| Some(it.name()) == declared).ok_or_else(|| {
            let known: Vec<_> = Self::ALL.iter().map(|it| it.name()).collect();
            let known = known.join(" or ");
            match declared {
                Some(name) => format!("the schema is {name:?}, not {known}"),
                None => format!("$ has no `schema_version` of {known}"),
            }
        })
    }

    fn meets(self, demanded: Option<Self>) -> Result<(), String> {
        match demanded.filter(|&demanded| demanded != self) {
            Some(demanded) => Err(format!(
                "the schema is {}, and {} was demanded",
                self.name(),
                demanded.name()
            )),
            None => Ok(()),
        }
    }
}

impl Versioned for EnvelopeSchema {
    const ALL: &[Self] = &[Self::V1, Self::V2];

    fn name(self) -> &'static str {
        match self {
            Self::V1 => "cce.proof.v1",
            Self::V2 => "cce.proof.v2",
        }
    }
}

impl Versioned for ReceiptSchema {
    const ALL: &[Self] = &[Self::V1, Self::V2];

    fn name(self) -> &'static str {
        match self {
            Self::V1 => "cce.continuity-receipt.v1",
            Self::V2 => "cce.continuity-receipt.v2",
        }
    }
}
