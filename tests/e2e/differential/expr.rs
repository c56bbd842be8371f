//! Well-typed expressions. Each is an operand as it stands, so none depends on precedence.

use semaprax_lang::hir::IntTy;

use super::types::{I32, I64, Type, U8, USIZE, float_literal, int_literal};
use super::writer::Writer;

impl Writer {
    pub fn expr(&mut self, ty: Type, depth: usize) -> String {
        let Some(depth) = depth.checked_sub(1) else {
            return self.leaf(ty);
        };
        let written = match self.below(20) {
            0 | 1 => None,
            _ if ty.is_collection() => Some(self.collection(ty, depth)),
            _ if ty == Type::Slice || ty.is_owned() => Some(self.sequence(ty, depth)),
            2 | 3 => Some(format!(
                "(if {} {{ {} }} else {{ {} }})",
                self.expr(Type::Bool, depth),
                self.expr(ty, depth),
                self.expr(ty, depth)
            )),
            4 | 5 => Some(self.matching(ty, depth)),
            6 => Some(format!("({})", self.block(ty, 1, depth))),
            7..=9 => self.call(ty, depth).or_else(|| self.operation(ty, depth)),
            _ => self.operation(ty, depth),
        };
        written.unwrap_or_else(|| self.leaf(ty))
    }

    fn leaf(&mut self, ty: Type) -> String {
        if ty.is_collection() {
            return self.collection(ty, 0);
        }
        if ty.is_owned() {
            return self.sequence(ty, 0);
        }
        if !self.one_in(5)
            && let Some(known) = self.known(ty)
        {
            return known;
        }
        match ty {
            Type::Int(int) => format!("({})", int_literal(self.number(int), int)),
            Type::Bool => self.template("(<i64> <compare> <small>)", 0),
            Type::Char => self.char_literal().to_owned(),
            Type::Float | Type::Float32 => format!("({})", float_literal(self.float(ty), ty)),
            Type::Array => format!("[{}u8, {}u8, 255u8]", self.below(3), self.below(200)),
            Type::Slice => "array_as_slice(table)".to_owned(),
            _ => self.construct(ty, 0),
        }
    }

    /// A variable, or something read from one.
    fn known(&mut self, ty: Type) -> Option<String> {
        let mut forms = Vec::new();
        for variable in &self.variables {
            let name = &variable.name;
            let fields = variable
                .ty
                .fields()
                .iter()
                .filter(|(_, field)| *field == ty);
            forms.extend(fields.map(|(field, _)| format!("{name}.{field}")));
            match (variable.ty, ty) {
                (same, _) if same == ty => forms.extend([name.clone(), name.clone()]),
                (U8, I64 | USIZE) | (I32, I64) => {
                    forms.push(format!("{}_from_{}({name})", ty.name(), variable.ty.name()))
                }
                (Type::Slice, USIZE) => forms.push(format!("byte_len({name})")),
                (Type::Vec, USIZE) => forms.push(format!("vec_len<i64>({name})")),
                (Type::String, I64) => forms.push(format!("string_len({name})")),
                _ => {}
            }
        }
        self.pick_any(&forms)
    }

    pub fn operation(&mut self, ty: Type, depth: usize) -> Option<String> {
        if self.uses_world
            && self.one_in(2)
            && let Some(read) = self.of_world(ty, depth)
        {
            return Some(read);
        }
        if let Some(float) = self.theme.filter(|it| it.is_float() && self.one_in(2)) {
            match (ty, float.name()) {
                (Type::Bool, name) => {
                    return Some(self.template(&format!("(<{name}> <compare> <{name}>)"), depth));
                }
                (I64, "f64") => return Some(self.template("i64_from_f64(<f64>)", depth)),
                _ => {}
            }
        }
        if self.uses_owners
            && self.one_in(2)
            && let Some(read) = self.read_owner(ty, depth)
        {
            return Some(read);
        }
        let can_propagate = !self.in_clause && matches!(self.returns, Type::Option | Type::Result);
        let forms: &[&str] = match ty {
            I64 if can_propagate && self.one_in(3) => {
                return Some(format!("{}?", self.expr(self.returns, depth)));
            }
            Type::Int(int) if !self.one_in(4) => return Some(self.arithmetic(int, depth)),
            I64 if self.uses_owners && self.one_in(3) => &[
                "box_into_inner<i64>(box_new<i64>(<i64>))",
                "(match own iter_next<i64>(vec_into_iter<i64>(<Vec>)) { IterStep::Yield { item: #, rest: #_ } => #, IterStep::Done {} => -1, })",
                "({ let # = vec_sort<f64>(vec_of<f64>(<f64>, <f64>)); i64_from_f64(vec_get<f64>(#, <index>)) })",
            ],
            I64 => &[
                "(-<i64>)",
                "i64_from_u8(<u8>)",
                "i64_from_i32(<i32>)",
                "i64_from_usize(<usize>)",
                "i64_from_f64(<f64>)",
                "<Span>.hi",
                "occurrences(<Slice>, <u8>)",
                "<Base>.scaled(<i64>)",
                "<Child>.scaled(<i64>)",
                "<Child>.share(<i64>)",
                "choose(<bool>, <i64>, <i64>)",
            ],
            I32 => &["(-<i32>)", "choose<i32>(<bool>, <i32>, <i32>)"],
            U8 => &["u8_from_i64(<i64>)", "<Duo>.second", "<byte>", "<byte>"],
            USIZE if self.uses_owners && self.one_in(2) => &[
                "byte_zero_prefix(<Slice>)",
                "byte_prefix_class(<Slice>, <index>, <usize>, <u8>, 200u8, <u8>, 3u8)",
                "(match byte_read_le(<Slice>, <index>, <index>) { Option::Some { value: # } => #, _ => 9usize, })",
            ],
            USIZE => &[
                "usize_from_i64(<i64>)",
                "usize_from_u8(<u8>)",
                "byte_len(<Slice>)",
            ],
            Type::Float32 => &[
                "(<f32> / <f32>)",
                "(<f32> * <f32>)",
                "(<f32> + <f32>)",
                "(<f32> - <f32>)",
                "(-<f32>)",
            ],
            Type::Bool if self.one_in(2) => {
                let compared = Type::Int(self.int_type());
                return Some(
                    self.template(&format!("(<{0}> <compare> <{0}>)", compared.name()), depth),
                );
            }
            Type::Bool => &[
                "(<bool> && <bool>)",
                "(<bool> || <bool>)",
                "(<bool> && <bool>)",
                "(!<bool>)",
                "(<bool> == <bool>)",
                "(<char> <compare> <char>)",
                "(<f64> <compare> <f64>)",
                "(<Hue> != <Hue>)",
                "same(<u8>, <u8>)",
                "same(<f64>, <f64>)",
                "even(<u8>)",
            ],
            Type::Char => &["char_from_u8(<u8>)", "char_from_i64(<i64>)"],
            Type::Float => &[
                "f64_from_i64(<i64>)",
                "(<f64> / <f64>)",
                "(<f64> * <f64>)",
                "(<f64> + <f64>)",
                "(<f64> - <f64>)",
                "(-<f64>)",
            ],
            Type::Span if self.one_in(2) => &[
                "(<Span> with { hi: <i64> })",
                "(<Span> with { hi: <i64>, lo: <i64> })",
                "choose(<bool>, <Span>, <Span>)",
            ],
            Type::Duo if self.one_in(2) => &["(<Duo> with { second: <u8> })"],
            Type::Base if self.one_in(2) => {
                return Some(format!(
                    "({{ let {0}: Base = {1}; {0} }})",
                    self.fresh_name(),
                    self.expr(Type::Child, depth)
                ));
            }
            Type::Array => return None,
            _ => return Some(self.construct(ty, depth)),
        };
        let form = self.pick(forms);
        Some(self.template(form, depth))
    }

    pub fn arithmetic(&mut self, int: IntTy, depth: usize) -> String {
        let op = self.pick(&["+", "+", "+", "-", "-", "*", "*", "/", "/", "%", "%"]);
        let left = self.expr(Type::Int(int), depth);
        let right = match self.number(int) {
            constant if constant != 0 && self.one_in(2) => int_literal(constant, int),
            _ => self.expr(Type::Int(int), depth),
        };
        format!("({left} {op} {right})")
    }

    /// Fills each `<hole>` of `form`: a type's name, or one of the words below. `#` becomes a new name.
    pub fn template(&mut self, form: &str, depth: usize) -> String {
        let mut text = String::new();
        let form = form.replace('#', &self.fresh_name());
        let mut rest = form.as_str();
        while let Some((before, after)) = rest.split_once('<') {
            let (hole, after) = after.split_once('>').unwrap();
            text += before;
            // Type arguments follow a name.
            let is_type_argument = before.ends_with(|last: char| last.is_alphabetic());
            text += &if is_type_argument {
                format!("<{hole}>")
            } else {
                self.hole(hole, depth)
            };
            rest = after;
        }
        text + rest
    }

    fn hole(&mut self, hole: &str, depth: usize) -> String {
        use Type::{
            Base, Bool, Bytes, Char, Child, Duo, Float, Float32, Hue, Slice, Span, String, Vec,
        };
        match hole {
            "compare" => self.pick(&["<", "<=", ">", ">=", "==", "!="]).to_owned(),
            "small" => self.below(4).to_string(),
            "offset" if self.one_in(2) => self.below(3).to_string(),
            "offset" => self.expr(I64, depth),
            "index" if self.one_in(2) => format!("{}usize", self.below(3)),
            "index" => self.expr(USIZE, depth),
            "byte" => format!(
                "(match byte_get({}, {}) {{ Option::Some {{ value: {2} }} => {2}, Option::None {{}} => 7u8, }})",
                self.expr(Slice, depth),
                self.hole("index", depth),
                self.fresh_name()
            ),
            "row" => self.template("(Row { id: <i64>, score: <offset>, name: <string> })", 0),
            "selector" => {
                let flags = self.pick(&[0, 1 << 62, 2 << 62, 3u64 << 62]);
                format!("({flags}usize + {})", self.hole("index", 0))
            }
            "text" => self
                .named(String)
                .unwrap_or_else(|| self.string_literal().to_owned()),
            _ => {
                let types = [
                    I64, I32, U8, USIZE, Bool, Char, Float, Float32, Span, Duo, Hue, Base, Child,
                    Slice, String, Bytes, Vec,
                ];
                self.expr(
                    types.into_iter().find(|ty| ty.bare_name() == hole).unwrap(),
                    depth,
                )
            }
        }
    }

    fn construct(&mut self, ty: Type, depth: usize) -> String {
        if ty == Type::Span && !self.one_in(3) {
            let low = self.expr(I64, 0);
            return format!("(Span {{ lo: {low}, hi: {low} + {} }})", self.below(3));
        }
        let (case, fields) = match self.pick_any(ty.cases()) {
            Some((case, fields)) => (format!("::{case}"), fields),
            None => (String::new(), ty.fields()),
        };
        let mut fields = fields.to_vec();
        if self.one_in(2) {
            fields.reverse();
        }
        let inits: String = fields
            .iter()
            .map(|&(name, ty)| format!("{name}: {}, ", self.expr(ty, depth)))
            .collect();
        format!("({}{case} {{ {inits}}})", ty.name())
    }

    fn call(&mut self, ty: Type, depth: usize) -> Option<String> {
        let fitting: Vec<_> = self
            .callees
            .iter()
            .filter(|callee| callee.returns == ty && !(self.uses_world && self.in_clause))
            .cloned()
            .collect();
        let callee = self.pick_any(&fitting)?;
        Some(self.call_to(&callee, depth))
    }

    pub fn call_to(&mut self, callee: &super::writer::Signature, depth: usize) -> String {
        let argument = |(ty, admitted): &(Type, Vec<String>)| match (
            self.pick_any(admitted),
            self.pick_any(admitted),
        ) {
            (Some(first), Some(second)) if !self.one_in(3) => format!(
                "(if {} {{ {first} }} else {{ {second} }})",
                self.expr(Type::Bool, 0)
            ),
            _ => self.expr(*ty, depth.min(1)),
        };
        let args: Vec<_> = callee.params.iter().map(argument).collect();
        format!("{}({})", callee.name, args.join(", "))
    }

    fn matching(&mut self, ty: Type, depth: usize) -> String {
        let is_data = |ty: Type| !ty.cases().is_empty() || matches!(ty, Type::Span | Type::Duo);
        let subject = match self.variable(|variable| is_data(variable.ty)) {
            Some(variable) if !self.one_in(3) => variable.ty,
            _ => self.pick(&[
                I64,
                I64,
                I32,
                U8,
                USIZE,
                Type::Char,
                Type::Bool,
                Type::Option,
                Type::Shape,
                Type::Span,
            ]),
        };
        let scrutinee = self.expr(subject, depth.min(1));
        let mut arms = String::new();
        if !is_data(subject) {
            for _ in 0..=self.below(2) {
                arms += &self.arm(ty, depth, true, |this| this.scalar_pattern(subject));
            }
            arms += &self.arm(ty, depth, false, |this| this.declare(subject, false));
        } else if subject.cases().is_empty() {
            arms += &self.arm(ty, depth, false, |this| {
                this.data_pattern(subject.bare_name(), subject.fields())
            });
        }
        for (index, (case, fields)) in subject.cases().iter().enumerate() {
            let pattern = |this: &mut Self| {
                this.data_pattern(&format!("{}::{case}", subject.bare_name()), fields)
            };
            if self.one_in(6) {
                arms += &self.arm(ty, depth, true, pattern);
            }
            if index > 0 && self.one_in(4) {
                arms += &self.arm(ty, depth, false, |_| "_".to_owned());
                break;
            }
            arms += &self.arm(ty, depth, false, pattern);
        }
        format!("(match {scrutinee} {{ {arms}}})")
    }

    fn arm(
        &mut self,
        ty: Type,
        depth: usize,
        refutable: bool,
        pattern: impl FnOnce(&mut Self) -> String,
    ) -> String {
        self.scoped(|this| {
            let pattern = pattern(this);
            let is_guarded =
                refutable && (pattern.starts_with(char::is_alphabetic) || this.one_in(4));
            let guard = if is_guarded {
                format!(" if {}", this.expr(Type::Bool, depth))
            } else {
                String::new()
            };
            format!("{pattern}{guard} => {}, ", this.expr(ty, depth))
        })
    }

    fn scalar_pattern(&mut self, ty: Type) -> String {
        if self.one_in(4) {
            return self.declare(ty, false);
        }
        let literal = |this: &mut Self| match ty {
            Type::Int(int) => int_literal(this.number(int), int),
            Type::Char => this.char_literal().to_owned(),
            _ => this.one_in(2).to_string(),
        };
        (0..=self.below(2))
            .map(|_| literal(self))
            .collect::<Vec<_>>()
            .join(" | ")
    }

    fn data_pattern(&mut self, head: &str, fields: &[(&str, Type)]) -> String {
        let fields: String = fields
            .iter()
            .map(|&(field, ty)| format!("{field}: {}, ", self.declare(ty, false)))
            .collect();
        format!("{head} {{ {fields}}}")
    }
}
