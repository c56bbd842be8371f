//! Whole programs. Each function is run as soon as it is written, and its contract fitted to what it did.

use semaprax_lang::hir::{FuncId, IntTy, Program};
use semaprax_lang::interp::{Machine, Observation};
use semaprax_lang::value::{self, Value};
use semaprax_lang::{Options, SourceFile};

use super::domain::{Domain, tuples, window};
use super::types::{EFFECTS, I64, LIBRARY, OWNER_LIBRARY, Type, int_literal};
use super::writer::{Signature, Variable, Writer};

pub const STEPS: u64 = 200_000;

/// The first function lies in the library's module, and the others import it.
#[derive(Clone, Default)]
pub struct Generated {
    pub functions: Vec<Function>,
    pub uses_owners: bool,
}

#[derive(Clone)]
pub struct Function {
    pub name: String,
    pub params: Vec<Variable>,
    pub returns: Type,
    pub requires: Vec<String>,
    pub ensures: Vec<String>,
    pub body: String,
    /// For each parameter, the values to try.
    pub values: Vec<Vec<String>>,
    /// Its `requires` clauses admit nothing but those values.
    pub is_closed: bool,
    pub uses_world: bool,
}

impl Generated {
    pub fn new(seed: u64) -> Self {
        const ATTEMPTS: usize = 4;
        const PROBES: usize = 8;
        let mut writer = Writer::new(seed);
        let mut generated = Self {
            functions: Vec::new(),
            uses_owners: writer.uses_owners,
        };
        if seed % 4 == 3 {
            (writer.uses_owners, generated.uses_owners) = (true, true);
            for index in 0..PROBES {
                generated.functions.push(writer.probe(format!("f{index}")));
                let runs = generated.run_last();
                writer.deny_results(&mut generated.functions[index], &runs);
            }
            return generated;
        }
        let count = writer.pick(&[1, 2, 2, 2, 3]);
        for index in 0..count {
            if index == 0 && writer.one_in(5) {
                generated.functions.push(writer.algorithm("f0".to_owned()));
                writer.callees.push(generated.functions[0].signature());
                continue;
            }
            for attempt in 1..=ATTEMPTS {
                let is_closed = index + 1 == count || writer.one_in(2);
                generated
                    .functions
                    .push(writer.function(format!("f{index}"), is_closed));
                let runs = generated.run_last();
                // A function that always fails is too easy to be worth many tests.
                if attempt == ATTEMPTS
                    || runs.iter().any(|run| run.result.is_some())
                    || writer.one_in(12)
                {
                    writer.fit_contract(&mut generated.functions[index], &runs);
                    break;
                }
                generated.functions.pop();
            }
            writer.callees.push(generated.functions[index].signature());
        }
        generated
    }

    pub fn sources(&self) -> [String; 2] {
        let owners = if self.uses_owners { OWNER_LIBRARY } else { "" };
        let library = format!("{LIBRARY}{owners}{}", self.functions[0].source());
        let import = |declaration: &str| {
            let (name, rest) = declaration.split_once("\") ").unwrap();
            let kind = if rest.starts_with("fn ") {
                "function"
            } else {
                "type"
            };
            format!("use {kind} @id(\"{name}\") from lib as {name};\n")
        };
        let imports: String = library.split("@id(\"").skip(1).map(import).collect();
        let others: String = self.functions[1..].iter().map(Function::source).collect();
        [
            format!("module lib;\npermit {EFFECTS}\n{library}"),
            format!("module app;\n{imports}permit {EFFECTS}\nrecord Unused {{}}\n{others}"),
        ]
    }

    pub fn compile(&self) -> Program {
        let sources = self.sources();
        let files = sources.each_ref().map(|text| SourceFile {
            text,
            is_law_file: false,
        });
        let compilation = semaprax_lang::compile(&files, &Options::default());
        if let Some(error) = compilation
            .diagnostics
            .iter()
            .find(|found| found.is_error())
        {
            let at = &sources[error.module.index()][error.span.range()];
            panic!("a generated program is refused at `{at}`: {error:?}\n{self}");
        }
        compilation.program
    }

    fn run_last(&self) -> Vec<Run> {
        let (program, function) = (self.compile(), &self.functions[self.functions.len() - 1]);
        let run = |(args, seen)| {
            let result = match seen {
                Observation::Returned { value, .. } => Some(value),
                _ => None,
            };
            Run { args, result }
        };
        function.observe(&program).into_iter().map(run).collect()
    }
}

impl std::fmt::Display for Generated {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.functions
            .iter()
            .try_for_each(|function| formatter.write_str(&function.source()))
    }
}

/// An admitted input, and its result unless it failed.
pub struct Run {
    pub args: Vec<Value>,
    pub result: Option<Value>,
}

impl Function {
    pub fn id(&self, program: &Program) -> FuncId {
        program
            .function_ids()
            .find(|&id| program.function(id).id == self.name)
            .unwrap()
    }

    pub fn inputs(&self, program: &Program) -> Vec<Vec<Value>> {
        let params = program
            .function(self.id(program))
            .params()
            .iter()
            .zip(&self.values);
        let values = params.map(|(param, texts)| {
            let values = texts.iter().map(|text| {
                value::parse(program, param.ty, text)
                    .unwrap_or_else(|error| panic!("{text}: {error}"))
            });
            values
                .filter(|value| value::is_valid(program, param.ty, value))
                .collect()
        });
        tuples(&values.collect::<Vec<_>>())
    }

    /// What each admitted input gives, in each of a few worlds if it reads the world.
    pub fn observe(&self, program: &Program) -> Vec<(Vec<Value>, Observation)> {
        let worlds: &[&str] = match self.uses_world {
            false => &[""],
            true => &[
                "",
                r#"with { args: ["12"], env: ["A": ""], files: ["a": "xy", "12": ""] }"#,
                r#"with { args: ["", "-7", "é"], env: ["A": "b", "BC": "d"], replies: [1usize, 0usize, 2usize] }"#,
            ],
        };
        let (id, inputs, mut runs) = (self.id(program), self.inputs(program), Vec::new());
        let mut machine = Machine::new(program, STEPS);
        for world in worlds {
            let host = value::parse_call(&format!("f() {world}")).unwrap().host;
            machine.host = Some(host);
            runs.extend(
                inputs
                    .iter()
                    .map(|args| (args.clone(), machine.observe(id, args))),
            );
        }
        runs.retain(|(_, seen)| !matches!(seen, Observation::Rejected(_)));
        runs
    }

    fn signature(&self) -> Signature {
        let is_literal = |ty: Type| self.is_closed && !matches!(ty, Type::Slice | Type::Bytes);
        let params = self.params.iter().zip(&self.values);
        let params = params.map(|(param, values)| {
            (
                param.ty,
                if is_literal(param.ty) {
                    values.clone()
                } else {
                    Vec::new()
                },
            )
        });
        Signature {
            name: self.name.clone(),
            params: params.collect(),
            returns: self.returns,
        }
    }

    fn source(&self) -> String {
        let mode = |ty: Type| {
            if ty == Type::Slice || ty.is_owned() && ty != Type::String {
                "borrow "
            } else {
                ""
            }
        };
        let params: Vec<_> = self
            .params
            .iter()
            .map(|param| format!("{}: {}{}", param.name, mode(param.ty), param.ty.name()))
            .collect();
        // A clause cannot see the body's `table`, so it gets its own.
        let clause = |keyword: &str, text: &String| format!("    {keyword} {}\n", with_table(text));
        let requires: String = self
            .requires
            .iter()
            .map(|text| clause("requires", text))
            .collect();
        let ensures: String = self
            .ensures
            .iter()
            .map(|text| clause("ensures", text))
            .collect();
        let (name, params, returns) = (&self.name, params.join(", "), self.returns.name());
        let uses = if self.uses_world {
            format!(" uses {EFFECTS}")
        } else {
            String::new()
        };
        format!(
            "@id(\"{name}\") fn {name}({params}) -> {returns}{uses}\n{requires}{ensures}{{\n    {}\n}}\n",
            with_table(&self.body)
        )
    }
}

/// Declares the array that stands in when an expression needs a slice and has none.
pub fn with_table(text: &str) -> String {
    if text.contains("(table)") {
        format!("({{ let table = [3u8, 0u8, 200u8]; {text} }})")
    } else {
        text.to_owned()
    }
}

impl Writer {
    fn function(&mut self, name: String, is_closed: bool) -> Function {
        self.variables.clear();
        self.returns = match self.any_type() {
            Type::Slice | Type::Array | Type::Function => I64,
            _ if self.one_in(10) => Type::Bool,
            _ if self.one_in(4) => I64,
            other => other,
        };
        let is_recursive = self.one_in(8);
        let mut domains: Vec<Domain> = Vec::new();
        if is_recursive {
            domains.push(window(
                &self.declare(I64, false),
                IntTy::I64,
                self.pick(&[0, 0, 0, 251]),
                self.pick(&[3, 5, 12]),
            ));
        }
        let count = self.pick(&[1, 2, 2, 2, 3]);
        while domains.len() < count {
            let ty = if self.one_in(3) {
                self.returns
            } else {
                self.any_type()
            };
            let place = self.declare(ty, false);
            let size = self.pick(&[[9, 24], [4, 7], [3, 4]][count - 1]);
            let mut domain = self.domain(&place, ty, size);
            if let (Type::Int(int), false) = (ty, is_closed) {
                domain.values.extend(
                    [int.min(), int.max(), 0, self.number(int)]
                        .map(|number| int_literal(number, int)),
                );
            }
            domains.push(domain);
        }
        let mut requires: Vec<_> = domains
            .iter()
            .map(|domain| domain.clause.clone())
            .filter(|clause| is_closed && clause != "true")
            .collect();
        if self.one_in(5) {
            requires.push(self.clause(2));
        }
        let body = if is_recursive {
            self.recursive_body(&name)
        } else {
            self.body()
        };
        let values = domains.into_iter().map(|domain| domain.values).collect();
        let is_exact = |param: &Variable| !param.ty.is_float() && !param.ty.is_collection();
        Function {
            name,
            params: self.variables.clone(),
            returns: self.returns,
            requires,
            ensures: Vec::new(),
            body,
            values,
            is_closed: is_closed && !self.uses_world && self.variables.iter().all(is_exact),
            uses_world: self.uses_world,
        }
    }

    fn body(&mut self) -> String {
        self.scoped(|this| {
            let mut text = String::new();
            if let Some(callee) = this.callees.last().cloned() {
                let call = this.call_to(&callee, 1);
                text += &format!(
                    "let {} = {call};\n    ",
                    this.declare(callee.returns, false)
                );
            }
            if let Some(theme) = this.theme.filter(|_| this.one_in(2)) {
                let value = this.expr(theme, 3);
                text += &format!("let mut {} = {value};\n    ", this.declare(theme, true));
            }
            let statements = this.pick(&[0, 0, 1, 2]);
            text += &this.statements(statements, 2);
            if this.one_in(4) {
                let start = this.expr(this.returns, 0);
                let total = this.declare(this.returns, true);
                return format!(
                    "{text}let mut {total} = {start};\n    {}\n    {total}",
                    this.the_loop(1)
                );
            }
            let depth = this.pick(&[1, 2, 2]);
            let is_arithmetic = this.one_in(2);
            text + &match this.returns {
                Type::Int(int) if is_arithmetic => this.arithmetic(int, depth - 1),
                other => this.expr(other, depth),
            }
        })
    }

    fn recursive_body(&mut self, name: &str) -> String {
        let fuel = self.variables[0].name.clone();
        let others: String = self.variables[1..]
            .iter()
            .map(|param| match param.ty {
                Type::String => format!(", ({{ let copy = {}; copy }})", param.name),
                _ => format!(", {}", param.name),
            })
            .collect();
        let base = self.expr(self.returns, 1);
        let step = self.scoped(|this| {
            let (by, earlier) = (this.pick(&[1, 1, 1, 2]), this.declare(this.returns, false));
            let value = match this.returns {
                Type::Int(_) => format!(
                    "{earlier} {} {}",
                    this.pick(&["+", "+", "-", "*"]),
                    this.expr(this.returns, 1)
                ),
                other => this.expr(other, 2),
            };
            format!("let {earlier} = {name}({fuel} - {by}{others}); {value}")
        });
        let is_last = self.pick(&["<=", "<=", "=="]);
        format!("if {fuel} {is_last} 0 || {fuel} > 300 {{ {base} }} else {{ {step} }}")
    }
}
