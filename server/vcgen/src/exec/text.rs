//! The values of [`TextFunction`]s.

use std::rc::Rc;

use semaprax_lang::hir::IntTy;
use semaprax_smt::{Range, Sort, Term};

use super::value::FIRST_HOLE;
use super::{Executor, Refusal, Result, SymValue};
use crate::ir::{LONGEST, TextFunction};

/// A longer text counts as unknown.
const LONGEST_COMPUTED: i128 = 512;

enum Constant {
    Number(i128),
    Text(Vec<u8>),
}

impl Executor<'_> {
    pub(super) fn on_text(
        &mut self,
        function: TextFunction,
        args: &[SymValue],
    ) -> Result<SymValue> {
        use TextFunction::*;
        let (low, high) = match (function, args) {
            (Decimal, &[SymValue::Scalar(number)]) if !self.terms.is_bool(number) => {
                return self.decimal(number);
            }
            (Decimal, _) => return Err(Refusal::IllTyped),
            (Rank, _) => (0, i128::MAX),
            (Compare, _) => (-1, 1),
            (Find, _) => (-1, LONGEST),
            (Characters | TrimmedStart | TrimmedEnd, _) => (0, LONGEST),
            (IsUtf8 | IsNumber, _) => (0, 1),
            (Number, _) => (IntTy::I64.min(), IntTy::I64.max()),
        };
        if function == Number {
            self.read_back_decimals()?;
        }
        let constants: Option<Vec<_>> = args.iter().map(|arg| self.as_constant(arg)).collect();
        if let Some(value) = constants.and_then(|args| compute(function, &args)) {
            return Ok(SymValue::Scalar(self.terms.int(value)));
        }
        let args = args.iter().map(|arg| self.masked(arg));
        let args = args.collect::<Result<Vec<_>>>()?;
        let (args, name) = (self.flatten_all(&args)?, format!("{function:?}"));
        let (key, sort) = (format!("text {name}"), Sort::Int(Range::new(low, high)));
        Ok(SymValue::Scalar(
            self.terms.unknown(&key, &name, sort, &args),
        ))
    }

    /// A text with zeros past either end, so that equal texts are equal values.
    fn masked(&mut self, value: &SymValue) -> Result<SymValue> {
        let Ok((len, _, item)) = value.as_sequence() else {
            return Ok(value.clone());
        };
        let (index, zero) = (self.bound(FIRST_HOLE)?, self.terms.int(0));
        let (inside, byte) = (self.terms.inside(index, zero, len), item.as_scalar()?);
        let byte = self.terms.as_number(byte);
        let byte = self.terms.ite(inside, byte, zero);
        Ok(self.text(len, byte))
    }

    fn text(&mut self, len: Term, byte: Term) -> SymValue {
        SymValue::Sequence {
            len,
            capacity: self.terms.int(0),
            item: Rc::new(SymValue::Scalar(byte)),
        }
    }

    fn as_constant(&mut self, value: &SymValue) -> Option<Constant> {
        let Ok((len, _, item)) = value.as_sequence() else {
            return self
                .terms
                .as_int(value.as_scalar().ok()?)
                .map(Constant::Number);
        };
        let len = self.terms.as_int(len);
        let len = len.filter(|len| (0..=LONGEST_COMPUTED).contains(len))?;
        let bytes = (0..len).map(|index| {
            let index = self.terms.int(index);
            let byte = self
                .terms
                .substitute(item.as_scalar().ok()?, FIRST_HOLE, index);
            u8::try_from(self.terms.as_int(byte.ok()?)?).ok()
        });
        bytes.collect::<Option<_>>().map(Constant::Text)
    }

    /// A number of more than 20 digits has its first 20.
    fn decimal(&mut self, number: Term) -> Result<SymValue> {
        let index = self.bound(FIRST_HOLE)?;
        let (zero, one) = (self.terms.int(0), self.terms.int(1));
        let is_negative = self.terms.lt(number, zero);
        let mut len = self.terms.ite(is_negative, one, zero);
        let mut digits = one;
        for power in 1..20 {
            let largest = 10i128.pow(power) - 1;
            let is_shorter = self.terms.within(number, -largest, largest);
            let more = self.terms.int((power + 1).into());
            digits = self.terms.ite(is_shorter, digits, more);
        }
        len = self.terms.add(len, digits);
        let digit = Sort::Int(Range::new(b'0'.into(), b'9'.into()));
        let (is_first, minus) = (self.terms.is(index, 0), self.terms.int(b'-'.into()));
        let is_sign = self.terms.and(is_negative, is_first);
        let digit = self
            .terms
            .unknown("digit", "digit", digit, &[number, index]);
        let mut byte = self.terms.ite(is_sign, minus, digit);
        if let Some(known) = self.terms.as_int(number) {
            let table = self
                .terms
                .table(&known.to_string().as_bytes().into(), index);
            let inside = self.terms.inside(index, zero, len);
            byte = self.terms.ite(inside, table, byte);
        }
        let text = self.text(len, byte);
        if self.terms.free(number) == 0 && !self.is_probing {
            self.decimals.push((number, text.clone()));
        }
        Ok(text)
    }

    /// Says that each number that was written is read back. This waits until text is read, so that a
    /// function which only writes numbers pays nothing.
    fn read_back_decimals(&mut self) -> Result<()> {
        if self.is_probing {
            return Ok(());
        }
        for (number, text) in std::mem::take(&mut self.decimals) {
            let args = [text];
            let is_number = self.on_text(TextFunction::IsNumber, &args)?.as_scalar()?;
            let read = self.on_text(TextFunction::Number, &args)?.as_scalar()?;
            let fits = self
                .terms
                .within(number, IntTy::I64.min(), IntTy::I64.max());
            let facts = [self.terms.is(is_number, 1), self.terms.eq(read, number)];
            let facts = self.terms.all_of(facts);
            self.axioms.push(self.terms.implies(fits, facts));
        }
        Ok(())
    }
}

fn compute(function: TextFunction, args: &[Constant]) -> Option<i128> {
    use Constant::Text;
    use TextFunction::*;
    let is_space = |byte: &&u8| matches!(byte, 9..=13 | 32);
    let leading = |text: &[u8]| text.iter().take_while(is_space).count();
    let number = |text: &[u8]| {
        let digits = text.strip_prefix(b"-").unwrap_or(text);
        let number = str::from_utf8(text).ok()?.parse::<i64>().ok();
        number.filter(|_| digits.iter().all(u8::is_ascii_digit))
    };
    Some(match (function, args) {
        (Compare, [Text(a), Text(b)]) => a.cmp(b) as i128,
        (Characters, [Text(text)]) => str::from_utf8(text).ok()?.chars().count() as i128,
        (Find, [Text(text), Text(word), Constant::Number(from)]) => {
            let mut offsets = usize::try_from(*from).ok()?..=text.len();
            let hit = offsets.find(|&at| text[at..].starts_with(word));
            hit.map_or(-1, |at| at as i128)
        }
        (TrimmedStart, [Text(text)]) => leading(text) as i128,
        (TrimmedEnd, [Text(text)]) => {
            let trailing = text.iter().rev().take_while(is_space).count();
            (text.len() - trailing).max(leading(text)) as i128
        }
        (IsUtf8, [Text(text)]) => str::from_utf8(text).is_ok().into(),
        (IsNumber, [Text(text)]) => number(text).is_some().into(),
        (Number, [Text(text)]) => number(text).unwrap_or(0).into(),
        _ => return None,
    })
}
