//! Small algorithms whose contracts call looping predicates and folds, and loops and recursions that may
//! not end. Each is right, or has a slip or two. They admit far more inputs than are tried.

use super::program::Function;
use super::types::{I64, Type, U8};
use super::writer::{Variable, Writer};

/// In `«a¦b»` the first choice is the usual one. A line of `clauses` is one clause.
struct Algorithm {
    params: &'static [(&'static str, Type)],
    returns: Type,
    clauses: &'static str,
    body: &'static str,
}

const SCAN: &str = "let mut i = «0usize¦1usize»; while i «<¦<=¦+ 1usize <» vec_len<i64>(v) { let x = vec_get<i64>(v, i);";
const STEP: &str = "i = i + «1usize¦2usize¦(if x == 7 { 0usize } else { 1usize })»; 0 }";

const ALGORITHMS: &[Algorithm] = &[
    Algorithm {
        params: &[("v", Type::Vec)],
        returns: I64,
        clauses: "requires «all_within(v, -9, 9)¦all_within(v, 0, 9)¦true»
            ensures result «==¦>=¦<» total(v)",
        body: "let mut s = «0¦1»; SCAN s = s + «x¦(if i == 5usize { 0 } else { x })¦(if x > 0 { x } else { 0 })»; STEP s",
    },
    Algorithm {
        params: &[("v", Type::Vec)],
        returns: I64,
        clauses: "requires «vec_len<i64>(v) > 0usize¦true»
            ensures all_within(v, -9223372036854775808, «result¦result - 1»)
            ensures «holds(v, result)¦!holds(v, result)¦result >= 0»",
        body: "let mut m = «vec_get<i64>(v, 0usize)¦0»; SCAN if x «>¦>=¦<¦!= 7 && x >» m { m = x; }; STEP m",
    },
    Algorithm {
        params: &[("v", Type::Vec), ("n", I64)],
        returns: Type::Bool,
        clauses: "requires «true¦ascending(v)»
            ensures «result == holds(v, n)¦!result || holds(v, n)¦result || all_within(v, n, 9)»",
        body: "SCAN if x «==¦>=» n { return true; }; «¦if x > n { return false; };¦if i > 5usize { break; };» STEP false",
    },
    Algorithm {
        params: &[("v", Type::Vec)],
        returns: Type::Vec,
        clauses: "requires «ascending(v)¦all_within(v, 0, 7)¦true»
            ensures «ascending(result)¦all_within(result, 0, 7)¦total(result) == total(v)¦vec_len<i64>(result) == vec_len<i64>(v)»",
        body: "let mut out = vec_with_capacity<i64>(«vec_len<i64>(v)¦6usize»); SCAN
            «out = vec_push<i64>(out, x);¦if x >= 0 { out = vec_push<i64>(out, x); };¦out = vec_push<i64>(out, if i == 6usize { -1 } else { x });¦out = vec_push<i64>(out, x); out = vec_set<i64>(out, 0usize, x);»
            STEP «out¦vec_sort<i64>(out)»",
    },
    Algorithm {
        params: &[("v", Type::Vec)],
        returns: Type::Bool,
        clauses: "ensures «result == ascending(v)¦!result || ascending(v)»",
        body: "let mut last = «-9223372036854775808¦0»; let mut ok = true;
            «¦//@ invariant ok ==> (forall k in 1..loop_index(): v[k - 1] <= v[k])¦//@ invariant forall k in 0..loop_index(): v[k] <= last¦//@ invariant ok == ascending(v)»
            for x in v { ok = «ok && ¦»last «<=¦<» x; «last = x;¦if x != 7 { last = x; };» 0 } ok",
    },
    Algorithm {
        params: &[("v", Type::Vec)],
        returns: I64,
        clauses: "requires «all_within(v, 0, 9)¦all_within(v, -2, 9)¦all_within(v, -1, 9)»
            ensures result «<=¦<¦>=» total(v)",
        body: "let mut s = 0; SCAN if x == «7¦0¦-1» { return s «+ x¦¦+ x + 1»; }; s = s + x; STEP s",
    },
    Algorithm {
        params: &[("v", Type::Vec), ("n", I64)],
        returns: Type::Vec,
        clauses: "requires all_within(v, «0¦-2», 7) && n >= 0 && n <= 100
            ensures «total(result) == n * total(v)¦total(result) <= n * total(v)¦all_within(result, 0, 700)¦all_within(result, -700, 41)»",
        body: "let mut out = vec_with_capacity<i64>(vec_len<i64>(v)); SCAN
            out = vec_push<i64>(out, «x * n¦x * n / 100¦x * x¦(if i == 6usize { n } else { x * n })»); STEP out",
    },
    Algorithm {
        params: &[("s", Type::Slice), ("b", U8)],
        returns: I64,
        clauses: "ensures result «==¦<=¦>» occurrences(s, «b¦0u8»)",
        body: "let mut n = 0; for x in s { if x «==¦<=» b «¦&& n < 3» { n = n + 1; }; «¦if x == 7u8 { break; };» 0 } n",
    },
    Algorithm {
        params: &[("a", I64), ("b", I64)],
        returns: I64,
        clauses: "requires «a >= 0 && b > 0¦a >= 0 && b >= 0¦a >= -1 && a < 300¦true»
            ensures «result >= 0¦result <= a¦result < b»",
        body: "let mut x = a;
            «¦//@ decreases x¦//@ decreases b, x¦//@ decreases 0 - x»
            while x «>= b¦!= b¦> 0¦!= 0» { «¦if x == 7 { continue; };» x = «x - b¦x / 2¦x - 2¦x % 7¦b - x¦(x + 1) / 2»; 0 } x",
    },
    Algorithm {
        params: &[("a", I64), ("b", I64)],
        returns: I64,
        clauses: "requires a >= 0 && b >= 0 && a < 300 && b < 300
            ensures result «>= 0¦<= a¦> 0»",
        body: "let mut x = a; let mut y = b;
            while «x > 0 && y > 0¦x != y¦x > 0 || y > 0» { if x «>¦>=» y { x = x - «y¦1»; «¦y = 3;» } else { y = y - «x¦1»; «¦x = x + 1;» }; 0 } x",
    },
    Algorithm {
        params: &[("a", I64), ("b", I64)],
        returns: I64,
        clauses: "requires a «>= 0¦>= -1» && a <= «255¦254¦256¦257¦7» && b >= 0 && b <= 7
            «¦requires a <= 0 || SELF(a - 1, b) >= 0»
            ensures «result >= 0¦result == a + b¦a <= 0 || a > 7 || result > SELF(a - 1, b)¦result == SELF(a, b)¦b != 7 || SELF(a, b) < result»",
        body: "if a «<=¦==» 0 { «b¦occurrences(array_as_slice(table), 0u8)¦choose(true, b, 0)» } else { «1 + ¦»SELF(«a - 1¦a - 2¦a - b¦a / 2», b) }",
    },
    Algorithm {
        params: &[("a", I64), ("b", I64)],
        returns: I64,
        clauses: "requires a >= 0 && a <= 7 && b >= 0 && b <= 7
            ensures «result == SELF(a, b) && result == a + b¦result == 99 || SELF(b, a) == 99¦a == 0 || result > SELF(a - 1, b)»",
        body: "a «+¦*» b",
    },
];

impl Writer {
    pub fn algorithm(&mut self, name: String) -> Function {
        let has_vector = |it: &&Algorithm| it.params[0].1 == Type::Vec;
        let usable = ALGORITHMS
            .iter()
            .filter(|it| self.uses_owners || !has_vector(it));
        let algorithm = self.pick(&usable.collect::<Vec<_>>());
        let odds = self.pick(&[3, 6, 12]);
        let mut vary = |text: &str| {
            let text = text
                .replace("SCAN", SCAN)
                .replace("STEP", STEP)
                .replace("SELF", &name);
            let mut parts = text.split(['«', '»']);
            let mut varied = String::new();
            while let Some(fixed) = parts.next() {
                let choices: Vec<_> = parts.next().unwrap_or("").split('¦').collect();
                varied += fixed;
                varied += if self.one_in(odds) {
                    self.pick(&choices)
                } else {
                    choices[0]
                };
            }
            varied
        };
        let (clauses, body) = (vary(algorithm.clauses), vary(algorithm.body));
        let of_kind = |keyword| {
            let lines = clauses
                .lines()
                .filter_map(|line| line.trim().strip_prefix(keyword));
            lines.map(str::to_owned).collect()
        };
        let param = |&(name, ty): &(&str, Type)| Variable {
            name: name.to_owned(),
            ty,
            assignable: false,
        };
        Function {
            params: algorithm.params.iter().map(param).collect(),
            returns: algorithm.returns,
            requires: of_kind("requires "),
            ensures: of_kind("ensures "),
            body,
            values: algorithm
                .params
                .iter()
                .map(|&(name, ty)| self.trials(name, ty))
                .collect(),
            is_closed: false,
            uses_world: false,
            name,
        }
    }

    fn trials(&mut self, name: &str, ty: Type) -> Vec<String> {
        let list = |this: &mut Self, index: usize| {
            let least = if ty == Type::Vec && index.is_multiple_of(3) {
                -2
            } else {
                0
            };
            let mut items: Vec<_> = (0..index / 4)
                .map(|_| least + this.below(8) as i64)
                .collect();
            if index.is_multiple_of(2) {
                items.sort_unstable();
            }
            let suffix = if ty == Type::Vec { "" } else { "u8" };
            let items: Vec<_> = items.iter().map(|item| format!("{item}{suffix}")).collect();
            items.join(", ")
        };
        match (ty, name) {
            (Type::Vec, _) => (3..40)
                .map(|it| format!("vec_of<i64>({})", list(self, it)))
                .collect(),
            (Type::Slice, _) => (3..40).map(|it| format!("[{}]", list(self, it))).collect(),
            (U8, _) => ["0u8", "3u8", "7u8"].map(str::to_owned).into(),
            (_, "a") => [-1, 0, 1, 2, 7, 8, 254, 255, 256, 257]
                .map(|it| it.to_string())
                .into(),
            _ => [0, 1, 2, 7].map(|it| it.to_string()).into(),
        }
    }
}
