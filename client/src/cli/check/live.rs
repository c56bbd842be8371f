//! Follows the checks while they run, for the terminal and in case they are interrupted.

use std::collections::BTreeMap;
use std::io::IsTerminal;
use std::time::{Duration, Instant};

use futures_util::{Stream, StreamExt};
use indicatif::{ProgressBar, ProgressStyle};
use semaprax_protocol::{CheckProgress, CheckReport, Diagnostic, Severity};

use super::merge;
use crate::output::{self, BAD, DOUBTFUL, printable};

pub struct Live {
    /// All that each request has sent, by its path.
    known: BTreeMap<String, CheckProgress>,
    /// Findings that the terminal has not shown yet.
    waiting: Vec<String>,
    count: ProgressBar,
}

/// A run that is over by then needs only its report.
const DELAY: Duration = Duration::from_millis(250);
const REDRAW: Duration = Duration::from_millis(50);

impl Live {
    pub fn new() -> Self {
        let count = ProgressBar::new(0);
        if let Ok(style) =
            ProgressStyle::with_template("{spinner} checking {pos}/{len} functions ({elapsed})")
        {
            count.set_style(style);
        }
        count.tick();
        Self {
            known: BTreeMap::new(),
            waiting: Vec::new(),
            count,
        }
    }

    /// Goes on until it is dropped.
    pub async fn follow(&mut self, mut notifications: impl Stream<Item = CheckProgress> + Unpin) {
        let (started, is_watched) = (Instant::now(), std::io::stderr().is_terminal());
        let mut redraw = tokio::time::interval(REDRAW);
        loop {
            tokio::select! {
                Some(progress) = notifications.next() => {
                    if is_watched {
                        self.waiting.extend(progress.report.diagnostics.iter().filter_map(line));
                    }
                    self.note(progress);
                }
                _ = redraw.tick() => if is_watched && started.elapsed() >= DELAY {
                    self.draw();
                }
            }
        }
    }

    /// What was decided of each request, whether or not it was answered.
    pub fn finish(self) -> Vec<CheckReport> {
        self.count.finish_and_clear();
        self.known
            .into_values()
            .map(|progress| progress.report)
            .collect()
    }

    fn note(&mut self, mut progress: CheckProgress) {
        if let Some(earlier) = self.known.remove(&progress.path) {
            let summary = progress.report.summary.clone();
            progress.report = merge::absorb(earlier.report, progress.report);
            progress.report.summary = summary;
        }
        self.known.insert(progress.path.clone(), progress);
    }

    fn draw(&mut self) {
        if !self.waiting.is_empty() {
            self.count
                .suspend(|| self.waiting.drain(..).for_each(output::tell));
        }
        if !self.known.is_empty() {
            self.count
                .set_length(self.known.values().map(|it| it.total).sum());
            self.count
                .set_position(self.known.values().map(|it| it.done).sum());
            self.count.tick();
        }
    }
}

fn line(finding: &Diagnostic) -> Option<String> {
    let style = match finding.severity {
        Severity::Error => BAD,
        Severity::Warning => DOUBTFUL,
        Severity::Note => return None,
    };
    let [place, message] =
        [&finding.location.to_string(), &finding.message].map(|text| printable(text));
    Some(format!(
        "{place}: {style}{}[{}]{style:#}: {message}",
        finding.severity, finding.code
    ))
}
