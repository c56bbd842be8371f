//! One self-contained page in the manner of a coverage report. It has no script, and the template
//! escapes every value.

mod listing;

use std::collections::BTreeMap;

use minijinja::{Environment, UndefinedBehavior, context};
use semaprax_protocol::{
    CheckReport, Diagnostic, FileRole, Goal, Location, LoopInvariants, Reason, Verdict,
};
use serde::Serialize;

use self::listing::Listing;
use super::sources::Sources;
use super::wording;
use crate::output::{is_hidden, printable};

pub fn render(report: &CheckReport, gaps: &[String]) -> anyhow::Result<String> {
    let results = by_file(report);
    let anchors = Anchors(results.keys().copied().zip(0..).collect());
    let mut sources = Sources::as_checked(&report.files);
    let files: Vec<_> = (results.iter())
        .map(|(path, results)| File {
            anchor: format!("f{}", anchors.0[path]),
            path: printable(path),
            tally: Tally::of(results.goals.iter().copied()),
            is_open: results
                .goals
                .iter()
                .any(|goal| Tone::of(goal) > Tone::Assumed)
                || !results.diagnostics.is_empty()
                || anchors.0.len() <= MOST_FILES_OPEN,
            listing: Listing::new(sources.get(path).as_deref(), results, &anchors),
        })
        .collect();

    let mut templates = Environment::new();
    templates.set_undefined_behavior(UndefinedBehavior::Strict);
    templates.set_trim_blocks(true);
    templates.set_lstrip_blocks(true);
    templates.add_template("style.css", include_str!("style.css"))?;
    templates.add_template("page.html", include_str!("page.html"))?;
    let page = templates.get_template("page.html")?.render(context! {
        status => wording::status(report.ci_status, gaps.is_empty()),
        profile => report.profile,
        origin => wording::profile_origin(report),
        summary => report.summary,
        tally => Tally::of(&report.goals),
        findings => report.diagnostics.iter().map(|it| Note::of(it, &anchors)).collect::<Vec<_>>(),
        assumptions => report.assumptions,
        waivers => report.waivers,
        narrowing => wording::narrowing(report),
        version => env!("CARGO_PKG_VERSION"),
        gaps,
        files,
    })?;
    let is_replaced = |character| is_hidden(character) && !matches!(character, '\n' | '\t');
    Ok(page.replace(is_replaced, "\u{fffd}"))
}

/// With more files than this, those with nothing to tell start folded.
const MOST_FILES_OPEN: usize = 10;
/// A chain through a recursion can be 256 calls long.
const MOST_RELATED: usize = 8;

/// What the report says of one file.
#[derive(Default)]
struct Results<'a> {
    goals: Vec<&'a Goal>,
    diagnostics: Vec<&'a Diagnostic>,
    loops: Vec<&'a LoopInvariants>,
}

fn by_file(report: &CheckReport) -> BTreeMap<&str, Results<'_>> {
    let mut files: BTreeMap<&str, Results<'_>> = BTreeMap::new();
    for goal in &report.goals {
        files
            .entry(&goal.location.path)
            .or_default()
            .goals
            .push(goal);
    }
    for diagnostic in &report.diagnostics {
        files
            .entry(&diagnostic.location.path)
            .or_default()
            .diagnostics
            .push(diagnostic);
    }
    for found in &report.loops {
        files
            .entry(&found.location.path)
            .or_default()
            .loops
            .push(found);
    }
    for file in report
        .files
        .iter()
        .filter(|file| file.role == FileRole::Checked)
    {
        files.entry(&file.path).or_default();
    }
    files
}

/// Numbers the files, so that no link holds a user's text.
struct Anchors<'a>(BTreeMap<&'a str, usize>);

impl Anchors<'_> {
    fn link(&self, location: &Location) -> Link {
        Link {
            anchor: self
                .0
                .get(location.path.as_str())
                .map(|file| format!("f{file}-{}", location.line)),
            text: format!("{}:{}", printable(&location.path), location.line),
        }
    }
}

#[derive(Serialize)]
struct Link {
    anchor: Option<String>,
    text: String,
}

#[derive(Serialize)]
struct File {
    anchor: String,
    path: String,
    tally: Tally,
    is_open: bool,
    listing: Listing,
}

/// The colour of a goal, from best to worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
enum Tone {
    Proved,
    Assumed,
    Unchecked,
    Undecided,
    Refuted,
}

impl Tone {
    fn of(goal: &Goal) -> Self {
        match (goal.verdict, goal.reason) {
            (Verdict::Proved, _) => Self::Proved,
            (Verdict::Refuted, _) => Self::Refuted,
            (_, Some(Reason::OpenWorld)) => Self::Assumed,
            (_, Some(Reason::Unsupported | Reason::MissingDependency)) => Self::Unchecked,
            _ => Self::Undecided,
        }
    }
}

/// How many goals have each tone.
#[derive(Serialize)]
struct Tally([(Tone, usize); 5]);

impl Tally {
    fn of<'a>(goals: impl IntoIterator<Item = &'a Goal>) -> Self {
        let mut tally = [
            Tone::Proved,
            Tone::Refuted,
            Tone::Undecided,
            Tone::Unchecked,
            Tone::Assumed,
        ]
        .map(|tone| (tone, 0));
        for tone in goals.into_iter().map(Tone::of) {
            tally
                .iter_mut()
                .for_each(|(counted, number)| *number += usize::from(*counted == tone));
        }
        Self(tally)
    }
}

/// A box under a line of source.
#[derive(Serialize)]
struct Note {
    /// A severity, or `invariant`.
    kind: &'static str,
    label: String,
    message: String,
    details: Vec<String>,
    related: Vec<(String, Link)>,
    place: Link,
}

impl Note {
    fn of(diagnostic: &Diagnostic, anchors: &Anchors<'_>) -> Self {
        let elsewhere = diagnostic
            .related
            .iter()
            .filter(|it| it.location != diagnostic.location);
        Self {
            kind: diagnostic.severity.as_str(),
            label: format!(
                "{}{}",
                diagnostic.code,
                if diagnostic.baselined {
                    ", in the baseline"
                } else {
                    ""
                }
            ),
            message: printable(&diagnostic.message),
            details: wording::advice(diagnostic),
            related: elsewhere
                .take(MOST_RELATED)
                .map(|it| (printable(&it.message), anchors.link(&it.location)))
                .collect(),
            place: anchors.link(&diagnostic.location),
        }
    }

    fn plain(kind: &'static str, label: String, message: String, place: Link) -> Self {
        Self {
            kind,
            label,
            message,
            details: Vec::new(),
            related: Vec::new(),
            place,
        }
    }
}
