use std::sync::Arc;

use semaprax_lang::hir::{AdtKind, FuncId, IntTy, Program, Scalar, Ty};
use semaprax_lang::value::Value;
use semaprax_lang::wasm::{self, NoArtifact};
use wasmi::{Config, Engine, Instance, Module, Store, TrapCode, Val};

const FUEL: u64 = 20_000_000;

/// A program's Wasm module in a real engine, called with the interpreter's values.
pub struct WasmModule<'p> {
    program: &'p Program,
    store: Store<()>,
    instance: Instance,
    ran_out: bool,
}

impl<'p> WasmModule<'p> {
    pub fn new(program: &'p Program, exports: &[FuncId]) -> Result<Self, NoArtifact> {
        let exports: Vec<_> = exports
            .iter()
            .map(|&id| (program.function(id).id.clone(), id))
            .collect();
        let engine = Engine::new(Config::default().consume_fuel(true));
        let module = Module::new(&engine, wasm::emit(program, &exports)?).unwrap();
        let mut store = Store::new(&engine, ());
        store.set_fuel(FUEL).unwrap();
        let instance = Instance::new(&mut store, &module, &[]).unwrap();
        Ok(Self {
            program,
            store,
            instance,
            ran_out: false,
        })
    }

    /// Whether the last call trapped only because it took too long.
    pub fn ran_out(&self) -> bool {
        self.ran_out
    }

    /// `None` is a trap.
    pub fn call(&mut self, id: FuncId, args: &[Value]) -> Option<Value> {
        let function = self.program.function(id);
        let (mut slots, mut bytes) = (Vec::new(), Vec::new());
        for (param, arg) in function.params().iter().zip(args) {
            self.flatten(param.ty, Some(arg), &mut slots, &mut bytes);
        }
        if let Some(memory) = self.instance.get_memory(&self.store, "memory") {
            memory.write(&mut self.store, 0, &bytes).unwrap();
        }
        let mut results = Vec::new();
        self.flatten(function.return_ty, None, &mut results, &mut Vec::new());
        let export = self.instance.get_func(&self.store, &function.id).unwrap();
        self.store.set_fuel(FUEL).unwrap();
        let outcome = export.call(&mut self.store, &slots, &mut results);
        self.ran_out =
            matches!(&outcome, Err(it) if it.as_trap_code() == Some(TrapCode::OutOfFuel));
        match outcome {
            Ok(()) => Some(self.gather(function.return_ty, &mut results.iter())),
            Err(error) if error.as_trap_code().is_some() => None,
            Err(error) => panic!("{error}"),
        }
    }

    /// With no value, gives zeros.
    fn flatten(&self, ty: Ty, value: Option<&Value>, slots: &mut Vec<Val>, bytes: &mut Vec<u8>) {
        let number = match value {
            Some(&Value::Int(number)) => number as i64,
            Some(&Value::Bool(truth)) => truth.into(),
            Some(&Value::Char(character)) => character as i64,
            Some(&Value::F32(float)) => float.to_bits().into(),
            Some(&Value::F64(float)) => float.to_bits() as i64,
            Some(&Value::Adt { case, .. }) => case.into(),
            _ => bytes.len() as i64,
        };
        match ty {
            Ty::I64 | Ty::USIZE => slots.push(Val::I64(number)),
            Ty::Scalar(Scalar::F32) => slots.push(f32::from_bits(number as u32).into()),
            Ty::Scalar(Scalar::F64) => slots.push(f64::from_bits(number as u64).into()),
            Ty::Adt(adt)
                if matches!(self.program.adt(adt).kind, AdtKind::Record | AdtKind::Class) => {}
            _ => slots.push(Val::I32(number as i32)),
        }
        match (ty, value) {
            (Ty::Slice | Ty::Array(_), Some(Value::Bytes(content))) => {
                slots.extend((ty == Ty::Slice).then_some(Val::I32(content.len() as i32)));
                bytes.extend(content.iter());
            }
            (Ty::Adt(adt), _) => {
                for (case, index) in self.program.adt(adt).cases.iter().zip(0..) {
                    let values = match value {
                        Some(Value::Adt { fields, .. }) if number == index => fields.as_slice(),
                        _ => &[],
                    };
                    for (position, field) in case.fields.iter().enumerate() {
                        self.flatten(field.ty, values.get(position), slots, bytes);
                    }
                }
            }
            _ => {}
        }
    }

    fn gather(&self, ty: Ty, slots: &mut std::slice::Iter<'_, Val>) -> Value {
        if let Ty::Adt(adt) = ty {
            let adt = self.program.adt(adt);
            let case = if adt.kind == AdtKind::Variant {
                slots.next().unwrap().i32().unwrap() as u32
            } else {
                0
            };
            let gather_case = |case: &semaprax_lang::hir::Case| {
                case.fields
                    .iter()
                    .map(|field| self.gather(field.ty, slots))
                    .collect()
            };
            let mut cases: Vec<Vec<Value>> = adt.cases.iter().map(gather_case).collect();
            return Value::Adt {
                case,
                fields: Arc::new(cases.swap_remove(case as usize)),
            };
        }
        match (ty, slots.next().unwrap()) {
            (Ty::I64, &Val::I64(number)) => Value::Int(number.into()),
            (Ty::USIZE, &Val::I64(number)) => Value::Int((number as u64).into()),
            (Ty::Scalar(Scalar::Int(IntTy::I32 | IntTy::U8)), &Val::I32(number)) => {
                Value::Int(number.into())
            }
            (Ty::BOOL, &Val::I32(number @ (0 | 1))) => Value::Bool(number == 1),
            (Ty::Scalar(Scalar::Char), &Val::I32(number)) => {
                Value::Char(char::from_u32(number as u32).unwrap())
            }
            (_, &Val::F32(float)) => Value::F32(float.into()),
            (_, &Val::F64(float)) => Value::F64(float.into()),
            (_, slot) => panic!("{slot:?} is no {ty:?}"),
        }
    }
}
