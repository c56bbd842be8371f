//! Two programs as one, so that two versions can be compared.

use super::{AdtId, ExprKind, FuncId, FunctionKind, Program, Ty, TyId};

impl Program {
    /// Adds the functions and types of `other` after its own, each with `prefix` before its symbol.
    /// Its own keep their indices. The added ones' modules and spans still refer to `other`.
    pub fn append(&mut self, other: &Self, prefix: &str) {
        let [functions, adts, items] =
            [self.functions.len(), self.adts.len(), self.item_types.len()]
                .map(|count| count as u32);
        self.code = Default::default();
        let function = |id: &mut FuncId| id.0 += functions;
        let ty = |ty: &mut Ty| match ty {
            Ty::Adt(AdtId(id)) => *id += adts,
            Ty::Vec(item) if item.scalar().is_none() => *item = TyId(item.0 + items),
            _ => {}
        };
        for mut item in other.item_types.iter().copied() {
            ty(&mut item);
            self.item_types.push(item);
        }
        for mut adt in other.adts.iter().cloned() {
            let fields = adt.cases.iter_mut().flat_map(|case| &mut case.fields);
            fields
                .map(|field| &mut field.ty)
                .chain(&mut adt.type_args)
                .for_each(ty);
            adt.invariant.iter_mut().for_each(function);
            self.adts.push(adt);
        }
        for mut added in other.functions.iter().cloned() {
            added.symbol = format!("{prefix}{}", added.symbol).into();
            match &mut added.kind {
                FunctionKind::Instance { template } => function(template),
                FunctionKind::Invariant(AdtId(id)) => *id += adts,
                FunctionKind::Plain
                | FunctionKind::Template { .. }
                | FunctionKind::Closure
                | FunctionKind::Law
                | FunctionKind::Import => {}
            }
            ty(&mut added.return_ty);
            added.locals.iter_mut().for_each(|local| ty(&mut local.ty));
            for expr in &mut added.exprs {
                ty(&mut expr.ty);
                if let ExprKind::Call(callee, _) = &mut expr.kind {
                    function(callee);
                }
            }
            self.functions.push(added);
        }
    }
}
