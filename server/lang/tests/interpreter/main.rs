//! The interpreter and the syntax of values, from source text.

mod endless;
mod world;

use semaprax_lang::hir::{FuncId, Program};
use semaprax_lang::interp::{Cause, Host, Machine, Observation, Resource, Stop};
use semaprax_lang::value::{self, Value};
use semaprax_lang::{Options, SourceFile, compile};

struct Module {
    text: String,
    program: Program,
}

impl Module {
    #[track_caller]
    fn new(declarations: &str) -> Self {
        let text = format!("module t;\n{declarations}");
        let compilation = compile(
            &[SourceFile {
                text: &text,
                is_law_file: false,
            }],
            &Options::default(),
        );
        let errors: Vec<_> = compilation
            .diagnostics
            .iter()
            .filter(|it| it.is_error())
            .collect();
        assert!(errors.is_empty(), "{text}\n{errors:#?}");
        Self {
            program: compilation.program,
            text,
        }
    }

    fn id(&self, name: &str) -> FuncId {
        self.program
            .function_ids()
            .find(|&id| self.program.function(id).name == name)
            .unwrap()
    }

    fn args(&self, name: &str, args: &[&str]) -> Vec<Value> {
        let params = self.program.function(self.id(name)).params().iter();
        params
            .zip(args)
            .map(|(param, text)| value::parse(&self.program, param.ty, text).unwrap())
            .collect()
    }

    fn machine(&self) -> Machine<'_> {
        Machine::new(&self.program, 1_000_000)
    }

    /// The value, the cause of the failure, or the other way in which the run stopped.
    fn run(&self, name: &str, args: &[&str]) -> String {
        let id = self.id(name);
        match self.machine().call(id, &self.args(name, args)) {
            Ok(value) => value::render(&self.program, self.program.function(id).return_ty, &value),
            Err(Stop::Failure(failure)) => format!("{:?}", failure.cause),
            Err(Stop::TooDeep { .. }) => "TooDeep".to_owned(),
            Err(Stop::Diverges { .. }) => "Diverges".to_owned(),
            Err(stop) => format!("{stop:?}"),
        }
    }

    fn trace(&self, name: &str, args: &[&str]) -> Vec<&str> {
        let Err(Stop::Failure(failure)) =
            self.machine().call(self.id(name), &self.args(name, args))
        else {
            panic!("{name} did not fail");
        };
        let text =
            |&(function, expr)| &self.text[self.program.function(function).expr(expr).span.range()];
        failure.trace.iter().map(text).collect()
    }
}

/// Each line is `TYPE: BODY ==> OUTCOME`.
#[track_caller]
fn assert_outcomes(prelude: &str, table: &str) {
    for line in table.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let (ty, rest) = line.split_once(": ").unwrap();
        let (body, expected) = rest.split_once(" ==> ").unwrap();
        let module = Module::new(&format!("{prelude}\nfn case() -> {ty} {{ {body} }}"));
        assert_eq!(module.run("case", &[]), expected, "{line}");
    }
}

#[test]
fn arithmetic_is_checked_at_each_width() {
    assert_outcomes(
        "",
        "
        i64: 9223372036854775807 + 1 ==> AddOverflow
        i64: -9223372036854775808 - 1 ==> SubOverflow
        i64: 4294967296 * 2147483648 ==> MulOverflow
        i64: -4294967296 * 2147483648 ==> -9223372036854775808
        i64: -7 / 2 ==> -3
        i64: -7 % 2 ==> -1
        i64: 7 % -2 ==> 1
        i64: 1 / 0 ==> DivByZero
        i64: 1 % 0 ==> RemByZero
        i64: -9223372036854775808 / -1 ==> DivOverflow
        i64: -9223372036854775808 % -1 ==> RemOverflow
        i64: - -9223372036854775808 ==> NegOverflow
        i32: 2147483647i32 + 1i32 ==> AddOverflow
        i32: -2147483648i32 % -1i32 ==> RemOverflow
        i32: - -2147483648i32 ==> NegOverflow
        u8: 0u8 - 1u8 ==> SubOverflow
        u8: 16u8 * 16u8 ==> MulOverflow
        u8: 255u8 / 2u8 ==> 127u8
        usize: 18446744073709551615usize * 18446744073709551615usize ==> MulOverflow
        usize: 18446744073709551615usize / 2usize ==> 9223372036854775807usize
        bool: 18446744073709551615usize > 1usize ==> true
        f32: 16777216.0f32 + 1.0f32 ==> 16777216.0f32
        f64: -1.0 / 0.0 ==> -1.0 / 0.0
        bool: let nan = 0.0 / 0.0; nan != nan && !(nan == nan || nan < 1.0 || nan >= 1.0) ==> true
        bool: 0.0 == -0.0 && 'a' < 'é' && \"Z\" < \"a\" ==> true
    ",
    );
}

#[test]
fn evaluation_is_in_written_order() {
    assert_outcomes("record P { x: i64, y: i64, }", "
        i64: let mut x = 1; x + { x = 5; x } ==> 6
        bool: false && 1 / 0 == 0 || true || 1 / 0 == 0 ==> true
        P: P { y: 1 / 0, x: 1 % 0 } ==> DivByZero
        P: let mut p = P { x: 1, y: 2 }; p with { x: { p.y = 9; 3 } } ==> P { x: 3, y: 2 }
        P: let mut p = P { x: 1, y: 2 }; p.x = { p.y = 9; 3 }; p ==> P { x: 3, y: 9 }
        i64: let mut p = P { x: 1, y: 2 }; let q = p; p.x = 7; q.x ==> 1
        i64: let mut i = 0; while i < 3 { i = i + 1; false } i ==> 3
        i64: let mut i = 0; while i < 3 { i = i + 1; 1 / (2 - i) } i ==> DivByZero
        i64: match 5 { 1 | 2 => 0, n if n > 9 => 1, n if n > 4 => n, _ => 3, } ==> 5
        i64: let v = vec_of<i64>(1, 2, 3, 4); let mut s = 0; for x in v { if x == 2 { continue; } if x == 4 { break; } s = s + x; 0 } s ==> 4
        i64: let mut i = 0; while true { i = i + 1; if i == 4 { return i; } 0 } 0 ==> 4
        i64: while true { 0 } 0 ==> Diverges
    ");
}

#[test]
fn built_ins_give_the_stated_values_and_failures() {
    let or = "fn or(o: Option<u8>) -> u8 { match o { Option::Some { value } => value, Option::None {} => 99u8, } }";
    assert_outcomes(
        or,
        r#"
        usize: usize_from_i64(-1) ==> ConvertRange
        i64: i64_from_usize(9223372036854775808usize) ==> ConvertRange
        u8: u8_from_i64(256) ==> ConvertRange
        char: char_from_i64(55296) ==> ConvertRange
        char: char_from_u8(233u8) ==> 'é'
        f64: f64_from_i64(9007199254740993) ==> 9007199254740992.0
        i64: i64_from_f64(-2.9) ==> -2
        i64: i64_from_f64(-9223372036854775808.0) ==> -9223372036854775808
        i64: i64_from_f64(9223372036854775808.0) ==> ConvertRange
        i64: i64_from_f64(0.0 / 0.0) ==> ConvertNan
        i64: string_len("aé") * 10 + string_len_chars("aé") ==> 32
        i64: string_compare("a", "ab") ==> -1
        string: string_slice("aéb", 1, 3) ==> "é"
        string: string_slice("aéb", 1, 2) ==> TextBoundary
        string: string_slice("aéb", 2, 1) ==> TextOffset
        string: string_slice("aéb", 2, 5) ==> TextOffset
        i64: string_find("ébé", "é", 1) ==> 3
        i64: string_find("é", "", 1) ==> 1
        i64: string_find("ab", "c", 2) ==> -1
        i64: string_find("ab", "", 3) ==> TextOffset
        i64: string_byte_at("é", 1) ==> 169
        i64: string_byte_at("é", -1) ==> TextOffset
        string: string_trim("\u{b}\t a\u{a0} \n") ==> "a\u{a0}"
        string: string_concat(string_from_i64(-5), string_from_char('"')) ==> "-5\""
        Option<i64>: string_to_i64("-007") ==> Option<i64>::Some { value: -7 }
        Option<i64>: string_to_i64("+7") ==> Option<i64>::None {}
        Option<i64>: string_to_i64("9223372036854775808") ==> Option<i64>::None {}
        string: let a = [255u8]; string_from_utf8(array_as_slice(a)) ==> ConvertRange
        u8: let a = [1u8, 2u8, 3u8]; let v = array_as_slice(a); or(byte_get(byte_range(v, 1usize, 3usize), 1usize)) ==> 3u8
        u8: let a = [1u8]; or(byte_get(array_as_slice(a), 18446744073709551615usize)) ==> 99u8
        usize: let a = [1u8]; let v = array_as_slice(a); byte_len(byte_range(v, 9usize, 8usize)) ==> RangeOrder
        usize: let a = [1u8]; let v = array_as_slice(a); byte_len(byte_range(v, 0usize, 2usize)) ==> RangeEnd
        Bytes: bytes_set5(bytes_zeroed(6usize), 1usize, 1u8, 2u8, 3u8, 4u8, 5u8) ==> [0u8, 1u8, 2u8, 3u8, 4u8, 5u8]
        Bytes: let i = 2usize; bytes_set5(bytes_zeroed(6usize), i, 1u8, 2u8, 3u8, 4u8, 5u8) ==> BufferIndex
        Bytes: let i = 1usize; bytes_set(bytes_zeroed(1usize), i, 1u8) ==> BufferIndex
        Bytes: let n = 5usize; bytes_zeroed_bounded(n, 4usize) ==> BufferBound
        Vec<i64>: vec_push<i64>(vec_of<i64>(1), 2) ==> VecFull
        Vec<i64>: vec_push<i64>(vec_reserve_exact<i64>(vec_of<i64>(1), 1usize), 2) ==> vec_of<i64>(1, 2)
        Vec<i64>: let k = 8192usize; vec_reserve_exact<i64>(vec_of<i64>(1), k) ==> VecCapacity
        Vec<i64>: vec_set<i64>(vec_with_capacity<i64>(4usize), 0usize, 1) ==> VecIndex
        Vec<i64>: vec_clear<i64>(vec_of<i64>(1, 2)) ==> vec_with_capacity<i64>(2usize)
        Vec<f64>: vec_sort<f64>(vec_of<f64>(0.0, 1.0, -0.0, -1.0)) ==> vec_of<f64>(-1.0, -0.0, 0.0, 1.0)
    "#,
    );
}

const CONTRACTS: &str = "
    record Span { lo: i64, hi: i64, } requires lo >= 0 requires lo <= hi
    fn half(n: i64) -> i64 requires n + 1 > 0 requires n % 2 == 0 ensures 6 / n > 0 ensures result < 2 { n / 2 }
    fn outer(n: i64) -> i64 { half(n) + 1 }
    fn shift(n: i64) -> i64 { let mut s = Span { lo: 0, hi: 1 }; s.lo = n; s.hi = 9; s.lo }
    fn widen(s: Span) -> Span { s with { hi: s.hi - 1 } }
    fn early(o: Option<i64>) -> Option<bool> ensures match result { Option::Some { value } => value, Option::None {} => false, }
        { let n = o?; Option<bool>::Some { value: n > 0 } }
    fn down(n: i64) -> i64 { if n == 0 { 0 } else { down(n - 1) } }";

#[test]
fn a_failure_has_its_cause_and_the_calls_that_led_to_it() {
    let module = Module::new(CONTRACTS);
    for (name, arg, outcome, trace) in [
        (
            "outer",
            "9223372036854775807",
            "AddOverflow",
            &["half(n)", "n + 1"][..],
        ),
        ("outer", "3", "Requires(1)", &["half(n)", "n % 2 == 0"]),
        ("outer", "4", "Ensures(1)", &["half(n)", "result < 2"]),
        ("shift", "2", "Invariant(1)", &["n", "lo <= hi"]),
        (
            "widen",
            "Span { lo: 0, hi: 0 }",
            "Invariant(1)",
            &["s with { hi: s.hi - 1 }", "lo <= hi"],
        ),
    ] {
        assert_eq!(
            (
                module.run(name, &[arg]).as_str(),
                &module.trace(name, &[arg])[..]
            ),
            (outcome, trace)
        );
    }
    assert_eq!(module.run("early", &["Option::None"]), "Ensures(0)");
    assert_eq!(
        module.run("early", &["Option::Some { value: 1 }"]),
        "Option<bool>::Some { value: true }"
    );
}

#[test]
fn an_observation_takes_each_clause_alone() {
    let module = Module::new(CONTRACTS);
    let (mut machine, half) = (module.machine(), module.id("half"));
    assert_eq!(
        machine.observe(half, &[Value::Int(3)]),
        Observation::Rejected(1)
    );
    let Observation::Returned {
        value: Value::Int(0),
        ensures,
    } = machine.observe(half, &[Value::Int(0)])
    else {
        panic!("half(0) returns");
    };
    assert!(
        matches!(&ensures[..], [Err(Stop::Failure(failure)), Ok(true)] if failure.cause == Cause::DivByZero)
    );
    assert_eq!(
        machine.check_ensures(half, &[Value::Int(2)], &Value::Int(7)),
        [Ok(true), Ok(false)]
    );
    assert_eq!(machine.check_requires(half, &[Value::Int(-1)]), Ok(Some(0)));
}

#[test]
fn limits_stop_a_run_without_failing_it() {
    let tall = format!(
        "fn tall(n: i64) -> i64 {{ tall(n){} }}",
        " + 1".repeat(2000)
    );
    let doubling = r#"fn grow() -> i64 { let mut s = "x"; while true { s = string_concat(string_slice(s, 0, string_len(s)), s); 0 } 0 }"#;
    let module = Module::new(&[CONTRACTS, &tall, doubling].join("\n"));
    let checks = || {
        assert_eq!(module.run("down", &["255"]), "0");
        assert_eq!(module.run("down", &["256"]), "TooDeep");
        assert_eq!(module.run("tall", &["0"]), "TooDeep");
        assert_eq!(module.run("grow", &[]), "Steps");
        assert_eq!(
            Machine::new(&module.program, u64::MAX).call(module.id("grow"), &[]),
            Err(Stop::Capacity(Resource::Text))
        );
    };
    std::thread::scope(|scope| {
        std::thread::Builder::new()
            .stack_size(64 << 20)
            .spawn_scoped(scope, checks)
            .unwrap();
    });
}

#[test]
fn a_moved_owner_is_updated_in_place_and_no_other_holder_sees_it() {
    let module = Module::new(
        "
        fn add(v: own Vec<i64>, x: i64) -> Vec<i64> { vec_push<i64>(v, x) }
        fn fill(n: usize) -> usize {
            let mut v = vec_with_capacity<i64>(n);
            while vec_len<i64>(v) < n { v = add(v, 7); v = vec_set<i64>(v, 0usize, vec_get<i64>(v, 0usize) + 1); 0 }
            vec_len<i64>(v)
        }",
    );
    let mut machine = module.machine();
    let mut cost = |n| {
        assert_eq!(
            machine.call(module.id("fill"), &[Value::Int(n)]),
            Ok(Value::Int(n))
        );
        machine.steps_used()
    };
    assert!(cost(8000) <= 9 * cost(1000));

    let written = ["vec_with_capacity<i64>(1usize)", "5"];
    let args = module.args("add", &written);
    module.machine().call(module.id("add"), &args).unwrap();
    assert_eq!(args, module.args("add", &written));
}

#[test]
fn output_is_published_only_on_success() {
    let module = Module::new(
        "
        permit { process.stdout.write, process.args.read }
        fn echo(i: usize, d: usize) -> usize uses { process.stdout.write, process.args.read } {
            let arg = arg_utf8(i);
            stdout_write(str_as_bytes(arg)) / d
        }",
    );
    assert_eq!(module.run("echo", &["0", "1"]), "Io");
    let mut machine = module.machine();
    machine.host = Some(Host {
        args: vec!["hi".into()],
        ..Host::default()
    });
    let mut echo = |i, d| match machine.call(module.id("echo"), &[Value::Int(i), Value::Int(d)]) {
        Err(Stop::Failure(failure)) => Err(failure.cause),
        other => Ok(other.unwrap()),
    };
    assert_eq!(
        [echo(1, 1), echo(0, 0), echo(0, 1)],
        [
            Err(Cause::NoSuchArgument),
            Err(Cause::DivByZero),
            Ok(Value::Int(2))
        ]
    );
    assert_eq!(machine.host.unwrap().stdout, b"hi");
}

#[test]
fn what_is_rendered_reads_back_and_is_source() {
    let types =
        "variant Shape { Dot, Line { length: u8, }, } record Pair { a: Shape, b: Option<i64>, }";
    for (ty, text) in [
        ("i64", "-9223372036854775808"),
        ("i32", "-5i32"),
        ("f64", "1.0e300"),
        ("f64", "-5.0e-324"),
        ("f32", "0.1f32"),
        ("f32", "0.0f32 / 0.0f32"),
        ("char", r"'\''"),
        ("char", r"'\u{10ffff}'"),
        ("string", r#""a\u{0}\r\n\"'\\🦀\u{202e}""#),
        ("[u8; 2]", "[0u8, 7u8]"),
        (
            "Vec<bool>",
            "vec_reserve_exact<bool>(vec_of<bool>(true, false), 3usize)",
        ),
        (
            "Pair",
            "Pair { a: Shape::Line { length: 3u8 }, b: Option<i64>::None {} }",
        ),
    ] {
        let module = Module::new(&format!("{types} fn written() -> {ty} {{ {text} }}"));
        assert_eq!(module.run("written", &[]), text);
        let (program, ty) = (
            &module.program,
            module.program.function(module.id("written")).return_ty,
        );
        let read = value::parse(program, ty, text).unwrap();
        assert!(value::is_valid(program, ty, &read));
        assert_eq!(value::render(program, ty, &read), text);
    }
}

#[test]
fn a_bad_value_is_refused_with_its_cause() {
    let module = Module::new(&format!(
        "{CONTRACTS} fn takes(a: u8, s: Span, v: own Vec<u8>, b: [u8; 2]) -> i64 {{ 0 }}"
    ));
    let (program, params) = (
        &module.program,
        module.program.function(module.id("takes")).params(),
    );
    for (param, text, error) in [
        (0, "256u8", "`256` is outside `u8`, which holds 0 to 255"),
        (0, "1i32", "expected a number of type `u8`, found `1i32`"),
        (0, "1 + 1", "expected the end of the value, found `+`"),
        (1, "", "expected `Span`, found nothing"),
        (1, "Span { lo: 1 }", "the field `hi` is missing"),
        (1, "Span { lo: 1, lo: 1 }", "the field `lo` is given twice"),
        (
            1,
            "Span { lo: 1, hi: 2",
            "expected `,` or `}`, found nothing",
        ),
        (2, "vec_of<i64>(1)", "expected `u8`, found `i64`"),
        (
            2,
            "vec_with_capacity(8193)",
            "8193 items are too many: the limit is 8192",
        ),
        (3, "[0u8; 3]", "expected 2 bytes, found 3"),
    ] {
        assert_eq!(
            value::parse(program, params[param].ty, text),
            Err(error.to_owned())
        );
    }
    let reversed = value::parse(program, params[1].ty, "Span { hi: 1, lo: 2 }").unwrap();
    assert!(!value::is_valid(program, params[1].ty, &reversed));
    assert!(!value::is_valid(program, params[0].ty, &Value::Int(256)));
}

#[test]
fn collections_and_long_values_have_a_short_form_that_reads_back() {
    let declarations = "record Row { id: u8, name: string } fn inc(n: i64) -> i64 { n + 1 }
        fn pick(by: i64) -> fn(i64) -> i64 { if by == 1 { inc } else { fn(n: i64) -> i64 { n + by } } }";
    for (ty, text) in [
        ("own Bytes", "[1u8, 255u8; 33026, 2u8, 2u8]"),
        (
            "own Vec<i64>",
            "vec_reserve_exact<i64>(vec_of<i64>(-1; 8000, 5), 2usize)",
        ),
        ("string", r#"["é"; 70000, "ab"]"#),
        (
            "own Vec<Row>",
            r#"vec_of<Row>(Row { id: 1u8, name: "" }; 100)"#,
        ),
        ("own Iter<bool>", "vec_into_iter<bool>(vec_of<bool>(true))"),
        ("own Box<f32>", "box_new<f32>(1.5f32)"),
        ("List<i64>", "List<i64> [3, 2, 1]"),
        (
            "own Map<string, i64>",
            r#"Map<string, i64>(4usize) ["a": 2, "b": 1]"#,
        ),
        ("own Set<i64>", "Set<i64>(2usize) [-1, 7]"),
        ("own StdinReader", "StdinReader { chunk: [10u8] }"),
        ("fn(i64) -> i64", "inc"),
        ("fn(i64) -> i64", "pick_closure1 { by: 3 }"),
        ("fn(i64) -> i64", "constant { answer: 0 }"),
    ] {
        let module = Module::new(&format!("{declarations} fn takes(it: {ty}) -> i64 {{ 0 }}"));
        let (program, value) = (&module.program, &module.args("takes", &[text])[0]);
        let ty = program.function(module.id("takes")).params()[0].ty;
        assert!(value::is_valid(program, ty, value), "{text}");
        assert_eq!(value::render(program, ty, value), text);
    }
}

#[test]
fn collections_fail_at_their_real_limits() {
    let module = Module::new(
        r#"record Three { a: i64, b: i64, c: bool } record Names { a: string, b: string, c: u8 }
        fn threes(n: usize) -> usize { vec_capacity<Three>(vec_with_capacity<Three>(n)) }
        fn names(n: usize) -> usize { vec_capacity<Names>(vec_reserve_owned<Names>(vec_of<Names>(), n)) }
        fn add(m: own Map<string, i64>, key: string, n: i64) -> usize { map_len(map_add(m, key, n)) }
        fn key(n: usize) -> i64 { set_key_at<i64>(set_new<i64>(n), 0usize) }
        fn cons(list: List<i64>) -> i64 { let longer = list_cons(1, list); 0 }"#,
    );
    let full = r#"Map(1) ["a": 1]"#;
    for (name, args, outcome) in [
        ("threes", &["2730"][..], "2730usize"),
        ("threes", &["2731"], "VecCapacity"),
        ("names", &["4096"], "4096usize"),
        ("names", &["4097"], "VecCapacity"),
        ("add", &[full, r#""a""#, "1"], "1usize"),
        ("add", &[full, r#""b""#, "1"], "MapFull(1)"),
        (
            "add",
            &[full, r#""a""#, "9223372036854775807"],
            "MapOverflow(1)",
        ),
        ("key", &["65536"], "MapIndex(2)"),
        ("key", &["65537"], "MapCapacity(2)"),
        ("cons", &["List [0; 8191]"], "0"),
        ("cons", &["List [0; 8192]"], "Capacity(List)"),
    ] {
        assert_eq!(module.run(name, args), outcome, "{name}{args:?}");
    }
}
