//! The one place where terms become SMT-LIB text.

use std::fmt::Write;

use rustc_hash::FxHashMap;

use super::{Arith, Node, Sort, SymbolId, Term, Terms};

/// Declarations and assertions that are satisfiable exactly when a formula is.
pub struct Script {
    pub text: String,
    /// How to ask for the value of each wanted term.
    pub values: Vec<String>,
    pub nonlinear: bool,
    pub uses_functions: bool,
}

/// A longer subterm gets a name, which keeps the text shallow and its size linear.
const LONGEST_INLINE: usize = 160;

pub fn logic(uses_functions: bool, nonlinear: bool) -> &'static str {
    match (uses_functions, nonlinear) {
        (false, false) => "QF_LIA",
        (false, true) => "QF_NIA",
        (true, false) => "QF_UFLIA",
        (true, true) => "QF_UFNIA",
    }
}

impl Terms {
    /// Asserts `formula`. `result`, if given, is shown under that name for the reader's sake.
    pub fn to_smt(&self, formula: Term, wanted: &[Term], result: Option<Term>) -> Script {
        let roots: Vec<_> = wanted
            .iter()
            .copied()
            .chain([formula])
            .chain(result)
            .collect();
        let support = self.support(&roots);
        let mut uses = vec![0u32; self.len()];
        for &term in &support {
            // A signed division prints its operands more than once.
            let repeated = matches!(self.node(term), Node::Arith(Arith::Quot | Arith::Rem, _));
            for operand in self.node(term).operands() {
                uses[operand.0 as usize] += 1 + u32::from(repeated);
            }
        }
        for term in wanted {
            uses[term.0 as usize] += 2;
        }
        let mut printer = Printer {
            terms: self,
            text: String::new(),
            spelling: vec![String::new(); self.len()],
            symbols: FxHashMap::default(),
            names: 0,
        };
        for &term in &support {
            printer.print(term, uses[term.0 as usize] > 1, Some(term) == result);
        }
        let spelling = |term: &Term| printer.spelling[term.0 as usize].clone();
        let (values, assertion) = (wanted.iter().map(spelling).collect(), spelling(&formula));
        let _ = writeln!(printer.text, "(assert {assertion})");
        Script {
            values,
            nonlinear: support.iter().any(|&term| self.is_nonlinear(term)),
            uses_functions: printer
                .symbols
                .keys()
                .any(|id| self.symbols[id.0 as usize].arity > 0),
            text: printer.text,
        }
    }
}

struct Printer<'a> {
    terms: &'a Terms,
    text: String,
    spelling: Vec<String>,
    symbols: FxHashMap<SymbolId, String>,
    names: usize,
}

impl Printer<'_> {
    fn print(&mut self, term: Term, shared: bool, is_result: bool) {
        let node = self.terms.node(term);
        let mut spelling = match node {
            Node::Int(value) => numeral(*value),
            Node::Bool(value) => value.to_string(),
            Node::Apply(symbol, args) => {
                let name = self.declare(*symbol, args);
                if args.is_empty() {
                    name
                } else {
                    self.form(&name, args)
                }
            }
            Node::Arith(Arith::Add, operands) => self.form("+", operands),
            Node::Arith(Arith::Sub, operands) => self.form("-", operands),
            Node::Arith(Arith::Mul, operands) => self.form("*", operands),
            Node::Arith(Arith::Quot, operands) => self.truncating("div", *operands),
            Node::Arith(Arith::Rem, operands) => self.truncating("mod", *operands),
            Node::Le(operands) => self.form("<=", operands),
            Node::Eq(operands) => self.form("=", operands),
            Node::Not(_) => self.form("not", node.operands()),
            Node::And(operands) => self.form("and", operands),
            Node::Or(operands) => self.form("or", operands),
            Node::Ite(operands) => self.form("ite", operands),
        };
        let compound = !node.operands().is_empty();
        let unknown = matches!(node, Node::Apply(..));
        if is_result || compound && (shared || unknown || spelling.len() > LONGEST_INLINE) {
            self.names += 1;
            let name = if is_result {
                "result".into()
            } else {
                format!("t!{}", self.names)
            };
            let sort = self.sort(term);
            let _ = writeln!(
                self.text,
                "(declare-const {name} {sort})\n(assert (= {name} {spelling}))"
            );
            if compound {
                spelling = name;
            }
        }
        if unknown && let Some((low, high)) = self.terms.range(term).bounds() {
            let (low, high) = (numeral(low), numeral(high));
            let _ = writeln!(
                self.text,
                "(assert (and (>= {spelling} {low}) (<= {spelling} {high})))"
            );
        }
        self.spelling[term.0 as usize] = spelling;
    }

    /// The suffix keeps a user's name from being a word of the solver's.
    fn declare(&mut self, id: SymbolId, args: &[Term]) -> String {
        if let Some(name) = self.symbols.get(&id) {
            return name.clone();
        }
        let symbol = &self.terms.symbols[id.0 as usize];
        self.names += 1;
        let name = format!("{}!{}", symbol.label, self.names);
        let sort = if symbol.sort == Sort::Bool {
            "Bool"
        } else {
            "Int"
        };
        let _ = if args.is_empty() {
            writeln!(self.text, "(declare-const {name} {sort})")
        } else {
            let domain: Vec<_> = args.iter().map(|&arg| self.sort(arg)).collect();
            writeln!(
                self.text,
                "(declare-fun {name} ({}) {sort})",
                domain.join(" ")
            )
        };
        self.symbols.insert(id, name.clone());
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
            text.push_str(&self.spelling[operand.0 as usize]);
        }
        text + ")"
    }

    /// SMT-LIB's division is Euclidean, which is the same only for a dividend that is not negative.
    fn truncating(&self, op: &str, operands: [Term; 2]) -> String {
        let euclidean = self.form(op, &operands);
        if self.terms.range(operands[0]).is_non_negative() {
            return euclidean;
        }
        let [a, b] = operands.map(|operand| &self.spelling[operand.0 as usize]);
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
