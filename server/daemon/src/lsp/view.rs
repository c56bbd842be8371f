//! A report, together with the very texts that it is about.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use gen_lsp_types::{self as lsp, Uri};
use parking_lot::Mutex;
use semaprax_engine::{Analysis, place};
use semaprax_lang::hir::ModuleId;
use semaprax_protocol::{CheckReport, LineIndex, Location};
use tokio_util::sync::CancellationToken;

use super::buffer::Buffer;
use super::text::{Encoding, Text};
use super::uri;

pub struct View {
    pub snapshot: Arc<Snapshot>,
    /// Until it is final, it leaves out the goals that are not decided.
    pub report: CheckReport,
    pub is_final: bool,
}

/// The buffers as they were when a check of `subject` began.
pub struct Snapshot {
    pub subject: String,
    /// The subject's own come last.
    pub buffers: Vec<Buffer>,
    /// Fires once something that the check reads has changed.
    pub outdated: CancellationToken,
    /// Stays unset if the files cannot be read.
    pub analysis: OnceLock<Arc<Analysis>>,
    encoding: Encoding,
    documents: Mutex<HashMap<String, Arc<Document>>>,
}

/// A file that a report mentions, open or not.
pub struct Document {
    pub uri: Uri,
    pub place: PathBuf,
    pub version: Option<i32>,
    pub text: Arc<Text>,
    /// It is open, and checked as a part of another subject.
    pub is_foreign: bool,
    lines: OnceLock<LineIndex>,
}

impl View {
    /// The last part of the path of each file that was read, which no link to a folder changes.
    pub fn names_read(&self) -> HashSet<OsString> {
        let paths = self.report.files.iter().map(|file| Path::new(&file.path));
        paths.filter_map(Path::file_name).map(Into::into).collect()
    }
}

impl Snapshot {
    pub fn new(
        subject: &str,
        mut buffers: Vec<Buffer>,
        encoding: Encoding,
        outdated: CancellationToken,
    ) -> Self {
        buffers.sort_by_key(|buffer| buffer.belongs_to(subject));
        Self {
            subject: subject.to_owned(),
            buffers,
            outdated,
            analysis: OnceLock::new(),
            encoding,
            documents: Mutex::default(),
        }
    }

    pub fn members(&self) -> impl Iterator<Item = &Buffer> {
        self.buffers
            .iter()
            .filter(|it| it.belongs_to(&self.subject))
    }

    /// `path` is spelled as in a report.
    pub fn document(&self, path: &str) -> Arc<Document> {
        let mut documents = self.documents.lock();
        let known = documents.entry(path.to_owned());
        known.or_insert_with(|| Arc::new(self.load(path))).clone()
    }

    pub fn locate(&self, location: &Location) -> lsp::Location {
        let document = self.document(&location.path);
        lsp::Location::new(
            document.uri.clone(),
            document.text.range(document.bytes(location)),
        )
    }

    /// The module that was compiled from this buffer.
    pub fn module_of(&self, uri: &Uri) -> Option<ModuleId> {
        let name = self.members().find(|it| it.uri == *uri)?.place.file_name();
        let analysis = self.analysis.get()?;
        analysis.focus().find(|&module| {
            let file = analysis.file(module);
            file.place.file_name() == name && self.document(&file.path).uri == *uri
        })
    }

    fn load(&self, path: &str) -> Document {
        let place = place(Path::new(path));
        let buffer = self.buffers.iter().rfind(|buffer| buffer.place == place);
        Document {
            uri: match buffer {
                Some(buffer) => buffer.uri.clone(),
                None if path.contains("/../") => uri::of_path(&place.to_string_lossy()),
                None => uri::of_path(path),
            },
            version: buffer.map(|buffer| buffer.version),
            text: buffer.map_or_else(
                || Arc::new(Text::on_disk(self.saved(path), self.encoding)),
                |buffer| buffer.text.clone(),
            ),
            is_foreign: buffer
                .is_some_and(|it| it.subject.is_some() && !it.belongs_to(&self.subject)),
            place,
            lines: OnceLock::new(),
        }
    }

    /// The analysis keeps the modules. A manifest or a policy is read again.
    fn saved(&self, path: &str) -> String {
        let mut modules = self.analysis.get().into_iter().flat_map(|analysis| {
            (0..analysis.program().modules.len()).map(|index| analysis.file(ModuleId(index as u32)))
        });
        match modules.find(|file| file.path == path) {
            Some(file) => file.text.to_string(),
            None => String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).into_owned(),
        }
    }
}

impl Document {
    pub fn bytes(&self, location: &Location) -> std::ops::Range<usize> {
        self.lines
            .get_or_init(|| LineIndex::new(self.text.as_str()))
            .range(location)
    }
}
