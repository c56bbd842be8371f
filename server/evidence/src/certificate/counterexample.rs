use serde::Serialize;
use serde_json::Value;

use super::Form;
use crate::reader::{Object, Read, strictly_ascending};

/// An input on which a goal fails.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counterexample {
    pub violation: Violation,
    /// The integer and `bool` parameters, sorted by name.
    pub model: Vec<ModelEntry>,
    /// Every parameter, in source syntax. The basic form does not record them.
    pub args: Vec<String>,
    /// What the run reads, as it follows a call: ` with { args: ["0"] }`. It is written only if there is any.
    pub world: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Violation {
    /// The run failed in the way that this text says.
    Trapped(String),
    /// The run returned, and the `ensures` clause of this index was false.
    EnsuresViolated(u64),
    /// A loop came back to a state that it had been in. Only the extended form has it.
    Diverges,
    /// The run passed the limit on live calls. Only the extended form has it.
    TooDeep,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct ModelEntry {
    pub name: String,
    pub sort: Sort,
    /// Decimal, `true` or `false`.
    pub value: String,
}

tokens! {
    pub enum Sort {
        Int = "int",
        Bool = "bool",
    }
}

impl Counterexample {
    pub fn new(violation: Violation, mut model: Vec<ModelEntry>, args: Vec<String>) -> Self {
        model.sort_by(|a, b| a.name.cmp(&b.name));
        Self {
            violation,
            model,
            args,
            world: String::new(),
        }
    }

    /// An integer parameter as the basic form replays it: 0 if it is missing or of the other sort.
    pub fn int(&self, name: &str) -> i128 {
        self.entry(name, Sort::Int)
            .and_then(|value| value.parse().ok())
            .unwrap_or(0)
    }

    /// A `bool` parameter as the basic form replays it: false if it is missing or of the other sort.
    pub fn bool(&self, name: &str) -> bool {
        self.entry(name, Sort::Bool) == Some("true")
    }

    fn entry(&self, name: &str, sort: Sort) -> Option<&str> {
        let entry = self
            .model
            .iter()
            .find(|entry| entry.name == name && entry.sort == sort)?;
        Some(&entry.value)
    }

    pub(super) fn read(payload: &Object, form: Form) -> Read<Self> {
        let keys = ["kind", "detail", "ensures_index", "model", "args", "world"];
        let extended = form == Form::Extended;
        let has_world = extended && payload.value("counterexample").get("world").is_some();
        let count = 4 + usize::from(extended) + usize::from(has_world);
        let record = payload.object("counterexample", &keys[..count])?;
        let violation = match record.string("kind")?.as_str() {
            "trapped" => record
                .null("ensures_index")
                .and(record.string("detail").map(Violation::Trapped))?,
            "ensures_violated" => record.null("detail").and(
                record
                    .integer("ensures_index")
                    .map(Violation::EnsuresViolated),
            )?,
            kind @ ("diverges" | "too_deep") if extended => {
                record.null("detail").and(record.null("ensures_index"))?;
                if kind == "diverges" {
                    Violation::Diverges
                } else {
                    Violation::TooDeep
                }
            }
            other => return Err(format!("{other:?} is no kind of counterexample")),
        };
        let model = record.array("model", read_model_entry)?;
        strictly_ascending(&model, "model names", |entry| &entry.name)?;
        let args = if extended {
            record.strings("args")?
        } else {
            Vec::new()
        };
        Ok(Self {
            violation,
            model,
            args,
            world: if has_world {
                record.non_empty("world")?
            } else {
                String::new()
            },
        })
    }

    pub(super) fn written(&self, form: Form) -> Written<'_> {
        let (kind, detail, ensures_index) = match &self.violation {
            Violation::Trapped(detail) => ("trapped", Some(detail.as_str()), None),
            Violation::EnsuresViolated(index) => ("ensures_violated", None, Some(*index)),
            Violation::Diverges => ("diverges", None, None),
            Violation::TooDeep => ("too_deep", None, None),
        };
        let args = (form == Form::Extended).then_some(self.args.as_slice());
        Written {
            kind,
            detail,
            ensures_index,
            model: &self.model,
            args,
            world: &self.world,
        }
    }
}

impl std::fmt::Display for Violation {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Trapped(detail) => write!(formatter, "fails with `{detail}`"),
            Self::EnsuresViolated(index) => write!(formatter, "makes ensures clause {index} false"),
            Self::Diverges => write!(formatter, "never returns"),
            Self::TooDeep => write!(formatter, "calls too deep"),
        }
    }
}

fn read_model_entry(value: &Value) -> Read<ModelEntry> {
    let entry = Object::closed(value, "entry", &["name", "sort", "value"])?;
    let sort = entry.token("sort", Sort::from_token)?;
    let value = entry.string_where("value", "a value of its sort", |value| match sort {
        Sort::Int => value.parse::<i128>().is_ok(),
        Sort::Bool => matches!(value, "true" | "false"),
    })?;
    Ok(ModelEntry {
        name: entry.string("name")?,
        sort,
        value,
    })
}

#[derive(Serialize)]
pub(super) struct Written<'a> {
    kind: &'static str,
    detail: Option<&'a str>,
    ensures_index: Option<u64>,
    model: &'a [ModelEntry],
    #[serde(skip_serializing_if = "Option::is_none")]
    args: Option<&'a [String]>,
    #[serde(skip_serializing_if = "str::is_empty")]
    world: &'a str,
}
