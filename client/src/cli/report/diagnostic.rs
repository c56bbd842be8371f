//! One diagnostic in full, with the source that it is about.

use std::collections::HashSet;
use std::ops::Range;

use annotate_snippets::{
    Annotation, AnnotationKind, Element, Group, Level, Origin, Renderer, Snippet,
};
use semaprax_protocol::{
    Counterexample, CounterexampleKind, Diagnostic, Fix, Location, Reach, Severity,
};

use super::sources::{SourceText, Sources};
use crate::output::{is_hidden, printable};

#[derive(Default)]
pub struct Diagnostics {
    sources: Sources,
    /// One clause mends all the failures of its function, so it is shown once.
    suggested_at: HashSet<Location>,
}

/// A place to underline.
struct Mark<'a> {
    location: &'a Location,
    kind: AnnotationKind,
    label: Option<String>,
}

/// A chain through a recursion can be 256 calls long.
const MOST_RELATED: usize = 8;

impl Diagnostics {
    pub fn new(sources: Sources) -> Self {
        Self {
            sources,
            suggested_at: HashSet::new(),
        }
    }

    /// Styled, with no final newline.
    pub fn render(&mut self, diagnostic: &Diagnostic) -> String {
        let level = match diagnostic.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Note => Level::NOTE,
        };
        let title = level
            .primary_title(printable(&diagnostic.message))
            .id(&diagnostic.code);
        let mut group = Group::with_title(title);

        let mut marks = marks(diagnostic);
        while let Some(path) = marks.first().map(|mark| &mark.location.path) {
            let in_file;
            (in_file, marks) = marks
                .into_iter()
                .partition(|mark| mark.location.path == *path);
            group = group.elements(self.excerpt(path, in_file));
        }
        let fix = diagnostic
            .fix
            .as_deref()
            .filter(|fix| self.suggested_at.insert(fix.location.clone()));
        let footer = footer(diagnostic, fix).into_iter();
        Renderer::styled()
            .render(&[group.elements(footer.map(|(level, text)| level.message(text)))])
    }

    fn excerpt(&mut self, path: &str, marks: Vec<Mark<'_>>) -> Vec<Element<'static>> {
        let Some(source) = self.sources.get(path) else {
            return marks.into_iter().flat_map(bare).collect();
        };
        let first = marks
            .iter()
            .map(|mark| mark.location.line)
            .min()
            .unwrap_or(1);
        let last = marks
            .iter()
            .map(|mark| mark.location.end_line)
            .max()
            .unwrap_or(first);
        let window = Window::new(&source, first, last);
        let annotations = marks
            .into_iter()
            .map(|mark| mark.kind.span(window.span(mark.location)).label(mark.label));
        vec![
            window
                .snippet()
                .path(printable(path))
                .annotations(annotations)
                .into(),
        ]
    }
}

fn marks(diagnostic: &Diagnostic) -> Vec<Mark<'_>> {
    let mut marks = vec![Mark {
        location: &diagnostic.location,
        kind: AnnotationKind::Primary,
        label: None,
    }];
    for related in &diagnostic.related {
        let label = Some(printable(&related.message));
        if let Some(mark) = marks
            .iter_mut()
            .find(|mark| *mark.location == related.location)
        {
            mark.label = mark.label.take().or(label);
        } else if marks.len() <= MOST_RELATED {
            marks.push(Mark {
                location: &related.location,
                kind: AnnotationKind::Context,
                label,
            });
        }
    }
    marks
}

/// A mark in a file that cannot be read.
fn bare(mark: Mark<'_>) -> impl Iterator<Item = Element<'static>> + use<> {
    let Location {
        path, line, column, ..
    } = mark.location;
    let origin = Origin::path(printable(path))
        .line(*line as usize)
        .char_column(*column as usize);
    std::iter::once(origin.into()).chain(mark.label.map(|label| Level::NOTE.message(label).into()))
}

fn footer(diagnostic: &Diagnostic, fix: Option<&Fix>) -> Vec<(Level<'static>, String)> {
    let mut lines = Vec::new();
    let counterexample = diagnostic.counterexample.as_deref();
    match (&diagnostic.reached_by, diagnostic.reach) {
        (Some(call), _) if counterexample.is_some_and(|it| it.call == *call) => {
            lines.push((Level::NOTE, "the function is an entry point".to_owned()))
        }
        (Some(call), _) => lines.push((
            Level::NOTE,
            format!("an entry point reaches it: {}", printable(call)),
        )),
        (_, Some(Reach::Unreached)) => {
            lines.push((Level::NOTE, "no entry point reaches it".to_owned()))
        }
        (_, Some(_)) => lines.push((
            Level::NOTE,
            "no entry point is known to reach it".to_owned(),
        )),
        (_, None) => {}
    }
    if let Some(id) = &diagnostic.waived_by {
        lines.push((
            Level::NOTE,
            format!("the waiver `{}` lets it through", printable(id)),
        ));
    }
    if let Some(help) = &diagnostic.help {
        lines.push((
            Level::HELP,
            help.lines().map(printable).collect::<Vec<_>>().join("\n"),
        ));
    }
    if let Some(fix) = fix {
        let line = fix.location.line + u32::from(fix.text.starts_with(['\r', '\n']));
        let clause = printable(&fix.requires);
        let gain = match counterexample.map(|it| it.kind) {
            Some(CounterexampleKind::TooDeep) => "to stay within 256 frames",
            _ => "not to fail",
        };
        lines.push((
            Level::HELP,
            format!("add `requires {clause}` at line {line}, and the function is proved {gain}"),
        ));
    }
    if let Some(command) = counterexample.and_then(|it| reproduction(it, &diagnostic.location)) {
        lines.push((Level::NOTE.with_name("run"), printable(&command)));
    }
    lines
}

/// A command to paste into a shell.
fn reproduction(counterexample: &Counterexample, failure: &Location) -> Option<String> {
    // The chain starts in the function that takes the input, whose file may not be the failure's.
    let path = &counterexample
        .trace
        .first()
        .map_or(failure, |call| &call.location)
        .path;
    let path = if path.starts_with('-') {
        format!("./{path}")
    } else {
        path.clone()
    };
    shlex::try_join(["semaprax-client", "run", &path, &counterexample.call]).ok()
}

/// Whole lines of a file, so that rendering costs no more than what is shown.
struct Window<'a> {
    source: &'a SourceText,
    first_line: u32,
    bytes: Range<usize>,
}

impl<'a> Window<'a> {
    fn new(source: &'a SourceText, first_line: u32, last_line: u32) -> Self {
        let lines = Location {
            path: String::new(),
            line: first_line,
            column: 1,
            end_line: last_line,
            end_column: u32::MAX,
        };
        Self {
            source,
            first_line,
            bytes: source.lines.range(&lines),
        }
    }

    fn snippet(&self) -> Snippet<'static, Annotation<'static>> {
        let text = &self.source.text[self.bytes.clone()];
        // The renderer makes ASCII controls visible. The stand-ins for the others keep every offset.
        let shown = text.chars().map(|character| match character.len_utf8() {
            2 if is_hidden(character) => '¿',
            3 if is_hidden(character) => char::REPLACEMENT_CHARACTER,
            _ => character,
        });
        Snippet::source(shown.chain(['\n']).collect::<String>())
            .line_start(self.first_line as usize)
    }

    fn span(&self, location: &Location) -> Range<usize> {
        let within =
            |offset: usize| offset.clamp(self.bytes.start, self.bytes.end) - self.bytes.start;
        let range = self.source.lines.range(location);
        within(range.start)..within(range.end)
    }
}
