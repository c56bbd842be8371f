//! Bounds that a term obeys on every path, derived from the ranges of the unknowns in it.

use super::Arith;

/// `None` is no bound at all, which is also what a bound too large for `i128` becomes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range(Option<(i128, i128)>);

impl Range {
    pub const ALL: Self = Self(None);

    pub const fn new(low: i128, high: i128) -> Self {
        Self(Some((low, high)))
    }

    pub fn bounds(self) -> Option<(i128, i128)> {
        self.0
    }

    pub fn is_non_negative(self) -> bool {
        self.0.is_some_and(|(low, _)| low >= 0)
    }

    pub fn hull(self, other: Self) -> Self {
        Self(
            self.0
                .zip(other.0)
                .map(|(a, b)| (a.0.min(b.0), a.1.max(b.1))),
        )
    }

    pub fn apply(self, op: Arith, other: Self) -> Self {
        Self(match op {
            Arith::Add => corners(self, other, i128::checked_add),
            Arith::Sub => corners(self, other, i128::checked_sub),
            Arith::Mul => corners(self, other, i128::checked_mul),
            Arith::Quot => quotient(self, other),
            Arith::Rem => remainder(self, other),
        })
    }
}

fn corners(a: Range, b: Range, op: fn(i128, i128) -> Option<i128>) -> Option<(i128, i128)> {
    let (a, b) = a.0.zip(b.0)?;
    let values = [op(a.0, b.0)?, op(a.0, b.1)?, op(a.1, b.0)?, op(a.1, b.1)?];
    values.into_iter().min().zip(values.into_iter().max())
}

// A zero divisor is left out here and below: the run has failed before it could use the value.
fn quotient(a: Range, b: Range) -> Option<(i128, i128)> {
    match b.0 {
        Some((low, high)) if low >= 0 && high > 0 => {
            corners(a, Range::new(low.max(1), high), i128::checked_div)
        }
        _ => {
            let largest = magnitude(a)?;
            Some((-largest, largest))
        }
    }
}

fn remainder(a: Range, b: Range) -> Option<(i128, i128)> {
    let by_divisor = magnitude(b).map(|largest| (largest - 1).max(0));
    let largest = [by_divisor, magnitude(a)].into_iter().flatten().min()?;
    Some((if a.is_non_negative() { 0 } else { -largest }, largest))
}

fn magnitude(range: Range) -> Option<i128> {
    let (low, high) = range.0?;
    Some(low.checked_abs()?.max(high.checked_abs()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_derived_range_holds_every_value() {
        let ranges: Vec<_> = (-5..=5)
            .flat_map(|low| (low..=5).map(move |high| (low, high)))
            .collect();
        let mut checked = 0;
        for op in [Arith::Add, Arith::Sub, Arith::Mul, Arith::Quot, Arith::Rem] {
            for (a, b) in ranges
                .iter()
                .flat_map(|a| ranges.iter().map(move |b| (a, b)))
            {
                let derived = Range::new(a.0, a.1).apply(op, Range::new(b.0, b.1));
                let (low, high) = derived.bounds().expect("small ranges stay bounded");
                for (x, y) in (a.0..=a.1).flat_map(|x| (b.0..=b.1).map(move |y| (x, y))) {
                    if let Some(value) = op.evaluate(x, y) {
                        assert!(
                            (low..=high).contains(&value),
                            "{x} {op:?} {y} outside {derived:?}"
                        );
                        checked += 1;
                    }
                }
            }
        }
        assert!(checked > 300_000);
    }

    #[test]
    fn a_product_too_large_to_bound_is_unbounded() {
        let wide = Range::new(0, u64::MAX.into());
        assert_eq!(wide.apply(Arith::Mul, wide), Range::ALL);
    }
}
