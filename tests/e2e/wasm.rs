//! The Wasm module in a real engine, where generated programs seldom reach.

use std::sync::Arc;

use semaprax_lang::hir::{FuncId, FunctionKind, IntTy, Program};
use semaprax_lang::interp::Machine;
use semaprax_lang::value::Value;
use semaprax_tests::WasmModule;

use crate::frontend::compile_texts;

fn program(declarations: &str) -> Program {
    let compilation = compile_texts(&[format!("module m; {declarations}")]);
    assert!(
        !compilation.diagnostics.iter().any(|found| found.is_error()),
        "{:?}",
        compilation.diagnostics
    );
    compilation.program
}

fn named(program: &Program, name: &str) -> FuncId {
    program
        .function_ids()
        .find(|&id| program.function(id).name == name)
        .unwrap()
}

/// Calls every function with every pair of `values`, on both back ends.
fn assert_agreement(declarations: &str, values: &[Value]) {
    let program = program(declarations);
    let exports: Vec<_> = program
        .function_ids()
        .filter(|&id| program.function(id).kind == FunctionKind::Plain)
        .collect();
    let (mut module, mut machine) = (
        WasmModule::new(&program, &exports).unwrap(),
        Machine::new(&program, 1000),
    );
    for &id in &exports {
        for args in values
            .iter()
            .flat_map(|a| values.iter().map(|b| [a.clone(), b.clone()]))
        {
            let [actual, expected] = [module.call(id, &args), machine.call(id, &args).ok()]
                .map(|outcome| format!("{outcome:?}"));
            assert_eq!(
                actual, expected,
                "function {} on {args:?} in {declarations}",
                id.0
            );
        }
    }
}

fn operators(ty: &str, arithmetic: &[&str]) -> String {
    let comparisons = ["<", "<=", ">", ">=", "==", "!="].map(|op| (op, "bool"));
    let all = arithmetic
        .iter()
        .map(|&op| (op, ty))
        .chain(comparisons)
        .enumerate();
    all.map(|(index, (op, result))| {
        format!("fn f{index}(a: {ty}, b: {ty}) -> {result} {{ a {op} b }}\n")
    })
    .collect()
}

#[test]
fn every_integer_operation_agrees_at_the_edges_of_its_type() {
    for int in IntTy::ALL {
        let (ty, root) = (int.name(), int.max().isqrt());
        let edges = [
            int.min(),
            int.min() / 2,
            -root,
            0,
            7,
            255,
            root,
            0xd800,
            0xe000,
            0x11_0000,
            int.max() / 2,
            int.max(),
        ];
        let near = edges
            .into_iter()
            .flat_map(|edge| [edge - 1, edge, edge + 1]);
        let values: Vec<_> = near
            .filter(|&value| int.contains(value))
            .map(Value::Int)
            .collect();
        let others: &[_] = match int {
            IntTy::I64 => &[
                ("i64", "-a"),
                ("u8", "u8_from_i64(a)"),
                ("usize", "usize_from_i64(a)"),
                ("char", "char_from_i64(a)"),
                ("f64", "f64_from_i64(a)"),
            ],
            IntTy::I32 => &[("i32", "-a"), ("i64", "i64_from_i32(a)")],
            IntTy::U8 => &[
                ("i64", "i64_from_u8(a)"),
                ("usize", "usize_from_u8(a)"),
                ("char", "char_from_u8(a)"),
            ],
            IntTy::Usize => &[("i64", "i64_from_usize(a)")],
        };
        let others = others.iter().map(|(result, body)| {
            format!("fn to_{result}(a: {ty}, b: {ty}) -> {result} {{ {body} }}\n")
        });
        assert_agreement(
            &(operators(ty, &["+", "-", "*", "/", "%"]) + &others.collect::<String>()),
            &values,
        );
    }
}

#[test]
fn every_float_operation_agrees() {
    let limit = -(i64::MIN as f64);
    let floats = [
        0.0,
        -0.0,
        0.1,
        -2.5,
        3e38,
        limit,
        -limit,
        limit.next_down(),
        (-limit).next_down(),
        f64::INFINITY,
        f64::NAN,
    ];
    let with_negation = |ty| {
        format!(
            "{}fn negated(a: {ty}, b: {ty}) -> {ty} {{ -a }}",
            operators(ty, &["+", "-", "*", "/"])
        )
    };
    assert_agreement(
        &with_negation("f32"),
        &floats.map(|float| Value::F32(float as f32)),
    );
    assert_agreement(
        &(with_negation("f64") + "fn whole(a: f64, b: f64) -> i64 { i64_from_f64(a) }"),
        &floats.map(Value::F64),
    );
}

#[test]
fn an_export_traps_on_what_is_no_value_of_its_parameter() {
    let program = program(
        "record Span { lo: i64, hi: i64 } requires lo <= hi
        fn byte(a: u8) -> i64 { 0 } fn flag(a: bool) -> i64 { 0 } fn letter(a: char) -> i64 { 0 }
        fn span(a: Option<Span>) -> i64 { 0 } fn view(a: borrow Slice<u8>) -> i64 { 0 }",
    );
    let adt = |case, fields| Value::Adt {
        case,
        fields: Arc::new(fields),
    };
    let span = |lo, hi| adt(1, vec![adt(0, vec![Value::Int(lo), Value::Int(hi)])]);
    let cases = [
        ("byte", Value::Int(255), Value::Int(256)),
        ("byte", Value::Int(0), Value::Int(-1)),
        ("flag", Value::Int(1), Value::Int(2)),
        ("letter", Value::Int(0xd7ff), Value::Int(0xd800)),
        ("letter", Value::Int(0x10_ffff), Value::Int(0x11_0000)),
        ("span", adt(0, Vec::new()), adt(2, Vec::new())),
        ("span", span(1, 1), span(2, 1)),
    ];
    for (name, valid, invalid) in cases {
        let id = named(&program, name);
        let mut module = WasmModule::new(&program, &[id]).unwrap();
        assert_eq!(
            [valid, invalid].map(|arg| module.call(id, &[arg])),
            [Some(Value::Int(0)), None],
            "{name}"
        );
    }

    let wasm = semaprax_lang::wasm::emit(&program, &[("view".to_owned(), named(&program, "view"))])
        .unwrap();
    let engine = wasmi::Engine::default();
    let mut store = wasmi::Store::new(&engine, ());
    let instance =
        wasmi::Instance::new(&mut store, &wasmi::Module::new(&engine, wasm).unwrap(), &[]).unwrap();
    let view = instance
        .get_typed_func::<(i32, i32), i64>(&store, "view")
        .unwrap();
    assert_eq!(
        [(1, 65_535), (1, 65_536), (-1, 2)].map(|slice| view.call(&mut store, slice).is_ok()),
        [true, false, false]
    );
}

#[test]
fn a_module_that_needs_more_says_what() {
    let host = r#"resource File { @id("drop") drop import "close"; }
        @id("host") interface Host permits {} {
            @id("close") import fn close(file: own File) -> unit effects {} failure infallible consumes file always;
            @id("now") import rust fn now() -> i64 effects {} failure infallible;
        }
        fn asks() -> i64 { now() } fn releases(file: own File) -> i64 { 0 } fn main() -> i64 { 7 }"#;
    let reason = |declarations: &str, export| {
        let program = program(declarations);
        WasmModule::new(&program, &[named(&program, export)])
            .err()
            .map(|reason| reason.to_string())
    };
    let needs = |function, what| {
        Some(format!(
            "`{function}` needs {what}, which the Wasm emitter does not support"
        ))
    };
    assert_eq!(reason(host, "main"), None);
    assert_eq!(reason(host, "asks"), needs("asks", "the import `now`"));
    assert_eq!(
        reason(host, "releases"),
        needs("releases", "the host to release a resource")
    );
    assert_eq!(
        reason(
            "fn main() -> i64 { 0 } fn name() -> string { \"a\" }",
            "main"
        ),
        needs("name", "the type `string`")
    );
    assert_eq!(
        reason("fn main() -> i64 { let f = main; 0 }", "main"),
        needs("main", "the type `fn() -> i64`")
    );
}

#[test]
fn the_longest_chain_runs() {
    let program = program(&format!(
        "fn f(a: i64) -> i64 {{ {}{{ 5 }} }}",
        "if a > 0 { 1 } else ".repeat(2040)
    ));
    assert_eq!(
        WasmModule::new(&program, &[FuncId(0)])
            .unwrap()
            .call(FuncId(0), &[Value::Int(0)]),
        Some(Value::Int(5))
    );
}
