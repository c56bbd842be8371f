//! The text of Horn clauses. What is not linear arithmetic becomes a free variable, which only admits more.

use std::fmt::Write;

use semaprax_smt::{Node, Term, Terms};

/// A larger bound is that of a type, and would only mislead the search.
const LARGEST_BOUND: u128 = 1 << 32;

/// A predicate, by its number, and its arguments.
pub type Application = (usize, Vec<Term>);

pub struct Clauses {
    pub text: String,
}

impl Clauses {
    pub fn new(arities: impl Iterator<Item = usize>) -> Self {
        let each = arities.enumerate().map(|(at, arity)| {
            format!(
                "(declare-fun P{at} ({}) Bool)\n",
                vec!["Int"; arity].join(" ")
            )
        });
        Self {
            text: each.collect(),
        }
    }

    pub fn add(
        &mut self,
        terms: &Terms,
        premise: Option<&Application>,
        body: Term,
        conclusion: Option<&Application>,
    ) {
        if terms.is_false(body) {
            return;
        }
        let roots: Vec<_> = [premise, conclusion]
            .into_iter()
            .flatten()
            .flat_map(|it| it.1.iter().copied())
            .chain([body])
            .collect();
        let support = terms.support(&roots);
        let positions: rustc_hash::FxHashMap<_, _> = support.iter().zip(0..).collect();
        let name = |term: &Term| format!("t{}", positions[term]);
        let (mut variables, mut bounds, mut lets, mut depth) =
            ("(unused Int)".to_string(), String::new(), String::new(), 0);
        for term in &support {
            if let Some(value) = definition(terms, *term, &name) {
                let _ = write!(lets, "(let (({} {value})) ", name(term));
                depth += 1;
                continue;
            }
            let _ = write!(
                variables,
                " ({} {})",
                name(term),
                if terms.is_bool(*term) { "Bool" } else { "Int" }
            );
            let range = Some(terms.range(*term)).filter(|_| !terms.is_bool(*term));
            for (order, bound) in range
                .into_iter()
                .flat_map(|it| [(">=", it.low()), ("<=", it.high())])
            {
                bounds.extend(
                    bound
                        .filter(|it| it.unsigned_abs() < LARGEST_BOUND)
                        .map(|it| format!(" ({order} {} {})", name(term), numeral(it))),
                );
            }
        }
        let apply =
            |(at, args): &Application| match args.iter().map(name).collect::<Vec<_>>().join(" ") {
                args if args.is_empty() => format!("P{at}"),
                args => format!("(P{at} {args})"),
            };
        let (premise, conclusion) = (
            premise.map_or("true".into(), apply),
            conclusion.map_or("false".into(), apply),
        );
        let _ = writeln!(
            self.text,
            "(assert (forall ({variables}) {lets}(=> (and {premise} {}{bounds}) {conclusion}){}))",
            name(&body),
            ")".repeat(depth)
        );
    }
}

fn definition(terms: &Terms, term: Term, name: &dyn Fn(&Term) -> String) -> Option<String> {
    let node = terms.node(term);
    let form = |head: &str| {
        format!(
            "({head} {})",
            node.operands()
                .iter()
                .map(name)
                .collect::<Vec<_>>()
                .join(" ")
        )
    };
    Some(match node {
        Node::Int(value) => numeral(*value),
        Node::Bool(value) => value.to_string(),
        Node::Linear(sum) => format!(
            "(+ {} {})",
            numeral(sum.constant),
            sum.parts()
                .map(|(atom, factor)| format!("(* {} {})", numeral(factor), name(&atom)))
                .collect::<Vec<_>>()
                .join(" ")
        ),
        Node::Quot([a, b]) | Node::Rem([a, b]) => {
            let (op, a, b) = (
                if matches!(node, Node::Quot(_)) {
                    "div"
                } else {
                    "mod"
                },
                name(a),
                terms.as_int(*b).filter(|it| *it > 0)?,
            );
            format!("(ite (>= {a} 0) ({op} {a} {b}) (- ({op} (- {a}) {b})))")
        }
        Node::Le(_) => form("<="),
        Node::Eq(_) => form("="),
        Node::Not(_) => form("not"),
        Node::And(_) => form("and"),
        Node::Or(_) => form("or"),
        Node::Ite(_) => form("ite"),
        Node::Apply(..) | Node::Bound(_) | Node::Mul(_) | Node::Table(..) | Node::Binder(..) => {
            return None;
        }
    })
}

fn numeral(value: i128) -> String {
    if value < 0 {
        format!("(- {})", value.unsigned_abs())
    } else {
        value.to_string()
    }
}
