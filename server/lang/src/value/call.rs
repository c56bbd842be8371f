//! A whole call as text: `f(1, "a")`, and after it what the run reads, as in `with { args: ["0"] }`.

use std::sync::Arc;

use super::parse::{Parsed, Reader, tokens};
use super::{Value, render};
use crate::hir::{Program, Ty};
use crate::interp::Host;

#[derive(Debug, PartialEq)]
pub struct Call<'a> {
    /// A name or an id.
    pub function: &'a str,
    /// In source syntax.
    pub args: Vec<String>,
    pub host: Host,
}

pub fn parse_call(text: &str) -> Result<Call<'_>, String> {
    let (function, rest) = text.split_once('(').ok_or("expected `(`")?;
    let (program, tokens) = (Program::default(), tokens(rest)?);
    let mut reader = Reader::new(&program, rest, &tokens);
    let args = reader.list(")", Reader::untyped)?;
    let mut host = Host::default();
    if reader.eat("with") {
        reader.expect("{")?;
        reader.list("}", |reader| reader.input(&mut host))?;
    }
    reader.finish()?;
    let function = function.trim();
    Ok(Call {
        function,
        args,
        host,
    })
}

/// What follows a call for it to read this. It is empty if there is nothing to read.
pub fn render_host(host: &Host) -> String {
    let program = Program::default();
    let text = |text: &str| render(&program, Ty::String, &Value::Text(text.into()));
    let bytes = |bytes: &Vec<u8>| match str::from_utf8(bytes).map(text) {
        Ok(quoted) if quoted.starts_with('"') => quoted,
        _ => render(&program, Ty::Slice, &Value::Bytes(Arc::new(bytes.clone()))),
    };
    let list = |items: Vec<String>| (!items.is_empty()).then(|| format!("[{}]", items.join(", ")));
    let env = host
        .env
        .iter()
        .map(|(name, it)| format!("{}: {}", text(name), text(it)));
    let files = host
        .files
        .iter()
        .map(|(path, it)| format!("{}: {}", text(path), bytes(it)));
    let inputs = [
        (
            "args",
            list(host.args.iter().map(|arg| text(arg)).collect()),
        ),
        (
            "stdin",
            (!host.stdin.is_empty()).then(|| bytes(&host.stdin)),
        ),
        ("env", list(env.collect())),
        ("files", list(files.collect())),
        ("replies", list(host.replies.clone())),
    ];
    let given = inputs
        .into_iter()
        .filter_map(|(name, it)| Some(format!("{name}: {}", it?)));
    match given.collect::<Vec<_>>().join(", ") {
        none if none.is_empty() => none,
        inputs => format!(" with {{ {inputs} }}"),
    }
}

impl Reader<'_> {
    fn input(&mut self, host: &mut Host) -> Parsed<()> {
        const NAMES: [&str; 5] = ["args", "stdin", "env", "files", "replies"];
        let name = NAMES[self.one_of(
            NAMES.into_iter(),
            "`args`, `stdin`, `env`, `files` or `replies`",
        )?];
        self.expect(":")?;
        if name == "stdin" {
            return self.byte_string().map(|bytes| host.stdin = bytes);
        }
        self.expect("[")?;
        let item = |reader: &mut Self| {
            match name {
                "args" => host.args.push(reader.string()?),
                "replies" => host.replies.push(reader.untyped()?),
                _ => {
                    let key = reader.string()?;
                    reader.expect(":")?;
                    match name {
                        "env" => host.env.extend([(key, reader.string()?)]),
                        _ => host.files.extend([(key, reader.byte_string()?)]),
                    }
                }
            }
            Ok(())
        };
        self.list("]", item).map(drop)
    }

    /// The text of a value, whatever its type. In one, angle brackets stand only around type arguments.
    fn untyped(&mut self) -> Parsed<String> {
        let (start, mut depth) = (self.offset(), 0);
        loop {
            match self.peek() {
                "" => return self.expected("the rest of the call"),
                "," | ")" | "]" if depth == 0 => break,
                "(" | "[" | "{" | "<" => depth += 1,
                ")" | "]" | "}" | ">" => depth -= 1,
                _ => {}
            }
            self.next();
        }
        match self.text[start..self.offset()].trim_end() {
            "" => self.expected("a value"),
            value => Ok(value.to_owned()),
        }
    }
}
