//! Bounds that a term obeys on every path, derived from the ranges of the unknowns in it.

/// Stands for no bound, which is also what a bound too large for `i128` becomes.
const INFINITE: i128 = i128::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Range {
    low: i128,
    high: i128,
}

impl Range {
    pub const ALL: Self = Self::new(-INFINITE, INFINITE);

    pub const fn new(low: i128, high: i128) -> Self {
        Self {
            low: clamp(low, -INFINITE, INFINITE - 1),
            high: clamp(high, 1 - INFINITE, INFINITE),
        }
    }

    pub fn low(self) -> Option<i128> {
        (self.low > -INFINITE).then_some(self.low)
    }

    pub fn high(self) -> Option<i128> {
        (self.high < INFINITE).then_some(self.high)
    }

    pub fn bounds(self) -> Option<(i128, i128)> {
        self.low().zip(self.high())
    }

    pub fn is_empty(self) -> bool {
        self.low > self.high
    }

    pub fn is_non_negative(self) -> bool {
        self.low >= 0
    }

    /// Each of its values is less than each of the other's.
    pub fn is_below(self, other: Self) -> bool {
        self.high < other.low
    }

    pub fn is_at_most(self, other: Self) -> bool {
        self.high <= other.low
    }

    pub fn hull(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }

    pub fn meet(self, other: Self) -> Self {
        Self::new(self.low.max(other.low), self.high.min(other.high))
    }

    pub fn plus(self, other: Self) -> Self {
        let sum = |ends: Option<(i128, i128)>| ends.map(|(a, b)| a.saturating_add(b));
        Self::new(
            sum(self.low().zip(other.low())).unwrap_or(-INFINITE),
            sum(self.high().zip(other.high())).unwrap_or(INFINITE),
        )
    }

    /// A product that saturates is as good as infinite, and an infinite end always saturates.
    pub fn times(self, other: Self) -> Self {
        let [a, b, c, d] = [
            self.low.saturating_mul(other.low),
            self.low.saturating_mul(other.high),
            self.high.saturating_mul(other.low),
            self.high.saturating_mul(other.high),
        ];
        Self::new(a.min(b).min(c).min(d), a.max(b).max(c).max(d))
    }

    pub(crate) fn quotient(self, divisor: Self) -> Self {
        if divisor.low < 0 {
            return Self::new(-self.magnitude(), self.magnitude());
        }
        let farthest = |end: i128| match end.abs() {
            INFINITE => end,
            _ => end / divisor.low.max(1),
        };
        let nearest = |end: i128| match divisor.bounds() {
            Some((1.., high)) => end / high,
            _ => 0,
        };
        Self::new(
            if self.low < 0 {
                farthest(self.low)
            } else {
                nearest(self.low)
            },
            if self.high > 0 {
                farthest(self.high)
            } else {
                nearest(self.high)
            },
        )
    }

    pub(crate) fn remainder(self, divisor: Self) -> Self {
        let own = self.hull(Self::new(0, 0));
        match divisor.magnitude() {
            _ if divisor.low <= 0 && divisor.high >= 0 => own,
            INFINITE => own,
            largest => own.meet(Self::new(1 - largest, largest - 1)),
        }
    }

    fn magnitude(self) -> i128 {
        self.low.abs().max(self.high.abs())
    }
}

const fn clamp(value: i128, low: i128, high: i128) -> i128 {
    match value {
        _ if value < low => low,
        _ if value > high => high,
        _ => value,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    type Operation = (fn(Range, Range) -> Range, fn(i128, i128) -> i128);

    #[test]
    fn a_derived_range_holds_every_value() {
        let ends = [-INFINITE, -4, -3, -2, -1, 0, 1, 2, 3, 4, INFINITE];
        let pairs = ends.iter().flat_map(|&low| ends.map(|high| (low, high)));
        let ranges: Vec<_> = pairs.filter(|(low, high)| low <= high).collect();
        let operations: [Operation; 4] = [
            (Range::plus, |a, b| a + b),
            (Range::times, |a, b| a * b),
            (Range::quotient, |a, b| a.checked_div(b).unwrap_or(0)),
            (Range::remainder, |a, b| a.checked_rem(b).unwrap_or(a)),
        ];
        let values = |(low, high): (i128, i128)| low.max(-9)..=high.min(9);
        let mut checked = 0;
        for (derive, compute) in operations {
            for (&a, &b) in ranges
                .iter()
                .flat_map(|a| ranges.iter().map(move |b| (a, b)))
            {
                let derived = derive(Range::new(a.0, a.1), Range::new(b.0, b.1));
                for (x, y) in values(a).flat_map(|x| values(b).map(move |y| (x, y))) {
                    let value = compute(x, y);
                    assert!(
                        (derived.low..=derived.high).contains(&value),
                        "{x}, {y}: {derived:?}"
                    );
                    checked += 1;
                }
            }
        }
        assert!(checked > 300_000);
    }

    #[test]
    fn a_product_too_large_to_bound_is_unbounded_on_that_side() {
        let wide = Range::new(0, u64::MAX.into());
        assert_eq!(
            (wide.times(wide).low(), wide.times(wide).high()),
            (Some(0), None)
        );
    }
}
