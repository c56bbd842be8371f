//! A report's diagnostics in the protocol's form, and the record of those that the editor shows.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gen_lsp_types::{
    self as lsp, DiagnosticRelatedInformation, DiagnosticSeverity, PublishDiagnosticsParams, Uri,
};
use semaprax_protocol::{Diagnostic, Location, Related, Severity};

use super::editor::Editor;
use super::view::{Document, Snapshot, View};

/// A file that several subjects read shows the diagnostics of one.
#[derive(Default)]
pub struct Published(HashMap<Uri, Entry>);

struct Entry {
    subject: String,
    place: PathBuf,
    params: PublishDiagnosticsParams,
}

pub type Found = (Arc<Document>, Vec<lsp::Diagnostic>);

impl Published {
    /// Sends what differs from the subject's last diagnostics.
    pub fn replace(&mut self, editor: &Editor, subject: &str, found: Vec<Found>) {
        let mut former: HashMap<_, _> = self.0.extract_if(|_, it| it.subject == subject).collect();
        let mut changed = Vec::new();
        for (document, diagnostics) in found {
            let uri = &document.uri;
            if document.version.is_none() && self.0.contains_key(uri) {
                continue;
            }
            let params = PublishDiagnosticsParams::new(uri.clone(), document.version, diagnostics);
            if former.remove(uri).is_none_or(|old| old.params != params) {
                changed.push(uri.clone());
            }
            self.0.insert(
                uri.clone(),
                Entry {
                    subject: subject.to_owned(),
                    place: document.place.clone(),
                    params,
                },
            );
        }
        former
            .into_values()
            .for_each(|entry| entry.withdraw(editor));
        for uri in changed {
            editor.notify(PUBLISH, &self.0[&uri].params);
        }
    }

    /// For a file that is opened or closed, and so may change its text and the spelling of its URI.
    pub fn withdraw_file(&mut self, editor: &Editor, place: &Path) {
        let entries = self.0.extract_if(|_, entry| entry.place == place);
        entries.for_each(|(_, entry)| entry.withdraw(editor));
    }
}

const PUBLISH: &str = "textDocument/publishDiagnostics";

impl Entry {
    fn withdraw(self, editor: &Editor) {
        if !self.params.diagnostics.is_empty() {
            editor.notify(
                PUBLISH,
                PublishDiagnosticsParams::new(self.params.uri, None, Vec::new()),
            );
        }
    }
}

/// Every buffer of the subject is listed, though it may have no diagnostics.
pub fn by_file(
    View {
        snapshot, report, ..
    }: &View,
) -> Vec<Found> {
    let mut files: HashMap<Uri, Found> = HashMap::new();
    for diagnostic in &report.diagnostics {
        let document = snapshot.document(&diagnostic.location.path);
        if !document.is_foreign {
            let file = files
                .entry(document.uri.clone())
                .or_insert((document, Vec::new()));
            file.1.push(convert(snapshot, diagnostic));
        }
    }
    // Silence would look like success when a fault in another file has stopped the check.
    let obstacle = report
        .diagnostics
        .first()
        .filter(|_| report.files.is_empty());
    for buffer in snapshot.members() {
        let document = snapshot.document(&buffer.path);
        files.entry(document.uri.clone()).or_insert_with(|| {
            let notice = obstacle.map(|cause| convert(snapshot, &not_checked(&buffer.path, cause)));
            (document, notice.into_iter().collect())
        });
    }
    files.into_values().collect()
}

pub fn convert(snapshot: &Snapshot, diagnostic: &Diagnostic) -> lsp::Diagnostic {
    let related = diagnostic.related.iter().map(|related| {
        DiagnosticRelatedInformation::new(
            snapshot.locate(&related.location),
            related.message.clone(),
        )
    });
    lsp::Diagnostic {
        range: snapshot.locate(&diagnostic.location).range,
        severity: Some(match diagnostic.severity {
            Severity::Error => DiagnosticSeverity::Error,
            Severity::Warning => DiagnosticSeverity::Warning,
            Severity::Note => DiagnosticSeverity::Information,
        }),
        code: Some(lsp::Code::String(diagnostic.code.clone())),
        code_description: None,
        source: Some("semaprax".to_owned()),
        message: lsp::Message::String(in_full(diagnostic)),
        tags: None,
        related_information: (related.len() > 0).then(|| related.collect()),
        data: None,
    }
}

/// The message, with the advice on the lines below.
pub fn in_full(diagnostic: &Diagnostic) -> String {
    let lines = [
        Some(diagnostic.message.clone()),
        diagnostic
            .reached_by
            .as_ref()
            .map(|call| format!("reached by `{call}`")),
        diagnostic.help.as_ref().map(|help| format!("help: {help}")),
        diagnostic
            .fix
            .as_ref()
            .map(|fix| format!("fix: add `requires {}`", fix.requires)),
    ];
    lines.into_iter().flatten().collect::<Vec<_>>().join("\n")
}

fn not_checked(path: &str, cause: &Diagnostic) -> Diagnostic {
    let file = Path::new(&cause.location.path)
        .file_name()
        .unwrap_or_default();
    let message = format!(
        "not checked, because of {}: {}",
        file.display(),
        cause.message
    );
    let mut notice = Diagnostic::new(
        &cause.code,
        Severity::Error,
        message,
        Location::start_of(path),
    );
    notice.related.push(Related {
        message: cause.message.clone(),
        location: cause.location.clone(),
    });
    notice
}
