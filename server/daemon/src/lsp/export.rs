//! The command that writes a certificate beside its source.

use std::fs::Permissions;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use gen_lsp_types::Uri;
use semaprax_engine::Context;
use semaprax_protocol::{CertifiedGoal, Error, ExportCertificateParams};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::buffer::{self, Buffer};
use super::message::{refusal, success};
use super::progress::Progress;
use super::text::BYTE_ORDER_MARK;
use super::uri;
use super::workspace::Workspace;
use crate::methods::blocking;
use crate::rpc::{Caller, Outcome};

const REQUEST_FAILED: i32 = -32803;

/// The command's one argument. It names a goal as `export_certificate` does.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Target {
    pub uri: Uri,
    pub declaration_id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ensures_index: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub goal: Option<CertifiedGoal>,
}

pub fn start(
    workspace: &Arc<Workspace>,
    argument: &Value,
    caller: &Caller,
) -> Result<BoxFuture<'static, Outcome>, Error> {
    let target =
        Target::deserialize(argument).map_err(|error| Error::invalid_params(error.to_string()))?;
    let path = uri::to_path(&target.uri).ok_or_else(|| {
        Error::invalid_params("save the document first: a certificate is written beside its source")
    })?;
    let context = Context {
        cancel: caller.cancel.clone(),
        client: workspace.client,
        observer: None,
    };
    let (engine, editor, mut unsaved) = (
        workspace.engine.clone(),
        workspace.editor.clone(),
        workspace.buffers(),
    );
    let export = async move {
        let _progress = Progress::start(&editor, format!("Certifying {}", target.declaration_id));
        let file = target.file_beside(Path::new(&path));
        let written = blocking(move || {
            unsaved.retain(differs_from_disk);
            let mut params = ExportCertificateParams::default();
            params.source = buffer::source(&path, &unsaved);
            (params.declaration_id, params.ensures_index, params.goal) =
                (target.declaration_id, target.ensures_index, target.goal);
            let certificate = engine.export_certificate(&context, params)?.certificate;
            let caveat = match unsaved.is_empty() {
                true => "",
                false => ". It covers the text in the editor, so save before you verify it",
            };
            Ok(match write(&file, &certificate) {
                Ok(()) => {
                    editor.inform(&format!("Wrote {}{caveat}", file.display()));
                    success(json!({"path": file, "certificate": certificate}))
                }
                Err(error) => Err(refusal(
                    REQUEST_FAILED,
                    &format!("cannot write {}: {error}", file.display()),
                )),
            })
        });
        written.await?
    };
    Ok(export.boxed())
}

impl Target {
    fn file_beside(&self, source: &Path) -> PathBuf {
        let goal = match self.goal {
            Some(goal) => goal.to_string(),
            None => format!("ensures-{}", self.ensures_index.unwrap_or_default()),
        };
        let id = uri::as_file_name(&self.declaration_id);
        source.with_extension(format!("{id}.{goal}.certificate.json"))
    }
}

/// A certificate binds the exact bytes, and those on disk may begin with a mark that the editor hides.
fn differs_from_disk(buffer: &Buffer) -> bool {
    let (saved, shown) = (std::fs::read_to_string(&buffer.place), buffer.text.as_str());
    !saved.is_ok_and(|saved| saved == shown || saved.strip_prefix(BYTE_ORDER_MARK) == Some(shown))
}

/// Replaces an earlier export whole, and never writes through a link of that name.
fn write(file: &Path, certificate: &str) -> std::io::Result<()> {
    let mut draft = tempfile::Builder::new()
        .prefix(".semaprax-")
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(file.parent().unwrap_or(file))?;
    draft.write_all(certificate.as_bytes())?;
    draft.persist(file)?;
    Ok(())
}
