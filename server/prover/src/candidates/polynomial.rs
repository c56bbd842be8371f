//! Polynomial equations that rows of numbers meet: the null space of their monomials.

use semaprax_vcgen::ir::Expr;

use super::algebra::{Span, residue, sides, times};
use super::table::{Role, Row, Table};
use crate::hints::{distinct, parts};

const MOST_MONOMIALS: usize = 130;
const HIGHEST_DEGREE: usize = 6;
/// A larger factor is a sign of too few rows.
const LARGEST_FACTOR: i128 = 20_000;
const MOST_EQUATIONS: usize = 6;
const MOST_TERMS: usize = 12;
/// So many rows in a row that add nothing end the reading.
const ENOUGH: usize = 60;

/// The columns that are multiplied, in order.
type Monomial = Vec<usize>;

/// Numbers, one for each column in each row.
pub struct Samples<'a> {
    pub columns: &'a [Expr],
    pub rows: &'a [Vec<i128>],
}

impl Table {
    /// Among all the columns at a low degree, and of each that changes against what counts at a high one.
    pub fn polynomials(&self, among_all: bool) -> Vec<Expr> {
        let is_used = |&at: &usize| {
            let column = &self.columns[at];
            !column.is_bool
                && column.role != Role::Derived
                && self.rows().iter().filter(|row| row[at].is_some()).count() * 2
                    > self.rows().len()
        };
        let mut used: Vec<_> = (0..self.columns.len()).filter(is_used).collect();
        used.sort_by_key(|&at| match self.columns[at].role {
            Role::Fixed => 0,
            Role::Entry => 1,
            _ => 2,
        });
        let rows = distinct(
            self.rows()
                .iter()
                .filter_map(|row| used.iter().map(|&at| row[at]).collect::<Option<Vec<_>>>()),
        );
        let exprs: Vec<_> = used
            .iter()
            .map(|&at| self.columns[at].expr.clone())
            .collect();
        let (samples, column) = (
            Samples {
                columns: &exprs,
                rows: &rows,
            },
            |at: usize| &self.columns[used[at]],
        );
        let free = samples.independent(&(0..used.len()).collect::<Vec<_>>());
        let (changing, fixed): (Vec<_>, Vec<_>) =
            free.iter().partition(|&&at| column(at).is_changing());
        let named: Vec<_> = changing
            .iter()
            .copied()
            .filter(|&at| column(at).role != Role::Passes || changing.len() <= 2)
            .collect();
        let mut found = Vec::new();
        for kept in distinct([fixed.len().min(5), fixed.len().min(2)])
            .into_iter()
            .filter(|_| among_all)
        {
            found.extend(samples.equations(
                &[&fixed[..kept], &named[..named.len().min(8)]].concat(),
                &|at| column(at).is_changing(),
            ));
        }
        for &target in changing.iter().skip(1) {
            let fit = |kept: usize| {
                samples.fit(
                    target,
                    &[&fixed[..kept.min(fixed.len())], &changing[..1]].concat(),
                    &fixed[kept.min(fixed.len())..],
                    7 - 2 * kept.min(2),
                )
            };
            found.extend((0..3).find_map(fit));
        }
        let mut found = distinct(found);
        found.sort_by_key(|it| parts(it, |_| true).len());
        found.truncate(MOST_EQUATIONS);
        found
    }
}

impl Samples<'_> {
    /// Those of the columns that are no linear sum of earlier ones.
    pub fn independent(&self, columns: &[usize]) -> Vec<usize> {
        let linear: Vec<Monomial> = [Vec::new()]
            .into_iter()
            .chain(columns.iter().map(|&it| vec![it]))
            .collect();
        let dependent = self.span(&linear).0.dependent();
        (1..)
            .zip(columns)
            .filter(|(at, _)| !dependent.contains(at))
            .map(|it| *it.1)
            .collect()
    }

    /// The equations of the lowest degrees among the columns, each of which names a `wanted` one.
    pub fn equations(&self, columns: &[usize], wanted: &dyn Fn(usize) -> bool) -> Vec<Expr> {
        let (mut found, mut leading) = (Vec::new(), Vec::<Monomial>::new());
        // A column that takes few values meets equations by chance.
        let values: Vec<_> = (0..self.columns.len())
            .map(|column| distinct(self.rows.iter().map(|row| row[column])).len())
            .collect();
        for degree in 2..=HIGHEST_DEGREE {
            if degree > 3 && !found.is_empty() {
                break;
            }
            let is_new = |it: &Monomial| {
                !leading.iter().any(|lead| divides(lead, it))
                    && it.iter().all(|column| {
                        2 * it.iter().filter(|it| *it == column).count() < values[*column]
                    })
            };
            let Some(monomials) = self
                .monomials(columns, degree)
                .map(|all| all.into_iter().filter(is_new).collect::<Vec<_>>())
            else {
                break;
            };
            if monomials.len() > MOST_MONOMIALS || monomials.len() + 4 > self.rows.len() {
                break;
            }
            let span = self.span(&monomials).0;
            for dependent in span.dependent() {
                let relation = span.relation(dependent, 0).filter(|it| {
                    it.iter()
                        .any(|(at, _)| monomials[*at].iter().any(|&column| wanted(column)))
                });
                // One that names a single column only says that it takes few values.
                let relation = relation.filter(|it| {
                    it.iter()
                        .flat_map(|(at, _)| &monomials[*at])
                        .any(|it| *it != monomials[dependent][0])
                });
                found.extend(relation.and_then(|it| self.spell(&monomials, &it)));
                leading.push(monomials[dependent].clone());
            }
        }
        found
    }

    /// `target` as a polynomial of the lowest degree in `basis`, plus a linear sum of `others`.
    pub fn fit(
        &self,
        target: usize,
        basis: &[usize],
        others: &[usize],
        highest: usize,
    ) -> Option<Expr> {
        for degree in 1..=highest {
            let mut monomials = self.monomials(basis, degree)?;
            monomials.extend(others.iter().chain([&target]).map(|&it| vec![it]));
            let ((span, idle), last) = (self.span(&monomials), monomials.len() - 1);
            // With no row to spare, any column is a sum of the others.
            if span.dependent().contains(&last) {
                return span
                    .relation(last, 0)
                    .filter(|_| idle >= 2)
                    .and_then(|it| self.spell(&monomials, &it));
            }
        }
        None
    }

    /// With the number of rows that added nothing to it.
    fn span(&self, monomials: &[Monomial]) -> (Span, usize) {
        let (mut span, mut idle, mut lately) = (Span::new(monomials.len()), 0, 0);
        // Rows of one run are neighbours, and a stride takes them from many.
        let stride = [37, 41, 43]
            .into_iter()
            .find(|it| !self.rows.len().is_multiple_of(*it))
            .unwrap_or(1);
        for row in (0..self.rows.len()).map(|at| &self.rows[at * stride % self.rows.len()]) {
            let residues: Vec<_> = row.iter().map(|&it| residue(it)).collect();
            let is_new = span.add(
                monomials
                    .iter()
                    .map(|it| {
                        it.iter()
                            .fold(1, |product, &column| times(product, residues[column]))
                    })
                    .collect(),
            );
            (idle, lately) = if is_new {
                (idle, 0)
            } else {
                (idle + 1, lately + 1)
            };
            if span.rank() == monomials.len() || lately >= ENOUGH && monomials.len() > ENOUGH / 2 {
                break;
            }
        }
        (span, idle)
    }

    /// By degree. `None` if there are far too many.
    fn monomials(&self, columns: &[usize], degree: usize) -> Option<Vec<Monomial>> {
        let (mut all, mut start) = (vec![Vec::new()], 0);
        for _ in 0..degree {
            let longer = columns.iter().enumerate().flat_map(|(at, &column)| {
                let shorter = all[start..].iter().filter(move |it: &&Monomial| {
                    it.last().is_none_or(|last| columns[..=at].contains(last))
                });
                shorter.map(move |it| [&it[..], &[column]].concat())
            });
            let longer: Vec<_> = longer.collect();
            start = all.len();
            all.extend(longer);
            if all.len() > 4 * MOST_MONOMIALS {
                return None;
            }
        }
        Some(all)
    }

    fn spell(&self, monomials: &[Monomial], relation: &[(usize, i128)]) -> Option<Expr> {
        let is_plausible = relation.len() <= MOST_TERMS
            && relation
                .iter()
                .all(|(at, factor)| factor.abs() <= LARGEST_FACTOR || monomials[*at].is_empty());
        let product = |monomial: &Monomial| {
            monomial.iter().fold(Expr::Int(1), |product, &column| {
                product * &self.columns[column]
            })
        };
        let constant = relation
            .iter()
            .find(|it| monomials[it.0].is_empty())
            .map_or(0, |it| it.1);
        let (left, right) = sides(
            relation
                .iter()
                .filter(|it| !monomials[it.0].is_empty())
                .map(|&(at, factor)| (product(&monomials[at]), factor)),
            constant,
        );
        is_plausible.then(|| left.equals(right))
    }
}

/// The columns that have a value in every row, and those values.
pub fn complete_columns(columns: &[Expr], rows: &[Row]) -> (Vec<Expr>, Vec<Vec<i128>>) {
    let used: Vec<_> = (0..columns.len())
        .filter(|&at| rows.iter().all(|row| row[at].is_some()))
        .collect();
    let values = |row: &Row| used.iter().filter_map(|&at| row[at]).collect();
    (
        used.iter().map(|&at| columns[at].clone()).collect(),
        rows.iter().map(values).collect(),
    )
}

fn divides(part: &Monomial, whole: &Monomial) -> bool {
    let count =
        |monomial: &Monomial, column: usize| monomial.iter().filter(|&&it| it == column).count();
    part.iter()
        .all(|&column| count(part, column) <= count(whole, column))
}
