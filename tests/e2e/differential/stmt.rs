//! Blocks and statements. A few loops do not end.

use super::types::{I64, Type, U8, int_literal};
use super::writer::Writer;

impl Writer {
    pub fn block(&mut self, ty: Type, statements: usize, depth: usize) -> String {
        self.scoped(|this| {
            format!(
                "{{ {}{} }}",
                this.statements(statements, depth),
                this.expr(ty, depth)
            )
        })
    }

    pub fn statements(&mut self, count: usize, depth: usize) -> String {
        (0..count)
            .map(|_| self.statement(depth) + "\n    ")
            .collect()
    }

    fn statement(&mut self, depth: usize) -> String {
        let written = match self.below(12) {
            _ if self.in_clause => None,
            0..=4 => self.assignment(depth),
            5 | 6 if depth > 0 => Some(self.the_loop(depth - 1)),
            7 if depth > 0 => Some(format!(
                "if {} {} else {};",
                self.expr(Type::Bool, depth),
                self.branch(depth - 1),
                self.branch(depth - 1)
            )),
            8 => Some(self.exit(depth)),
            9 if self.one_in(4) => Some(format!("\n    //@ assert {}", self.clause(0))),
            _ => None,
        };
        written.unwrap_or_else(|| {
            let ty = self.any_type();
            self.binding(ty, depth)
        })
    }

    fn binding(&mut self, ty: Type, depth: usize) -> String {
        let value = self.expr(ty, depth);
        let is_mutable = !self.in_clause && ty != Type::Slice && !self.one_in(4);
        format!(
            "let {}{} = {value};",
            if is_mutable { "mut " } else { "" },
            self.declare(ty, is_mutable)
        )
    }

    fn branch(&mut self, depth: usize) -> String {
        let count = self.below(3);
        self.scoped(|this| format!("{{ {}}}", this.statements(count, depth)))
    }

    fn assignment(&mut self, depth: usize) -> Option<String> {
        let latest = self
            .variables
            .iter()
            .rfind(|variable| variable.assignable)?
            .clone();
        let target = if self.one_in(3) {
            self.variable(|variable| variable.assignable)?
        } else {
            latest
        };
        let (place, ty) = match self.pick_any(target.ty.fields()) {
            Some((field, ty)) if !self.one_in(4) => (format!("{}.{field}", target.name), ty),
            _ => (target.name, target.ty),
        };
        let value = match ty {
            _ if ty.is_owned() => self.renewal(&place, ty, depth.min(1)),
            Type::Int(_) if !self.one_in(3) => format!(
                "{place} {} {}",
                self.pick(&["+", "+", "+", "-", "*", "/"]),
                self.expr(ty, depth.min(1))
            ),
            _ => self.expr(ty, depth),
        };
        Some(format!("{place} = {value};"))
    }

    fn exit(&mut self, depth: usize) -> String {
        let exit = match self.below(3) {
            0 if self.in_loop => "break".to_owned(),
            1 if self.in_loop => "continue".to_owned(),
            _ => format!("return {}", self.expr(self.returns, depth.min(1))),
        };
        format!("if {} {{ {exit}; }};", self.expr(Type::Bool, depth.min(1)))
    }

    pub fn the_loop(&mut self, depth: usize) -> String {
        let outer = std::mem::replace(&mut self.in_loop, false);
        let has_target = self.variable(|variable| variable.assignable).is_some();
        let mut text = if has_target {
            String::new()
        } else {
            format!(
                "let mut {} = {};\n    ",
                self.declare(I64, true),
                self.below(3)
            )
        };
        let sequence = self.variable(|variable| {
            variable.ty == Type::Slice || variable.ty == Type::Vec && !variable.assignable
        });
        text += &match sequence.filter(|_| self.one_in(2)) {
            _ if self.uses_owners && self.one_in(5) => self
                .scoped(|this| format!("{} {}0 }}", this.collection_loop(), this.loop_body(depth))),
            Some(sequence) => self.scoped(|this| {
                let item = this.declare(if sequence.ty == Type::Vec { I64 } else { U8 }, false);
                format!(
                    "for {item} in {} {{ {}0 }}",
                    sequence.name,
                    this.loop_body(depth)
                )
            }),
            None => self.counted_loop(depth, outer),
        };
        self.in_loop = outer;
        text
    }

    fn loop_body(&mut self, depth: usize) -> String {
        self.in_loop = true;
        let others = self.below(2);
        self.scoped(|this| {
            this.assignment(depth).unwrap_or_default() + " " + &this.statements(others, depth)
        })
    }

    /// The counter moves first, so that `continue` cannot skip it.
    fn counted_loop(&mut self, depth: usize, is_inner: bool) -> String {
        let int = self.int_type();
        let literal = |value| int_literal(value, int);
        // Long loops fail late, past any depth to which a prover would unroll them.
        let passes = if !is_inner && self.one_in(4) {
            self.pick(&[9, 17, 35, 70, 140])
        } else {
            2 + self.below(7) as i128
        };
        let bound = if self.one_in(3) {
            literal(passes)
        } else {
            format!("{} % {}", self.expr(Type::Int(int), 0), literal(passes + 1))
        };
        let (limit, counter) = (
            self.declare(Type::Int(int), false),
            self.declare(Type::Int(int), false),
        );
        let (start, condition, step) = match self.below(7) {
            6 => (
                literal(0),
                format!("{counter} {} {limit}", self.pick(&["<", "!="])),
                format!("+ {} % {}", self.expr(Type::Int(int), 0), literal(3)),
            ),
            0 => (
                limit.clone(),
                format!("{counter} > {}", literal(0)),
                format!("- {}", literal(1)),
            ),
            1 => (
                limit.clone(),
                format!("{counter} != {}", literal(0)),
                format!("/ {}", literal(2)),
            ),
            2 => (
                literal(0),
                format!("{counter} <= {limit}"),
                format!("+ {}", literal(2)),
            ),
            _ => (
                literal(0),
                format!("{counter} < {limit}"),
                format!("+ {}", literal(1)),
            ),
        };
        let mut text = format!("let {limit} = {bound}; let mut {counter} = {start};\n    ");
        let (mut head, mut first) = (condition, format!("{counter} = {counter} {step};"));
        if self.one_in(4) {
            let flag = self.declare(Type::Bool, false);
            text += &format!("let mut {flag} = {head};\n    ");
            first += &format!(" {flag} = {head} && {};", self.expr(Type::Bool, 1));
            head = flag;
        }
        if self.one_in(6) {
            // It is as likely to be false as true, and must then not be believed.
            text += &format!("//@ invariant {}\n    ", self.clause(0));
        }
        if self.one_in(12) {
            text += &format!("//@ decreases {}\n    ", self.pick(&[&counter, &limit]));
        }
        let tail = if self.one_in(6) {
            self.expr(I64, 1)
        } else {
            "0".to_owned()
        };
        format!(
            "{text}while {head} {{ {first} {}{tail} }}",
            self.loop_body(depth)
        )
    }

    pub fn clause(&mut self, depth: usize) -> String {
        self.expr_in_clause(Type::Bool, depth)
    }

    pub fn expr_in_clause(&mut self, ty: Type, depth: usize) -> String {
        let outer = std::mem::replace(&mut self.in_clause, true);
        let clause = self.expr(ty, depth);
        self.in_clause = outer;
        clause.replace('\n', " ")
    }
}
