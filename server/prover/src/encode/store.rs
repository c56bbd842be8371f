//! Symbolic values. Aggregates are taken apart here, so the solver sees only integers and booleans.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use semaprax_lang::hir::{Program, Scalar, Ty};
use semaprax_lang::value::Value;

use super::Untranslatable;
use super::content::{Content, ContentId};
use crate::limits::{BYTES_CAPACITY, VEC_CAPACITY, longest, scalar_range};
use crate::term::{Range, Sort, Term, Terms};

const MOST_TERMS: usize = 600_000;

#[derive(Default)]
pub struct Store {
    pub terms: Terms,
    pub(super) contents: Vec<Content>,
    pub(super) by_content: FxHashMap<Content, ContentId>,
    pub(super) reads: FxHashMap<(ContentId, Term), Term>,
    unknowns: u32,
    /// Counts the parts of values that are built, since nested records can double at each level.
    parts: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Sym {
    /// An integer, `bool` or `char`. A float is an integer that stands for it and means nothing more.
    Scalar(Term),
    Adt(Rc<AdtSym>),
    /// Text, bytes or a `Vec`.
    Seq(Seq),
    Unit,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AdtSym {
    pub tag: Term,
    /// The fields of each case, or `None` for a case that the value cannot have.
    pub cases: Vec<Option<Vec<Sym>>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Seq {
    pub len: Term,
    /// Zero, but for a `Vec`.
    pub capacity: Term,
    pub content: ContentId,
}

/// Unknown values of one origin are the same value, and equal arguments give equal values.
#[derive(Clone)]
pub struct Origin {
    key: String,
    label: String,
    args: Vec<Term>,
}

impl Origin {
    /// The result of a pure operation, named by `key`, on `args`.
    pub fn of(key: &str, label: &str, args: &[Sym]) -> Self {
        let mut origin = Self {
            key: format!("{key}("),
            label: label.into(),
            args: Vec::new(),
        };
        args.iter().for_each(|arg| origin.flatten(arg));
        origin.key.push(')');
        origin
    }

    fn flatten(&mut self, value: &Sym) {
        match value {
            Sym::Scalar(term) => self.args.push(*term),
            Sym::Seq(seq) => {
                self.key += &format!("s{};", seq.content.0);
                self.args.extend([seq.len, seq.capacity]);
            }
            Sym::Adt(adt) => {
                self.args.push(adt.tag);
                for case in &adt.cases {
                    self.key.push(if case.is_some() { '+' } else { '-' });
                    case.iter().flatten().for_each(|field| self.flatten(field));
                }
            }
            Sym::Unit => {}
        }
    }

    fn part(&self, name: &str) -> Self {
        let (key, label) = (
            format!("{}.{name}", self.key),
            format!("{}.{name}", self.label),
        );
        Self {
            key,
            label,
            args: self.args.clone(),
        }
    }
}

impl Store {
    pub fn is_overgrown(&self) -> bool {
        self.terms.len() + self.parts > MOST_TERMS
    }

    pub fn new_origin(&mut self, label: &str) -> Origin {
        self.unknowns += 1;
        Origin {
            key: format!("#{}", self.unknowns),
            label: label.into(),
            args: Vec::new(),
        }
    }

    /// Any value of the shape of `ty`. Record invariants are for the caller to assume.
    pub fn fresh(&mut self, program: &Program, ty: Ty, label: &str) -> Result<Sym, Untranslatable> {
        let origin = self.new_origin(label);
        self.unknown(program, ty, &origin)
    }

    pub fn unknown(
        &mut self,
        program: &Program,
        ty: Ty,
        origin: &Origin,
    ) -> Result<Sym, Untranslatable> {
        self.parts += 32;
        if self.is_overgrown() {
            return Err(Untranslatable::TooLarge);
        }
        Ok(match ty {
            Ty::Scalar(Scalar::Bool) => Sym::Scalar(self.unknown_term(origin, Sort::Bool)),
            Ty::Scalar(scalar) => {
                Sym::Scalar(self.unknown_term(origin, Sort::Int(item_range(scalar))))
            }
            Ty::Adt(id) => {
                let cases = &program.adt(id).cases;
                let tag = self.unknown_int(&origin.part("case"), 0, cases.len() as i128 - 1);
                let mut payloads = Vec::new();
                for case in cases {
                    let origin = if cases.len() > 1 {
                        origin.part(&case.name)
                    } else {
                        origin.clone()
                    };
                    let fields = case.fields.iter().enumerate();
                    let fields = fields.map(|(index, field)| {
                        let mut origin = origin.part(&field.name);
                        origin.key += &format!(":{index}");
                        self.unknown(program, field.ty, &origin)
                    });
                    payloads.push(Some(fields.collect::<Result<_, _>>()?));
                }
                Sym::Adt(Rc::new(AdtSym {
                    tag,
                    cases: payloads,
                }))
            }
            Ty::Vec(item) => {
                let item = item.scalar().ok_or(Untranslatable::Unsupported(
                    "a vector of strings or records",
                ))?;
                let len = self.unknown_int(&origin.part("len"), 0, VEC_CAPACITY);
                let capacity = self.unknown_int(&origin.part("capacity"), 0, VEC_CAPACITY);
                Sym::Seq(Seq {
                    len,
                    capacity,
                    content: self.unknown_content(origin, item_range(item)),
                })
            }
            Ty::Array(len) => Sym::Seq(self.unknown_bytes(origin, len.into(), len.into())),
            Ty::Bytes => Sym::Seq(self.unknown_bytes(origin, 0, BYTES_CAPACITY)),
            Ty::String | Ty::Str | Ty::Slice => {
                Sym::Seq(self.unknown_bytes(origin, 0, longest(ty)))
            }
            Ty::Unit | Ty::Never => Sym::Unit,
            Ty::Opaque => {
                return Err(Untranslatable::Unsupported(
                    "a value of an unsupported type",
                ));
            }
        })
    }

    pub fn unknown_term(&mut self, origin: &Origin, sort: Sort) -> Term {
        let symbol = self
            .terms
            .symbol(&origin.key, &origin.label, origin.args.len(), sort);
        self.terms.apply(symbol, &origin.args)
    }

    pub fn unknown_int(&mut self, origin: &Origin, low: i128, high: i128) -> Term {
        if low >= high {
            return self.terms.int(low);
        }
        self.unknown_term(origin, Sort::Int(Range::new(low, high)))
    }

    pub fn unknown_bytes(&mut self, origin: &Origin, shortest: i128, longest: i128) -> Seq {
        let len = self.unknown_int(&origin.part("len"), shortest, longest);
        let content = self.unknown_content(origin, Range::new(0, 255));
        self.bytes(len, content)
    }

    pub fn unknown_content(&mut self, origin: &Origin, items: Range) -> ContentId {
        let Origin { key, label, args } = origin.part("at");
        let symbol = self
            .terms
            .symbol(&key, &label, args.len() + 1, Sort::Int(items));
        self.content(Content::Unknown(symbol, args))
    }

    pub fn bytes(&mut self, len: Term, content: ContentId) -> Seq {
        Seq {
            len,
            capacity: self.terms.int(0),
            content,
        }
    }

    pub fn table(&mut self, bytes: &[u8]) -> Seq {
        let (len, content) = (
            self.terms.int(bytes.len() as i128),
            self.content(Content::Table(bytes.into())),
        );
        self.bytes(len, content)
    }

    pub fn float(&mut self, bits: u64, width: u32) -> Term {
        self.unknown_term(
            &Origin::of(&format!("f{width}:{bits}"), "float", &[]),
            Sort::Int(Range::ALL),
        )
    }

    pub fn case(&mut self, case_count: usize, case: usize, fields: Vec<Sym>) -> Sym {
        let mut cases = vec![None; case_count];
        cases[case] = Some(fields);
        Sym::Adt(Rc::new(AdtSym {
            tag: self.terms.int(case as i128),
            cases,
        }))
    }

    /// `Some` with `value` where `present` holds, else `None`.
    pub fn option(&mut self, present: Term, value: Term) -> Sym {
        let cases = vec![Some(Vec::new()), Some(vec![Sym::Scalar(value)])];
        Sym::Adt(Rc::new(AdtSym {
            tag: self.as_item(present),
            cases,
        }))
    }

    pub fn as_item(&mut self, scalar: Term) -> Term {
        if !self.terms.is_bool(scalar) {
            return scalar;
        }
        let (one, zero) = (self.terms.int(1), self.terms.int(0));
        self.terms.ite(scalar, one, zero)
    }

    pub fn constant(&mut self, program: &Program, ty: Ty, value: &Value) -> Sym {
        match (value, ty) {
            (Value::Int(value), _) => Sym::Scalar(self.terms.int(*value)),
            (Value::Bool(value), _) => Sym::Scalar(self.terms.bool(*value)),
            (Value::Char(value), _) => Sym::Scalar(self.terms.int(u32::from(*value).into())),
            (Value::F32(value), _) => Sym::Scalar(self.float(value.to_bits().into(), 32)),
            (Value::F64(value), _) => Sym::Scalar(self.float(value.to_bits(), 64)),
            (Value::Text(text), _) => Sym::Seq(self.table(text.as_bytes())),
            (Value::Bytes(bytes), _) => Sym::Seq(self.table(bytes)),
            (Value::Vec { items, capacity }, Ty::Vec(item)) => {
                let items: Vec<_> = items
                    .iter()
                    .map(|value| self.constant(program, program.ty(item), value))
                    .collect();
                let capacity = self.terms.int(*capacity as i128);
                Sym::Seq(Seq {
                    capacity,
                    ..self.vector(&items)
                })
            }
            (Value::Adt { case, fields }, Ty::Adt(id)) => {
                let cases = &program.adt(id).cases;
                let typed = cases[*case as usize].fields.iter().zip(fields.iter());
                let fields = typed
                    .map(|(field, value)| self.constant(program, field.ty, value))
                    .collect();
                self.case(cases.len(), *case as usize, fields)
            }
            _ => Sym::Unit,
        }
    }

    /// A full `Vec` of these scalars.
    pub fn vector(&mut self, items: &[Sym]) -> Seq {
        let zero = self.terms.int(0);
        let mut content = self.content(Content::Fill(zero));
        for (index, item) in items.iter().filter_map(Sym::as_scalar).enumerate() {
            let index = self.terms.int(index as i128);
            content = self.update(content, index, item);
        }
        let len = self.terms.int(items.len() as i128);
        Seq {
            len,
            capacity: len,
            content,
        }
    }

    /// `a` where `condition` holds, else `b`.
    pub fn choose(&mut self, condition: Term, a: &Sym, b: &Sym) -> Sym {
        self.parts += 1;
        match (a, b) {
            (Sym::Scalar(a), Sym::Scalar(b)) => Sym::Scalar(self.terms.ite(condition, *a, *b)),
            (Sym::Seq(a), Sym::Seq(b)) => Sym::Seq(Seq {
                len: self.terms.ite(condition, a.len, b.len),
                capacity: self.terms.ite(condition, a.capacity, b.capacity),
                content: match a.content == b.content {
                    true => a.content,
                    false => self.content(Content::Choice(condition, a.content, b.content)),
                },
            }),
            (Sym::Adt(a), Sym::Adt(b)) if Rc::ptr_eq(a, b) => Sym::Adt(a.clone()),
            // Past the limit the value is never used: the translation is about to be refused.
            (Sym::Adt(a), Sym::Adt(b)) if !self.is_overgrown() => {
                let cases = a.cases.iter().zip(&b.cases).map(|cases| match cases {
                    (Some(a), Some(b)) => Some(
                        a.iter()
                            .zip(b)
                            .map(|(a, b)| self.choose(condition, a, b))
                            .collect(),
                    ),
                    (a, b) => a.as_ref().or(b.as_ref()).cloned(),
                });
                let cases = cases.collect();
                Sym::Adt(Rc::new(AdtSym {
                    tag: self.terms.ite(condition, a.tag, b.tag),
                    cases,
                }))
            }
            _ => Sym::Unit,
        }
    }
}

impl Sym {
    pub fn as_scalar(&self) -> Option<Term> {
        if let Self::Scalar(term) = self {
            Some(*term)
        } else {
            None
        }
    }

    pub fn as_seq(&self) -> Option<Seq> {
        if let Self::Seq(seq) = self {
            Some(*seq)
        } else {
            None
        }
    }

    pub fn as_adt(&self) -> Option<&AdtSym> {
        if let Self::Adt(adt) = self {
            Some(adt)
        } else {
            None
        }
    }

    /// How many scalars and sequences it holds.
    pub fn size(&self) -> usize {
        self.as_adt().map_or(1, |adt| {
            adt.cases
                .iter()
                .flatten()
                .flatten()
                .map(Self::size)
                .sum::<usize>()
                + 1
        })
    }

    pub fn fields(&self, case: usize) -> Option<&[Sym]> {
        self.as_adt()?.cases.get(case)?.as_deref()
    }
}

pub fn item_range(scalar: Scalar) -> Range {
    scalar_range(scalar).map_or(Range::ALL, |(low, high)| Range::new(low, high))
}
