//! Carries a value from one version's type to the other's, where fields or cases were reordered or renamed.

use std::rc::Rc;
use std::sync::Arc;

use semaprax_lang::hir::{Function, Program, Ty};
use semaprax_lang::value::Value;

use crate::encode::{AdtSym, Sym};
use crate::term::Terms;

const MOST_PARTS: u32 = 10_000;

/// Whether two versions of a function take and give the same values.
pub fn same_signature(base: (&Program, &Function), candidate: (&Program, &Function)) -> bool {
    Shape::of_signature(base, candidate).is_some()
}

/// For each case of the target type, the case that it comes from, and the same for its fields.
/// Empty for a type that is no record or variant.
pub struct Shape(Vec<(usize, Vec<(usize, Shape)>)>);

impl Shape {
    /// One for each parameter, then one for the result. `None` unless the types hold the same values.
    pub fn of_signature(
        from: (&Program, &Function),
        to: (&Program, &Function),
    ) -> Option<Vec<Self>> {
        let types = |function: &Function| {
            function
                .params()
                .iter()
                .map(|param| param.ty)
                .chain([function.return_ty])
                .collect::<Vec<_>>()
        };
        let pairs = types(from.1).into_iter().zip(types(to.1));
        let shapes = pairs.map(|(source, target)| {
            Self::within((from.0, source), (to.0, target), &mut { MOST_PARTS })
        });
        shapes
            .collect::<Option<_>>()
            .filter(|_| from.1.param_count == to.1.param_count)
    }

    fn within(from: (&Program, Ty), to: (&Program, Ty), parts: &mut u32) -> Option<Self> {
        *parts = parts.checked_sub(1)?;
        let (Ty::Adt(source), Ty::Adt(target)) = (from.1, to.1) else {
            return (from.1 == to.1).then_some(Self(Vec::new()));
        };
        let (source, target) = (from.0.adt(source), to.0.adt(target));
        (source.id == target.id && source.kind == target.kind).then_some(())?;
        let (source, target) = (&source.cases, &target.cases);
        let cases = matching(source, target, |case| &case.name)?
            .into_iter()
            .zip(target)
            .map(|(index, case)| {
                let fields = matching(&source[index].fields, &case.fields, |field| &field.name)?
                    .into_iter()
                    .zip(&case.fields);
                let fields = fields.map(|(position, field)| {
                    Some((
                        position,
                        Self::within(
                            (from.0, source[index].fields[position].ty),
                            (to.0, field.ty),
                            parts,
                        )?,
                    ))
                });
                Some((index, fields.collect::<Option<_>>()?))
            });
        cases.collect::<Option<_>>().map(Self)
    }

    pub fn value(&self, value: &Value) -> Value {
        let Value::Adt { case, fields } = value else {
            return value.clone();
        };
        let found = (0..)
            .zip(&self.0)
            .find(|(_, (source, _))| *source == *case as usize);
        found.map_or(Value::Unit, |(case, (_, sources))| Value::Adt {
            case,
            fields: Arc::new(
                sources
                    .iter()
                    .map(|(source, shape)| shape.value(&fields[*source]))
                    .collect(),
            ),
        })
    }

    pub fn sym(&self, terms: &mut Terms, value: &Sym) -> Sym {
        let Some(adt) = value.as_adt() else {
            return value.clone();
        };
        let mut tag = adt.tag;
        for (target, (source, _)) in self
            .0
            .iter()
            .enumerate()
            .filter(|(target, (source, _))| target != source)
        {
            let (is_source, target) = (
                terms.is(adt.tag, *source as i128),
                terms.int(target as i128),
            );
            tag = terms.ite(is_source, target, tag);
        }
        let cases = self.0.iter().map(|(source, sources)| {
            let fields = value.fields(*source)?;
            Some(
                sources
                    .iter()
                    .map(|(source, shape)| shape.sym(terms, &fields[*source]))
                    .collect(),
            )
        });
        Sym::Adt(Rc::new(AdtSym {
            tag,
            cases: cases.collect(),
        }))
    }
}

/// Where each target is among the sources: by name, and those that were renamed in order.
fn matching<T>(sources: &[T], targets: &[T], name: impl Fn(&T) -> &String) -> Option<Vec<usize>> {
    let position = |items: &[T], item: &T| items.iter().position(|other| name(other) == name(item));
    let mut renamed =
        (0..sources.len()).filter(|&index| position(targets, &sources[index]).is_none());
    let positions = targets
        .iter()
        .map(|target| position(sources, target).or_else(|| renamed.next()));
    positions
        .collect::<Option<_>>()
        .filter(|_| sources.len() == targets.len())
}
