//! From a solver's model back to values of the language. The values are only ever a guess to replay.

use std::sync::Arc;

use semaprax_lang::hir::{Program, Scalar, Ty};
use semaprax_lang::value::Value;

use super::{Input, SMALL_LENGTH, SMALL_NUMBER};
use crate::encode::{Seq, Store, Sym};
use crate::oracle::Model;
use crate::term::{Term, Terms};

const LONGEST_REPLAYED: i128 = 1 << 18;

/// Reads the unknowns that stand for a function's inputs.
pub struct ModelReader<'a> {
    program: &'a Program,
    store: &'a Store,
    unknowns: &'a [(Ty, Sym)],
    /// The terms of the query, among which are all the items that it reads.
    support: Vec<Term>,
    repeats: bool,
}

impl<'a> ModelReader<'a> {
    pub fn new(
        program: &'a Program,
        store: &'a Store,
        unknowns: &'a [(Ty, Sym)],
        formula: Term,
    ) -> Self {
        let has_items = unknowns
            .iter()
            .any(|(_, unknown)| unknown.as_scalar().is_none());
        let support = if has_items {
            store.terms.support(&[formula])
        } else {
            Vec::new()
        };
        Self {
            program,
            store,
            unknowns,
            support,
            repeats: false,
        }
    }

    /// The terms whose values [`Self::read`] needs.
    pub fn wanted(&self) -> Vec<Term> {
        let mut wanted = Vec::new();
        let mut pending: Vec<_> = self.unknowns.iter().map(|(_, unknown)| unknown).collect();
        while let Some(unknown) = pending.pop() {
            match unknown {
                Sym::Scalar(term) => wanted.push(*term),
                Sym::Adt(adt) => {
                    wanted.push(adt.tag);
                    pending.extend(adt.cases.iter().flatten().flatten());
                }
                Sym::Seq(seq) => {
                    wanted.extend([seq.len, seq.capacity]);
                    wanted.extend(
                        self.store
                            .reads_of(seq.content, &self.support)
                            .into_iter()
                            .flat_map(<[Term; 2]>::from),
                    );
                }
                Sym::Unit => {}
            }
        }
        wanted
    }

    /// `None` if the model has a sequence too long to build.
    pub fn read(&self, model: &Model) -> Option<Input> {
        self.unknowns
            .iter()
            .map(|(ty, unknown)| self.value(model, *ty, unknown))
            .collect()
    }

    /// The same input, with every item that the model leaves open equal to one that it gives. A model
    /// of one pass of a loop so becomes an input that makes the same pass again and again.
    pub fn read_repeating(&self, model: &Model) -> Option<Input> {
        let repeating = Self {
            support: self.support.clone(),
            repeats: true,
            ..*self
        };
        repeating
            .read(model)
            .filter(|input| Some(input) != self.read(model).as_ref())
    }

    fn value(&self, model: &Model, ty: Ty, unknown: &Sym) -> Option<Value> {
        Some(match (ty, unknown) {
            (Ty::Scalar(scalar), Sym::Scalar(term)) => scalar_value(scalar, model.value(*term)),
            (Ty::Adt(adt), Sym::Adt(value)) => {
                let case = usize::try_from(model.value(value.tag)).ok()?;
                let typed = self
                    .program
                    .adt(adt)
                    .cases
                    .get(case)?
                    .fields
                    .iter()
                    .zip(unknown.fields(case)?);
                let fields = typed.map(|(field, unknown)| self.value(model, field.ty, unknown));
                Value::Adt {
                    case: case as u32,
                    fields: Arc::new(fields.collect::<Option<_>>()?),
                }
            }
            (Ty::Vec(item), Sym::Seq(seq)) => {
                let item = item.scalar()?;
                let items: Vec<_> = self
                    .items(model, *seq, 0)?
                    .into_iter()
                    .map(|number| scalar_value(item, number))
                    .collect();
                let capacity = usize::try_from(model.value(seq.capacity))
                    .ok()?
                    .max(items.len());
                Value::Vec {
                    items: Arc::new(items),
                    capacity,
                }
            }
            (Ty::String | Ty::Str, Sym::Seq(seq)) => {
                Value::Text(nearest_text(self.bytes(model, *seq, b'a')?).into())
            }
            (_, Sym::Seq(seq)) => Value::Bytes(Arc::new(self.bytes(model, *seq, 0)?)),
            _ => Value::Unit,
        })
    }

    fn bytes(&self, model: &Model, seq: Seq, filler: u8) -> Option<Vec<u8>> {
        Some(
            self.items(model, seq, filler.into())?
                .into_iter()
                .map(|item| item as u8)
                .collect(),
        )
    }

    fn items(&self, model: &Model, seq: Seq, filler: i128) -> Option<Vec<i128>> {
        let len = Some(model.value(seq.len)).filter(|len| (0..=LONGEST_REPLAYED).contains(len))?;
        let reads = self.store.reads_of(seq.content, &self.support);
        let last_read = reads
            .iter()
            .rfind(|(index, _)| (0..len).contains(&model.value(*index)));
        let filler = last_read
            .filter(|_| self.repeats)
            .map_or(filler, |(_, item)| model.value(*item));
        let mut items = vec![filler; len as usize];
        for (index, item) in reads {
            if let Some(slot) = usize::try_from(model.value(index))
                .ok()
                .and_then(|index| items.get_mut(index))
            {
                *slot = model.value(item);
            }
        }
        Some(items)
    }
}

/// Every number and length among the unknowns is one that a person would type.
pub fn small_formula(program: &Program, terms: &mut Terms, unknowns: &[(Ty, Sym)]) -> Term {
    let mut bounds = Vec::new();
    let mut pending: Vec<_> = unknowns
        .iter()
        .map(|(ty, unknown)| (*ty, unknown))
        .collect();
    while let Some(next) = pending.pop() {
        match next {
            (Ty::Scalar(Scalar::Int(_)), Sym::Scalar(term)) => {
                bounds.push(terms.within(*term, -SMALL_NUMBER, SMALL_NUMBER))
            }
            (Ty::Array(_), _) => {}
            (_, Sym::Seq(seq)) => bounds.push(terms.within(seq.len, 0, SMALL_LENGTH)),
            (Ty::Adt(adt), Sym::Adt(value)) => {
                for (case, fields) in program.adt(adt).cases.iter().zip(&value.cases) {
                    pending.extend(
                        case.fields
                            .iter()
                            .map(|field| field.ty)
                            .zip(fields.iter().flatten()),
                    );
                }
            }
            _ => {}
        }
    }
    terms.all_of(bounds)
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
