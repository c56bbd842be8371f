//! The string literals that built-ins read when the program is compiled: fields and templates.

use super::Body;
use crate::diagnostic::{counted, listed};
use crate::hir::{AdtKind, Builtin, ExprId, ExprKind, Literal, Scalar, Shape, Span, Ty};
use crate::syntax::ast::Call;

impl<'a> Body<'_, 'a> {
    /// Puts the fields of `record` in place of the last argument, which names them, and gives the
    /// type of the last one.
    pub(super) fn name_fields(
        &mut self,
        builtin: Builtin,
        shape: Shape,
        record: Ty,
        args: &mut Vec<ExprId>,
    ) -> Option<Ty> {
        let code = match builtin {
            Builtin::VecSortBy => "SPX-T311",
            Builtin::VecUniqueBy => "SPX-T319",
            Builtin::VecUpdateField => "SPX-T320",
            _ => "SPX-T310",
        };
        let literal = args.pop()?;
        let span = self.span(literal);
        let named = self.take_text(literal).and_then(|text| {
            let keys = self.keys(record, &text, shape == Shape::SortKeys)?;
            self.admit_field(builtin, record, keys[0].1).map(|()| keys)
        });
        let keys = match named {
            Ok(keys) => keys,
            Err((message, help)) => {
                self.checker.error(code, span, message, help);
                return None;
            }
        };
        for &(field, _, descends) in &keys {
            args.push(self.push(
                ExprKind::Literal(Literal::Int(field as i128)),
                Ty::USIZE,
                span,
            ));
            if shape == Shape::SortKeys {
                args.push(self.push(ExprKind::Literal(Literal::Bool(descends)), Ty::BOOL, span));
            }
        }
        keys.last().map(|&(_, ty, _)| ty)
    }

    /// Each field's index and type, and whether it sorts downwards. There is at least one.
    fn keys(&self, record: Ty, text: &str, sorts: bool) -> Result<Vec<(usize, Ty, bool)>, Fault> {
        let fields = match record {
            Ty::Adt(adt) if self.checker.program.adt(adt).kind == AdtKind::Record => {
                &self.checker.program.adt(adt).cases[0].fields
            }
            _ => {
                let message = format!("`{}` has no fields", self.name_of(record));
                return Err((message, "use a vector of records".to_owned()));
            }
        };
        let mut keys: Vec<(usize, Ty, bool)> = Vec::new();
        for key in text.split(|c| sorts && c == ',') {
            let (name, descends) = match key.split_once(':') {
                _ if !sorts => (key, false),
                Some((name, "asc")) => (name, false),
                Some((name, "desc")) => (name, true),
                _ => {
                    let message = format!("`{}` is not a sort key", key.escape_debug());
                    let help = "write keys such as `\"total:desc,name:asc\"`, with no spaces";
                    return Err((message, help.to_owned()));
                }
            };
            let Some(index) = fields.iter().position(|field| field.name == name) else {
                let (record, name) = (self.name_of(record), name.escape_debug());
                let names = listed(fields.iter().map(|field| &field.name));
                let message = format!("`{record}` has no field `{name}`");
                return Err((message, format!("its fields are {names}")));
            };
            if keys.iter().any(|key| key.0 == index) {
                let message = format!("the field `{name}` is named twice");
                return Err((message, "remove one".to_owned()));
            }
            keys.push((index, fields[index].ty, descends));
        }
        Ok(keys)
    }

    fn admit_field(&self, builtin: Builtin, record: Ty, field: Ty) -> Result<(), Fault> {
        let has_invariant =
            matches!(record, Ty::Adt(adt) if self.checker.program.adt(adt).invariant.is_some());
        let (message, help) = match (builtin, field) {
            (Builtin::VecUpdateField, _) if has_invariant => (
                "a field of a record with invariants cannot be updated in a vector",
                "build a new record, and store it with `vec_replace`",
            ),
            (Builtin::VecUniqueBy, Ty::Scalar(Scalar::F32 | Scalar::F64) | Ty::Bytes) => (
                "rows cannot be told apart by a float or by `Bytes`",
                "name a field of another type",
            ),
            _ => return Ok(()),
        };
        Err((message.to_owned(), help.to_owned()))
    }

    pub(super) fn format(&mut self, call: &'a Call<'a>, args: Vec<ExprId>, span: Span) -> ExprId {
        const CODE: &str = "SPX-T205";
        let Some((&template, values)) = args.split_first() else {
            self.check_count(call, 1);
            return self.missing(span);
        };
        let at = self.span(template);
        let texts = match self.take_text(template).and_then(|text| split(&text)) {
            Ok(texts) => texts,
            Err((message, help)) => return self.error(CODE, at, message, help),
        };
        if texts.len() != args.len() {
            let (wanted, given) = (counted(texts.len() - 1, "value"), values.len());
            let message = format!("this template takes {wanted}, and has {given} here");
            return self.error("SPX-T204", at, message, "pass one value for each `{}`");
        }
        let mut pieces = Vec::new();
        for (index, text) in texts.into_iter().enumerate() {
            if !text.is_empty() {
                let text = ExprKind::Literal(Literal::Text(text.into()));
                pieces.push(self.push(text, Ty::String, at));
            }
            pieces.extend(values.get(index));
        }
        for &value in values {
            let ty = self.ty(value);
            if !matches!(
                ty,
                Ty::Scalar(Scalar::Int(_)) | Ty::BOOL | Ty::String | Ty::Opaque
            ) {
                let message = format!("`string_format` cannot write a `{}`", self.name_of(ty));
                let help = "pass an integer, a `bool` or a `string`";
                self.checker.error(CODE, self.span(value), message, help);
            }
        }
        let call = ExprKind::Builtin(Builtin::StringFormat, pieces);
        self.push(call, Ty::String, span)
    }

    /// The text of a string literal. It is never evaluated, so its node is left as a blank.
    fn take_text(&mut self, id: ExprId) -> Result<std::sync::Arc<str>, Fault> {
        let expr = &mut self.function.exprs[id.index()];
        let ExprKind::Literal(Literal::Text(text)) = expr.kind.clone() else {
            let help = "write the text here, in double quotes";
            return Err(("this must be a string literal".to_owned(), help.to_owned()));
        };
        (expr.kind, expr.ty) = (ExprKind::Literal(Literal::Bool(true)), Ty::BOOL);
        Ok(text)
    }
}

/// A message, and what to try.
type Fault = (String, String);

/// The texts around each `{}`.
fn split(template: &str) -> Result<Vec<String>, Fault> {
    let (mut texts, mut text) = (Vec::new(), String::new());
    let mut chars = template.chars();
    while let Some(first) = chars.next() {
        match (first, matches!(first, '{' | '}').then(|| chars.next())) {
            (_, None) | ('{', Some(Some('{'))) | ('}', Some(Some('}'))) => text.push(first),
            ('{', Some(Some('}'))) => texts.push(std::mem::take(&mut text)),
            _ => {
                let help = "write `{}` for a value, and `{{` or `}}` for a brace";
                return Err((
                    format!("this template has a stray `{first}`"),
                    help.to_owned(),
                ));
            }
        }
    }
    texts.push(text);
    Ok(texts)
}
