//! `assurance.toml`.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;
use std::path::PathBuf;

use semaprax_protocol::{Error, Profile};
use serde::Deserialize;
use toml::Spanned;

use crate::codes;
use crate::files::{self, File, Files, folder_of};
use crate::key::KeyBuilder;
use crate::project::Inputs;

const FILE_NAME: &str = "assurance.toml";

pub type Text = Spanned<String>;

/// The nearest configuration, with only the records that are about the program at hand.
pub struct Config {
    pub file: File,
    pub profile: Option<Spanned<Profile>>,
    pub targets: BTreeMap<String, Target>,
    pub assumptions: Vec<Assumption>,
    pub test_evidence: Vec<TestEvidence>,
    pub waivers: Vec<Waiver>,
    /// The `source` of each record that is about another program.
    other_sources: Vec<Text>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Target {
    pub profile: Spanned<Profile>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Assumption {
    pub id: Text,
    pub owner: String,
    pub rationale: String,
    pub scope: String,
    pub review_by: Option<Date>,
    pub covers: Spanned<Vec<Text>>,
    source: Option<Text>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TestEvidence {
    pub tests: Spanned<Vec<String>>,
    pub covers: Spanned<Vec<Text>>,
    source: Option<Text>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Waiver {
    pub id: Text,
    pub owner: String,
    pub rationale: String,
    pub review_by: Date,
    pub covers: Spanned<Vec<Text>>,
    source: Option<Text>,
}

/// A real day, written `YYYY-MM-DD`, so that dates compare as text.
#[derive(Clone, Deserialize)]
#[serde(try_from = "toml::Value")]
pub struct Date(pub String);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    profile: Option<Spanned<Profile>>,
    #[serde(default)]
    target: BTreeMap<String, Target>,
    #[serde(default)]
    assumption: Vec<Assumption>,
    #[serde(default)]
    test_evidence: Vec<TestEvidence>,
    #[serde(default)]
    waiver: Vec<Waiver>,
}

impl Config {
    pub fn find(files: &Files<'_>, inputs: &Inputs) -> Result<Option<Self>, Error> {
        let Some(file) = files.above(&inputs.folder, FILE_NAME).next().transpose()? else {
            return Ok(None);
        };
        let written: Written = toml::from_str(&file.text).map_err(|error| {
            let help = "the file takes `profile`, `[target.NAME]`, `[[assumption]]`, `[[test_evidence]]` and `[[waiver]]`";
            codes::broken(codes::BAD_POLICY, file.location(error.span().unwrap_or_default()), error.message().trim_end(), help)
        })?;
        let mut config = Self {
            file,
            profile: written.profile,
            targets: written.target,
            assumptions: written.assumption,
            test_evidence: written.test_evidence,
            waivers: written.waiver,
            other_sources: Vec::new(),
        };
        config.validate()?;
        config.keep_records_of(inputs);
        Ok(Some(config))
    }

    pub fn add_to(&self, key: &mut KeyBuilder) {
        key.add(self.file.digest);
        for source in &self.other_sources {
            key.add(source.span().start.to_le_bytes());
        }
    }

    /// Each item of a waiver's `covers` that `base` did not cover, or not for as long.
    pub fn waivers_extended_since<'a>(
        &'a self,
        base: Option<&'a Self>,
    ) -> impl Iterator<Item = (&'a Waiver, &'a Text)> {
        let items = |config: &'a Self| {
            let waivers = config.waivers.iter();
            waivers.flat_map(|waiver| {
                waiver
                    .covers
                    .get_ref()
                    .iter()
                    .map(move |item| (waiver, item))
            })
        };
        items(self).filter(move |(waiver, item)| {
            let (item, whole) = (
                item.get_ref(),
                item.get_ref().rsplit_once(' ').map(|(id, _)| id),
            );
            !base.into_iter().flat_map(items).any(|(old, covered)| {
                old.review_by.0 >= waiver.review_by.0
                    && (covered.get_ref() == item || Some(covered.get_ref().as_str()) == whole)
            })
        })
    }

    /// A record whose `source` is misspelt would be passed over by every check.
    pub fn ensure_sources_exist(&self, files: &Files<'_>) -> Result<(), Error> {
        match self
            .other_sources
            .iter()
            .find(|source| !files.exists(&self.place_of(source)))
        {
            Some(source) => Err(self.fault(
                source.span(),
                format!("there is no file or project `{}`", source.get_ref()),
                "`source` is relative to this file",
            )),
            None => Ok(()),
        }
    }

    pub fn fault(&self, span: Range<usize>, message: impl Into<String>, help: &str) -> Error {
        codes::broken(codes::BAD_POLICY, self.file.location(span), message, help)
    }

    fn validate(&self) -> Result<(), Error> {
        let assumptions = self.assumptions.iter().map(|it| {
            let fields = vec![
                ("owner", &it.owner),
                ("rationale", &it.rationale),
                ("scope", &it.scope),
            ];
            ("assumption", &it.id, fields)
        });
        let waivers = (self.waivers.iter()).map(|it| {
            (
                "waiver",
                &it.id,
                vec![("owner", &it.owner), ("rationale", &it.rationale)],
            )
        });
        let mut seen = HashSet::new();
        for (kind, id, fields) in assumptions.chain(waivers) {
            let mut fields = [("id", id.get_ref())].into_iter().chain(fields);
            if let Some((name, _)) = fields.find(|(_, value)| value.trim().is_empty()) {
                let help = format!("say who answers for the {kind}, and why it is safe");
                return Err(self.fault(
                    id.span(),
                    format!("this {kind} has an empty `{name}`"),
                    &help,
                ));
            }
            if !seen.insert((kind, id.get_ref())) {
                let message = format!("two {kind}s have the id `{}`", id.get_ref());
                return Err(self.fault(id.span(), message, "give each its own id"));
            }
        }
        if let Some(evidence) = self
            .test_evidence
            .iter()
            .find(|evidence| evidence.tests.get_ref().is_empty())
        {
            return Err(self.fault(
                evidence.tests.span(),
                "`tests` is empty",
                "name the tests that are the evidence",
            ));
        }
        let covers = self.assumptions.iter().map(|assumption| &assumption.covers);
        let covers = covers.chain(self.waivers.iter().map(|waiver| &waiver.covers));
        let mut covers = covers.chain(self.test_evidence.iter().map(|evidence| &evidence.covers));
        match covers.find(|covers| covers.get_ref().is_empty()) {
            Some(covers) => Err(self.fault(
                covers.span(),
                "`covers` is empty",
                "list the ids that the record is about",
            )),
            None => Ok(()),
        }
    }

    fn keep_records_of(&mut self, inputs: &Inputs) {
        let (mut assumptions, mut test_evidence) = (
            std::mem::take(&mut self.assumptions),
            std::mem::take(&mut self.test_evidence),
        );
        let (mut waivers, mut others) = (std::mem::take(&mut self.waivers), Vec::new());
        let mut applies = |source: &Option<Text>| {
            let other = source
                .as_ref()
                .filter(|source| !inputs.is_at(&self.place_of(source)));
            others.extend(other.cloned());
            other.is_none()
        };
        assumptions.retain(|assumption| applies(&assumption.source));
        test_evidence.retain(|evidence| applies(&evidence.source));
        waivers.retain(|waiver| applies(&waiver.source));
        self.waivers = waivers;
        (self.assumptions, self.test_evidence, self.other_sources) =
            (assumptions, test_evidence, others);
    }

    fn place_of(&self, source: &Text) -> PathBuf {
        files::place(&folder_of(&self.file.place).join(source.get_ref()))
    }
}

impl Assumption {
    pub fn is_expired(&self, as_of: Option<&Date>) -> bool {
        self.review_by
            .as_ref()
            .zip(as_of)
            .is_some_and(|(due, as_of)| due.0 <= as_of.0)
    }
}

impl Waiver {
    pub fn id(&self) -> String {
        self.id.get_ref().clone()
    }

    pub fn is_expired(&self, as_of: &Date) -> bool {
        self.review_by.0 <= as_of.0
    }
}

impl Date {
    pub fn parse(text: &str) -> Result<Self, String> {
        match text.parse::<jiff::civil::Date>() {
            Ok(date) if text.len() == "YYYY-MM-DD".len() && date.to_string() == text => {
                Ok(Self(text.to_owned()))
            }
            _ => Err(format!("`{text}` is not a date written YYYY-MM-DD")),
        }
    }
}

impl TryFrom<toml::Value> for Date {
    type Error = String;

    fn try_from(value: toml::Value) -> Result<Self, String> {
        match value {
            toml::Value::String(text) => Self::parse(&text),
            toml::Value::Datetime(date) => Self::parse(&date.to_string()),
            other => Self::parse(&other.to_string()),
        }
    }
}
