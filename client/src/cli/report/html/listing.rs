//! One file's lines, each with its verdicts and the notes that go under it.

use std::collections::{BTreeMap, HashSet};

use semaprax_protocol::{GoalKind, Location};
use serde::Serialize;

use super::{Anchors, Note, Results, Tone};
use crate::output::printable;
use crate::report::sources::SourceText;
use crate::report::wording;

#[derive(Serialize)]
pub struct Listing {
    /// Without its source, only the lines that have something to tell are listed.
    has_source: bool,
    lines: Vec<Line>,
}

#[derive(Default, Serialize)]
struct Line {
    number: u32,
    tone: Option<Tone>,
    pieces: Vec<Piece>,
    badges: Vec<Badge>,
    notes: Vec<Note>,
}

#[derive(Serialize)]
struct Badge {
    tone: Tone,
    /// Set for the goals that share the function's first line.
    subject: Option<GoalKind>,
    title: String,
}

#[derive(Serialize)]
struct Piece {
    text: String,
    style: Style,
    /// A diagnostic points here.
    is_marked: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Style {
    Plain,
    Keyword,
    Text,
    Comment,
}

const KEYWORDS: [&str; 21] = [
    "borrow", "class", "else", "ensures", "fn", "for", "if", "law", "let", "match", "module",
    "mut", "own", "permit", "record", "requires", "return", "use", "uses", "variant", "while",
];

impl Listing {
    pub(super) fn new(
        source: Option<&SourceText>,
        results: &Results<'_>,
        anchors: &Anchors<'_>,
    ) -> Self {
        let mut lines = Lines::default();
        if let Some(source) = source {
            lines.add_source(source, results);
        }
        lines.add_goals(results, anchors);
        for diagnostic in &results.diagnostics {
            lines
                .at(diagnostic.location.line)
                .notes
                .push(Note::of(diagnostic, anchors));
        }
        for found in &results.loops {
            let message = printable(&format!("`{}`", wording::loop_facts(found).join("`, `")));
            let note = Note::plain(
                "invariant",
                "loop invariants".to_owned(),
                message,
                anchors.link(&found.location),
            );
            lines.at(found.location.line).notes.push(note);
        }
        Self {
            has_source: source.is_some(),
            lines: lines.0.into_values().collect(),
        }
    }
}

#[derive(Default)]
struct Lines(BTreeMap<u32, Line>);

impl Lines {
    fn at(&mut self, number: u32) -> &mut Line {
        self.0.entry(number).or_insert_with(|| Line {
            number,
            ..Line::default()
        })
    }

    fn add_source(&mut self, source: &SourceText, results: &Results<'_>) {
        let mut marked = vec![false; source.text.len()];
        for diagnostic in &results.diagnostics {
            let first_line = Location {
                end_line: diagnostic.location.line,
                end_column: u32::MAX,
                ..diagnostic.location.clone()
            };
            let whole = source.lines.range(&diagnostic.location);
            marked[whole.start..whole.end.min(source.lines.range(&first_line).end)].fill(true);
        }
        let text = source.text.strip_prefix('\u{feff}').unwrap_or(&source.text);
        let mut start = source.text.len() - text.len();
        for (line, number) in text.split_inclusive('\n').zip(1..) {
            self.at(number).pieces = pieces(line.trim_end_matches(['\r', '\n']), &marked[start..]);
            start += line.len();
        }
    }

    fn add_goals(&mut self, results: &Results<'_>, anchors: &Anchors<'_>) {
        let explained: HashSet<_> = results
            .diagnostics
            .iter()
            .filter_map(|it| it.declaration_id.as_ref())
            .collect();
        for goal in &results.goals {
            let (tone, Location { line, end_line, .. }) = (Tone::of(goal), &goal.location);
            for number in *line..=*end_line {
                let line = self.at(number);
                line.tone = line.tone.max(Some(tone));
            }
            let (name, outcome) = (wording::goal_name(goal), wording::goal_outcome(goal));
            let title = format!("{}, {name}: {outcome}", printable(&goal.declaration_id));
            let line = self.at(*line);
            line.badges.push(Badge {
                tone,
                subject: Some(goal.kind)
                    .filter(|kind| matches!(kind, GoalKind::Safety | GoalKind::Termination)),
                title,
            });
            if tone > Tone::Assumed && !explained.contains(&goal.declaration_id) {
                line.notes.push(Note::plain(
                    "note",
                    name,
                    outcome,
                    anchors.link(&goal.location),
                ));
            }
        }
    }
}

/// Splits a line wherever its style or its marking changes. `marked` has an entry for each byte.
fn pieces(line: &str, marked: &[bool]) -> Vec<Piece> {
    let mut pieces: Vec<Piece> = Vec::new();
    let mut at = 0;
    while at < line.len() {
        let (style, length) = token(&line[at..]);
        for (offset, character) in line[at..at + length].char_indices() {
            let is_marked = marked[at + offset];
            match pieces.last_mut() {
                Some(last) if (last.style, last.is_marked) == (style, is_marked) => {
                    last.text.push(character)
                }
                _ => pieces.push(Piece {
                    text: character.into(),
                    style,
                    is_marked,
                }),
            }
        }
        at += length;
    }
    pieces
}

/// Only enough lexing for colour: the style and length of what `rest` starts with.
fn token(rest: &str) -> (Style, usize) {
    let word = rest
        .find(|c: char| !c.is_alphanumeric() && c != '_')
        .unwrap_or(rest.len());
    match rest.as_bytes() {
        [b'/', b'/', ..] => (Style::Comment, rest.len()),
        [quote @ (b'"' | b'\''), inside @ ..] => {
            let mut escaped = false;
            let close = inside.iter().position(|byte| {
                let closes = byte == quote && !escaped;
                escaped = *byte == b'\\' && !escaped;
                closes
            });
            (Style::Text, close.map_or(rest.len(), |close| close + 2))
        }
        _ if KEYWORDS.contains(&&rest[..word]) => (Style::Keyword, word),
        _ => (Style::Plain, rest.ceil_char_boundary(word.max(1))),
    }
}
