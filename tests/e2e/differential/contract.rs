//! Clauses that are true, false and nearly true of what a function was seen to do.

use semaprax_lang::hir::IntTy;
use semaprax_lang::value::Value;

use super::program::{Function, Run};
use super::types::{Fields, I64, Type, USIZE, float_literal, int_literal};
use super::writer::{Variable, Writer};

impl Writer {
    pub fn fit_contract(&mut self, function: &mut Function, runs: &[Run]) {
        self.variables.clone_from(&function.params);
        let mut failing: Vec<_> = runs
            .iter()
            .filter(|run| run.result.is_none())
            .filter_map(|run| is_input(function, run))
            .collect();
        failing.sort();
        failing.dedup();
        if failing.len() <= 8 && !self.one_in(4) {
            // With one left in, the function is nearly safe.
            let kept = usize::from(self.one_in(4));
            function
                .requires
                .extend(failing.iter().skip(kept).map(|input| format!("!({input})")));
        }
        let returned: Vec<_> = runs
            .iter()
            .filter_map(|run| Some((run, run.result.as_ref()?)))
            .collect();
        self.variables.push(Variable {
            name: "result".to_owned(),
            ty: function.returns,
            assignable: false,
        });
        for _ in 0..self.pick(&[0, 1, 1, 2, 2, 3]) {
            let fitted = if self.one_in(5) {
                None
            } else {
                self.fitted_clause(function, &returned)
            };
            let clause = fitted.unwrap_or_else(|| self.clause(2));
            function.ensures.push(clause);
        }
        if let (Type::Int(_), false, true) = (function.returns, self.uses_world, self.one_in(12)) {
            // Only the guard keeps this clause from calling its function for ever.
            let args = function
                .params
                .iter()
                .map(|it| self.expr_in_clause(it.ty, 0));
            let call = format!("{}({})", function.name, args.collect::<Vec<_>>().join(", "));
            let (guard, compare) = (self.clause(0), self.template("<compare>", 0));
            function
                .ensures
                .push(format!("{guard} || result {compare} {call}"));
        }
    }

    fn fitted_clause(
        &mut self,
        function: &Function,
        returned: &[(&Run, &Value)],
    ) -> Option<String> {
        let (run, result) = self.pick_any(returned)?;
        if let Some(seen) = as_float(result) {
            let all = returned.iter().filter_map(|(_, it)| as_float(it));
            let (low, high) = (all.clone().fold(seen, f64::min), all.fold(seen, f64::max));
            let [low, high] = [low, high].map(|it| float_literal(it, function.returns));
            return Some(match self.below(8) {
                0 | 1 => format!("result {} {low}", self.pick(&[">=", ">=", ">"])),
                2 | 3 => format!("result {} {high}", self.pick(&["<=", "<=", "<"])),
                4 => "result == result".to_owned(),
                5 => format!(
                    "!(result {})",
                    self.pick(&[format!("<= {low}"), format!(">= {high}")])
                ),
                _ => self.denial(function, run)?,
            });
        }
        let which = self.below(2);
        let (term, int, seen) = measure("result", function.returns, result, which)?;
        let all = returned
            .iter()
            .filter_map(|(_, result)| measure("result", function.returns, result, which));
        let mut all: Vec<_> = all.map(|(.., number)| number).collect();
        all.sort_unstable();
        all.dedup();
        let error = i128::from(self.one_in(3));
        let literal = |number: i128| int_literal(number.clamp(int.min(), int.max()), int);
        Some(match self.below(10) {
            0 | 1 => format!("{term} >= {}", literal(all[0] + error)),
            2 | 3 => format!("{term} <= {}", literal(all[all.len() - 1] - error)),
            4 => format!("{term} != {}", literal(seen + 1 - error)),
            5 if all.len() <= 6 => all[..all.len() - error as usize]
                .iter()
                .fold("false".to_owned(), |clause, &number| {
                    format!("{clause} || {term} == {}", literal(number))
                }),
            5 | 6 => format!(
                "!({}) || {term} == {}",
                is_input(function, run)?,
                literal(seen + error)
            ),
            _ => self.denial(function, run)?,
        })
    }

    /// False, but true to a prover that overlooks this input or computes anything else for it.
    pub fn denial(&mut self, function: &Function, run: &Run) -> Option<String> {
        let (result, float) = (run.result.as_ref()?, |it| {
            float_literal(it, function.returns)
        });
        let differs = match as_float(result) {
            Some(seen) if seen.is_nan() => "result == result".to_owned(),
            Some(seen @ 0.0) => format!("{} / result != {}", float(1.0), float(1.0 / seen)),
            Some(seen) => format!("result != {}", float(seen)),
            None => {
                let (term, int, seen) = measure("result", function.returns, result, self.below(2))?;
                format!("{term} != {}", int_literal(seen, int))
            }
        };
        Some(format!("!({}) || {differs}", is_input(function, run)?))
    }
}

/// A condition that is true of the run's input, and of few others.
fn is_input(function: &Function, run: &Run) -> Option<String> {
    let args = function.params.iter().zip(&run.args);
    let measures = args.flat_map(|(param, arg)| {
        (0..2).filter_map(move |which| measure(&param.name, param.ty, arg, which))
    });
    let mut parts: Vec<_> = measures
        .map(|(term, int, number)| format!("{term} == {}", int_literal(number, int)))
        .collect();
    for (param, arg) in function.params.iter().zip(&run.args) {
        parts.extend(as_float(arg).map(|it| match it.is_nan() {
            true => format!("{0} != {0}", param.name),
            false => format!("{} == {}", param.name, float_literal(it, param.ty)),
        }));
    }
    parts.dedup();
    (!parts.is_empty()).then(|| parts.join(" && "))
}

fn as_float(value: &Value) -> Option<f64> {
    match *value {
        Value::F32(number) => Some(number.into()),
        Value::F64(number) => Some(number),
        _ => None,
    }
}

/// The length of a collection, or a number in its first item.
fn measure_collection(
    place: &str,
    ty: Type,
    value: &Value,
    which: usize,
) -> Option<(String, IntTy, i128)> {
    let (len, first, field) = match ty {
        Type::Rows => ("vec_len<Row>(@)", "vec_field<Row>(@, 0usize, \"id\")", 0),
        Type::Spans => ("vec_len<Span>(@)", "vec_get<Span>(@, 0usize).hi", 1),
        Type::Words => (
            "vec_len<string>(@)",
            "str_len_bytes(vec_str_at(@, 0usize))",
            0,
        ),
        Type::Counts => ("map_len(@)", "map_value_at(@, 0usize)", 1),
        Type::Table => (
            "map_len<i64, i64>(@)",
            "map_value_at<i64, i64>(@, 0usize)",
            1,
        ),
        Type::Set => ("set_len<i64>(@)", "set_key_at<i64>(@, 0usize)", 0),
        _ => return None,
    };
    let part = |of: &Value, at: usize| match of {
        Value::Adt { fields, .. } => fields[at].clone(),
        other => other.clone(),
    };
    let Value::Vec { items, .. } = part(value, 0) else {
        return None;
    };
    if which == 0 {
        return Some((len.replace('@', place), IntTy::Usize, items.len() as i128));
    }
    let number = match items.first().map(|item| part(item, field)) {
        Some(Value::Int(number)) => number,
        Some(Value::Text(text)) => text.len() as i128,
        _ => 0,
    };
    let term = format!("(if {len} > 0usize {{ {first} }} else {{ 0 }})");
    Some((term.replace('@', place), IntTy::I64, number))
}

/// One of two integer terms over `place` that cannot fail, with its type and its value for `value`.
fn measure(place: &str, ty: Type, value: &Value, which: usize) -> Option<(String, IntTy, i128)> {
    let (term, ty, number) = match (ty, value) {
        _ if ty.is_collection() => return measure_collection(place, ty, value, which),
        (Type::Int(_), &Value::Int(number)) => (place.to_owned(), ty, number),
        (_, &Value::Bool(truth)) => (
            format!("(if {place} {{ 1 }} else {{ 0 }})"),
            I64,
            truth.into(),
        ),
        (_, &Value::Char(character)) => (
            format!("(if {place} < 'b' {{ 1 }} else {{ 0 }})"),
            I64,
            (character < 'b').into(),
        ),
        (_, Value::Text(text)) if which == 0 => {
            (format!("string_len({place})"), I64, text.len() as i128)
        }
        (_, Value::Text(text)) => (
            format!("string_len_chars({place})"),
            I64,
            text.chars().count() as i128,
        ),
        (Type::Slice, Value::Bytes(bytes)) => {
            (format!("byte_len({place})"), USIZE, bytes.len() as i128)
        }
        (Type::Bytes, Value::Bytes(bytes)) if which == 0 => (
            format!("byte_len(bytes_as_slice({place}))"),
            USIZE,
            bytes.len() as i128,
        ),
        (Type::Bytes, Value::Bytes(bytes)) => {
            let term = format!(
                "(match byte_get(bytes_as_slice({place}), 1usize) {{ Option::Some {{ value }} => i64_from_u8(value), _ => -1, }})"
            );
            (term, I64, bytes.get(1).map_or(-1, |&byte| byte.into()))
        }
        (_, Value::Vec { items, .. }) if which == 0 => {
            (format!("vec_len<i64>({place})"), USIZE, items.len() as i128)
        }
        (_, Value::Vec { items, .. }) => {
            let first = items
                .first()
                .and_then(|first| measure("", I64, first, 0))
                .map_or(0, |(.., number)| number);
            (
                format!(
                    "(if vec_len<i64>({place}) > 0usize {{ vec_get<i64>({place}, 0usize) }} else {{ 0 }})"
                ),
                I64,
                first,
            )
        }
        (_, Value::Adt { fields, .. }) if ty.cases().is_empty() => {
            let index = which % fields.len();
            let (field, ty) = ty.fields()[index];
            return measure(&format!("{place}.{field}"), ty, &fields[index], 0);
        }
        (_, Value::Adt { case, fields }) => {
            return Some(measure_variant(place, ty, *case as usize, fields));
        }
        _ => return None,
    };
    let Type::Int(int) = ty else { unreachable!() };
    Some((term, int, number))
}

/// The first field of the case as an `i64`, or else a number for the case.
fn measure_variant(place: &str, ty: Type, case: usize, values: &[Value]) -> (String, IntTy, i128) {
    let arm = |(index, (name, fields)): (usize, &(&str, Fields))| {
        let pattern: String = fields
            .iter()
            .map(|(field, _)| format!("{field}, "))
            .collect();
        let value = match fields.first() {
            None => (index + 100).to_string(),
            Some(&(field, I64)) => field.to_owned(),
            Some((field, ty)) => format!("i64_from_{}({field})", ty.name()),
        };
        format!("{}::{name} {{ {pattern}}} => {value}, ", ty.bare_name())
    };
    let arms: String = ty.cases().iter().enumerate().map(arm).collect();
    let number = match values.first() {
        Some(&Value::Int(number)) => number,
        _ => case as i128 + 100,
    };
    (format!("(match {place} {{ {arms}}})"), IntTy::I64, number)
}
