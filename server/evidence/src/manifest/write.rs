use std::ops::RangeInclusive;

use serde::{Serialize, Serializer};

use super::{Assumption, Kind, Manifest, Method, Obligation, SCHEMA, Source, WRAPPER};
use crate::{Class, Code, Error};

const BYTES: RangeInclusive<u64> = 2_048..=16_777_216;
const OBLIGATIONS: RangeInclusive<u64> = 1..=65_536;

/// How large an envelope may be. A larger one is refused, never cut short.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Limits {
    max_bytes: u64,
    max_obligations: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            max_bytes: 1_048_576,
            max_obligations: *OBLIGATIONS.end(),
        }
    }
}

impl Limits {
    /// `None` takes the default. `SPX-Z101` refuses a value out of range.
    pub fn new(max_bytes: Option<u64>, max_obligations: Option<u64>) -> Result<Self, Error> {
        let default = Self::default();
        Ok(Self {
            max_bytes: within("max_bytes", max_bytes.unwrap_or(default.max_bytes), BYTES)?,
            max_obligations: within(
                "max_obligations",
                max_obligations.unwrap_or(default.max_obligations),
                OBLIGATIONS,
            )?,
        })
    }
}

fn within(name: &str, value: u64, range: RangeInclusive<u64>) -> Result<u64, Error> {
    if range.contains(&value) {
        return Ok(value);
    }
    let message = format!(
        "{name} must be from {} to {}, not {value}",
        range.start(),
        range.end()
    );
    Err(Error::new(Code::BadOption, message))
}

impl Manifest {
    /// The envelope's exact text. `SPX-Z102` refuses one past `limits`.
    pub fn to_envelope(&self, limits: Limits, nonclaims: &[&str]) -> Result<String, Error> {
        fits(
            self.obligations.len(),
            "obligations",
            limits.max_obligations,
        )?;
        let envelope = WRAPPER.seal(&Payload {
            schema: SCHEMA,
            source: &self.source,
            limits,
            counts: self.counts(),
            obligations: self.obligations.iter().map(WrittenObligation::of).collect(),
            assumptions: &self.assumptions,
            nonclaims,
        });
        fits(envelope.len(), "bytes", limits.max_bytes)?;
        Ok(envelope)
    }

    pub(super) fn counts(&self) -> Counts {
        let mut by_class = [0; Class::ALL.len()];
        for obligation in &self.obligations {
            by_class[obligation.classification() as usize] += 1;
        }
        Counts {
            obligations_total: self.obligations.len(),
            assumptions_total: self.assumptions.len(),
            by_class,
        }
    }
}

fn fits(size: usize, unit: &str, limit: u64) -> Result<(), Error> {
    if size as u64 <= limit {
        return Ok(());
    }
    let message = format!("the envelope would have {size} {unit}, and max_{unit} is {limit}");
    Err(Error::new(Code::EnvelopeTooLarge, message))
}

#[derive(Serialize)]
struct Payload<'a> {
    schema: &'static str,
    source: &'a Source,
    limits: Limits,
    counts: Counts,
    obligations: Vec<WrittenObligation<'a>>,
    assumptions: &'a [Assumption],
    nonclaims: &'a [&'a str],
}

#[derive(Serialize)]
pub(super) struct Counts {
    obligations_total: usize,
    assumptions_total: usize,
    #[serde(serialize_with = "keyed_by_class")]
    by_class: [usize; Class::ALL.len()],
}

fn keyed_by_class<S: Serializer>(counts: &[usize], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(Class::ALL.iter().zip(counts))
}

#[derive(Serialize)]
struct WrittenObligation<'a> {
    id: &'a str,
    declaration_id: &'a str,
    kind: Kind,
    classification: Class,
    methods: &'a [Method],
    assumption_ids: Vec<&'a str>,
}

impl<'a> WrittenObligation<'a> {
    fn of(obligation: &'a Obligation) -> Self {
        Self {
            id: &obligation.id,
            declaration_id: &obligation.declaration_id,
            kind: obligation.kind,
            classification: obligation.classification(),
            methods: &obligation.methods,
            assumption_ids: obligation.assumption_ids(),
        }
    }
}
