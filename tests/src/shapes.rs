//! Programs that grow along one axis.

use std::fmt::Write;

const SMALL: &str = "requires x >= 0 && x <= 1000";

fn function(name: &str, params: &str, contract: &str, body: &str) -> String {
    format!("@id(\"m.{name}\")\nfn {name}({params}) -> i64\n    {contract}\n{{\n{body}\n}}\n")
}

fn each(count: usize, piece: impl Fn(usize) -> String) -> String {
    (0..count).fold(String::new(), |mut text, index| {
        writeln!(text, "{}", piece(index)).unwrap();
        text
    })
}

fn alone(contract: &str, body: &str) -> String {
    format!("module m;\n{}", function("f", "x: i64", contract, body))
}

/// `if`s in a row.
pub fn ifs(count: usize) -> String {
    let steps = each(count, |i| {
        format!("s = if x > {i} {{ s + 1 }} else {{ s }};")
    });
    alone(
        &format!("ensures result >= 0 && result <= {count}"),
        &format!("let mut s = 0;\n{steps}s"),
    )
}

/// Each function calls the one before it.
pub fn chain(count: usize) -> String {
    let link = |i: usize| {
        let body = i
            .checked_sub(1)
            .map_or("x".to_owned(), |below| format!("f{below}(x) + 1"));
        function(
            &format!("f{i}"),
            "x: i64",
            &format!("{SMALL} ensures result == x + {i}"),
            &body,
        )
    };
    format!("module m;\n{}", each(count, link))
}

/// One function calls all the others.
pub fn calls(count: usize) -> String {
    let helper = |i| {
        function(
            &format!("h{i}"),
            "x: i64",
            "",
            &format!("if x > {i} {{ x - {i} }} else {{ 0 }}"),
        )
    };
    let steps = each(count, |i| format!("s = s + h{i}(x);"));
    alone(
        &format!("{SMALL} ensures result >= 0"),
        &format!("let mut s = 0;\n{steps}s"),
    ) + &each(count, helper)
}

/// Loops in a row.
pub fn loops(count: usize) -> String {
    let loops = each(count, |i| {
        format!("let mut i{i} = 0; while i{i} < x {{ i{i} = i{i} + 1; 0 }}")
    });
    alone(
        "requires x >= 0 ensures result == x",
        &format!("{loops}i{}", count - 1),
    )
}

/// Loops inside each other.
pub fn nested(count: usize) -> String {
    let nest = (0..count).fold(
        "s = if s < 100 { s + 1 } else { s };".to_owned(),
        |inner, i| format!("let mut i{i} = 0; while i{i} < x {{\n{inner}\ni{i} = i{i} + 1; 0 }}"),
    );
    alone(
        &format!("{SMALL} ensures result >= 0 && result <= 100"),
        &format!("let mut s = 0;\n{nest}\ns"),
    )
}

/// One loop that changes many variables.
pub fn variables(count: usize) -> String {
    let lets = each(count, |i| format!("let mut v{i} = 0;"));
    let steps = each(count, |i| format!("v{i} = v{i} + {};", i + 1));
    let body = format!(
        "{lets}let mut i = 0;\nwhile i < x {{\n{steps}i = i + 1; 0 }}\nv{}",
        count - 1
    );
    alone("requires x >= 0 && x <= 1000000 ensures result >= 0", &body)
}

/// A text that is doubled again and again, and a `main` that makes hundreds of them.
pub fn doublings(count: usize) -> String {
    let page = format!(
        "let mut s = string_from_i64(x % 10); let mut i = 0;
        while i < {count} {{ let t = s; s = string_concat(s, t); i = i + 1; 0 }} string_len(s)"
    );
    let main =
        "let mut all = 0; let mut k = 0; while k < 600 { all = all + f(k); k = k + 1; 0 } all";
    alone(SMALL, &page) + &function("main", "", "", main)
}

/// A library with no contracts, in layers of five. Each function calls two of the layer below.
pub fn layers(functions: usize) -> String {
    const WIDTH: usize = 5;
    let member = |index| {
        let (layer, j): (usize, _) = (index / WIDTH, index % WIDTH);
        let body = match layer.checked_sub(1) {
            None => format!("x * {} + y", j + 2),
            Some(below) => format!(
                "let a = f{below}_{j}(x + 1, y);\nif a > {j} {{ a - f{below}_{}(y, x) }} else {{ a }}",
                (j + 1) % WIDTH
            ),
        };
        function(&format!("f{layer}_{j}"), "x: i64, y: i64", "", &body)
    };
    format!("module m;\n{}", each(functions, member))
}

/// A project's manifest and its modules, of one function each, by file name.
pub fn project(modules: usize) -> Vec<(String, String)> {
    let module = |i| {
        let function = function(
            &format!("f{i}"),
            "x: i64",
            &format!("{SMALL} ensures result >= {i}"),
            &format!("x + {i}"),
        );
        (format!("m{i}.spx"), format!("module m{i};\n{function}"))
    };
    let mut files: Vec<_> = (0..modules).map(module).collect();
    let names: Vec<_> = files.iter().map(|(name, _)| name).collect();
    let package = "[package]\nname = \"many\"\nversion = \"0.1.0\"";
    let manifest = format!(
        "schema = \"semaprax.manifest.v1\"\n{package}\n[modules]\nentry = \"m0\"\nsources = {names:?}\n"
    );
    files.push(("semaprax.toml".to_owned(), manifest));
    files
}
