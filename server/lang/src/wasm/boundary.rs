//! What the host calls. Proofs cover only values of the parameter types, so anything else traps.

use rustc_hash::FxHashSet;

use super::code::Code;
use super::{Emitted, Emitter, NoArtifact, PAGE_BYTES};
use crate::hir::{AdtId, FuncId, Function, FunctionKind, LocalId, Scalar, Ty};

impl Emitter<'_> {
    /// Asks for the invariants that the entry point of `export` will run.
    pub(super) fn request_invariants(&mut self, export: &Function) -> Emitted {
        if export.kind != FunctionKind::Plain {
            return Err(NoArtifact(format!(
                "`{}` is generic or imported, so it cannot be exported",
                export.name
            )));
        }
        let mut pending: Vec<_> = export
            .params()
            .iter()
            .map(|param| (param.ty, true))
            .chain([(export.return_ty, false)])
            .collect();
        let mut seen = FxHashSet::default();
        while let Some((ty, is_argument)) = pending.pop() {
            match ty {
                Ty::Slice | Ty::Array(_) => self.exports_memory = true,
                Ty::Adt(adt) if seen.insert((adt, is_argument)) => {
                    let adt = self.program.adt(adt);
                    adt.invariant
                        .filter(|_| is_argument)
                        .map(|invariant| self.index_of(invariant));
                    pending.extend(
                        adt.cases
                            .iter()
                            .flat_map(|case| &case.fields)
                            .map(|field| (field.ty, is_argument)),
                    );
                }
                _ => {}
            }
        }
        Ok(())
    }
}

impl Code<'_, '_> {
    pub fn entry_point(mut self, id: FuncId) -> Emitted {
        let mut args = Vec::new();
        for (param, local) in self.function.params().iter().zip((0..).map(LocalId)) {
            let slots = self.local(local)?;
            self.require_valid(param.ty, &slots)?;
            args.extend_from_slice(&slots);
        }
        self.get(&args);
        let index = self.emitter.index_of(id);
        self.op().call(index);
        self.finish()
    }

    fn require_valid(&mut self, ty: Ty, slots: &[u32]) -> Emitted {
        self.require_room()?;
        match ty {
            Ty::BOOL => self.require_below(slots[0], 2),
            Ty::U8 => self.require_below(slots[0], 256),
            Ty::Scalar(Scalar::Char) => self.require_char(slots[0]),
            Ty::Slice => {
                self.op().local_get(slots[1]).i64_extend_i32_u();
                self.require_in_memory(slots[0]);
            }
            Ty::Array(length) => {
                self.op().i64_const(length.into());
                self.require_in_memory(slots[0]);
            }
            Ty::Adt(adt) => self.require_valid_fields(adt, slots)?,
            _ => {}
        }
        Ok(())
    }

    fn require_valid_fields(&mut self, adt: AdtId, slots: &[u32]) -> Emitted {
        let (cases, layout) = (
            &self.emitter.program.adt(adt).cases,
            self.layout(Ty::Adt(adt))?,
        );
        if layout.has_tag {
            self.require_below(slots[0], cases.len() as i32);
        }
        for ((case, ranges), index) in cases
            .iter()
            .zip(&layout.fields)
            .zip(0..)
            .filter(|((case, _), _)| !case.fields.is_empty())
        {
            let other_case = self.open_block(Ty::Unit)?;
            if layout.has_tag {
                self.op().local_get(slots[0]).i32_const(index).i32_eq();
                self.jump_unless(other_case);
            }
            for (field, range) in case.fields.iter().zip(ranges) {
                self.require_valid(field.ty, &slots[range.clone()])?;
            }
            self.close();
        }
        self.check_invariant(Ty::Adt(adt), slots);
        Ok(())
    }

    fn require_below(&mut self, slot: u32, bound: i32) {
        self.op().local_get(slot).i32_const(bound).i32_ge_u();
        self.trap_if();
    }

    /// Takes the length from the stack.
    fn require_in_memory(&mut self, address: u32) {
        self.op().local_get(address).i64_extend_i32_u().i64_add();
        self.op()
            .memory_size(0)
            .i64_extend_i32_u()
            .i64_const(PAGE_BYTES as i64)
            .i64_mul()
            .i64_gt_u();
        self.trap_if();
    }
}
