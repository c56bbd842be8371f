//! Small sets of values, each with a clause that admits those. Of floats and collections it admits more.

use semaprax_lang::hir::IntTy;

use super::types::{Type, U8, float_literal, int_literal};
use super::writer::Writer;

pub struct Domain {
    /// In source syntax. Some may break a record invariant.
    pub values: Vec<String>,
    /// It cannot fail.
    pub clause: String,
}

impl Writer {
    /// About `size` values for `place`.
    pub fn domain(&mut self, place: &str, ty: Type, size: usize) -> Domain {
        match ty {
            Type::Int(int) => self.integers(place, int, size),
            Type::Bool => Domain {
                values: vec!["false".to_owned(), "true".to_owned()],
                clause: "true".to_owned(),
            },
            Type::Char => one_of(
                place,
                (0..size.min(3)).map(|_| self.char_literal().to_owned()),
            ),
            Type::String => one_of(
                place,
                (0..size.min(4)).map(|_| self.string_literal().to_owned()),
            ),
            Type::Float | Type::Float32 => self.floats(place, ty, size),
            _ if ty.is_collection() => self.collections(ty, size),
            Type::Slice => self.bytes(place, 0..=2),
            Type::Array => self.bytes(&format!("array_as_slice({place})"), 3..=3),
            Type::Bytes => self.bytes(&format!("bytes_as_slice({place})"), 0..=2),
            Type::Vec => self.vectors(place),
            _ if ty.cases().is_empty() => self.product(
                ty.name(),
                ty.fields()
                    .iter()
                    .map(|&(field, ty)| (field, format!("{place}.{field}"), ty))
                    .collect(),
            ),
            _ => self.sum(place, ty),
        }
    }

    fn integers(&mut self, place: &str, int: IntTy, size: usize) -> Domain {
        if self.one_in(6) {
            return one_of(
                place,
                (0..size.min(5)).map(|_| int_literal(self.number(int), int)),
            );
        }
        let width = size as i128 - 1;
        let low = match self.below(8) {
            0 => int.max(),
            1 => int.min(),
            _ => self.number(int) - self.below(size) as i128,
        };
        window(place, int, low.clamp(int.min(), int.max() - width), width)
    }

    fn floats(&mut self, place: &str, ty: Type, size: usize) -> Domain {
        let mut numbers: Vec<_> = (0..size).map(|_| self.float(ty)).collect();
        numbers.sort_by(f64::total_cmp);
        let values: Vec<_> = numbers.iter().map(|&it| float_literal(it, ty)).collect();
        let (low, high) = (&values[0], &values[size - 1]);
        let clause = match self.below(4) {
            _ if numbers.iter().any(|it| it.is_nan()) => "true".to_owned(),
            0 => return one_of(place, values.into_iter().take(4)),
            _ => format!("{place} >= {low} && {place} <= {high}"),
        };
        Domain { values, clause }
    }

    fn collections(&mut self, ty: Type, size: usize) -> Domain {
        let value = |count: usize| {
            let item = |this: &mut Self| {
                let (key, number, word) = (
                    this.below(3),
                    this.number(IntTy::I64),
                    this.string_literal(),
                );
                match ty {
                    Type::Rows => format!("Row {{ id: {number}, score: {key}, name: {word} }}"),
                    Type::Spans => format!("Span {{ lo: {key}, hi: {} }}", number.max(2)),
                    Type::Words => word.to_owned(),
                    Type::Counts => format!("{word}: {number}"),
                    Type::Table => format!("{key}: {number}"),
                    _ => key.to_string(),
                }
            };
            let items: Vec<_> = (0..count % 4).map(|_| item(self)).collect();
            let (items, spare, name) = (items.join(", "), self.below(2), ty.name());
            match (ty, name.strip_prefix("Vec")) {
                (_, Some(of)) => {
                    format!("vec_reserve_exact{of}(vec_of{of}({items}), {spare}usize)")
                }
                (Type::List, _) => format!("{name} [{items}]"),
                (Type::Function, _) => {
                    format!("constant {{ answer: {} }}", self.number(IntTy::I64))
                }
                _ => format!("{name}({}usize) [{items}]", count % 4 + spare),
            }
        };
        Domain {
            values: (0..size.min(8)).map(value).collect(),
            clause: "true".to_owned(),
        }
    }

    fn product(&mut self, head: &str, fields: Vec<(&str, String, Type)>) -> Domain {
        let (mut inits, mut clause) = (vec![String::new()], "true".to_owned());
        for (field, place, ty) in fields {
            let domain = match field {
                "hi" => window(
                    &place,
                    IntTy::I64,
                    self.pick(&[0, 5, i128::from(i64::MAX) - 1]),
                    1,
                ),
                _ => self.domain(&place, ty, 2),
            };
            inits = inits
                .iter()
                .flat_map(|init| {
                    domain
                        .values
                        .iter()
                        .map(move |value| format!("{init}{field}: {value}, "))
                })
                .collect();
            clause = format!("{clause} && {}", domain.clause);
        }
        Domain {
            values: inits
                .iter()
                .map(|init| format!("{head} {{ {init}}}"))
                .collect(),
            clause,
        }
    }

    fn sum(&mut self, place: &str, ty: Type) -> Domain {
        let (mut values, mut arms) = (Vec::new(), String::new());
        for (case, fields) in ty.cases() {
            let fields: Vec<_> = fields
                .iter()
                .map(|&(field, ty)| (field, self.fresh_name(), ty))
                .collect();
            let pattern: String = fields
                .iter()
                .map(|(field, name, _)| format!("{field}: {name}, "))
                .collect();
            let domain = self.product(&format!("{}::{case}", ty.name()), fields);
            arms += &format!(
                "{}::{case} {{ {pattern}}} => {}, ",
                ty.bare_name(),
                domain.clause
            );
            values.extend(domain.values);
        }
        Domain {
            values,
            clause: format!("(match {place} {{ {arms}}})"),
        }
    }

    fn bytes(&mut self, view: &str, lengths: std::ops::RangeInclusive<usize>) -> Domain {
        let (name, longest) = (self.fresh_name(), *lengths.end());
        let item = self.domain(&name, U8, 2);
        let each: String = (0..longest).map(|index| format!(" && (match byte_get({view}, {index}usize) {{ Option::Some {{ value: {name} }} => {}, _ => true, }})", item.clause)).collect();
        let values = lengths
            .flat_map(|length| lists(&item.values, length))
            .map(|list| format!("[{list}]"));
        Domain {
            values: values.collect(),
            clause: format!("byte_len({view}) <= {longest}usize{each}"),
        }
    }

    fn vectors(&mut self, place: &str) -> Domain {
        let item = self.domain("@", Type::Int(IntTy::I64), 2);
        let at = |index| {
            format!(
                " && (vec_len<i64>({place}) <= {index}usize || {})",
                item.clause
                    .replace('@', &format!("vec_get<i64>({place}, {index}usize)"))
            )
        };
        let with_room = |length: usize| {
            lists(&item.values, length).into_iter().map(move |list| {
                format!(
                    "vec_reserve_exact<i64>(vec_of<i64>({list}), {}usize)",
                    2 - length
                )
            })
        };
        Domain {
            values: (0..=2).flat_map(with_room).collect(),
            clause: format!("vec_capacity<i64>({place}) == 2usize{}{}", at(0), at(1)),
        }
    }
}

/// A bound at the edge of the type is left to the type.
pub fn window(place: &str, int: IntTy, low: i128, width: i128) -> Domain {
    let bounds = [(">=", low, int.min()), ("<=", low + width, int.max())];
    let bounds = bounds
        .iter()
        .filter(|(_, bound, edge)| bound != edge)
        .map(|&(op, bound, _)| format!("{place} {op} {}", int_literal(bound, int)));
    Domain {
        values: (low..=low + width)
            .map(|value| int_literal(value, int))
            .collect(),
        clause: bounds.collect::<Vec<_>>().join(" && "),
    }
}

fn one_of(place: &str, values: impl Iterator<Item = String>) -> Domain {
    let mut values: Vec<_> = values.collect();
    values.sort();
    values.dedup();
    let clause = values
        .iter()
        .map(|value| format!("{place} == {value}"))
        .collect::<Vec<_>>()
        .join(" || ");
    Domain {
        values,
        clause: format!("({clause})"),
    }
}

/// Every list of `length` items, joined by commas.
fn lists(items: &[String], length: usize) -> Vec<String> {
    tuples(&vec![items.to_vec(); length])
        .iter()
        .map(|list| list.join(", "))
        .collect()
}

pub fn tuples<T: Clone>(choices: &[Vec<T>]) -> Vec<Vec<T>> {
    choices.iter().fold(vec![Vec::new()], |prefixes, items| {
        prefixes
            .iter()
            .flat_map(|prefix| {
                items
                    .iter()
                    .map(move |item| [prefix.as_slice(), std::slice::from_ref(item)].concat())
            })
            .collect()
    })
}
