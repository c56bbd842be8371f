//! The integers and booleans that a hint can speak of, each under the name that it is written with.

use std::sync::Arc;

use semaprax_lang::hir::{AdtKind, ExprId, FuncId, LocalId, Scalar, Ty};

use super::{Encoder, Frame, Origin, RESULT, Seq, Sym, Untranslatable};
use crate::hint::Hint;
use crate::limits::VEC_CAPACITY;
use crate::term::{Term, Terms};

const MOST_PLACES: usize = 200;

/// One meeting with a loop that is summarised by invariants, or with the function's result.
pub struct Visit {
    pub name: String,
    pub function: FuncId,
    /// The loop's expression.
    pub site: Option<ExprId>,
    pub places: Vec<Place>,
}

#[derive(Clone)]
pub struct Place {
    pub name: Arc<str>,
    /// Before the loop.
    pub entry: Term,
    /// At the start of an arbitrary pass.
    pub head: Term,
    /// After that pass.
    pub next: Term,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Moment {
    Entry,
    Head,
    Next,
}

pub fn at_entry(place: &str) -> Arc<str> {
    format!("at_entry({place})").into()
}

pub fn length_of(ty: Ty, name: &str) -> String {
    match ty {
        Ty::String => format!("string_len({name})"),
        Ty::Str => format!("str_len_bytes({name})"),
        Ty::Bytes => format!("byte_len(bytes_as_slice({name}))"),
        Ty::Vec(_) => format!("vec_len({name})"),
        _ => format!("byte_len({name})"),
    }
}

/// Stands for each item of a `Vec` in turn, and for zero. An invariant is shown for an arbitrary
/// index, so it holds for all.
pub fn any_item(vector: &str) -> String {
    format!("any_item({vector})")
}

impl Place {
    pub fn changes(&self) -> bool {
        self.entry != self.head
    }
}

impl Visit {
    pub fn of_result(function: FuncId, places: Vec<Place>) -> Self {
        Self {
            name: RESULT.into(),
            function,
            site: None,
            places,
        }
    }

    pub fn term(&self, name: &str, moment: Moment) -> Option<Term> {
        let original = name
            .strip_prefix("at_entry(")
            .and_then(|rest| rest.strip_suffix(')'));
        let place = self
            .places
            .iter()
            .find(|place| &*place.name == original.unwrap_or(name))?;
        Some(match moment {
            _ if original.is_some() => place.entry,
            Moment::Entry => place.entry,
            Moment::Head => place.head,
            Moment::Next => place.next,
        })
    }

    pub fn conjunction(
        &self,
        terms: &mut Terms,
        hints: &[Hint],
        moment: Moment,
    ) -> Result<Term, Untranslatable> {
        let formulas = hints.iter().map(|hint| {
            let formula = hint.to_formula(terms, &|name| self.term(name, moment));
            formula.ok_or_else(|| Untranslatable::BadHint(hint.to_string()))
        });
        let formulas = formulas.collect::<Result<Vec<_>, _>>()?;
        Ok(terms.all_of(formulas))
    }
}

impl<'a> Encoder<'a> {
    /// The conjunction of hints about the parameters and, once there is one, the result.
    pub(super) fn over_signature(
        &mut self,
        frame: &Frame<'a>,
        hints: &[Hint],
    ) -> Result<Term, Untranslatable> {
        let places = if hints.is_empty() {
            Vec::new()
        } else {
            self.signature_places(frame)
        };
        Visit::of_result(frame.id, places).conjunction(self.terms(), hints, Moment::Head)
    }

    pub(super) fn signature_places(&mut self, frame: &Frame<'a>) -> Vec<Place> {
        let params = (0..frame.function.param_count as u32).map(LocalId);
        let locals: Vec<_> = [frame.function.result].into_iter().chain(params).collect();
        self.places(frame, &locals)
    }

    /// The present values of the locals, taken apart. The list's shape depends only on their types.
    pub(super) fn places(&mut self, frame: &Frame<'a>, locals: &[LocalId]) -> Vec<Place> {
        let mut places = Vec::new();
        let always = self.terms().bool(true);
        for &id in locals {
            if let Ok(value) = frame.read(id) {
                let local = frame.function.local(id);
                let name = if id == frame.function.result {
                    RESULT
                } else {
                    &local.name
                };
                self.take_apart(name, local.ty, (always, Some(&value)), &mut places);
            }
        }
        places
    }

    /// In a trace it is the last item, which is the likeliest to be new.
    fn arbitrary_item(&mut self, vector: Seq) -> Term {
        let index = match self.tracing {
            true => self.terms().offset(vector.len, -1),
            false => {
                self.store
                    .unknown_int(&Origin::of("any_item", "any_index", &[]), 0, VEC_CAPACITY)
            }
        };
        let (zero, last) = (self.terms().int(0), self.terms().offset(vector.len, -1));
        let (exists, item) = (
            self.terms().between(zero, index, last),
            self.store.read(vector.content, index),
        );
        self.terms().ite(exists, item, zero)
    }

    /// A field of a case that the value does not have counts as zero, so that a place depends on
    /// the value alone and never on what a path not taken left behind.
    fn take_apart(
        &mut self,
        name: &str,
        ty: Ty,
        (present, value): (Term, Option<&Sym>),
        places: &mut Vec<Place>,
    ) {
        if places.len() >= MOST_PLACES {
            return;
        }
        let mut add = |terms: &mut Terms, name: String, term: Option<Term>| {
            let zero = if ty == Ty::Scalar(Scalar::Bool) {
                terms.bool(false)
            } else {
                terms.int(0)
            };
            let term = term.map_or(zero, |term| terms.ite(present, term, zero));
            places.push(Place {
                name: name.into(),
                entry: term,
                head: term,
                next: term,
            });
        };
        let seq = value.and_then(Sym::as_seq);
        let len = seq.map(|seq| seq.len);
        match ty {
            Ty::Scalar(Scalar::F32 | Scalar::F64)
            | Ty::Array(_)
            | Ty::Unit
            | Ty::Never
            | Ty::Opaque => {}
            Ty::Scalar(_) => add(self.terms(), name.into(), value.and_then(Sym::as_scalar)),
            Ty::String | Ty::Str | Ty::Slice | Ty::Bytes => {
                add(self.terms(), length_of(ty, name), len)
            }
            Ty::Vec(item) => {
                if matches!(item.scalar(), Some(Scalar::Int(_))) {
                    let item = seq.map(|seq| self.arbitrary_item(seq));
                    add(self.terms(), any_item(name), item);
                }
                add(self.terms(), length_of(ty, name), len);
                add(
                    self.terms(),
                    format!("vec_capacity({name})"),
                    seq.map(|seq| seq.capacity),
                );
            }
            Ty::Adt(id) => {
                let adt = self.program.adt(id);
                let tag = value.and_then(Sym::as_adt).map(|value| value.tag);
                let is_variant = adt.kind == AdtKind::Variant;
                add(self.terms(), format!("case_index({name})"), tag);
                for (index, case) in adt.cases.iter().enumerate() {
                    let active = tag.map_or(present, |tag| self.terms().is(tag, index as i128));
                    let present = self.terms().and(present, active);
                    let owner = if is_variant {
                        format!("{name}.{}", case.name)
                    } else {
                        name.into()
                    };
                    for (position, field) in case.fields.iter().enumerate() {
                        let value = value.and_then(|value| value.fields(index)?.get(position));
                        self.take_apart(
                            &format!("{owner}.{}", field.name),
                            field.ty,
                            (present, value),
                            places,
                        );
                    }
                }
            }
        }
    }
}
