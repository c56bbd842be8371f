//! From a solver's model back to values of the language. The values are only ever a guess to replay.

use std::collections::BTreeMap;
use std::sync::Arc;

use semaprax_lang::hir::{Adt, AdtKind, Native, Program, Scalar, Ty};
use semaprax_lang::interp::Host;
use semaprax_lang::value::{self, Value};
use semaprax_smt::{Node, SymbolId, Term, Terms, Width};
use semaprax_vcgen::ir::Type;
use semaprax_vcgen::{Input, Model, Received, SymValue, Vc};

const MOST_REPLIES: usize = 200;
const LONGEST_REPLAYED: i128 = 1 << 18;
/// How many values one input may hold, since a vector of strings multiplies them.
const MOST_PARTS: usize = 1 << 20;

/// Reads the unknowns that stand for a function's inputs.
pub struct ModelReader<'a> {
    program: &'a Program,
    unknowns: Vec<(Ty, SymValue)>,
    /// The arguments, the names and values of the environment, and standard input. A pure function has none.
    world: Vec<SymValue>,
    received: Vec<Received>,
    keys: SymValue,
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
        let (world, keys) = (world_of(vc), vc.surroundings().keys.clone());
        let received: Vec<_> = vc.received().iter().take(MOST_REPLIES).cloned().collect();
        let all = vc.parameters().iter().chain(&world).chain([&keys]);
        let all = all.chain(received.iter().map(|it| &it.value));
        let (mut pending, mut symbols): (Vec<_>, _) = (all.collect(), Vec::new());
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
        let reads =
            vc.terms
                .support(&[formula])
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
            world,
            received,
            keys,
        }
    }

    /// The terms whose values [`Self::read`] needs.
    pub fn wanted(&self) -> Vec<Term> {
        let mut wanted = Vec::new();
        self.unknowns
            .iter()
            .for_each(|(_, unknown)| unknown.leaves(&mut wanted));
        self.world.iter().for_each(|it| it.leaves(&mut wanted));
        for reply in &self.received {
            wanted.push(reply.reach);
            reply.value.leaves(&mut wanted);
        }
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
            let host = reading.host();
            inputs.extend(
                args.map(|args| Input { args, host })
                    .filter(|input| !inputs.contains(input)),
            );
        }
        inputs
    }
}

fn world_of(vc: &Vc) -> Vec<SymValue> {
    let all = vc.surroundings();
    let all = [&all.args, &all.names, &all.values, &all.stdin].into_iter();
    all.filter(|_| !vc.procedure().traits.is_pure)
        .cloned()
        .collect()
}

impl Reading<'_> {
    fn host(&mut self) -> Option<Host> {
        let (reader, mut host) = (self.reader, Host::default());
        let [args, names, values, stdin] = &reader.world[..] else {
            return None;
        };
        let mut all = |ty, unknown: &SymValue| {
            let (len, _, item) = unknown.as_sequence().ok()?;
            self.items(len, |this| this.value(ty, item))
        };
        let text = |value| match value {
            Value::Text(text) => text.to_string(),
            _ => String::new(),
        };
        host.args = all(Ty::String, args)?.into_iter().map(text).collect();
        for (name, value) in all(Ty::String, names)?
            .into_iter()
            .zip(all(Ty::String, values)?)
        {
            let mut name = text(name);
            if name.is_empty() || host.env.contains_key(&name) {
                name = format!("{name}z{:03}", host.env.len());
            }
            host.env.insert(name, text(value));
        }
        if let Some(Value::Bytes(bytes)) = all(Ty::Slice, stdin)?.pop() {
            host.stdin = bytes.to_vec();
        }
        for reply in reader
            .received
            .iter()
            .filter(|it| self.model.holds(it.reach))
        {
            let value = self.value(reply.ty, &reply.value)?;
            host.replies
                .push(value::render(reader.program, reply.ty, &value));
        }
        Some(host)
    }

    /// The keys that the model has looked up and found, and then others until there are enough.
    fn keyed(&mut self, adt: &Adt, entries: &SymValue, table: &SymValue) -> Option<Value> {
        let (reader, (len, capacity, _)) = (self.reader, entries.as_sequence().ok()?);
        let slot = table.as_sequence().ok()?.2.fields().ok()?;
        let Node::Apply(presence, _) = *self.terms.node(slot[0].as_scalar().ok()?) else {
            return None;
        };
        let reads = reader.reads.iter().filter(|read| read.0 == presence);
        let ranks = reads.filter_map(|(_, at, item)| {
            Some((self.model.value(*at.last()?)?, self.model.holds(*item)))
        });
        let ranks: BTreeMap<_, _> = ranks.collect();
        let present = ranks.iter().filter(|it| *it.1).map(|it| *it.0);
        let others = (0..).filter(|rank| !ranks.contains_key(rank));
        let (len, capacity) = (self.number(len)?, self.number(capacity)?);
        let mut entries = Vec::new();
        for rank in present.chain(others).take(len as usize) {
            self.indices.push(rank);
            let key = match adt.type_args[0] {
                Ty::Scalar(scalar) => Some(scalar_value(scalar, rank)),
                text if ranks.contains_key(&rank) => {
                    self.value(text, reader.keys.as_sequence().ok()?.2)
                }
                _ => Some(Value::Text(format!("k{rank}").into())),
            };
            let value = adt.type_args.get(1).map(|&ty| self.value(ty, &slot[1]));
            self.indices.pop();
            let fields = Arc::new([key].into_iter().chain(value).collect::<Option<_>>()?);
            entries.push(Value::Adt { case: 0, fields });
        }
        Some(value::keyed(entries, capacity as usize))
    }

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
                if matches!(adt.native, Some(Native::Map | Native::Set)) {
                    return self.keyed(adt, &all[0], &all[1]);
                }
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
                let follows_identity = adt.native.is_some() && case > 0;
                let typed =
                    adt.cases.get(case)?.fields.iter().zip(
                        &all[before + usize::from(is_variant) + usize::from(follows_identity)..],
                    );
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
    for reply in vc.received().to_vec() {
        if let Ok((len, ..)) = reply.value.as_sequence() {
            bounds.push(vc.terms.within(
                len,
                0,
                longest.max(2 * Host::PROCESS_HEADER_BYTES as i128),
            ));
        }
    }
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
        Scalar::F32 => Value::F32(Width::F32.value(number) as f32),
        Scalar::F64 => Value::F64(Width::F64.value(number)),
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
