//! The equations that some rows of numbers all meet. The work is modulo a prime, so no number grows.

use semaprax_vcgen::ir::Expr;

const PRIME: u64 = (1 << 61) - 1;
/// A fraction is recovered if both its parts are below this.
const LARGEST_PART: i128 = 1 << 30;

/// The span of some rows, in reduced echelon form.
pub struct Span {
    width: usize,
    /// Each with the column of its leading one.
    basis: Vec<(usize, Vec<u64>)>,
}

/// A sum of multiples of columns that is zero in every row. The last column in it has a positive factor.
pub type Relation = Vec<(usize, i128)>;

pub fn residue(number: i128) -> u64 {
    number.rem_euclid(PRIME.into()) as u64
}

pub fn times(a: u64, b: u64) -> u64 {
    let product = u128::from(a) * u128::from(b);
    let folded = (product as u64 & PRIME) + (product >> 61) as u64;
    if folded >= PRIME {
        folded - PRIME
    } else {
        folded
    }
}

fn subtract_multiple(row: &mut [u64], factor: u64, other: &[u64]) {
    for (own, &other) in row.iter_mut().zip(other).filter(|_| factor != 0) {
        let less = times(factor, other);
        *own = if *own >= less {
            *own - less
        } else {
            *own + PRIME - less
        };
    }
}

fn inverse(number: u64) -> u64 {
    (0..61).rev().fold(1, |power, bit| {
        times(
            times(power, power),
            if (PRIME - 2) >> bit & 1 == 1 {
                number
            } else {
                1
            },
        )
    })
}

pub fn gcd(a: i128, b: i128) -> i128 {
    if b == 0 {
        a.saturating_abs()
    } else {
        gcd(b, a.wrapping_rem(b))
    }
}

/// The smallest fraction with this residue.
fn fraction(residue: u64) -> Option<(i128, i128)> {
    let (mut last, mut next) = ((i128::from(PRIME), 0), (i128::from(residue), 1));
    while next.0 >= LARGEST_PART {
        let quotient = last.0 / next.0;
        (last, next) = (
            next,
            (last.0 - quotient * next.0, last.1 - quotient * next.1),
        );
    }
    let (above, below): (i128, i128) = next;
    (below.abs() < LARGEST_PART).then(|| (above * below.signum(), below.abs()))
}

impl Span {
    pub fn new(width: usize) -> Self {
        Self {
            width,
            basis: Vec::new(),
        }
    }

    pub fn rank(&self) -> usize {
        self.basis.len()
    }

    /// Whether the row was outside the span.
    pub fn add(&mut self, mut row: Vec<u64>) -> bool {
        for (pivot, known) in &self.basis {
            let factor = row[*pivot];
            subtract_multiple(&mut row[*pivot..], factor, &known[*pivot..]);
        }
        let Some(pivot) = row.iter().position(|&it| it != 0) else {
            return false;
        };
        let scale = inverse(row[pivot]);
        row.iter_mut().for_each(|it| *it = times(*it, scale));
        for (_, known) in &mut self.basis {
            let factor = known[pivot];
            subtract_multiple(&mut known[pivot..], factor, &row[pivot..]);
        }
        self.basis.push((pivot, row));
        true
    }

    /// The columns that are sums of earlier ones.
    pub fn dependent(&self) -> Vec<usize> {
        (0..self.width)
            .filter(|column| self.basis.iter().all(|it| it.0 != *column))
            .collect()
    }

    /// That of a dependent column. The factors of the columns before `first` are left out, for they may be too large to recover.
    pub fn relation(&self, column: usize, first: usize) -> Option<Relation> {
        let used = self
            .basis
            .iter()
            .filter(|(pivot, row)| row[column] != 0 && *pivot >= first);
        let mut fractions = used
            .map(|(pivot, row)| Some((*pivot, fraction(row[column])?)))
            .collect::<Option<Vec<_>>>()?;
        fractions.sort_unstable();
        let scale = fractions.iter().try_fold(1i128, |scale, (_, (_, below))| {
            Some(scale / gcd(scale, *below) * below).filter(|&it| it < LARGEST_PART)
        })?;
        Some(
            fractions
                .into_iter()
                .map(|(pivot, (above, below))| (pivot, -above * (scale / below)))
                .chain([(column, scale)])
                .collect(),
        )
    }
}

/// The two sides of `sum + constant ~ 0`, with no negative factor on either.
pub fn sides(sum: impl DoubleEndedIterator<Item = (Expr, i128)>, constant: i128) -> (Expr, Expr) {
    let (mut left, mut right) = (Expr::Int(0), Expr::Int(0));
    for (expr, factor) in sum.rev().filter(|it| it.1 != 0) {
        let side = if factor > 0 { &mut left } else { &mut right };
        *side = side.clone()
            + if expr == 1.into() {
                factor.abs().into()
            } else {
                Expr::Int(factor.abs()) * expr
            };
    }
    match left {
        Expr::Int(own) => (Expr::Int(own + constant), right),
        _ => (left, crate::hints::offset(&right, -constant)),
    }
}
