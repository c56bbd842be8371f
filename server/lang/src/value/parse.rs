//! Source syntax to values. The type leads, so the limits on literals in a program do not apply.

use std::sync::Arc;

use super::{MAX_BYTES, Value, keyed};
use crate::hir::{
    AdtId, AdtKind, IntTy, MAX_VEC_CAPACITY, Native, Program, Scalar, Span, Ty, TyId,
};
use crate::syntax::ast::{ExprKind, Literal};
use crate::syntax::lexer::{Token, lex};
use crate::syntax::{MAX_SOURCE_BYTES, parse_expression};

/// Reads all that [`super::render`] writes. A number's suffix and type arguments may be left out.
/// No record invariant is run.
pub fn parse(program: &Program, ty: Ty, text: &str) -> Result<Value, String> {
    let tokens = tokens(text)?;
    let mut reader = Reader::new(program, text, &tokens);
    let value = reader.value(ty)?;
    reader.finish().map(|()| value)
}

pub(super) fn tokens(text: &str) -> Parsed<Vec<Token>> {
    if text.len() > MAX_SOURCE_BYTES {
        return Err("a value is written in at most 16 MiB".to_owned());
    }
    let end = text.len() as u32;
    Ok(lex(text, Span { start: 0, end }).tokens)
}

const MAX_REPEATED_BYTES: usize = 64 << 20;

pub(super) type Parsed<T> = Result<T, String>;

pub(super) struct Reader<'a> {
    program: &'a Program,
    pub text: &'a str,
    tokens: &'a [Token],
    /// How many more bytes `item; count` may make.
    room: usize,
}

impl<'a> Reader<'a> {
    pub fn new(program: &'a Program, text: &'a str, tokens: &'a [Token]) -> Self {
        Self {
            program,
            text,
            tokens,
            room: MAX_REPEATED_BYTES,
        }
    }

    pub fn finish(&self) -> Parsed<()> {
        match self.peek() {
            "" => Ok(()),
            _ => self.expected("the end of the value"),
        }
    }

    fn value(&mut self, ty: Ty) -> Parsed<Value> {
        let scalar = match (ty, self.literal()) {
            (Ty::Scalar(Scalar::Int(int)), _) => return self.integer(int).map(Value::Int),
            (Ty::Scalar(Scalar::F32), _) => {
                return self.float("f32").map(|value| Value::F32(value as f32));
            }
            (Ty::Scalar(Scalar::F64), _) => return self.float("f64").map(Value::F64),
            (Ty::Slice | Ty::Bytes | Ty::Array(_), _) => return self.bytes(ty),
            (Ty::Vec(item), _) => return self.vector(item),
            (Ty::Adt(id), _) => return self.native(id),
            (Ty::String | Ty::Str, _) => return self.string().map(|text| Value::Text(text.into())),
            (Ty::Scalar(Scalar::Bool), Some(Literal::Bool(value))) => Value::Bool(value),
            (Ty::Scalar(Scalar::Char), Some(Literal::Char(value))) => Value::Char(value),
            (Ty::Unit, _) if self.peek() == "unit" => Value::Unit,
            (Ty::Scalar(Scalar::Bool), _) => return self.expected("`true` or `false`"),
            (Ty::Scalar(Scalar::Char), _) => return self.expected("a character in single quotes"),
            _ => return Err("a value of this type cannot be written down".to_owned()),
        };
        self.next();
        Ok(scalar)
    }

    fn literal(&self) -> Option<Literal> {
        match parse_expression(self.peek())?.kind {
            ExprKind::Literal(literal) => Some(literal),
            _ => None,
        }
    }

    fn integer(&mut self, ty: IntTy) -> Parsed<i128> {
        let sign = if self.eat("-") { "-" } else { "" };
        let digits = self.peek().strip_suffix(ty.suffix()).unwrap_or(self.peek());
        if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
            return self.expected(&format!("a number of type `{}`", ty.name()));
        }
        let value = digits
            .parse::<i128>()
            .ok()
            .map(|value| if sign.is_empty() { value } else { -value });
        let Some(value) = value.filter(|&value| ty.contains(value)) else {
            return Err(format!(
                "`{sign}{}` is outside `{}`, which holds {} to {}",
                shortened(digits),
                ty.name(),
                ty.min(),
                ty.max()
            ));
        };
        self.next();
        Ok(value)
    }

    /// An `f32` is rounded at its own width and then widened, which is exact.
    fn float(&mut self, suffix: &str) -> Parsed<f64> {
        let negative = self.eat("-");
        let mut value = self.magnitude(suffix)?;
        if self.eat("/") {
            if self.magnitude(suffix)? != 0.0 {
                return Err(
                    "only a division by `0.0` is a value: it writes a NaN or an infinity"
                        .to_owned(),
                );
            }
            value = if value == 0.0 {
                f64::NAN
            } else {
                f64::INFINITY
            };
        }
        Ok(if negative { -value } else { value })
    }

    fn magnitude(&mut self, suffix: &str) -> Parsed<f64> {
        let digits = self.peek().strip_suffix(suffix).unwrap_or(self.peek());
        let value = if suffix == "f32" {
            digits.parse::<f32>().map(f64::from)
        } else {
            digits.parse()
        };
        let Some(value) = value.ok().filter(|value| value.is_finite()) else {
            return self.expected(&format!("a finite number of type `{suffix}`"));
        };
        self.next();
        Ok(value)
    }

    pub fn byte_string(&mut self) -> Parsed<Vec<u8>> {
        if self.eat("[") {
            return self.runs("]", |_| 1, |reader| Ok(reader.integer(IntTy::U8)? as u8));
        }
        self.quoted()
            .map(|text| text.as_bytes().to_vec())
            .or_else(|_| self.expected("`[` or text in double quotes"))
    }

    fn bytes(&mut self, ty: Ty) -> Parsed<Value> {
        let bytes = self.byte_string()?;
        match ty {
            Ty::Array(length) if bytes.len() != length as usize => {
                Err(format!("expected {length} bytes, found {}", bytes.len()))
            }
            Ty::Bytes if bytes.len() > MAX_BYTES => {
                Err(format!("a `Bytes` holds at most {MAX_BYTES} bytes"))
            }
            _ => Ok(Value::Bytes(Arc::new(bytes))),
        }
    }

    pub fn string(&mut self) -> Parsed<String> {
        if !self.eat("[") {
            return self.quoted().map(|text| text.to_string());
        }
        let size = |text: &Arc<str>| size_of_val(text) + text.len();
        Ok(self.runs("]", size, Self::quoted)?.concat())
    }

    fn quoted(&mut self) -> Parsed<Arc<str>> {
        let Some(Literal::String(text) | Literal::Str(text)) = self.literal() else {
            return self.expected("text in double quotes");
        };
        self.next();
        Ok(text)
    }

    fn vector(&mut self, item: TyId) -> Parsed<Value> {
        let (most, item) = (self.program.max_capacity(item), self.program.ty(item));
        let reserves = self.opens("vec_reserve_exact", item)?;
        let (items, mut capacity) = if self.opens("vec_with_capacity", item)? {
            let capacity = self.count(most)?;
            self.expect(")")?;
            (Vec::new(), capacity)
        } else if self.opens("vec_of", item)? {
            (self.items(")", item)?, 0)
        } else {
            let name = self.program.type_name(item);
            return self.expected(&format!("a vector such as `vec_of<{name}>(…)`"));
        };
        capacity = capacity.max(items.len());
        if reserves {
            self.expect(",")?;
            capacity = capacity.max(items.len() + self.count(most)?);
            self.expect(")")?;
        }
        if capacity > most {
            return Err(format!("this vector's capacity is at most {most}"));
        }
        Ok(Value::Vec {
            items: Arc::new(items),
            capacity,
        })
    }

    fn native(&mut self, id: AdtId) -> Parsed<Value> {
        let adt = self.program.adt(id);
        let fields = &adt.cases[0].fields;
        let fields = match (adt.native, fields.first().map(|field| field.ty)) {
            (Some(native @ (Native::Box | Native::Iter)), Some(content)) => {
                let maker = if native == Native::Box {
                    "box_new"
                } else {
                    "vec_into_iter"
                };
                if !self.opens(maker, adt.type_args[0])? {
                    return self.expected(&format!("`{maker}(…)`"));
                }
                let content = self.value(content)?;
                self.expect(")").map(|()| vec![content])?
            }
            (Some(Native::List), Some(Ty::Vec(item))) => {
                self.named(id)?;
                self.expect("[")?;
                let mut items = self.items("]", self.program.ty(item))?;
                items.reverse();
                vec![Value::Vec {
                    items: Arc::new(items),
                    capacity: MAX_VEC_CAPACITY,
                }]
            }
            (Some(Native::Map | Native::Set), Some(Ty::Vec(entry))) => {
                self.named(id)?;
                self.expect("(")?;
                let capacity = self.count(self.program.max_capacity(entry))?;
                self.expect(")")?;
                self.expect("[")?;
                let entry = self.program.ty(entry);
                return Ok(keyed(
                    self.list("]", |reader| reader.value(entry))?,
                    capacity,
                ));
            }
            (Some(Native::Entry), Some(key)) => {
                let mut entry = vec![self.value(key)?];
                if let Some(value) = fields.get(1) {
                    self.expect(":")?;
                    entry.push(self.value(value.ty)?);
                }
                entry
            }
            _ => return self.adt(id),
        };
        Ok(Value::Adt {
            case: 0,
            fields: Arc::new(fields),
        })
    }

    fn items(&mut self, close: &str, ty: Ty) -> Parsed<Vec<Value>> {
        let size = |item: &Value| item.bytes_held(MAX_REPEATED_BYTES);
        self.runs(close, size, |reader| reader.value(ty))
    }

    /// A list in which `item; count` repeats an item.
    fn runs<T: Clone>(
        &mut self,
        close: &str,
        size: impl Fn(&T) -> usize,
        item: impl Fn(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        self.list(close, |reader| {
            let (item, mut count) = (item(reader)?, 1);
            if reader.eat(";") {
                count = reader.count(reader.room / size(&item))?;
                reader.room -= count * size(&item);
            }
            items.extend(std::iter::repeat_n(item, count));
            Ok(())
        })?;
        Ok(items)
    }

    /// Reads `name<item>(` if it comes next.
    fn opens(&mut self, name: &str, item: Ty) -> Parsed<bool> {
        if !self.eat(name) {
            return Ok(false);
        }
        self.type_args(&format!("<{}>", self.program.type_name(item)))?;
        self.expect("(").map(|()| true)
    }

    fn count(&mut self, most: usize) -> Parsed<usize> {
        let count = self.integer(IntTy::Usize)?;
        usize::try_from(count)
            .ok()
            .filter(|&count| count <= most)
            .ok_or_else(|| format!("{count} items are too many: the limit is {most}"))
    }

    fn adt(&mut self, id: AdtId) -> Parsed<Value> {
        let adt = self.program.adt(id);
        let mut index = 0;
        if adt.native == Some(Native::Function) {
            let names = adt.cases.iter().map(|case| case.name.as_str());
            let what = format!(
                "one of the functions {}",
                crate::diagnostic::listed(names.clone())
            );
            index = self.one_of(names, &what)?;
        } else {
            self.named(id)?;
        }
        if adt.kind == AdtKind::Variant && adt.native.is_none() {
            self.expect("::")?;
            index = self.one_of(
                adt.cases.iter().map(|case| case.name.as_str()),
                &format!("a case of `{}`", adt.name),
            )?;
        }
        let declared = adt.cases.get(index).map_or(&[][..], |case| &case.fields);
        let mut fields = vec![None; declared.len()];
        if self.eat("{") {
            self.list("}", |reader| {
                let at = reader.one_of(
                    declared.iter().map(|field| field.name.as_str()),
                    &format!("a field of `{}`", adt.name),
                )?;
                reader.expect(":")?;
                match fields[at].replace(reader.value(declared[at].ty)?) {
                    Some(_) => Err(format!("the field `{}` is given twice", declared[at].name)),
                    None => Ok(()),
                }
            })?;
        }
        let fields = fields.into_iter().zip(declared).map(|(value, field)| {
            value.ok_or_else(|| format!("the field `{}` is missing", field.name))
        });
        Ok(Value::Adt {
            case: index as u32,
            fields: Arc::new(fields.collect::<Parsed<_>>()?),
        })
    }

    fn named(&mut self, id: AdtId) -> Parsed<()> {
        let name = &self.program.adt(id).name;
        self.expect(name)?;
        self.type_args(&self.program.type_name(Ty::Adt(id))[name.len()..])
    }

    /// Type arguments that are written must be these.
    fn type_args(&mut self, spelled: &str) -> Parsed<()> {
        if self.peek() != "<" {
            return Ok(());
        }
        let wanted = tokens(spelled)?;
        wanted
            .iter()
            .map(|token| &spelled[token.span.range()])
            .filter(|word| !word.is_empty())
            .try_for_each(|word| self.expect(word))
    }

    pub fn one_of<'n>(
        &mut self,
        mut names: impl Iterator<Item = &'n str>,
        what: &str,
    ) -> Parsed<usize> {
        let Some(index) = names.position(|name| name == self.peek()) else {
            return self.expected(what);
        };
        self.next();
        Ok(index)
    }

    pub fn list<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(item(self)?);
            if !self.eat(",") && self.peek() != close {
                return self.expected(&format!("`,` or `{close}`"));
            }
        }
        Ok(items)
    }

    /// Empty at the end.
    pub fn peek(&self) -> &'a str {
        self.tokens
            .first()
            .map_or("", |token| &self.text[token.span.range()])
    }

    /// Where the next token starts.
    pub fn offset(&self) -> usize {
        self.tokens
            .first()
            .map_or(self.text.len(), |token| token.span.start as usize)
    }

    pub fn next(&mut self) {
        self.tokens = self.tokens.get(1..).unwrap_or_default();
    }

    pub fn eat(&mut self, word: &str) -> bool {
        let found = self.peek() == word;
        if found {
            self.next();
        }
        found
    }

    pub fn expect(&mut self, word: &str) -> Parsed<()> {
        if self.eat(word) {
            Ok(())
        } else {
            self.expected(&format!("`{word}`"))
        }
    }

    pub fn expected<T>(&self, what: &str) -> Parsed<T> {
        Err(match self.peek() {
            "" => format!("expected {what}, found nothing"),
            found => format!("expected {what}, found `{}`", shortened(found)),
        })
    }
}

fn shortened(text: &str) -> String {
    const SHOWN: usize = 48;
    match text.char_indices().nth(SHOWN) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
