//! The Wasm emitter: a core module that imports nothing and traps on any failure.
//!
//! Values live in Wasm locals, flattened as [`layout`] describes. Memory holds only the bytes behind
//! slices and arrays, and no code writes to it.

mod arithmetic;
mod boundary;
mod code;
mod control;
mod expr;
mod layout;

use std::fmt;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use wasm_encoder::{
    CodeSection, ConstExpr, DataSection, ExportKind, ExportSection, FunctionSection, MemorySection,
    MemoryType, TypeSection, ValType,
};

use self::code::Code;
use crate::hir::{FuncId, Function, FunctionKind, GapKind, Program};

/// The first page is the host's, for the slices that it passes in. Array literals follow it.
const PAGE_BYTES: usize = 65_536;
const MAX_MODULE_BYTES: usize = 64 << 20;

/// Holds every function of the modules that `exports` come from, and all that those call.
pub fn emit(program: &Program, exports: &[(String, FuncId)]) -> Result<Vec<u8>, NoArtifact> {
    let wasm = crate::with_deep_stack(|| Emitter::new(program).module(exports))?;
    match wasmparser::validate(&wasm) {
        Ok(_) => Ok(wasm),
        Err(error) => Err(NoArtifact(format!(
            "the module is past a limit of Wasm: {}",
            error.message()
        ))),
    }
}

/// Why a program has no Wasm module.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NoArtifact(String);

impl NoArtifact {
    fn needs(function: &Function, what: impl fmt::Display) -> Self {
        Self(format!(
            "`{}` needs {what}, which the Wasm emitter does not support",
            function.name
        ))
    }
}

impl fmt::Display for NoArtifact {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for NoArtifact {}

type Emitted<T = ()> = Result<T, NoArtifact>;

struct Emitter<'p> {
    program: &'p Program,
    layouts: layout::Layouts,
    types: TypeSection,
    type_indices: FxHashMap<(Vec<ValType>, Vec<ValType>), u32>,
    functions: FunctionSection,
    code: CodeSection,
    /// By function index, with those not yet compiled at the end.
    order: Vec<FuncId>,
    indices: FxHashMap<FuncId, u32>,
    /// Whether an export can reach the function being compiled.
    is_live: bool,
    data: Vec<u8>,
    addresses: FxHashMap<Arc<[u8]>, i32>,
    has_memory: bool,
    exports_memory: bool,
}

impl<'p> Emitter<'p> {
    fn new(program: &'p Program) -> Self {
        Self {
            program,
            layouts: layout::Layouts::default(),
            types: TypeSection::new(),
            type_indices: FxHashMap::default(),
            functions: FunctionSection::new(),
            code: CodeSection::new(),
            order: Vec::new(),
            indices: FxHashMap::default(),
            is_live: true,
            data: Vec::new(),
            addresses: FxHashMap::default(),
            has_memory: false,
            exports_memory: false,
        }
    }

    fn module(mut self, exports: &[(String, FuncId)]) -> Emitted<Vec<u8>> {
        let program = self.program;
        for &(_, id) in exports {
            self.index_of(id);
            self.request_invariants(program.function(id))?;
        }
        self.compile_pending()?;

        self.is_live = false;
        let modules: FxHashSet<_> = exports
            .iter()
            .map(|&(_, id)| program.function(id).module)
            .collect();
        for id in program.function_ids() {
            let function = program.function(id);
            if function.kind == FunctionKind::Plain && modules.contains(&function.module) {
                self.index_of(id);
            }
        }
        self.compile_pending()?;

        let mut exported = ExportSection::new();
        for (name, id) in exports {
            exported.export(name, ExportKind::Func, self.functions.len());
            Code::new(&mut self, program.function(*id))?.entry_point(*id)?;
        }
        Ok(self.finish(exported))
    }

    fn compile_pending(&mut self) -> Emitted {
        while let Some(&id) = self.order.get(self.functions.len() as usize) {
            let function = self.program.function(id);
            if let Some(gap) = &function.gap {
                return Err(match gap.kind {
                    GapKind::Unsupported => NoArtifact::needs(function, &gap.what),
                    GapKind::MissingDependency => NoArtifact(format!(
                        "`{}` needs {}, which is missing",
                        function.name, gap.what
                    )),
                    GapKind::CompileError => {
                        NoArtifact(format!("`{}` does not compile", function.name))
                    }
                });
            }
            Code::new(self, function)?.function()?;
        }
        Ok(())
    }

    fn finish(self, mut exports: ExportSection) -> Vec<u8> {
        let mut module = wasm_encoder::Module::new();
        module.section(&self.types).section(&self.functions);
        if self.has_memory {
            let minimum = 1 + self.data.len().div_ceil(PAGE_BYTES) as u64;
            module.section(MemorySection::new().memory(MemoryType {
                minimum,
                maximum: None,
                memory64: false,
                shared: false,
                page_size_log2: None,
            }));
        }
        if self.exports_memory {
            exports.export("memory", ExportKind::Memory, 0);
        }
        module.section(&exports).section(&self.code);
        if !self.data.is_empty() {
            module.section(DataSection::new().active(
                0,
                &ConstExpr::i32_const(PAGE_BYTES as i32),
                self.data,
            ));
        }
        module.finish()
    }

    /// Also asks for the function to be compiled.
    fn index_of(&mut self, id: FuncId) -> u32 {
        *self.indices.entry(id).or_insert_with(|| {
            self.order.push(id);
            self.order.len() as u32 - 1
        })
    }

    fn type_index(&mut self, params: &[ValType], results: &[ValType]) -> u32 {
        *self
            .type_indices
            .entry((params.to_vec(), results.to_vec()))
            .or_insert_with(|| {
                self.types
                    .ty()
                    .function(params.iter().copied(), results.iter().copied());
                self.types.len() - 1
            })
    }

    fn address_of(&mut self, bytes: &Arc<[u8]>) -> i32 {
        *self.addresses.entry(bytes.clone()).or_insert_with(|| {
            self.data.extend_from_slice(bytes);
            (PAGE_BYTES + self.data.len() - bytes.len()) as i32
        })
    }
}
