//! From the solver's definition of a predicate to a hint. A conjunct that holds anything else is left out.

use semaprax_vcgen::ir::{Expr, Op};

use crate::hints::simplify;

const LARGEST: usize = 2_000;
const DEEPEST: usize = 200;

enum Form<'a> {
    Atom(&'a str),
    List(Vec<Form<'a>>),
}

type Scope<'a> = Vec<(&'a str, Option<Expr>)>;

pub fn definition(text: &str, predicate: &str, columns: &[Expr]) -> Option<Expr> {
    let spaced = text.replace('(', " ( ").replace(')', " ) ");
    let Form::List(definitions) = read(&mut spaced.split_whitespace().peekable(), 0)? else {
        return None;
    };
    definitions.iter().find_map(|form| {
        let Form::List(parts) = form else { return None };
        let [
            Form::Atom("define-fun"),
            Form::Atom(name),
            Form::List(params),
            _,
            body,
        ] = &parts[..]
        else {
            return None;
        };
        let scope = params
            .iter()
            .zip(columns)
            .filter_map(|(param, column)| Some((binding(param)?.0, Some(column.clone()))));
        convert(body, &mut scope.collect(), true)
            .filter(|it| *name == predicate && !it.is_larger_than(LARGEST))
            .map(|it| simplify(&it))
    })
}

fn read<'a>(
    words: &mut std::iter::Peekable<impl Iterator<Item = &'a str>>,
    depth: usize,
) -> Option<Form<'a>> {
    let word = words.next().filter(|_| depth < DEEPEST)?;
    if word != "(" {
        return Some(Form::Atom(word));
    }
    let mut forms = Vec::new();
    while words.next_if_eq(&")").is_none() {
        forms.push(read(words, depth + 1)?);
    }
    Some(Form::List(forms))
}

fn binding<'f, 'a>(form: &'f Form<'a>) -> Option<(&'a str, &'f Form<'a>)> {
    match form {
        Form::List(pair) if let [Form::Atom(name), value] = &pair[..] => Some((name, value)),
        _ => None,
    }
}

fn convert<'a>(form: &Form<'a>, scope: &mut Scope<'a>, is_conjunct: bool) -> Option<Expr> {
    let (head, operands) = match form {
        Form::Atom(word) => {
            let constant = word
                .parse()
                .map(Expr::Int)
                .or_else(|_| word.parse().map(Expr::Bool));
            return constant
                .ok()
                .or_else(|| scope.iter().rfind(|it| it.0 == *word)?.1.clone());
        }
        Form::List(parts) if let [Form::Atom(head), operands @ ..] = &parts[..] => {
            (*head, operands)
        }
        Form::List(_) => return None,
    };
    if let ("let", [Form::List(bindings), body]) = (head, operands) {
        let values: Vec<_> = bindings
            .iter()
            .filter_map(binding)
            .map(|(name, value)| (name, convert(value, scope, false)))
            .collect();
        scope.extend(values);
        return convert(body, scope, is_conjunct);
    }
    let is_split = is_conjunct && head == "and";
    let each = operands
        .iter()
        .map(|it| convert(it, scope, is_split).or(is_split.then_some(true.into())));
    let values = each.collect::<Option<Vec<_>>>()?;
    let fold = |op: Op| values.iter().cloned().reduce(|a, b| op.clone().of([a, b]));
    match (head, &values[..]) {
        ("-", [Expr::Int(value)]) => Some(Expr::Int(-value)),
        ("-", [a]) => Some(Expr::Int(0) - a),
        ("not", [a]) => Some(!a.clone()),
        ("<=", [a, b]) | (">=", [b, a]) => Some(a.le(b)),
        ("<", [a, b]) | (">", [b, a]) => Some(a.lt(b)),
        ("=", [a, b]) => Some(a.equals(b)),
        // The solver's remainder is never negative.
        ("mod", [a, b @ Expr::Int(1..)]) => Some((a.clone() % b + b) % b),
        ("+", _) => fold(Op::Add),
        ("-", _) => fold(Op::Sub),
        ("*", _) => fold(Op::Mul),
        ("and", _) => fold(Op::And),
        ("or", _) => fold(Op::Or),
        _ => None,
    }
}
