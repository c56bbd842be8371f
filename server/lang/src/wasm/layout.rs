//! How a value is flattened into Wasm values.
//!
//! | Type | Slots |
//! |---|---|
//! | `i64`, `usize`; floats | `i64`; their own |
//! | `i32`, `u8`, `bool`, `char`; a resource's handle; an array's address | `i32` |
//! | `Slice<u8>` | its address and its length, each an `i32` |
//! | record, class | those of its fields |
//! | variant | the index of its case as an `i32`, then the fields of every case |

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use wasm_encoder::ValType;

use super::{Emitted, Emitter, NoArtifact};
use crate::hir::{AdtId, AdtKind, Function, IntTy, Scalar, Ty};

/// Wasm's limit on the parameters or results of a function.
const MAX_SLOTS: usize = 1000;

pub(super) type Layouts = FxHashMap<Ty, Rc<Layout>>;

#[derive(Default)]
pub(super) struct Layout {
    pub slots: Vec<ValType>,
    /// Where each field lies among the slots, by case.
    pub fields: Vec<Vec<Range<usize>>>,
    pub has_tag: bool,
    /// It holds a resource that only the host can release.
    pub has_finalizer: bool,
}

impl Emitter<'_> {
    /// `user` is blamed if the type cannot be compiled.
    pub(super) fn layout(&mut self, ty: Ty, user: &Function) -> Emitted<Rc<Layout>> {
        if let Some(known) = self.layouts.get(&ty) {
            return Ok(known.clone());
        }
        let of = |slots| Layout {
            slots,
            ..Layout::default()
        };
        self.has_memory |= matches!(ty, Ty::Slice | Ty::Array(_));
        let layout = Rc::new(match ty {
            Ty::Scalar(scalar) => of(vec![slot(scalar)]),
            Ty::Array(_) => of(vec![ValType::I32]),
            Ty::Slice => of(vec![ValType::I32; 2]),
            Ty::Unit | Ty::Never => of(Vec::new()),
            Ty::Adt(adt) => self.adt_layout(adt, user)?,
            Ty::String | Ty::Str | Ty::Bytes | Ty::Vec(_) | Ty::Opaque => {
                return Err(NoArtifact::needs(
                    user,
                    format!("the type `{}`", self.program.type_name(ty)),
                ));
            }
        });
        self.layouts.insert(ty, layout.clone());
        Ok(layout)
    }

    fn adt_layout(&mut self, id: AdtId, user: &Function) -> Emitted<Layout> {
        let adt = self.program.adt(id);
        if adt.native.is_some() {
            let name = self.program.type_name(Ty::Adt(id));
            return Err(NoArtifact::needs(user, format!("the type `{name}`")));
        }
        let mut layout = Layout {
            has_tag: adt.kind == AdtKind::Variant,
            has_finalizer: adt.has_finalizer,
            ..Layout::default()
        };
        if matches!(adt.kind, AdtKind::Variant | AdtKind::Resource) {
            layout.slots.push(ValType::I32);
        }
        for case in &adt.cases {
            let mut fields = Vec::new();
            for field in &case.fields {
                let (start, inner) = (layout.slots.len(), self.layout(field.ty, user)?);
                layout.slots.extend(&inner.slots);
                layout.has_finalizer |= inner.has_finalizer;
                fields.push(start..layout.slots.len());
            }
            layout.fields.push(fields);
        }
        if layout.slots.len() > MAX_SLOTS {
            return Err(NoArtifact::needs(
                user,
                format!("`{}`, a type of more than {MAX_SLOTS} scalars", adt.name),
            ));
        }
        Ok(layout)
    }
}

fn slot(scalar: Scalar) -> ValType {
    match scalar {
        Scalar::Int(IntTy::I64 | IntTy::Usize) => ValType::I64,
        Scalar::Int(IntTy::I32 | IntTy::U8) | Scalar::Bool | Scalar::Char => ValType::I32,
        Scalar::F32 => ValType::F32,
        Scalar::F64 => ValType::F64,
    }
}
