//! From a solver's model back to values of the language. The values are only ever a guess to replay.

use std::sync::Arc;

use semaprax_lang::hir::{AdtKind, Program, Scalar, Ty};
use semaprax_lang::value::Value;
use semaprax_smt::{Node, SymbolId, Term, Terms};
use semaprax_vcgen::ir::Type;
use semaprax_vcgen::{Input, Model, SymValue, Vc};

const LONGEST_REPLAYED: i128 = 1 << 18;
/// How many values one input may hold, since a vector of strings multiplies them.
const MOST_PARTS: usize = 1 << 20;

/// Reads the unknowns that stand for a function's inputs.
pub struct ModelReader<'a> {
    program: &'a Program,
    unknowns: Vec<(Ty, SymValue)>,
    /// Each item that the formula reads: its function, its indices, and itself.
    reads: Vec<(SymbolId, Box<[Term]>, Term)>,
}

/// One reading of a model.
struct Reading<'a> {
    reader: &'a ModelReader<'a>,
    terms: &'a Terms,
    model: &'a Model,
    /// An item that the model leaves open is equal to the nearest one that it gives.
    repeats: bool,
    indices: Vec<i128>,
    parts: usize,
}

impl<'a> ModelReader<'a> {
    /// `formula` is what the solver is asked, lemmas included.
    pub fn new(
        program: &'a Program,
        types: impl IntoIterator<Item = Ty>,
        vc: &Vc,
        formula: Term,
    ) -> Self {
        let unknowns: Vec<_> = types
            .into_iter()
            .zip(vc.parameters().iter().cloned())
            .collect();
        let (mut pending, mut symbols): (Vec<_>, _) =
            (vc.parameters().iter().collect(), Vec::new());
        while let Some(value) = pending.pop() {
            let (own, inner): (&[Term], &[SymValue]) = match value {
                SymValue::Scalar(term) => (std::slice::from_ref(term), &[]),
                SymValue::Tuple(fields) => (&[], fields),
                SymValue::Sequence { len, item, .. } => {
                    (std::slice::from_ref(len), std::slice::from_ref(item))
                }
            };
            pending.extend(inner);
            symbols.extend(own.iter().filter_map(|&term| match vc.terms.node(term) {
                Node::Apply(symbol, args) if !args.is_empty() => Some(*symbol),
                _ => None,
            }));
        }
        let support = if symbols.is_empty() {
            Vec::new()
        } else {
            vc.terms.support(&[formula])
        };
        let reads = support
            .into_iter()
            .filter_map(|term| match vc.terms.node(term) {
                Node::Apply(symbol, args) if symbols.contains(symbol) => {
                    Some((*symbol, args.clone(), term))
                }
                _ => None,
            });
        Self {
            program,
            unknowns,
            reads: reads.collect(),
        }
    }

    /// The terms whose values [`Self::read`] needs.
    pub fn wanted(&self) -> Vec<Term> {
        let mut wanted = Vec::new();
        self.unknowns
            .iter()
            .for_each(|(_, unknown)| unknown.leaves(&mut wanted));
        wanted.extend(
            self.reads
                .iter()
                .flat_map(|(_, indices, item)| indices.iter().chain([item])),
        );
        wanted
    }

    /// The input that the model gives, and the same with what it leaves open filled by repetition: a
    /// model of one pass of a loop so becomes an input that makes that pass again and again. There is
    /// none if a sequence is too long to build.
    pub fn read(&self, terms: &Terms, model: &Model) -> Vec<Input> {
        let mut inputs = Vec::new();
        for repeats in [false, true]
            .into_iter()
            .take(1 + usize::from(!self.reads.is_empty()))
        {
            let mut reading = Reading {
                reader: self,
                terms,
                model,
                repeats,
                indices: Vec::new(),
                parts: 0,
            };
            let args = self
                .unknowns
                .iter()
                .map(|(ty, unknown)| reading.value(*ty, unknown))
                .collect::<Option<_>>();
            inputs.extend(
                args.map(|args| Input { args, host: None })
                    .filter(|input| !inputs.contains(input)),
            );
        }
        inputs
    }
}

impl Reading<'_> {
    /// `None` if the model leaves it open.
    fn number(&self, term: Term) -> Option<i128> {
        let Node::Apply(symbol, _) = self.terms.node(term) else {
            return self.terms.as_constant(term);
        };
        let distance = |indices: &[Term]| {
            let each = indices
                .iter()
                .zip(&self.indices)
                .map(|(&read, &wanted)| Some(self.model.value(read)?.abs_diff(wanted)));
            each.max()
                .flatten()
                .filter(|&distance| self.repeats || distance == 0)
        };
        let reads = self.reader.reads.iter().filter(|read| read.0 == *symbol);
        let nearest = reads
            .filter_map(|(_, indices, item)| Some((distance(indices)?, *item)))
            .min();
        self.model.value(nearest.map_or(term, |(_, item)| item))
    }

    fn value(&mut self, ty: Ty, unknown: &SymValue) -> Option<Value> {
        self.parts += 1 + self.reader.reads.len() / 16;
        let program = self.reader.program;
        Some(match (ty, unknown) {
            _ if self.parts > MOST_PARTS => return None,
            (Ty::Scalar(scalar), &SymValue::Scalar(term)) => {
                scalar_value(scalar, self.number(term).unwrap_or(0))
            }
            (Ty::Adt(adt), SymValue::Tuple(all)) => {
                let adt = program.adt(adt);
                let is_variant = adt.kind == AdtKind::Variant;
                let case = if is_variant {
                    self.number(all[0].as_scalar().ok()?).unwrap_or(0) as usize
                } else {
                    0
                };
                let before: usize = adt
                    .cases
                    .get(..case)?
                    .iter()
                    .map(|case| case.fields.len())
                    .sum();
                let typed = adt
                    .cases
                    .get(case)?
                    .fields
                    .iter()
                    .zip(&all[before + usize::from(is_variant)..]);
                let fields = typed.map(|(field, unknown)| self.value(field.ty, unknown));
                Value::Adt {
                    case: case as u32,
                    fields: Arc::new(fields.collect::<Option<_>>()?),
                }
            }
            (
                Ty::Vec(ty),
                SymValue::Sequence {
                    len,
                    capacity,
                    item,
                },
            ) => {
                let items = self.items(*len, |this| this.value(program.ty(ty), item))?;
                let capacity = usize::try_from(self.number(*capacity).unwrap_or(0))
                    .ok()?
                    .max(items.len());
                Value::Vec {
                    items: Arc::new(items),
                    capacity,
                }
            }
            (_, SymValue::Sequence { len, item, .. }) => {
                let (item, is_text) = (item.as_scalar().ok()?, matches!(ty, Ty::String | Ty::Str));
                let filler = if is_text { b'a' } else { 0 };
                let bytes = self.items(*len, |this| {
                    Some(this.number(item).map_or(filler, |byte| byte as u8))
                })?;
                if is_text {
                    Value::Text(nearest_text(bytes).into())
                } else {
                    Value::Bytes(Arc::new(bytes))
                }
            }
            _ => Value::Unit,
        })
    }

    fn items<T>(
        &mut self,
        len: Term,
        mut item: impl FnMut(&mut Self) -> Option<T>,
    ) -> Option<Vec<T>> {
        let len = Some(self.number(len).unwrap_or(0))
            .filter(|len| (0..=LONGEST_REPLAYED).contains(len))?;
        self.parts += len as usize * (1 + self.reader.reads.len() / 16);
        let each = (0..len).map(|index| {
            self.indices.push(index);
            let value = item(self).filter(|_| self.parts <= MOST_PARTS);
            self.indices.pop();
            value
        });
        each.collect()
    }
}

/// No number among the parameters is larger than this, and no sequence longer.
pub fn small_formula(vc: &mut Vc, (largest, longest): (i128, i128)) -> Term {
    let (procedure, values, mut bounds) =
        (vc.procedure().clone(), vc.parameters().to_vec(), Vec::new());
    let mut pending: Vec<_> = procedure
        .variables
        .iter()
        .map(|it| &it.ty)
        .zip(&values)
        .collect();
    while let Some(next) = pending.pop() {
        let (term, most) = match next {
            (Type::Int(_), &SymValue::Scalar(term)) => (term, largest),
            (Type::Sequence(_), &SymValue::Sequence { len, .. }) => (len, longest),
            (Type::Aggregate(ty), SymValue::Tuple(fields)) => {
                pending.extend(ty.fields.iter().map(|field| &field.ty).zip(fields.iter()));
                continue;
            }
            _ => continue,
        };
        // What can never be small is left as it is.
        bounds
            .extend(Some(vc.terms.within(term, -most, most)).filter(|&it| !vc.terms.is_false(it)));
    }
    vc.terms.all_of(bounds)
}

fn scalar_value(scalar: Scalar, number: i128) -> Value {
    match scalar {
        Scalar::Int(ty) => Value::Int(number.clamp(ty.min(), ty.max())),
        Scalar::Bool => Value::Bool(number != 0),
        Scalar::Char => Value::Char(
            u32::try_from(number)
                .ok()
                .and_then(char::from_u32)
                .unwrap_or('a'),
        ),
        // The solver knows nothing of a float's value.
        Scalar::F32 => Value::F32(0.0),
        Scalar::F64 => Value::F64(0.0),
    }
}

/// The translation lets text be any bytes. This keeps the length, and stray bytes of wide characters where it can.
fn nearest_text(mut bytes: Vec<u8>) -> String {
    let mut start = 0;
    while let Err(error) = str::from_utf8(&bytes[start..]) {
        start += error.valid_up_to();
        match bytes[start] {
            0x80..=0xBF if start > 0 && bytes[start - 1].is_ascii() => bytes[start - 1] = 0xC3,
            _ if start + 1 < bytes.len() => {
                bytes[start..start + 2].copy_from_slice("é".as_bytes());
                start += 1;
            }
            _ => bytes[start] = b'a',
        }
        start += 1;
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
