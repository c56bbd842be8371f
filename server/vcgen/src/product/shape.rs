//! How the values of a type in the base correspond to those of its successor. Types, cases and
//! fields are matched by id; one that had no id, by name.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use semaprax_lang::hir::{Adt, AdtKind, Field, Function, Native, Program, Ty};
use semaprax_lang::value::Value;

/// Whether the candidate takes and gives every value that the base did. Its types may have gained members.
pub fn same_signature(base: (&Program, &Function), candidate: (&Program, &Function)) -> bool {
    Signature::between(base, candidate)
        .is_some_and(|signature| !signature.shapes().any(Shape::loses))
}

/// Whether `new`, a type of the candidate, is the successor of `old`.
pub fn same_type((base, old): (&Program, &Adt), new: &Adt) -> bool {
    let is_first_id = || {
        old.id.starts_with("auto:")
            && old.name == new.name
            && base.adts.iter().all(|other| other.id != new.id)
    };
    old.kind == new.kind && (old.id == new.id || is_first_id())
}

#[derive(Clone)]
pub struct Signature {
    /// The parameters, as the fields of one case.
    pub params: CaseShape,
    pub result: Shape,
}

#[derive(Clone)]
pub enum Shape {
    /// The same value stands for the same thing in both versions.
    Same,
    Vec(Box<Shape>),
    Adt {
        /// One for each case of the candidate; `None` for a new one.
        cases: Vec<Option<CaseShape>>,
        base_cases: usize,
    },
}

#[derive(Clone)]
pub struct CaseShape {
    pub base_case: u32,
    /// For each field of the base, where the candidate has it.
    pub fields: Vec<Option<(usize, Shape)>>,
    pub candidate_fields: usize,
}

#[derive(Clone, Copy)]
struct Matcher<'a> {
    base: &'a Program,
    candidate: &'a Program,
}

impl Signature {
    pub fn between(
        (base, old): (&Program, &Function),
        (candidate, new): (&Program, &Function),
    ) -> Option<Self> {
        let matcher = Matcher { base, candidate };
        let params = old.params().iter().zip(new.params()).enumerate();
        let fields =
            params.map(|(index, (old, new))| Some(Some((index, matcher.shape(old.ty, new.ty)?))));
        let params = CaseShape {
            base_case: 0,
            fields: fields
                .collect::<Option<_>>()
                .filter(|_| old.param_count == new.param_count)?,
            candidate_fields: new.param_count,
        };
        let result = matcher.shape(old.return_ty, new.return_ty)?;
        Some(Self { params, result })
    }

    /// Of the invariants of two records, whose parameters are their fields.
    pub fn of_invariants(
        (base, old): (&Program, &Adt),
        (candidate, new): (&Program, &Adt),
    ) -> Self {
        let params =
            Matcher { base, candidate }.case(0, &old.cases[0].fields, &new.cases[0].fields);
        Self {
            params,
            result: Shape::Same,
        }
    }

    pub fn is_same(&self) -> bool {
        self.params.is_same() && matches!(self.result, Shape::Same)
    }

    fn shapes(&self) -> impl Iterator<Item = &Shape> {
        self.params.shapes().chain([&self.result])
    }
}

impl Matcher<'_> {
    fn shape(self, old: Ty, new: Ty) -> Option<Shape> {
        match (old, new) {
            (Ty::Adt(old), Ty::Adt(new)) => self.adt(self.base.adt(old), self.candidate.adt(new)),
            (Ty::Vec(old), Ty::Vec(new)) => Some(
                match self.shape(self.base.ty(old), self.candidate.ty(new))? {
                    Shape::Same => Shape::Same,
                    item => Shape::Vec(Box::new(item)),
                },
            ),
            _ => (old == new).then_some(Shape::Same),
        }
    }

    fn adt(self, old: &Adt, new: &Adt) -> Option<Shape> {
        let is_function = old.native == Some(Native::Function) && new.native == old.native;
        (is_function || same_type((self.base, old), new)).then_some(())?;
        (old.type_args.len() == new.type_args.len()).then_some(())?;
        for (&old, &new) in old.type_args.iter().zip(&new.type_args) {
            self.shape(old, new)?;
        }
        let sources = match old.cases.as_slice() {
            // Its other cases are each version's own closures. The first stands for any function.
            _ if is_function => (0..new.cases.len())
                .map(|case| (case == 0).then_some(0))
                .collect(),
            [_] if old.kind != AdtKind::Variant => vec![Some(0)],
            cases => sources(cases, &new.cases, |case| (&case.id, &case.name)),
        };
        let cases = sources.into_iter().zip(&new.cases).map(|(source, case)| {
            source.map(|source| self.case(source as u32, &old.cases[source].fields, &case.fields))
        });
        let cases: Vec<_> = cases.collect();
        let is_in_place = |(case, index): (&Option<CaseShape>, u32)| {
            case.as_ref()
                .is_some_and(|case| case.base_case == index && case.is_same())
        };
        Some(
            match cases.len() == old.cases.len() && cases.iter().zip(0..).all(is_in_place) {
                true => Shape::Same,
                false => Shape::Adt {
                    cases,
                    base_cases: if is_function { 1 } else { old.cases.len() },
                },
            },
        )
    }

    /// A field whose type has no successor counts as lost, and another as gained.
    fn case(self, base_case: u32, old: &[Field], new: &[Field]) -> CaseShape {
        let mut fields = vec![None; old.len()];
        for (index, source) in sources(old, new, |field| (&field.id, &field.name))
            .into_iter()
            .enumerate()
        {
            if let Some(source) = source {
                fields[source] = self
                    .shape(old[source].ty, new[index].ty)
                    .map(|shape| (index, shape));
            }
        }
        CaseShape {
            base_case,
            fields,
            candidate_fields: new.len(),
        }
    }
}

/// For each new member, the old one that it succeeds.
fn sources<T>(
    old: &[T],
    new: &[T],
    key: impl Fn(&T) -> (&Option<String>, &String),
) -> Vec<Option<usize>> {
    let keys = || old.iter().map(&key).zip(0..);
    let by_id: FxHashMap<_, _> = keys()
        .filter_map(|((id, _), index)| Some((id.as_ref()?, index)))
        .collect();
    let by_name: FxHashMap<_, _> = keys()
        .filter(|((id, _), _)| id.is_none())
        .map(|((_, name), index)| (name, index))
        .collect();
    let source = |(id, name): (&Option<String>, &String)| {
        id.as_ref()
            .and_then(|id| by_id.get(id))
            .or(by_name.get(name))
            .copied()
    };
    new.iter().map(&key).map(source).collect()
}

impl Shape {
    /// The candidate's value as the base sees it. What the candidate lacks, or the base does not know,
    /// comes from `filler`: a new case may stand for any old value.
    pub fn project(&self, value: &Value, filler: Option<&Value>) -> Option<Value> {
        match (self, value) {
            (Self::Vec(item), Value::Vec { items, capacity }) => Some(Value::Vec {
                items: Arc::new(
                    items
                        .iter()
                        .map(|value| item.project(value, None))
                        .collect::<Option<_>>()?,
                ),
                capacity: *capacity,
            }),
            (Self::Adt { cases, .. }, Value::Adt { case, fields }) => {
                let Some(shape) = &cases[*case as usize] else {
                    return filler.cloned();
                };
                let filler = match filler {
                    Some(Value::Adt { case, fields }) if *case == shape.base_case => {
                        fields.as_slice()
                    }
                    _ => &[],
                };
                Some(Value::Adt {
                    case: shape.base_case,
                    fields: Arc::new(shape.project(fields, filler)?),
                })
            }
            _ => Some(value.clone()),
        }
    }

    /// The same correspondence, with the versions exchanged.
    pub fn inverse(&self) -> Self {
        match self {
            Self::Same => Self::Same,
            Self::Vec(item) => Self::Vec(Box::new(item.inverse())),
            Self::Adt { cases, base_cases } => {
                let mut inverted = vec![None; *base_cases];
                for (case, index) in cases.iter().zip(0..) {
                    if let Some(case) = case {
                        inverted[case.base_case as usize] = Some(CaseShape {
                            base_case: index,
                            ..case.inverse()
                        });
                    }
                }
                Self::Adt {
                    cases: inverted,
                    base_cases: cases.len(),
                }
            }
        }
    }

    /// Whether each version has exactly the other's values.
    pub fn is_exact(&self) -> bool {
        !self.loses() && !self.inverse().loses()
    }

    fn loses(&self) -> bool {
        match self {
            Self::Same => false,
            Self::Vec(item) => item.loses(),
            Self::Adt { cases, base_cases } => {
                let mut kept = cases.iter().flatten();
                kept.clone().count() < *base_cases
                    || kept.any(|case| {
                        case.fields.iter().any(Option::is_none) || case.shapes().any(Self::loses)
                    })
            }
        }
    }
}

impl CaseShape {
    pub fn project(&self, values: &[Value], filler: &[Value]) -> Option<Vec<Value>> {
        let fields = self.fields.iter().enumerate();
        fields
            .map(|(index, field)| match field {
                Some((source, shape)) => shape.project(&values[*source], filler.get(index)),
                None => filler.get(index).cloned(),
            })
            .collect()
    }

    pub fn inverse(&self) -> Self {
        let mut fields = vec![None; self.candidate_fields];
        for (source, field) in self.fields.iter().enumerate() {
            if let Some((index, shape)) = field {
                fields[*index] = Some((source, shape.inverse()));
            }
        }
        Self {
            base_case: 0,
            fields,
            candidate_fields: self.fields.len(),
        }
    }

    /// Whether the base has the candidate's field with this index.
    pub fn keeps(&self, index: usize) -> bool {
        self.fields.iter().flatten().any(|(kept, _)| *kept == index)
    }

    fn is_same(&self) -> bool {
        let is_in_place = |(index, field): (usize, &Option<_>)| matches!(field, Some((at, Shape::Same)) if *at == index);
        self.fields.len() == self.candidate_fields
            && self.fields.iter().enumerate().all(is_in_place)
    }

    fn shapes(&self) -> impl Iterator<Item = &Shape> {
        self.fields.iter().flatten().map(|(_, shape)| shape)
    }
}
