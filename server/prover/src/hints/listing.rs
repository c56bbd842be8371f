//! The IR of a function, as text.

use semaprax_vcgen::ir::{Clause, Expr, Ir, Procedure, Stmt, VarId};

use super::Speller;

struct Listing<'a> {
    speller: Speller<'a>,
    text: String,
    depth: usize,
}

pub fn listing(ir: &Ir<'_>, procedure: &Procedure) -> String {
    let mut listing = Listing {
        speller: Speller::new(ir, procedure),
        text: String::new(),
        depth: 0,
    };
    let params: Vec<_> = procedure
        .parameters()
        .map(|var| listing.name(var))
        .collect();
    listing.line(format!(
        "procedure {}({})",
        procedure.symbol,
        params.join(", ")
    ));
    listing.clauses("requires", &procedure.requires);
    match &procedure.body {
        Some(body) => listing.block("body".into(), body),
        None => listing.line("no body".into()),
    }
    listing.clauses("ensures", &procedure.ensures);
    listing.text
}

impl Listing<'_> {
    fn line(&mut self, line: String) {
        self.text += &format!("{:width$}{line}\n", "", width = 2 * self.depth.min(40));
    }

    fn name(&mut self, var: VarId) -> String {
        self.speller.any(&Expr::Var(var))
    }

    fn clauses(&mut self, keyword: &str, clauses: &[Clause]) {
        for clause in clauses {
            self.block(format!("{keyword} {}", clause.index), &clause.code);
            let holds = self.speller.any(&clause.holds);
            self.line(format!("  holds {holds}"));
        }
    }

    fn block(&mut self, head: String, block: &[Stmt]) {
        self.line(head + ":");
        self.depth += 1;
        block.iter().for_each(|stmt| self.statement(stmt));
        self.depth -= 1;
    }

    fn statement(&mut self, stmt: &Stmt) {
        let line = match stmt {
            Stmt::Declare(var) => format!("declare {}", self.name(*var)),
            Stmt::Let(var, value) => {
                format!("let {} = {}", self.name(*var), self.speller.any(value))
            }
            Stmt::Assign(var, value) => {
                format!("{} = {}", self.name(*var), self.speller.any(value))
            }
            Stmt::Havoc(var) => format!("havoc {}", self.name(*var)),
            Stmt::Check { site, cause, holds } => {
                format!("check {} [site {site}: {cause:?}]", self.speller.any(holds))
            }
            Stmt::Limit(holds) => format!("limit {}", self.speller.any(holds)),
            Stmt::Assume(fact) => format!("assume {}", self.speller.any(fact)),
            Stmt::Valid(var) => format!("assume valid({})", self.name(*var)),
            Stmt::Call {
                site,
                callee,
                args,
                result,
                ..
            } => {
                let args: Vec<_> = args.iter().map(|arg| self.speller.any(arg)).collect();
                format!(
                    "let {} = call {callee}({}) [site {site}]",
                    self.name(*result),
                    args.join(", ")
                )
            }
            Stmt::If {
                condition,
                then,
                otherwise,
                ..
            } => {
                let condition = self.speller.any(condition);
                self.block(format!("if {condition}"), then);
                return otherwise
                    .iter()
                    .take(1)
                    .for_each(|_| self.block("else".into(), otherwise));
            }
            Stmt::Block { label, body, .. } => return self.block(format!("block '{label}"), body),
            Stmt::Loop(the_loop) => {
                self.block(
                    format!(
                        "loop {} '{} [site {}]",
                        the_loop.ordinal, the_loop.label, the_loop.site
                    ),
                    &the_loop.test,
                );
                let condition = self.speller.any(&the_loop.condition);
                return self.block(format!("while {condition}"), &the_loop.body);
            }
            Stmt::Exit(label) => format!("exit '{label}"),
            Stmt::Assert(position) => format!("assert {position}"),
        };
        self.line(line);
    }
}
