//! Input and output, which are all in memory.

use semaprax_lang::interp::{Machine, Stop};
use semaprax_lang::value::{self, parse_call, render_host};

use crate::Module;

const PROGRAM: &str = r#"
permit { process.args.read, process.stdin.read, process.stdout.write, process.stderr.write,
    process.environment.read, process.execute, fs.read, fs.write, network.read }
@id("clock") interface Clock permits {} {
    @id("now") import rust fn now() -> i64 effects {} failure infallible;
}
fn twice(block: borrow Slice<u8>) -> usize uses { process.stdout.write, process.stderr.write } {
    stdout_append(block) + stderr_append(block)
}
fn write(block: borrow Slice<u8>) -> usize uses { process.stdout.write } { stdout_write(block) }
fn size() -> usize uses { process.stdin.read } { let all = stdin_read(); byte_len(bytes_as_slice(all)) }
fn chunks() -> string uses { process.stdin.read } {
    let mut reader = stdin_stream_open();
    let mut sizes = "";
    while !stdin_stream_eof(reader) {
        sizes = string_format("{} {}", sizes, byte_len(stdin_stream_chunk(reader)));
        reader = stdin_stream_next(reader);
        0
    }
    sizes
}
fn variable(i: usize) -> string uses { process.environment.read } { string_from_str(env_value_utf8(i)) }
fn read(path: borrow str) -> string uses { fs.read } { file_read_text(path) }
fn create(path: borrow Slice<u8>) -> string uses { fs.read, fs.write } {
    let written = file_write_new(path, byte_len(path), path, 1usize);
    let names = file_list(path, 0usize, 99usize);
    string_format("{} {}", string_from_utf8(bytes_as_slice(names)), file_stat(path, byte_len(path)))
}
fn spawn(v: borrow Slice<u8>, ms: usize) -> Bytes uses { process.execute } {
    process_run(0usize, v, 0usize, v, 0usize, ms, 1usize, 0usize)
}
fn waits() -> usize uses { network.read } { net_wait(1usize, 5usize) }
fn polls() -> i64 { while now() == 0 { 0 } 1 }
"#;

#[test]
fn a_run_reads_what_follows_its_call() {
    let module = Module::new(PROGRAM);
    let slow_clock = format!("polls() with {{ replies: [{}1] }}", "0, ".repeat(99));
    for (text, expected) in [
        ("twice([0u8; 32768])", "65536usize"),
        ("twice([0u8; 32769])", "OutputFull"),
        ("write([0u8; 65537])", "Capacity(Output)"),
        ("size() with { stdin: [255u8; 65536] }", "65536usize"),
        (
            r#"size() with { args: ["a"], stdin: [255u8; 65536] }"#,
            "world: InputTooLarge",
        ),
        (
            "chunks() with { stdin: [255u8; 70000] }",
            &format!("\"{} 368\"", " 4096".repeat(17)),
        ),
        (
            r#"chunks() with { stdin: "abc", replies: ["x", [1u8, 2u8]] }"#,
            r#"" 1 2 3""#,
        ),
        (
            r#"variable(1usize) with { env: ["A": "1", "B": "2"] }"#,
            r#""2""#,
        ),
        ("variable(0usize)", "NoSuchVariable"),
        (
            r#"read("d/a") with { files: ["d/a": "text"] }"#,
            r#""text""#,
        ),
        (
            r#"read("d") with { files: ["d/a": "text"] }"#,
            "world: NotAFile",
        ),
        (
            r#"read("a") with { files: ["a": [255u8]] }"#,
            "world: FileNotText",
        ),
        (r#"read("Cargo.toml")"#, "world: NoSuchFile"),
        (r#"read("../a")"#, "BadPath"),
        (
            r#"create("b") with { files: ["d/a": ""] }"#,
            r#""b\u{0}d\u{0} 5""#,
        ),
        (
            r#"create("b") with { files: ["b": ""] }"#,
            "world: FileExists",
        ),
        ("spawn([], 0usize)", "ProcessRequest"),
        (
            "spawn([], 1usize) with { replies: [[0u8; 33]] }",
            "[0u8; 33]",
        ),
        ("spawn([], 1usize) with { replies: [[0u8; 34]] }", "Io"),
        ("waits() with { replies: [3usize] }", "Io"),
        ("waits()", "Io"),
        (&slow_clock, "1"),
    ] {
        let call = parse_call(text).unwrap();
        let printed = format!(
            "{}({}){}",
            call.function,
            call.args.join(", "),
            render_host(&call.host)
        );
        assert_eq!(printed, text);

        let (program, id) = (&module.program, module.id(call.function));
        let args: Vec<_> = call.args.iter().map(String::as_str).collect();
        let mut machine = Machine::new(program, 1_000_000);
        machine.host = Some(call.host);
        // The second run finds the world as the first did.
        for _ in 0..2 {
            let outcome = match machine.call(id, &module.args(call.function, &args)) {
                Ok(value) => value::render(program, program.function(id).return_ty, &value),
                Err(Stop::Failure(failure)) => format!("{:?}", failure.cause),
                Err(Stop::World(failure)) => format!("world: {:?}", failure.cause),
                Err(stop) => format!("{stop:?}"),
            };
            assert_eq!(outcome, expected, "{text}");
        }
    }
}

#[test]
fn output_is_counted_with_no_host() {
    assert_eq!(
        Module::new(PROGRAM).run("twice", &["[0; 40000]"]),
        "OutputFull"
    );
}

#[test]
fn a_call_is_split_at_its_own_commas_only() {
    let args = [
        "Result<i64, bool>::Ok { value: -1 }",
        "[1u8, 2u8]",
        "\"a, \\\")é\"",
        "','",
    ];
    let text = format!("app.f-1({})", args.join(", "));
    let call = parse_call(&text).unwrap();
    assert_eq!(
        (call.function, call.args),
        ("app.f-1", args.map(str::to_owned).to_vec())
    );
    assert!(parse_call("main( )").unwrap().args.is_empty());
    for bad in ["f(1))", "f(1", "f(,)", "f() with { argv: [] }"] {
        assert!(parse_call(bad).is_err(), "{bad}");
    }
}
