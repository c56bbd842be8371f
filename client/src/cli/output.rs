//! Results go to standard output, and everything else to standard error.

use std::io::{self, ErrorKind, Write};
use std::path::Path;

use anstream::ColorChoice;
use anstyle::{AnsiColor, Style};
use anyhow::Context;
use semaprax_client::Error;
use semaprax_protocol::Diagnostic;

use crate::destination::Destination;
use crate::report::diagnostic::Diagnostics;

pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const DOUBTFUL: Style = AnsiColor::Yellow.on_default().bold();
pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();

/// Writes exactly these bytes. A reader that has left, as `head` does, is no error.
pub fn print(bytes: impl AsRef<[u8]>) -> anyhow::Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout
        .write_all(bytes.as_ref())
        .and_then(|()| stdout.flush())
    {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.context("cannot write to standard output"),
    }
}

/// Keeps the styles only where the terminal and `NO_COLOR` allow them.
pub fn print_styled(text: &str) -> anyhow::Result<()> {
    match anstream::AutoStream::choice(&io::stdout()) {
        ColorChoice::Never => print(unstyled(text)),
        _ => print(text),
    }
}

pub fn unstyled(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string()
}

pub fn json(value: &impl serde::Serialize) -> anyhow::Result<String> {
    Ok(printable_json(&serde_json::to_string_pretty(value)?) + "\n")
}

/// The same value. JSON itself escapes only the first 32 characters.
pub fn printable_json(json: &str) -> String {
    let mut safe = String::with_capacity(json.len());
    for character in json.chars() {
        if character > ' ' && is_hidden(character) {
            safe += &format!("\\u{:04x}", u32::from(character));
        } else {
            safe.push(character);
        }
    }
    safe
}

/// Writes to the file if there is one, and else prints.
pub fn deliver(file: Option<&Path>, bytes: impl AsRef<[u8]>) -> anyhow::Result<()> {
    match file {
        Some(file) => Destination::new(file)?.write(bytes),
        None => print(bytes),
    }
}

/// One styled line on standard error.
pub fn tell(text: impl std::fmt::Display) {
    writeln!(anstream::stderr(), "{text}").ok();
}

pub fn error(error: &anyhow::Error) {
    match error.downcast_ref() {
        Some(Error::Daemon(error)) if !error.diagnostics.is_empty() => {
            tell_diagnostics(&error.diagnostics)
        }
        Some(Error::Daemon(error)) => tell(format_args!(
            "{BAD}error[{}]{BAD:#}: {}",
            printable(&error.code),
            printable(&error.message)
        )),
        _ => {
            let message = format!("{error:#}");
            let lines: Vec<_> = message.lines().map(printable).collect();
            tell(format_args!("{BAD}error{BAD:#}: {}", lines.join("\n")));
        }
    }
}

pub fn tell_diagnostics(diagnostics: &[Diagnostic]) {
    let mut renderer = Diagnostics::default();
    for diagnostic in diagnostics {
        tell(renderer.render(diagnostic));
    }
}

/// Text from a source file or its name must not drive the terminal, nor pass for a line of ours.
pub fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        if is_hidden(character) {
            safe.extend(character.escape_default());
        } else {
            safe.push(character);
        }
    }
    safe
}

/// Whether it drives a terminal, breaks a line or reorders the text around it.
pub fn is_hidden(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `1 file`, `2 files`.
pub fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
