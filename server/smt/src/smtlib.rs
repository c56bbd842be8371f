//! The one place where terms become SMT-LIB text.

use std::fmt::Write;

use rustc_hash::FxHashMap;

use crate::{Linear, Node, SymbolId, Term, Terms};

/// A longer subterm gets a name, which keeps the text shallow and its size linear.
const LONGEST_INLINE: usize = 160;
/// Z3 is quicker with macros than with equations, until they nest deeply.
const MOST_FOR_MACROS: usize = 3000;

/// Declarations and definitions. Terms of several stores can go in one.
#[derive(Default)]
pub struct Script {
    pub text: String,
    pub logic: Logic,
    /// Products, and divisions by what is not a constant, are unknown functions. That only admits more.
    is_linearised: bool,
    names: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Logic {
    pub nonlinear: bool,
    pub functions: bool,
    pub division: bool,
}

impl Logic {
    pub fn name(self) -> &'static str {
        match (self.functions, self.nonlinear) {
            (false, false) => "QF_LIA",
            (false, true) => "QF_NIA",
            (true, false) => "QF_UFLIA",
            (true, true) => "QF_UFNIA",
        }
    }

    pub fn join(self, other: Self) -> Self {
        Self {
            nonlinear: self.nonlinear || other.nonlinear,
            functions: self.functions || other.functions,
            division: self.division || other.division,
        }
    }
}

impl Script {
    pub fn linearised() -> Self {
        let text = ["times", "quot", "rest"]
            .map(|name| format!("(declare-fun {name}! (Int Int) Int)\n"))
            .concat();
        Self {
            text,
            logic: Logic {
                functions: true,
                ..Logic::default()
            },
            is_linearised: true,
            names: 0,
        }
    }
    /// Defines closed terms, and gives the spelling of each. The definitions constrain nothing but
    /// the ranges of unknowns. `result` is shown under that name, for the reader's sake.
    pub fn define(&mut self, terms: &Terms, roots: &[Term], result: Option<Term>) -> Vec<String> {
        let support = terms.support(&[roots, result.as_slice()].concat());
        let mut uses = FxHashMap::<Term, u32>::default();
        for &term in &support {
            // A signed division prints its operands more than once.
            let repeated = matches!(terms.node(term), Node::Quot(_) | Node::Rem(_));
            for operand in terms.node(term).visible() {
                *uses.entry(*operand).or_default() += 1 + u32::from(repeated);
            }
        }
        for root in roots {
            *uses.entry(*root).or_default() += 1;
        }
        let mut printer = Printer {
            terms,
            script: self,
            uses_macros: support.len() <= MOST_FOR_MACROS,
            spelling: FxHashMap::default(),
            symbols: FxHashMap::default(),
        };
        for &term in &support {
            printer.print(term, uses.get(&term) > Some(&1), Some(term) == result);
        }
        roots
            .iter()
            .map(|root| printer.spelling[root].clone())
            .collect()
    }

    pub fn assert(&mut self, formula: &str) {
        let _ = writeln!(self.text, "(assert {formula})");
    }

    /// The suffix keeps a user's name from being a word of the solver's.
    fn name(&mut self, label: &str) -> String {
        self.names += 1;
        format!("{label}!{}", self.names)
    }
}

struct Printer<'a> {
    terms: &'a Terms,
    script: &'a mut Script,
    uses_macros: bool,
    spelling: FxHashMap<Term, String>,
    symbols: FxHashMap<SymbolId, String>,
}

impl Printer<'_> {
    fn print(&mut self, term: Term, shared: bool, is_result: bool) {
        let (node, is_nonlinear) = (self.terms.node(term), self.terms.is_nonlinear(term));
        let is_opaque = is_nonlinear && self.script.is_linearised;
        let mut spelling = match node {
            &Node::Mul([a, b]) if is_opaque => {
                let [one, other] = [[a, b], [b, a]].map(|operands| self.form("times!", &operands));
                self.script.assert(&format!("(= {one} {other})"));
                one
            }
            Node::Quot(operands) if is_opaque => self.form("quot!", operands),
            Node::Rem(operands) if is_opaque => self.form("rest!", operands),
            Node::Int(value) => numeral(*value),
            Node::Bool(value) => value.to_string(),
            Node::Apply(symbol, args) => {
                let name = self.symbols.get(symbol).cloned().unwrap_or_else(|| {
                    let label = &self.terms.symbols[symbol.0 as usize].label;
                    self.declare(label, args.len(), term)
                });
                self.symbols.insert(*symbol, name.clone());
                if args.is_empty() {
                    name
                } else {
                    self.form(&name, args)
                }
            }
            Node::Bound(_) | Node::Table(..) | Node::Binder(..) => self.declare("q", 0, term),
            Node::Linear(linear) => self.sum(linear),
            Node::Mul(operands) => self.form("*", operands),
            Node::Quot(operands) => self.truncating("div", *operands),
            Node::Rem(operands) => self.truncating("mod", *operands),
            Node::Le(operands) => self.form("<=", operands),
            Node::Eq(operands) => self.form("=", operands),
            Node::Not(_) => self.form("not", node.operands()),
            Node::And(operands) => self.form("and", operands),
            Node::Or(operands) => self.form("or", operands),
            Node::Ite(operands) => self.form("ite", operands),
        };
        self.script.logic.nonlinear |= is_nonlinear && !is_opaque;
        // A solver could not derive these ranges, or only by nonlinear reasoning.
        let needs_range =
            is_nonlinear || matches!(node, Node::Apply(..) | Node::Table(..) | Node::Binder(..));
        let compound = spelling.starts_with('(') && !node.operands().is_empty();
        if is_result || compound && (shared || needs_range || spelling.len() > LONGEST_INLINE) {
            let name = if is_result {
                "result".into()
            } else {
                self.script.name("t")
            };
            let sort = self.sort(term);
            let _ = match self.uses_macros && !is_result && !is_nonlinear {
                true => writeln!(self.script.text, "(define-fun {name} () {sort} {spelling})"),
                false => writeln!(
                    self.script.text,
                    "(declare-const {name} {sort})\n(assert (= {name} {spelling}))"
                ),
            };
            if compound {
                spelling = name;
            }
        }
        let range = self.terms.range(term);
        match (range.low().map(numeral), range.high().map(numeral)) {
            _ if !needs_range => {}
            (Some(low), Some(high)) => self.script.assert(&format!(
                "(and (>= {spelling} {low}) (<= {spelling} {high}))"
            )),
            (Some(low), None) => self.script.assert(&format!("(>= {spelling} {low})")),
            (None, Some(high)) => self.script.assert(&format!("(<= {spelling} {high})")),
            (None, None) => {}
        }
        self.spelling.insert(term, spelling);
    }

    fn declare(&mut self, label: &str, arity: usize, term: Term) -> String {
        let (name, sort) = (self.script.name(label), self.sort(term));
        self.script.logic.functions |= arity > 0;
        let _ = match arity {
            0 => writeln!(self.script.text, "(declare-const {name} {sort})"),
            _ => writeln!(
                self.script.text,
                "(declare-fun {name} ({}) {sort})",
                vec!["Int"; arity].join(" ")
            ),
        };
        name
    }

    fn sort(&self, term: Term) -> &'static str {
        if self.terms.is_bool(term) {
            "Bool"
        } else {
            "Int"
        }
    }

    fn form(&self, head: &str, operands: &[Term]) -> String {
        let mut text = format!("({head}");
        for operand in operands {
            text.push(' ');
            text.push_str(&self.spelling[operand]);
        }
        text + ")"
    }

    fn sum(&self, linear: &Linear) -> String {
        let products = linear
            .parts()
            .map(|(atom, factor)| match (factor, &self.spelling[&atom]) {
                (1, atom) => atom.clone(),
                (-1, atom) => format!("(- {atom})"),
                (_, atom) => format!("(* {} {atom})", numeral(factor)),
            });
        let constant = (linear.constant != 0).then(|| numeral(linear.constant));
        match &products.chain(constant).collect::<Vec<_>>()[..] {
            [only] => only.clone(),
            parts => format!("(+ {})", parts.join(" ")),
        }
    }

    /// SMT-LIB's division is Euclidean, which is the same only for a dividend that is not negative.
    /// It leaves division by zero open, which admits our value too.
    fn truncating(&mut self, op: &str, operands: [Term; 2]) -> String {
        self.script.logic.division = true;
        let euclidean = self.form(op, &operands);
        if self.terms.range(operands[0]).is_non_negative() {
            return euclidean;
        }
        let [a, b] = operands.map(|operand| &self.spelling[&operand]);
        format!("(ite (>= {a} 0) {euclidean} (- ({op} (- {a}) {b})))")
    }
}

fn numeral(value: i128) -> String {
    if value < 0 {
        format!("(- {})", value.unsigned_abs())
    } else {
        value.to_string()
    }
}
