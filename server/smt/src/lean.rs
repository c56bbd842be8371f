//! The one place where terms become Lean text.

use std::fmt::Write;

use rustc_hash::FxHashMap;

use crate::{Node, Term, Terms};

/// Lean's elaborator would not finish on more.
const MOST_TERMS: usize = 6000;
const LONGEST_INLINE: usize = 200;

const PRELUDE: &str = "\
-- The variables stand for a function's inputs and for the values that it computes from them.
-- Each `violation` is one way for the claim to be false: a failure, a false clause or a broken invariant.
set_option linter.all false
set_option linter.unusedVariables false
set_option maxRecDepth 20000
set_option maxHeartbeats 4000000
";

/// A theorem that none of the formulas can hold, or what in them is beyond linear arithmetic.
pub fn lean_theorem(violations: &[(&Terms, Term)]) -> Result<String, String> {
    let mut size = 0;
    for stores in violations.chunk_by(|a, b| a.0.identity() == b.0.identity()) {
        let terms = stores[0].0;
        let support = terms.support(&stores.iter().map(|it| it.1).collect::<Vec<_>>());
        if support.iter().any(|&term| terms.is_nonlinear(term)) {
            return Err("the goal multiplies two unknowns or divides by one, which the Lean theorem cannot express".into());
        }
        size += support.len();
    }
    if size > MOST_TERMS {
        return Err(format!(
            "the goal has {size} terms, and a Lean theorem is made of at most {MOST_TERMS}"
        ));
    }
    let mut text = String::from(PRELUDE);
    for (index, &(terms, violation)) in violations.iter().enumerate() {
        let _ = write!(
            text,
            "\ndef Never{index} : Prop :=\n{}",
            terms.lean_statement(violation)
        );
        let _ = writeln!(
            text,
            "\ntheorem never{index} : Never{index} := by\n  unfold Never{index}\n  intros\n  first | grind (splits := 400) (gen := 40) | omega"
        );
    }
    let names = |prefix: &str, last: &str, separator: &str| {
        let names = (0..violations.len()).map(|index| format!("{prefix}{index}"));
        names
            .chain([last.into()])
            .collect::<Vec<_>>()
            .join(separator)
    };
    let proof = match violations {
        [] => "trivial".into(),
        _ => format!("⟨{}⟩", names("never", "trivial", ", ")),
    };
    let _ = writeln!(
        text,
        "\ntheorem claim : {} :=\n  {proof}\n\n#print axioms claim",
        names("Never", "True", " ∧ ")
    );
    Ok(text)
}

impl Terms {
    fn lean_statement(&self, violation: Term) -> String {
        let support = self.support(&[violation]);
        let mut uses: FxHashMap<Term, u32> = FxHashMap::default();
        for operand in support.iter().flat_map(|&term| self.node(term).visible()) {
            *uses.entry(*operand).or_default() += 1;
        }
        let (mut text, mut spelling, mut declared) = (
            String::new(),
            FxHashMap::<Term, String>::default(),
            Vec::new(),
        );
        for (position, &term) in support.iter().enumerate() {
            let parts: Vec<_> = self
                .node(term)
                .visible()
                .iter()
                .map(|operand| spelling[operand].as_str())
                .collect();
            let (name, sort) = (format!("t{position}"), self.lean_sort(term));
            let mut define = |meaning: String| {
                let _ = writeln!(text, "  ∀ ({name} : {sort}), {meaning} →");
                name.clone()
            };
            let spelt = match self.node(term) {
                Node::Int(value) => format!("({value} : Int)"),
                Node::Bool(value) => if *value { "True" } else { "False" }.into(),
                Node::Apply(symbol, args) => {
                    let head = format!("v{}_{}", symbol.0, self.symbols[symbol.0 as usize].label);
                    if !declared.contains(symbol) {
                        declared.push(*symbol);
                        let domain: String = args
                            .iter()
                            .map(|&arg| format!("{} → ", self.lean_sort(arg)))
                            .collect();
                        let _ = writeln!(text, "  ∀ ({head} : {domain}{sort}),");
                    }
                    let applied = if args.is_empty() {
                        head
                    } else {
                        format!("({head} {})", parts.join(" "))
                    };
                    text += &self.lean_range(term, &applied);
                    applied
                }
                Node::Bound(_) | Node::Table(..) | Node::Binder(..) => {
                    let name = define("True".into());
                    text += &self.lean_range(term, &name);
                    name
                }
                // Lean's division is Euclidean, which is the same only for a dividend that is not negative.
                node @ (Node::Quot(_) | Node::Rem(_)) => {
                    let (a, b) = (parts[0], parts[1]);
                    let op = if matches!(node, Node::Quot(_)) {
                        "/"
                    } else {
                        "%"
                    };
                    define(format!(
                        "((0 ≤ {a} ∧ {name} = {a} {op} {b}) ∨ ({a} < 0 ∧ {name} = -((-{a}) {op} {b})))"
                    ))
                }
                Node::Mul(_) => format!("({} * {})", parts[0], parts[1]),
                Node::Linear(linear) => {
                    let products = parts.iter().zip(&linear.factors);
                    let products = products.map(|(atom, factor)| format!(" + ({factor}) * {atom}"));
                    format!(
                        "(({} : Int){})",
                        linear.constant,
                        products.collect::<String>()
                    )
                }
                Node::Le(_) => format!("({} ≤ {})", parts[0], parts[1]),
                Node::Eq([a, _]) => format!(
                    "({} {} {})",
                    parts[0],
                    if self.is_bool(*a) { "↔" } else { "=" },
                    parts[1]
                ),
                Node::Not(_) => format!("(¬ {})", parts[0]),
                Node::And(_) => format!("({})", parts.join(" ∧ ")),
                Node::Or(_) => format!("({})", parts.join(" ∨ ")),
                Node::Ite(_) if self.is_bool(term) => format!(
                    "(({0} ∧ {1}) ∨ (¬ {0} ∧ {2}))",
                    parts[0], parts[1], parts[2]
                ),
                Node::Ite(_) => define(format!(
                    "(({0} ∧ {name} = {1}) ∨ (¬ {0} ∧ {name} = {2}))",
                    parts[0], parts[1], parts[2]
                )),
            };
            let is_long = spelt.len() > LONGEST_INLINE
                && (uses.get(&term) > Some(&1) || spelt.len() > 20 * LONGEST_INLINE);
            if is_long {
                let _ = writeln!(
                    text,
                    "  ∀ ({name} : {sort}), ({name} {} {spelt}) →",
                    if self.is_bool(term) { "↔" } else { "=" }
                );
            }
            spelling.insert(term, if is_long { name } else { spelt });
        }
        format!("{text}  ∀ (violation : {}), False\n", spelling[&violation])
    }

    fn lean_range(&self, term: Term, spelt: &str) -> String {
        let low = self
            .range(term)
            .low()
            .map(|low| format!("  ({low}) ≤ {spelt} →\n"));
        let high = self
            .range(term)
            .high()
            .map(|high| format!("  {spelt} ≤ ({high}) →\n"));
        low.into_iter().chain(high).collect()
    }

    fn lean_sort(&self, term: Term) -> &'static str {
        if self.is_bool(term) { "Prop" } else { "Int" }
    }
}
