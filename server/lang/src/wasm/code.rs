//! One Wasm function: its locals, its labels and its contract guards.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use wasm_encoder::{
    BlockType, Encode, Instruction, InstructionSink, MemArg, MemArgTarget, ValType,
};

use super::layout::Layout;
use super::{Emitted, Emitter, MAX_MODULE_BYTES, NoArtifact};
use crate::hir::{Clause, Function, LocalId, Ty};

/// One byte, at the address on the stack.
pub(super) const BYTE: MemArg = MemArg {
    offset: 0,
    align: 0,
    target: MemArgTarget::Memory(0),
    ordering: None,
};

pub(super) struct Code<'e, 'p> {
    pub emitter: &'e mut Emitter<'p>,
    pub function: &'p Function,
    /// The block that a `return` leaves, with the result.
    pub exit: Label,
    /// Where `break` and `continue` go, innermost last.
    pub loops: Vec<(Label, Label)>,
    bytes: Vec<u8>,
    /// The type of each Wasm local, parameters first.
    slots: Vec<ValType>,
    param_slots: usize,
    locals: FxHashMap<LocalId, Rc<[u32]>>,
    spare: FxHashMap<ValType, Vec<u32>>,
    depth: u32,
}

/// An open block, by how many stand around it.
#[derive(Clone, Copy)]
pub(super) struct Label(u32);

impl<'e, 'p> Code<'e, 'p> {
    pub fn new(emitter: &'e mut Emitter<'p>, function: &'p Function) -> Emitted<Self> {
        let mut code = Self {
            emitter,
            function,
            exit: Label(0),
            loops: Vec::new(),
            bytes: Vec::new(),
            slots: Vec::new(),
            param_slots: 0,
            locals: FxHashMap::default(),
            spare: FxHashMap::default(),
            depth: 0,
        };
        for param in 0..function.param_count {
            code.local(LocalId(param as u32))?;
        }
        code.param_slots = code.slots.len();
        Ok(code)
    }

    pub fn function(mut self) -> Emitted {
        let function = self.function;
        for param in function.params() {
            if function.needs_cleanup
                && self.emitter.is_live
                && self.layout(param.ty)?.has_finalizer
            {
                return Err(NoArtifact::needs(
                    function,
                    "the host to release a resource",
                ));
            }
        }
        self.guard(&function.requires)?;
        self.exit = self.open_block(function.return_ty)?;
        self.expr(function.body)?;
        self.close();
        if !function.ensures.is_empty() {
            let result = self.local(function.result)?;
            self.set(&result);
            self.guard(&function.ensures)?;
            self.get(&result);
        }
        self.finish()
    }

    fn guard(&mut self, clauses: &[Clause]) -> Emitted {
        for clause in clauses {
            self.expr(clause.expr)?;
            self.op().i32_eqz();
            self.trap_if();
        }
        Ok(())
    }

    pub fn finish(mut self) -> Emitted {
        let results = self.layout(self.function.return_ty)?;
        self.op().end();
        let (params, locals) = self.slots.split_at(self.param_slots);
        let ty = self.emitter.type_index(params, &results.slots);
        self.emitter.functions.function(ty);
        let mut body = wasm_encoder::Function::new_with_locals_types(locals.iter().copied());
        self.emitter.code.function(body.raw(self.bytes));
        Ok(())
    }

    pub fn require_room(&self) -> Emitted {
        if self.bytes.len() + self.emitter.code.byte_len() + self.emitter.data.len()
            > MAX_MODULE_BYTES
        {
            return Err(NoArtifact::needs(
                self.function,
                "a module of more than 64 MiB",
            ));
        }
        Ok(())
    }

    pub fn op(&mut self) -> InstructionSink<'_> {
        InstructionSink::new(&mut self.bytes)
    }

    pub fn instruction(&mut self, instruction: &Instruction<'_>) {
        instruction.encode(&mut self.bytes);
    }

    pub fn trap_if(&mut self) {
        self.op().if_(BlockType::Empty).unreachable().end();
    }

    pub fn layout(&mut self, ty: Ty) -> Emitted<Rc<Layout>> {
        self.emitter.layout(ty, self.function)
    }

    pub fn local(&mut self, local: LocalId) -> Emitted<Rc<[u32]>> {
        if let Some(slots) = self.locals.get(&local) {
            return Ok(slots.clone());
        }
        let layout = self.layout(self.function.local(local).ty)?;
        let slots: Rc<[u32]> = layout.slots.iter().map(|&ty| self.fresh(ty)).collect();
        self.locals.insert(local, slots.clone());
        Ok(slots)
    }

    fn fresh(&mut self, ty: ValType) -> u32 {
        self.slots.push(ty);
        self.slots.len() as u32 - 1
    }

    /// Lends `emit` one Wasm local of each of `types`.
    pub fn with_scratch<T>(
        &mut self,
        types: &[ValType],
        emit: impl FnOnce(&mut Self, &[u32]) -> T,
    ) -> T {
        let scratch: Vec<_> = types
            .iter()
            .map(|&ty| {
                self.spare
                    .get_mut(&ty)
                    .and_then(Vec::pop)
                    .unwrap_or_else(|| self.fresh(ty))
            })
            .collect();
        let result = emit(self, &scratch);
        types
            .iter()
            .zip(scratch)
            .for_each(|(&ty, slot)| self.spare.entry(ty).or_default().push(slot));
        result
    }

    /// Takes values of `types` off the stack, and lends `emit` the locals that now hold them.
    pub fn with_popped<T>(
        &mut self,
        types: &[ValType],
        emit: impl FnOnce(&mut Self, &[u32]) -> T,
    ) -> T {
        self.with_scratch(types, |code, slots| {
            code.set(slots);
            emit(code, slots)
        })
    }

    pub fn get(&mut self, slots: &[u32]) {
        for &slot in slots {
            self.op().local_get(slot);
        }
    }

    pub fn set(&mut self, slots: &[u32]) {
        for &slot in slots.iter().rev() {
            self.op().local_set(slot);
        }
    }

    pub fn zeros(&mut self, types: &[ValType]) {
        for ty in types {
            match ty {
                ValType::I64 => self.op().i64_const(0),
                ValType::F32 => self.op().f32_const(0.0.into()),
                ValType::F64 => self.op().f64_const(0.0.into()),
                _ => self.op().i32_const(0),
            };
        }
    }

    pub fn open_block(&mut self, result: Ty) -> Emitted<Label> {
        let ty = self.block_type(result)?;
        self.op().block(ty);
        Ok(self.opened())
    }

    pub fn open_if(&mut self, result: Ty) -> Emitted {
        let ty = self.block_type(result)?;
        self.op().if_(ty);
        self.opened();
        Ok(())
    }

    pub fn open_loop(&mut self) -> Label {
        self.op().loop_(BlockType::Empty);
        self.opened()
    }

    fn opened(&mut self) -> Label {
        self.depth += 1;
        Label(self.depth)
    }

    pub fn close(&mut self) {
        self.depth -= 1;
        self.op().end();
    }

    pub fn jump(&mut self, label: Label) {
        let relative = self.depth - label.0;
        self.op().br(relative);
    }

    pub fn jump_unless(&mut self, label: Label) {
        let relative = self.depth - label.0;
        self.op().i32_eqz().br_if(relative);
    }

    fn block_type(&mut self, result: Ty) -> Emitted<BlockType> {
        Ok(match self.layout(result)?.slots.as_slice() {
            [] => BlockType::Empty,
            &[only] => BlockType::Result(only),
            several => BlockType::FunctionType(self.emitter.type_index(&[], several)),
        })
    }
}
