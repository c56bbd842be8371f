//! Small linear functions whose truth is known, in SEMAPRAX and in the notations of its peers.

/// No two numbers give the same function, so no cache can answer one with another.
#[derive(Clone, Copy)]
pub struct Linear {
    number: usize,
    p: usize,
    q: usize,
    /// What the body adds. The contract holds exactly if this is `number`.
    offset: usize,
}

/// A library of the functions `0..count`, whose contracts all hold.
pub fn linear(count: usize) -> String {
    module((0..count).map(Linear::sound))
}

pub fn module(functions: impl IntoIterator<Item = Linear>) -> String {
    let functions: String = functions.into_iter().map(Linear::semaprax).collect();
    format!("module linear;\n{functions}")
}

impl Linear {
    pub fn sound(number: usize) -> Self {
        Self {
            number,
            p: 2 + number % 7,
            q: 2 + number % 11,
            offset: number,
        }
    }

    /// Its second `ensures` is false for some inputs.
    pub fn broken(number: usize) -> Self {
        Self {
            offset: number + 1,
            ..Self::sound(number)
        }
    }

    /// Another version of the same function, which is as sound as this one.
    pub fn edited(self, edit: usize) -> Self {
        Self {
            p: self.p + edit,
            ..self
        }
    }

    pub fn id(self) -> String {
        format!("linear.f{}", self.number)
    }

    fn semaprax(self) -> String {
        let Self {
            number,
            p,
            q,
            offset,
        } = self;
        format!(
            r#"
@id("linear.f{number}")
fn f{number}(a: i64, b: i64) -> i64
    requires a >= 0 && a <= 1000000 && b >= 0 && b <= 1000000
    ensures result >= {number}
    ensures result <= {p} * a + {q} * b + {number}
{{
    if a > b {{ {p} * a - b + {offset} }} else {{ {q} * b - a + {offset} }}
}}
"#
        )
    }

    /// Over `mach.int.Int64`.
    pub fn whyml(self) -> String {
        let Self {
            number,
            p,
            q,
            offset,
        } = self;
        format!(
            "let f{number} (a b: int64) : int64
  requires {{ 0 <= a <= 1000000 /\\ 0 <= b <= 1000000 }}
  ensures {{ result >= {number} }}
  ensures {{ result <= {p} * a + {q} * b + {number} }}
= if a > b then {p} * a - b + {offset} else {q} * b - a + {offset}
"
        )
    }

    /// For each `ensures`, a query that is `unsat` if the clause holds and the body cannot overflow.
    pub fn smt_queries(self) -> [String; 2] {
        let Self {
            number,
            p,
            q,
            offset,
        } = self;
        let fits = |term: &str| format!("(<= (- 9223372036854775808) {term} 9223372036854775807)");
        let [(then, then_fits), (other, other_fits)] =
            [(p, "a", "b"), (q, "b", "a")].map(|(factor, x, y)| {
                let product = format!("(* {factor} {x})");
                let difference = format!("(- {product} {y})");
                let sum = format!("(+ {difference} {offset})");
                let all_fit = format!(
                    "(and {} {} {})",
                    fits(&product),
                    fits(&difference),
                    fits(&sum)
                );
                (sum, all_fit)
            });
        [format!("(>= result {number})"), format!("(<= result (+ (* {p} a) (* {q} b) {number}))")].map(|clause| {
            format!(
                "(declare-const a Int)(declare-const b Int)
(assert (and (<= 0 a 1000000) (<= 0 b 1000000)))
(assert (not (let ((result (ite (> a b) {then} {other}))) (and (ite (> a b) {then_fits} {other_fits}) {clause}))))
(check-sat)
"
            )
        })
    }
}
