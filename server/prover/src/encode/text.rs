//! The compiler-owned functions on text. Lengths and offsets are exact; searches are unknowns that
//! obey what is true of every answer.

use semaprax_lang::hir::Builtin;
use semaprax_lang::interp::Cause;

use super::builtin::Args;
use super::content::Content;
use super::{Encoder, Flow, Frame, Origin, Seq, Sym};
use crate::term::{Arith, Sort, Term};

/// Text of a known length up to this is compared byte by byte.
const LONGEST_SPELT_OUT: i128 = 64;
const LONGEST: i128 = i64::MAX as i128;

impl<'a> Encoder<'a> {
    pub(super) fn text_query(&mut self, frame: &mut Frame<'a>, args: Args<'_>) -> Flow<Term> {
        let text = args.seq(0)?;
        match args.builtin {
            Builtin::StringIsEmpty | Builtin::StrIsEmpty => Ok(self.terms().is(text.len, 0)),
            Builtin::StringCompare => self.text_order(frame, text, args.seq(1)?),
            Builtin::StringStartsWith | Builtin::StrStartsWith => {
                let zero = self.terms().int(0);
                Ok(self.occurs_at(text, args.seq(1)?, zero))
            }
            Builtin::StringContains | Builtin::StrContains => {
                let zero = self.terms().int(0);
                let found = self.find(frame, text, args.seq(1)?, zero)?;
                Ok(self.terms().le(zero, found))
            }
            Builtin::StringFind => {
                let (from, zero) = (args.int(2)?, self.terms().int(0));
                let inside = self.terms().between(zero, from, text.len);
                self.check(frame, args.site, Cause::TextOffset, inside)?;
                self.find(frame, text, args.seq(1)?, from)
            }
            Builtin::StringByteAt => {
                let (index, zero, last) = (
                    args.int(1)?,
                    self.terms().int(0),
                    self.terms().offset(text.len, -1),
                );
                let inside = self.terms().between(zero, index, last);
                self.check(frame, args.site, Cause::TextOffset, inside)?;
                Ok(self.store.read(text.content, index))
            }
            _ => {
                let (count, four) = (
                    self.store.unknown_int(&args.origin(), 0, LONGEST),
                    self.terms().int(4),
                );
                let most_bytes = self.terms().arith(Arith::Mul, count, four);
                let plausible = self.terms().between(count, text.len, most_bytes);
                self.assume(frame, plausible).map(|()| count)
            }
        }
    }

    pub(super) fn text_value(&mut self, frame: &mut Frame<'a>, args: Args<'_>) -> Flow<Seq> {
        match args.builtin {
            Builtin::StringConcat => {
                let (a, b) = (args.seq(0)?, args.seq(1)?);
                let len = self.terms().add(a.len, b.len);
                // No memory holds more.
                let allocated = self.terms().within(len, 0, LONGEST);
                self.assume(frame, allocated)?;
                let content = self.store.content(Content::Concat {
                    first: a.content,
                    first_len: a.len,
                    second: b.content,
                });
                Ok(self.store.bytes(len, content))
            }
            Builtin::StringFromChar => {
                let point = args.int(0)?;
                let len = self.count_thresholds(point, [0x80, 0x800, 0x1_0000]);
                let wide = self.store.unknown_bytes(&args.origin(), 1, 4).content;
                let (is_ascii, ascii) = (
                    self.terms().is(len, 1),
                    self.store.content(Content::Fill(point)),
                );
                let content = self.store.content(Content::Choice(is_ascii, ascii, wide));
                Ok(self.store.bytes(len, content))
            }
            Builtin::StringFromI64 | Builtin::StringFromUsize => {
                let (number, zero) = (args.int(0)?, self.terms().int(0));
                let (negative, negated) = (
                    self.terms().lt(number, zero),
                    self.terms().sub(zero, number),
                );
                let magnitude = self.terms().ite(negative, negated, number);
                let digits =
                    self.count_thresholds(magnitude, (1..20).map(|power| 10i128.pow(power)));
                let sign = self.store.as_item(negative);
                let characters = crate::term::Range::new(b'-'.into(), b'9'.into());
                let (len, content) = (
                    self.terms().add(digits, sign),
                    self.store.unknown_content(&args.origin(), characters),
                );
                Ok(self.store.bytes(len, content))
            }
            Builtin::StringFromUtf8 => {
                let bytes = args.seq(0)?;
                let valid = self.store.unknown_term(&args.origin(), Sort::Bool);
                let ascii =
                    self.all_bytes(bytes, |this, _, byte| this.terms().within(byte, 0, 127));
                let valid = ascii.map_or(valid, |ascii| self.terms().or(ascii, valid));
                self.check(frame, args.site, Cause::ConvertRange, valid)
                    .map(|()| bytes)
            }
            Builtin::StringSlice => {
                let (text, start, end, zero) = (
                    args.seq(0)?,
                    args.int(1)?,
                    args.int(2)?,
                    self.terms().int(0),
                );
                let (ordered, inside) = (
                    self.terms().between(zero, start, end),
                    self.terms().le(end, text.len),
                );
                let valid = self.terms().and(ordered, inside);
                self.check(frame, args.site, Cause::TextOffset, valid)?;
                let whole = self.on_boundaries(text, [start, end]);
                self.check(frame, args.site, Cause::TextBoundary, whole)?;
                Ok(self.subsequence(text, start, end))
            }
            _ => {
                let text = args.seq(0)?;
                let [start, end] = ["start", "end"].map(|side| {
                    self.store.unknown_int(
                        &Origin::of(&format!("string_trim {side}"), side, args.values),
                        0,
                        LONGEST,
                    )
                });
                let inside = self.terms().between(start, end, text.len);
                self.assume(frame, inside)?;
                Ok(self.subsequence(text, start, end))
            }
        }
    }

    pub(super) fn text_to_integer(&mut self, frame: &mut Frame<'a>, args: Args<'_>) -> Flow<Sym> {
        let parses = self.store.unknown_term(&args.origin(), Sort::Bool);
        let nonempty = self.terms().is_not(args.seq(0)?.len, 0);
        let plausible = self.terms().implies(parses, nonempty);
        self.assume(frame, plausible)?;
        let value = self
            .store
            .unknown_int(&args.origin(), i64::MIN.into(), LONGEST);
        Ok(self.store.option(parses, value))
    }

    /// -1, 0 or 1. Only whether it is 0 is modelled.
    pub(super) fn text_order(&mut self, frame: &mut Frame<'a>, a: Seq, b: Seq) -> Flow<Term> {
        let order = self.store.unknown_int(
            &Origin::of("string_compare", "order", &[Sym::Seq(a), Sym::Seq(b)]),
            -1,
            1,
        );
        let (is_zero, equal) = (self.terms().is(order, 0), self.equal_bytes(a, b));
        if self.terms().as_bool(equal) == Some(true) {
            return Ok(self.terms().int(0));
        }
        let consistent = self.terms().eq(is_zero, equal);
        self.assume(frame, consistent).map(|()| order)
    }

    fn equal_bytes(&mut self, a: Seq, b: Seq) -> Term {
        let (text, word) = if self.terms().as_int(a.len).is_some() {
            (b, a)
        } else {
            (a, b)
        };
        let (same_length, zero) = (self.terms().eq(a.len, b.len), self.terms().int(0));
        let same_bytes = self.occurs_at(text, word, zero);
        self.terms().and(same_length, same_bytes)
    }

    fn occurs_at(&mut self, text: Seq, word: Seq, offset: Term) -> Term {
        let end = self.terms().add(offset, word.len);
        let fits = self.terms().le(end, text.len);
        if text.content == word.content && self.terms().as_int(offset) == Some(0) {
            return fits;
        }
        let mut same = |this: &mut Self, index: Term, byte: Term| {
            let index = this.terms().add(offset, index);
            let other = this.store.read(text.content, index);
            this.terms().eq(byte, other)
        };
        let matches = self.all_bytes(word, &mut same).unwrap_or_else(|| {
            let origin = Origin::of(
                "occurs",
                "occurs",
                &[Sym::Seq(text), Sym::Seq(word), Sym::Scalar(offset)],
            );
            let (rest_match, zero) = (
                self.store.unknown_term(&origin, Sort::Bool),
                self.terms().int(0),
            );
            let first = self.store.read(word.content, zero);
            let (first_matches, single) = (same(self, zero, first), self.terms().is(word.len, 1));
            let rest_match = self.terms().or(single, rest_match);
            let (all_match, empty) = (
                self.terms().and(first_matches, rest_match),
                self.terms().is(word.len, 0),
            );
            self.terms().or(empty, all_match)
        });
        self.terms().and(fits, matches)
    }

    fn find(&mut self, frame: &mut Frame<'a>, text: Seq, word: Seq, from: Term) -> Flow<Term> {
        let origin = Origin::of(
            "string_find",
            "found",
            &[Sym::Seq(text), Sym::Seq(word), Sym::Scalar(from)],
        );
        let found = self.store.unknown_int(&origin, -1, LONGEST);
        let end = self.terms().add(found, word.len);
        // Whole characters match only whole characters.
        let (whole, empty) = (
            self.on_boundaries(text, [found, end]),
            self.terms().is(word.len, 0),
        );
        let hit = [
            self.terms().le(from, found),
            self.occurs_at(text, word, found),
            self.terms().or(empty, whole),
        ];
        let (hit, miss) = (self.terms().all_of(hit), self.terms().is(found, -1));
        let (at_once, is_from) = (
            self.occurs_at(text, word, from),
            self.terms().eq(found, from),
        );
        let facts = [
            self.terms().or(miss, hit),
            self.terms().implies(at_once, is_from),
        ];
        let facts = self.terms().all_of(facts);
        self.assume(frame, facts).map(|()| found)
    }

    fn on_boundaries(&mut self, text: Seq, offsets: [Term; 2]) -> Term {
        let each = offsets.map(|offset| {
            let byte = self.store.read(text.content, offset);
            let continues = self.terms().within(byte, 0x80, 0xBF);
            // Text is valid UTF-8, so no character goes on after an ASCII one.
            let previous = self.terms().offset(offset, -1);
            let previous = self.store.read(text.content, previous);
            let ways = [
                self.terms().within(previous, 0, 0x7F),
                self.terms().is(offset, 0),
                self.terms().eq(offset, text.len),
                self.terms().not(continues),
            ];
            self.terms().any_of(ways)
        });
        self.terms().all_of(each)
    }

    /// `None` unless the length is a small constant.
    fn all_bytes(
        &mut self,
        bytes: Seq,
        mut test: impl FnMut(&mut Self, Term, Term) -> Term,
    ) -> Option<Term> {
        let len = self
            .terms()
            .as_int(bytes.len)
            .filter(|&len| len <= LONGEST_SPELT_OUT)?;
        let tests: Vec<_> = (0..len)
            .map(|index| {
                let index = self.terms().int(index);
                let byte = self.store.read(bytes.content, index);
                test(self, index, byte)
            })
            .collect();
        Some(self.terms().all_of(tests))
    }

    /// One more than the number of the ascending `thresholds` that `value` reaches.
    fn count_thresholds(
        &mut self,
        value: Term,
        thresholds: impl IntoIterator<Item = i128>,
    ) -> Term {
        let mut count = self.terms().int(1);
        for (reached, threshold) in (2..).zip(thresholds) {
            let (threshold, reached) = (self.terms().int(threshold), self.terms().int(reached));
            let reaches = self.terms().le(threshold, value);
            count = self.terms().ite(reaches, reached, count);
        }
        count
    }
}
