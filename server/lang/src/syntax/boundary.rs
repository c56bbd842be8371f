//! Declarations that describe the world around a module: interfaces, protocols and agents.

use super::ast::{File, Import, Interface, Session, Text};
use super::parser::{Parsed, Parser};
use crate::hir::Span;

impl<'a> Parser<'a> {
    pub fn interface(&mut self, start: Span, id: Option<Text>) -> Parsed<Interface<'a>> {
        self.bump();
        let name = self.name()?;
        self.expect("permits")?;
        let permits = self.effects()?;
        self.expect("{")?;
        let mut imports = Vec::new();
        while !self.eat("}") {
            imports.push(self.import()?);
        }
        Ok(Interface {
            id,
            name,
            permits,
            imports,
            span: self.since(start),
        })
    }

    fn import(&mut self) -> Parsed<Import<'a>> {
        let start = self.span();
        let id = self.id()?;
        self.expect("import")?;
        let is_rust = self.eat("rust");
        let selected = is_rust && self.eat("selected");
        self.expect("fn")?;
        let name = self.name()?;
        let (mut params, mut result) = (None, None);
        if !selected {
            params = Some(self.params()?);
            self.expect("->")?;
            if is_rust && !self.is("unit") {
                result = Some(self.ty()?);
            } else {
                self.expect("unit")?;
            }
        }
        if selected || is_rust && self.is("from") {
            self.expect("from")?;
            self.string()?;
        }
        self.expect("effects")?;
        let effects = self.effects()?;
        self.expect("failure")?;
        let infallible = self.one_of(&["infallible", "status"])? == "infallible";
        if !infallible {
            self.string()?;
        }
        let mut consumes = None;
        if !is_rust {
            self.expect("consumes")?;
            consumes = Some(self.name()?);
            self.expect("always")?;
        }
        self.expect(";")?;
        Ok(Import {
            id,
            name,
            params,
            result,
            effects,
            infallible,
            consumes,
            span: self.since(start),
        })
    }

    pub fn session(&mut self, start: Span, id: Option<Text>) -> Parsed<Session> {
        self.expect_all(&["session", "protocol"])?;
        let name = self.string()?;
        self.expect_all(&["{", "states", "{"])?;
        self.list("}", false, Self::name)?;
        self.expect("initial")?;
        self.name()?;
        self.expect(";")?;
        while self.eat("terminal") {
            self.name()?;
            self.expect_all(&["cleanup", "{"])?;
            self.list("}", false, Self::name)?;
        }
        let mut via = Vec::new();
        while !self.eat("}") {
            via.extend(self.edge()?);
        }
        Ok(Session {
            id,
            name,
            via,
            span: self.since(start),
        })
    }

    /// Gives the id after `via`.
    fn edge(&mut self) -> Parsed<Option<String>> {
        self.expect("on")?;
        self.name()?;
        self.name()?;
        self.expect(":")?;
        self.one_of(&[
            "send", "receive", "call", "return", "cancel", "timeout", "fail",
        ])?;
        self.name()?;
        if self.eat("requires") {
            self.expect("capability")?;
            self.dotted_name()?;
        }
        if self.eat("consumes") {
            self.expect("resource")?;
        }
        let via = if self.eat("via") {
            Some(self.string()?.text)
        } else {
            None
        };
        self.expect("->")?;
        if self.name()?.text == "choice" && self.eat("{") {
            self.list("}", false, |parser| {
                parser.name()?;
                parser.expect(":")?;
                parser.name()
            })?;
        }
        self.expect(";")?;
        Ok(via)
    }

    /// A `protocol`, `impl` or `agent`. Only their ids, and the functions that they hold or name, are kept.
    pub fn static_declaration(&mut self, file: &mut File<'a>, id: Option<Text>) -> Parsed<()> {
        if self.is("protocol") {
            file.other_ids.extend(id);
            return self.protocol();
        }
        file.other_ids
            .push(self.required_id(id, &format!("an `{}`", self.text(0)))?);
        if self.is("impl") {
            self.implementation(file)
        } else {
            self.agent(file)
        }
    }

    fn protocol(&mut self) -> Parsed<()> {
        self.bump();
        self.name()?;
        self.expect("{")?;
        while !self.eat("}") {
            self.id()?;
            self.expect("fn")?;
            self.name()?;
            self.params()?;
            self.expect("->")?;
            self.ty()?;
            self.expect(";")?;
        }
        Ok(())
    }

    fn implementation(&mut self, file: &mut File<'a>) -> Parsed<()> {
        self.bump();
        self.string()?;
        self.expect("for")?;
        self.string()?;
        self.expect("{")?;
        while !self.eat("}") {
            self.string()?;
            self.expect("=")?;
            file.named_ids.push(self.string()?.text);
            self.expect(";")?;
        }
        Ok(())
    }

    fn agent(&mut self, file: &mut File<'a>) -> Parsed<()> {
        self.bump();
        self.name()?;
        self.expect("{")?;
        while !self.eat("}") {
            let section = self.one_of(&["types", "operations", "model_wait_v1", "runtime_v1"])?;
            self.expect("{")?;
            while !self.eat("}") {
                match section {
                    "operations" => {
                        self.operation(file)?;
                        continue;
                    }
                    "types" => {
                        self.id()?;
                        self.expect("type")?;
                        self.name()?;
                    }
                    "model_wait_v1" => {
                        self.expect_all(&["propose", "="])?;
                        file.named_ids.push(self.string()?.text);
                    }
                    _ => {
                        self.expect("canonical_json")?;
                        self.string()?;
                    }
                }
                self.expect(";")?;
            }
        }
        Ok(())
    }

    fn operation(&mut self, file: &mut File<'a>) -> Parsed<()> {
        let start = self.span();
        let id = self.id()?;
        let id = self.required_id(id, "an operation")?;
        file.named_ids.push(id.text.clone());
        if self.eat("model") || self.eat("effect") || self.text(2) == ";" {
            self.expect("fn")?;
            self.name()?;
            return self.expect(";");
        }
        self.function(file, start, Some(id), None)
    }
}
