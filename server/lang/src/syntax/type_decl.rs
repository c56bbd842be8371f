//! Records, variants, classes and resources.

use super::ast::{Case, Drop, Field, File, Text, TypeDecl};
use super::parser::{Parsed, Parser};
use crate::Diagnostic;
use crate::hir::{AdtKind, Span};

impl<'a> Parser<'a> {
    pub fn type_decl(
        &mut self,
        file: &mut File<'a>,
        start: Span,
        id: Option<Text>,
        kind: AdtKind,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Parsed<()> {
        self.bump();
        let name = self.name()?;
        let type_params = if kind == AdtKind::Resource {
            Vec::new()
        } else {
            self.type_params()?
        };
        let cases = vec![Case {
            id: None,
            name,
            fields: Vec::new(),
        }];
        let mut decl = TypeDecl {
            id,
            name,
            kind,
            type_params,
            parent: None,
            cases,
            invariants: Vec::new(),
            drops: Vec::new(),
            incomplete: false,
            span: start,
        };
        let members = self.members(file, &mut decl, diagnostics);
        decl.incomplete |= members.is_err();
        decl.span = self.since(start);
        file.types.push(decl);
        members
    }

    fn members(
        &mut self,
        file: &mut File<'a>,
        decl: &mut TypeDecl<'a>,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Parsed<()> {
        match decl.kind {
            AdtKind::Record => decl.cases[0].fields = self.fields()?,
            AdtKind::Variant => {
                self.expect("{")?;
                decl.cases = self.list("}", true, |parser| {
                    let (id, name) = (parser.id()?, parser.name()?);
                    Ok(Case {
                        id,
                        name,
                        fields: if parser.is("{") {
                            parser.fields()?
                        } else {
                            Vec::new()
                        },
                    })
                })?;
            }
            AdtKind::Class => self.class_members(file, decl, diagnostics)?,
            AdtKind::Resource if self.eat(";") => {}
            AdtKind::Resource => {
                self.expect("{")?;
                while !self.eat("}") {
                    decl.drops.push(self.drop_line()?);
                }
            }
        }
        while self.is("requires") {
            decl.invariants.push(self.clause()?);
        }
        Ok(())
    }

    fn fields(&mut self) -> Parsed<Vec<Field<'a>>> {
        self.expect("{")?;
        self.list("}", true, Self::field)
    }

    fn field(&mut self) -> Parsed<Field<'a>> {
        let (id, name) = (self.id()?, self.name()?);
        self.expect(":")?;
        Ok(Field {
            id,
            name,
            ty: self.ty()?,
        })
    }

    fn class_members(
        &mut self,
        file: &mut File<'a>,
        decl: &mut TypeDecl<'a>,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Parsed<()> {
        if self.eat(":") {
            decl.parent = Some(self.ty()?);
        }
        self.expect("{")?;
        while !self.eat("}") {
            if self.text(self.id_length()) != "fn" {
                decl.cases[0].fields.push(self.field()?);
                if !self.is("}") {
                    self.expect(",")?;
                }
                continue;
            }
            let (first, start, known) = (self.at, self.span(), file.functions.len());
            let id = self.id()?;
            if let Err(error) = self.function(file, start, id, Some(file.types.len())) {
                diagnostics.push(*error);
                decl.incomplete |= file.functions.len() == known;
                self.recover(file, first, first + 1);
                let at = self.id_length();
                if self.text(at) != "fn" || self.text(at + 3) != "self" {
                    break;
                }
            }
        }
        Ok(())
    }

    fn drop_line(&mut self) -> Parsed<Drop> {
        let id = self.id()?;
        let span = self.span();
        self.expect("drop")?;
        let import = if self.one_of(&["trivial", "import"])? == "import" {
            Some(self.string()?)
        } else {
            None
        };
        self.expect(";")?;
        Ok(Drop { id, import, span })
    }
}
