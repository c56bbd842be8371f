//! The items of a sequence, as a function from index to item that is unfolded where it is read.

use std::sync::Arc;

use super::store::{Origin, Store, Sym};
use crate::term::{Node, SymbolId, Term};

/// A longer constant, read at an unknown index, gives an unknown byte.
const LONGEST_TABLE: usize = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ContentId(pub(super) u32);

/// A function from index to item. A `bool` item is 0 or 1.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Content {
    Unknown(SymbolId, Vec<Term>),
    Table(Arc<[u8]>),
    Fill(Term),
    Update {
        base: ContentId,
        index: Term,
        item: Term,
    },
    Shift {
        base: ContentId,
        by: Term,
    },
    Concat {
        first: ContentId,
        first_len: Term,
        second: ContentId,
    },
    Choice(Term, ContentId, ContentId),
    /// Each item is that of `base` at the index that `sources` gives, which is below `len`.
    Permuted {
        base: ContentId,
        len: Term,
        sources: ContentId,
    },
}

impl Store {
    pub fn content(&mut self, content: Content) -> ContentId {
        let next = ContentId(self.contents.len() as u32);
        *self
            .by_content
            .entry(content)
            .or_insert_with_key(|content| {
                self.contents.push(content.clone());
                next
            })
    }

    pub fn update(&mut self, base: ContentId, index: Term, item: Term) -> ContentId {
        let item = self.as_item(item);
        self.content(Content::Update { base, index, item })
    }

    /// The item at `index`, which means something only below the length.
    pub fn read(&mut self, content: ContentId, index: Term) -> Term {
        if let Some(&item) = self.reads.get(&(content, index)) {
            return item;
        }
        let item = match self.contents[content.0 as usize].clone() {
            Content::Unknown(symbol, mut args) => {
                args.push(index);
                self.terms.apply(symbol, &args)
            }
            Content::Table(bytes) => self.read_table(content, &bytes, index),
            Content::Fill(item) => item,
            Content::Update {
                base,
                index: updated,
                item,
            } => {
                let hit = self.terms.eq(index, updated);
                let rest = if self.terms.as_bool(hit) == Some(true) {
                    item
                } else {
                    self.read(base, index)
                };
                self.terms.ite(hit, item, rest)
            }
            Content::Shift { base, by } => {
                let index = self.terms.add(index, by);
                self.read(base, index)
            }
            Content::Concat {
                first,
                first_len,
                second,
            } => {
                let (early, later) = (
                    self.terms.lt(index, first_len),
                    self.terms.sub(index, first_len),
                );
                match self.terms.as_bool(early) {
                    Some(true) => self.read(first, index),
                    Some(false) => self.read(second, later),
                    // Strings that are doubled again and again would double the work too.
                    None if self.is_overgrown() => index,
                    None => {
                        let (a, b) = (self.read(first, index), self.read(second, later));
                        self.terms.ite(early, a, b)
                    }
                }
            }
            Content::Permuted { base, len, sources } => {
                let (source, zero) = (self.read(sources, index), self.terms.int(0));
                let inside = self.terms.lt(source, len);
                let source = self.terms.ite(inside, source, zero);
                self.read(base, source)
            }
            Content::Choice(condition, a, b) => {
                let (a, b) = (self.read(a, index), self.read(b, index));
                self.terms.ite(condition, a, b)
            }
        };
        self.reads.insert((content, index), item);
        item
    }

    fn read_table(&mut self, content: ContentId, bytes: &[u8], index: Term) -> Term {
        if let Some(index) = self.terms.as_int(index) {
            let byte = usize::try_from(index)
                .ok()
                .and_then(|index| bytes.get(index));
            return self.terms.int(byte.map_or(0, |&byte| byte.into()));
        }
        if bytes.len() > LONGEST_TABLE {
            let origin = Origin::of(
                &format!("table{}", content.0),
                "table",
                &[Sym::Scalar(index)],
            );
            let (low, high) = (bytes.iter().min(), bytes.iter().max());
            return self.unknown_int(
                &origin,
                low.map_or(0, |&b| b.into()),
                high.map_or(255, |&b| b.into()),
            );
        }
        let mut item = self.terms.int(bytes.last().map_or(0, |&byte| byte.into()));
        for (position, &byte) in bytes.iter().enumerate().rev().skip(1) {
            let (here, byte) = (
                self.terms.is(index, position as i128),
                self.terms.int(byte.into()),
            );
            item = self.terms.ite(here, byte, item);
        }
        item
    }

    /// The reads of an input's content among `terms`, each as its index and its item.
    pub fn reads_of(&self, content: ContentId, terms: &[Term]) -> Vec<(Term, Term)> {
        let Content::Unknown(symbol, _) = self.contents[content.0 as usize] else {
            return Vec::new();
        };
        let reads = terms
            .iter()
            .filter_map(|&term| match self.terms.node(term) {
                Node::Apply(applied, args) if *applied == symbol => Some((*args.last()?, term)),
                _ => None,
            });
        reads.collect()
    }
}
