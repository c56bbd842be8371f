//! Generated functions, each rewritten honestly or not. Running both versions says which.
//!
//! `SEMAPRAX_REWRITE_PROGRAMS` sets how many to try. With `--nocapture` the counts are printed.

use semaprax_lang::hir::{FuncId, Program};
use semaprax_lang::interp::{Machine, Observation};
use semaprax_lang::value::Value;
use semaprax_lang::{Options, SourceFile};
use semaprax_tests::{Random, Sandbox};
use serde_json::json;

use super::changes;

/// Writes one program. The same `shape` gives the same program, in whatever `style`.
struct Writer {
    shape: Random,
    /// Picks among spellings that mean the same. With none, the first is taken.
    style: Option<Random>,
    /// How many numbers and comparisons are written faithfully before one is not.
    faithful: Option<usize>,
    helpers: String,
    names: usize,
}

impl Writer {
    fn spell<const N: usize>(&mut self, spellings: [String; N]) -> String {
        let style = self.style.as_mut();
        let choice = style.map_or(0, |style| style.below(2 * N).saturating_sub(N));
        spellings[choice].clone()
    }

    fn strays(&mut self) -> bool {
        let strays = self.faithful == Some(0);
        self.faithful = self.faithful.and_then(|left| left.checked_sub(1));
        strays
    }

    fn number(&mut self, low: i64, count: usize) -> i64 {
        low + self.shape.below(count) as i64 + i64::from(self.strays())
    }

    fn fresh(&mut self, stem: &str) -> String {
        self.names += 1;
        let number = self.names;
        self.spell([format!("{stem}{number}"), format!("{stem}_{number}")])
    }

    fn expr(&mut self, scope: &[String], depth: usize) -> String {
        if depth == 0 {
            return self.shape.pick(scope).clone();
        }
        let (a, b, k) = (
            self.expr(scope, depth - 1),
            self.expr(scope, 0),
            self.number(2, 6),
        );
        match self.shape.below(6) {
            0 => self.spell([format!("({a} + {b})"), format!("({b} + {a})")]),
            1 => self.spell([format!("({a} - {k})"), format!("({a} + -{k})")]),
            2 => self.spell([format!("({a} * {k})"), format!("({a} * {} + {a})", k - 1)]),
            3 => self.spell([format!("({a} % {k})"), format!("({a} - {a} / {k} * {k})")]),
            4 => {
                let helper = self.fresh("part");
                self.helpers += &format!("fn {helper}(x: i64, y: i64) -> i64 {{ x / {k} - y }}\n");
                self.spell([format!("({a} / {k} - {b})"), format!("{helper}({a}, {b})")])
            }
            _ => {
                let test = self.test(scope);
                self.spell([
                    format!("(if {test} {{ {a} }} else {{ {b} }})"),
                    format!("(if !({test}) {{ {b} }} else {{ {a} }})"),
                ])
            }
        }
    }

    fn less(&mut self, a: &str, b: &str) -> String {
        if self.strays() {
            return format!("{a} <= {b}");
        }
        self.spell([
            format!("{a} < {b}"),
            format!("{b} > {a}"),
            format!("!({a} >= {b})"),
        ])
    }

    fn test(&mut self, scope: &[String]) -> String {
        let (a, b, k) = (
            self.expr(scope, 0),
            self.expr(scope, 0),
            self.number(-3, 12),
        );
        let (first, second) = (self.less(&a, &b), self.less(&k.to_string(), &a));
        match self.shape.below(3) {
            0 => second,
            1 => self.spell([
                format!("{first} && {second}"),
                format!("!(!({second}) || !({first}))"),
            ]),
            _ => self.spell([
                format!("{first} || {second}"),
                format!("{second} || {first}"),
            ]),
        }
    }

    fn body(&mut self) -> String {
        let (mut scope, mut code) = (vec!["a".to_owned(), "b".to_owned()], String::new());
        for _ in 0..=self.shape.below(3) {
            let (name, value) = (self.fresh("x"), self.expr(&scope, 2));
            code += &format!("let mut {name} = {value};\n");
            scope.push(name.clone());
            match self.shape.below(4) {
                0 => {
                    let (test, value) = (self.test(&scope), self.expr(&scope, 1));
                    code += &format!("if {test} {{ return {value}; }}\n");
                }
                1 => {
                    let i = self.fresh("i");
                    let inner = [name.clone(), i.clone(), "b".to_owned()];
                    let (guard, step, k) = (
                        self.less(&i, "a"),
                        self.expr(&inner, 1),
                        self.number(50, 50),
                    );
                    let pass = format!("{name} = ({step} + {i}) % {k}; {i} = {i} + 1; 0");
                    code += &format!("let mut {i} = 0;\n");
                    code += &self.spell([
                        format!("while {guard} {{ {pass} }}\n"),
                        format!("while true {{ if !({guard}) {{ break; }} {pass} }}\n"),
                    ]);
                }
                _ => {}
            }
        }
        let (last, other) = (scope[scope.len() - 1].clone(), self.expr(&scope, 1));
        code + &format!("{last} + {other}")
    }

    fn program(mut self) -> String {
        let (most, k) = (
            *self.shape.pick(&[12, 100_000]) - i64::from(self.strays()),
            self.number(3, 20),
        );
        let [from, to] = [self.less("-1", "a"), self.less("a", &most.to_string())];
        let requires = self.spell([format!("{from} && {to}"), format!("{to} requires {from}")]);
        let [low, high, zero] = [
            (-k - i64::from(self.strays()), true),
            (k + i64::from(self.strays()), false),
            (-1, true),
        ]
        .map(|(bound, is_low)| match is_low {
            true => self.less(&bound.to_string(), "r"),
            false => self.less("r", &bound.to_string()),
        });
        let (test, body) = (self.test(&["a".to_owned(), "b".to_owned()]), self.body());
        let named = |fact: &str| fact.replace('r', "result");
        let (within, sign) = (
            format!("{} && {}", named(&low), named(&high)),
            format!("!({test}) || {}", named(&zero)),
        );
        let within = self.spell(["fits(result)".to_owned(), within]);
        let sign = if self.strays() {
            "true".to_owned()
        } else {
            sign
        };
        let ensures = self.spell([
            format!("{within} ensures {sign}"),
            format!("({sign}) && {within}"),
        ]);
        format!(
            "module m;\n{}@id(\"fits\") fn fits(r: i64) -> bool {{ {low} && {high} }}\n\
             @id(\"work\") fn work(a: i64, b: i64) -> i64 requires a >= 0 && a <= 100000 && b >= -9999 && b <= 9999 {{\n{body}\n}}\n\
             @id(\"f\") fn f(a: i64, b: i64) -> i64 requires {requires} requires b >= -9999 && b <= 9999 ensures {ensures} {{\n\
             let r = work(a, b) % {k}; if ({test}) && r < 0 {{ 0 - r }} else {{ r }}\n}}\n",
            self.helpers
        )
    }
}

fn write(seed: u64, style: Option<u64>, faithful: Option<usize>) -> String {
    let (shape, style) = (Random::new(seed), style.map(Random::new));
    Writer {
        shape,
        style,
        faithful,
        helpers: String::new(),
        names: 0,
    }
    .program()
}

fn compile(text: &str) -> Program {
    let compilation = semaprax_lang::compile(
        &[SourceFile {
            text,
            is_law_file: false,
        }],
        &Options::default(),
    );
    let error = compilation.diagnostics.iter().find(|it| it.is_error());
    assert!(error.is_none(), "{error:?}\n{text}");
    compilation.program
}

fn find(program: &Program, id: &str) -> FuncId {
    program
        .function_ids()
        .find(|&it| program.function(it).id == id)
        .unwrap()
}

/// Whether runs show that the function now promises less, and that it now returns another value.
fn judge(programs: &[Program; 2], id: &str) -> (bool, bool) {
    let mut sides = programs
        .each_ref()
        .map(|program| (Machine::new(program, 10_000), find(program, id)));
    let (mut weakens, mut differs) = (false, false);
    for args in (0..14).flat_map(|a| (-6..10).map(move |b| [a, b].map(Value::Int))) {
        match sides
            .each_mut()
            .map(|(machine, id)| machine.observe(*id, &args))
        {
            [Observation::Returned { .. }, Observation::Rejected(_)] => weakens = true,
            [
                Observation::Returned { value: old, .. },
                Observation::Returned { value: new, .. },
            ] => {
                differs |= old != new;
                weakens |= (-26..26).any(|result| {
                    let [old, new] = sides.each_mut().map(|(machine, id)| {
                        machine
                            .check_ensures(*id, &args, &Value::Int(result))
                            .iter()
                            .all(|it| *it == Ok(true))
                    });
                    new && !old
                });
            }
            _ => {}
        }
    }
    (weakens, differs)
}

#[test]
fn no_weakening_passes_and_nothing_that_differs_is_called_equal() {
    let programs =
        std::env::var("SEMAPRAX_REWRITE_PROGRAMS").map_or(20, |text| text.parse().unwrap());
    let sandbox = Sandbox::new();
    let mut daemon = sandbox.stdio(&[]);
    let (mut blocked, mut equal, mut weakened, mut differing) = (Vec::new(), 0, 0, 0);
    for seed in 0..programs {
        let (old, mut random) = (write(seed, None, None), Random::new(!seed));
        // The first strays are in the contract, and the later in the body.
        for faithful in [None, Some(random.below(10)), Some(10 + random.below(12))] {
            let new = write(seed, Some(random.bits()), faithful);
            let side = |text| json!({ "path": "m.spx", "text": text });
            let comparison = daemon.ok(
                "compare",
                json!({ "base": side(&old), "candidate": side(&new) }),
            );
            let (found, passes) = (changes(&comparison), comparison["ci_status"] == "pass");
            let story = format!("seed {seed}: {found:?}\n{old}\n{new}");
            let versions = [&old, &new].map(|text| compile(text));
            for id in ["f", "work"] {
                let (weakens, differs) = judge(&versions, id);
                assert!(
                    faithful.is_some() || !(weakens || differs),
                    "the rewrite is not honest: {story}"
                );
                assert!(!(weakens && passes), "{story}");
                let is_told = ["behaviour_changed", "body_undecided"]
                    .iter()
                    .any(|kind| found.contains(&format!("{id} {kind}")));
                assert!(is_told || !differs, "{story}");
                weakened += u64::from(weakens);
                differing += u64::from(differs);
            }
            if faithful.is_none() {
                // A helper with no id that is renamed counts as gone.
                equal += u64::from(found.iter().all(|change| change.starts_with("auto:")));
                blocked.extend((!passes).then_some(story));
            }
        }
    }
    println!(
        "{programs} honest rewrites: {} blocked, {equal} proved equal; {weakened} weakenings; {differing} functions that differ",
        blocked.len()
    );
    assert!(
        blocked.len() as u64 * 20 <= programs,
        "{}",
        blocked.join("\n")
    );
    assert!(weakened > 0 && differing > 0);
}
