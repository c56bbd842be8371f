//! Wrong bodies to try: a constant, a parameter, or one small change.

use semaprax_lang::hir::{BinaryOp, ExprId, ExprKind, FuncId, Function, Literal, Scalar, Span, Ty};

use crate::Analysis;

/// Replaces the source in `span` with `text`.
#[derive(Clone)]
pub struct Mutation {
    pub span: Span,
    pub text: String,
    pub is_whole_body: bool,
    /// The expression that the change is in.
    pub within: Span,
}

const MOST_SMALL_CHANGES: usize = 24;
const MOST_CONSTANTS: usize = 6;

/// The most telling first.
pub fn of(analysis: &Analysis, id: FuncId) -> Vec<Mutation> {
    let function = analysis.function(id);
    let body = function.expr(function.body).span;
    let params = function
        .params()
        .iter()
        .filter(|param| param.ty == function.return_ty);
    let values = constants(analysis, function)
        .into_iter()
        .chain(params.map(|param| param.name.clone()));
    let wholes = values.map(|value| Mutation {
        span: body,
        text: format!("{{ {value} }}"),
        is_whole_body: true,
        within: body,
    });

    let small: Vec<_> = parts(function, function.body)
        .flat_map(|part| small_changes(analysis, function, part))
        .collect();
    // Spread over the whole of a long body.
    let step = small.len().div_ceil(MOST_SMALL_CHANGES).max(1);
    wholes.chain(small.into_iter().step_by(step)).collect()
}

/// The expression and all inside it, in source order.
pub fn parts(function: &Function, id: ExprId) -> impl Iterator<Item = ExprId> + use<'_> {
    let mut pending = vec![id];
    std::iter::from_fn(move || {
        let next = pending.pop()?;
        pending.extend(function.children(next).into_iter().rev());
        Some(next)
    })
}

fn constants(analysis: &Analysis, function: &Function) -> Vec<String> {
    let mut found: Vec<_> = match function.return_ty {
        Ty::Scalar(Scalar::Bool) => vec!["false".to_owned(), "true".to_owned()],
        Ty::Scalar(Scalar::Int(ty)) => {
            ([0, 1, -1].into_iter().filter(|&number| ty.contains(number)))
                .map(|number| format!("{number}{}", ty.suffix()))
                .collect()
        }
        _ => Vec::new(),
    };
    for expr in function
        .exprs
        .iter()
        .filter(|expr| expr.ty == function.return_ty)
    {
        let is_constant = match &expr.kind {
            ExprKind::Construct { fields, .. } => (fields.iter())
                .all(|&(_, field)| matches!(function.expr(field).kind, ExprKind::Literal(_))),
            kind => matches!(kind, ExprKind::Literal(_)),
        };
        let text = analysis.text(function.module, expr.span);
        if is_constant
            && found.len() < MOST_CONSTANTS
            && !text.contains('\n')
            && !found.iter().any(|known| known == text)
        {
            found.push(text.to_owned());
        }
    }
    found
}

fn small_changes(analysis: &Analysis, function: &Function, id: ExprId) -> Vec<Mutation> {
    use BinaryOp::{Add, And, Div, Eq, Ge, Gt, Le, Lt, Mul, Ne, Or, Rem, Sub};
    let within = function.expr(id).span;
    let change = |span, text: String| Mutation {
        span,
        text,
        is_whole_body: false,
        within,
    };
    match (&function.expr(id).kind, function.expr(id).ty) {
        (&ExprKind::Binary(op, left, right), _) => {
            let between = Span {
                start: function.expr(left).span.end,
                end: function.expr(right).span.start,
            };
            let text = analysis.text(function.module, between);
            let Some(at) = text.find(op.symbol()).filter(|_| !text.contains("//")) else {
                return Vec::new();
            };
            let start = between.start + at as u32;
            let symbol = Span {
                start,
                end: start + op.symbol().len() as u32,
            };
            let others: &[_] = match op {
                Add => &[Sub],
                Sub => &[Add],
                Mul => &[Div],
                Div => &[Rem],
                Rem => &[Div],
                Lt => &[Ge, Le],
                Le => &[Gt, Lt],
                Gt => &[Le, Ge],
                Ge => &[Lt, Gt],
                Eq => &[Ne],
                Ne => &[Eq],
                And => &[Or],
                Or => &[And],
            };
            others
                .iter()
                .map(|other| change(symbol, other.symbol().to_owned()))
                .collect()
        }
        (&ExprKind::Literal(Literal::Int(number)), Ty::Scalar(Scalar::Int(ty)))
            if number >= 0 && ty.contains(number + 1) =>
        {
            vec![change(within, format!("{}{}", number + 1, ty.suffix()))]
        }
        (ExprKind::Literal(Literal::Bool(truth)), _) => vec![change(within, (!truth).to_string())],
        _ => Vec::new(),
    }
}
