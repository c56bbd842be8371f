//! `attestation verify`: has the daemon judge the files, and reports each.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::Context;
use futures_util::{StreamExt, TryStreamExt, stream};
use rustix::fs::Access;
use semaprax_client::Client;
use semaprax_protocol::{
    CheckOutcome, Document, VerifyAttestationParams, VerifyAttestationsParams, VerifyReceiptParams,
};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::trust::Trust;
use crate::daemon::Daemon;
use crate::options::{self, PlainFormat};
use crate::output::{self, BAD, DOUBTFUL, FAINT, GOOD, printable};

/// Verify signed envelopes, or continuity receipts
#[derive(clap::Args)]
#[command(
    after_help = "Exits by the worst verdict: 1 INVALID, 2 UNVERIFIED, 3 INCOMPLETE, 0 VALID. \
                        For receipts: 4 INVALID, 2 UNVERIFIED, 3 AUTHENTIC_HISTORICAL, 0 CURRENT. A usage error exits 64."
)]
pub struct Args {
    /// The documents, or `-` for standard input
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    trust: Trust,
    /// Demand that the file or project, its configuration and its baseline are still the attested ones
    #[arg(long, value_name = "PATH", conflicts_with = "receipt")]
    source: Option<PathBuf>,
    /// The documents are receipts, and this JSON file holds the issuer's chains and live state
    #[arg(long, value_name = "CONTEXT")]
    receipt: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    format: PlainFormat,
}

/// What the daemon said of one file.
#[derive(Serialize)]
struct Judged<T> {
    file: String,
    #[serde(flatten)]
    answer: T,
}

/// The members that the answers on envelopes and on receipts have between them.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Answer {
    file: String,
    verdict: String,
    schema: Option<String>,
    checks: BTreeMap<String, CheckOutcome>,
    errors: Vec<String>,
    details: Vec<String>,
    status: Option<String>,
    changed: Vec<String>,
    skipped: Vec<String>,
}

const INVALID: &str = "INVALID";
/// Worst first.
const ENVELOPE_EXITS: [(&str, u8); 4] = [
    (INVALID, 1),
    ("UNVERIFIED", 2),
    ("INCOMPLETE", 3),
    ("VALID", 0),
];
const RECEIPT_EXITS: [(&str, u8); 4] = [
    (INVALID, 4),
    ("UNVERIFIED", 2),
    ("AUTHENTIC_HISTORICAL", 3),
    ("CURRENT", 0),
];

/// The standard's limit on a document.
const MAX_DOCUMENT_BYTES: u64 = 1 << 20;
/// A request is sent once it holds this much text, or this many documents. Each one repeats the registry.
const BATCH_BYTES: usize = 1 << 20;
const BATCH_DOCUMENTS: usize = 128;
const BATCHES_AT_ONCE: usize = 4;

pub async fn run(args: Args, daemon: &Daemon) -> anyhow::Result<u8> {
    let trusted = args.trust.context()?;
    let (results, exits) = match &args.receipt {
        Some(file) => {
            let mut context = receipt_context(file)?;
            context.extend(trusted);
            (
                receipts(&daemon.connect().await?, &args.files, context).await?,
                RECEIPT_EXITS,
            )
        }
        None => {
            let mut params = VerifyAttestationsParams::default();
            params.context = trusted;
            if let Some(path) = &args.source {
                params.source = options::source(path)?.into();
            }
            (
                envelopes(daemon, &args.files, params).await?,
                ENVELOPE_EXITS,
            )
        }
    };
    let answers: Vec<_> = results
        .iter()
        .map(Answer::deserialize)
        .collect::<Result<_, _>>()?;
    match args.format {
        PlainFormat::Json => output::print(output::json(&results)?)?,
        PlainFormat::Human => output::print_styled(&describe(&answers, args.source.is_some())?)?,
    }
    let worst = exits
        .iter()
        .find(|(verdict, _)| answers.iter().any(|answer| answer.verdict == *verdict));
    Ok(worst.map_or(crate::NOT_DONE, |&(_, code)| code))
}

async fn envelopes(
    daemon: &Daemon,
    files: &[PathBuf],
    common: VerifyAttestationsParams,
) -> anyhow::Result<Vec<Value>> {
    let client = &daemon.connect().await?;
    let mut unread = files.iter();
    let batches = std::iter::from_fn(|| {
        let (mut params, mut members, mut bytes) = (common.clone(), Vec::new(), 0);
        while bytes < BATCH_BYTES
            && members.len() < BATCH_DOCUMENTS
            && let Some(file) = unread.next()
        {
            let (document, fault) = match daemon.is_private().then(|| by_name(file)).flatten() {
                Some(named) => (named, None),
                None => {
                    let (text, fault) = read(file);
                    bytes += text.len();
                    (Document::Text(text), fault)
                }
            };
            params.documents.push(document);
            members.push((file, fault));
        }
        (!members.is_empty()).then_some((params, members))
    });
    let requests = batches.map(|(params, members)| async move {
        let results = client.send(params).await?.results;
        anyhow::ensure!(
            results.len() == members.len(),
            "the daemon did not answer for every file"
        );
        members
            .into_iter()
            .zip(results)
            .map(|((file, fault), answer)| judged(file, fault, answer))
            .collect()
    });
    stream::iter(requests)
        .buffered(BATCHES_AT_ONCE)
        .try_concat()
        .await
}

async fn receipts(
    client: &Client,
    files: &[PathBuf],
    context: Map<String, Value>,
) -> anyhow::Result<Vec<Value>> {
    let mut results = Vec::new();
    for file in files {
        let (document, fault) = read(file);
        let mut params = VerifyAttestationParams::new(document);
        params.context = context.clone();
        results.push(judged(
            file,
            fault,
            client.send(VerifyReceiptParams(params)).await?,
        )?);
    }
    Ok(results)
}

fn receipt_context(file: &Path) -> anyhow::Result<Map<String, Value>> {
    let bytes = options::read(file)?;
    let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
    serde_json::from_slice(json)
        .with_context(|| format!("`{}` is not a JSON object", file.display()))
}

/// For an ordinary file. Sending a Lamport envelope as JSON text costs more than verifying it.
fn by_name(path: &Path) -> Option<Document> {
    let real = Some(path)
        .filter(|path| *path != Path::new("-"))?
        .canonicalize()
        .ok()?;
    let metadata = real.metadata().ok()?;
    let is_ordinary = metadata.is_file()
        && metadata.len() <= MAX_DOCUMENT_BYTES
        && rustix::fs::access(&real, Access::READ_OK).is_ok();
    let path = real.into_os_string().into_string().ok()?;
    is_ordinary.then_some(Document::File { path })
}

/// A file that cannot be sent goes as no text, which is as invalid as the standard makes it, and with the reason.
fn read(path: &Path) -> (String, Option<String>) {
    let attempt = || {
        let mut bytes = Vec::with_capacity(8 << 10);
        let input: Box<dyn Read> = if path == Path::new("-") {
            Box::new(io::stdin())
        } else {
            Box::new(std::fs::File::open(path)?)
        };
        if input.take(MAX_DOCUMENT_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_DOCUMENT_BYTES {
            return Err(io::Error::other("it is larger than 1 MiB"));
        }
        String::from_utf8(bytes).map_err(|_| io::Error::other("it is not UTF-8"))
    };
    match attempt() {
        Ok(text) => (text, None),
        Err(error) => (
            String::new(),
            Some(format!("cannot read the file: {error}")),
        ),
    }
}

fn judged(file: &Path, fault: Option<String>, answer: impl Serialize) -> anyhow::Result<Value> {
    let mut judged = serde_json::to_value(Judged {
        file: file.display().to_string(),
        answer,
    })?;
    if let Some(fault) = fault {
        judged["details"] = [fault].into();
    }
    Ok(judged)
}

fn describe(answers: &[Answer], compared_source: bool) -> Result<String, std::fmt::Error> {
    let mut text = String::new();
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    for answer in answers {
        *counts.entry(&answer.verdict).or_default() += 1;
        let style = match answer.verdict.as_str() {
            "VALID" | "CURRENT" => GOOD,
            INVALID => BAD,
            _ => DOUBTFUL,
        };
        writeln!(
            text,
            "{style}{}{style:#} {}",
            answer.verdict,
            printable(&answer.file)
        )?;
        let checks = (answer.checks.iter()).map(|(name, outcome)| format!("{name} {outcome}"));
        let found: Vec<_> = answer.schema.iter().cloned().chain(checks).collect();
        if !found.is_empty() {
            writeln!(text, "  {FAINT}{}{FAINT:#}", found.join(", "))?;
        }
        for (code, detail) in answer.errors.iter().zip(&answer.details) {
            writeln!(text, "  {BAD}{code}{BAD:#}: {}", printable(detail))?;
        }
        if let Some(remark) = remark(answer, compared_source) {
            writeln!(text, "  {remark}")?;
        }
    }
    if answers.len() > 1 {
        let counts: Vec<_> = counts
            .iter()
            .map(|(verdict, number)| format!("{number} {verdict}"))
            .collect();
        writeln!(text, "{}", counts.join(", "))?;
    }
    Ok(text)
}

fn remark(answer: &Answer, compared_source: bool) -> Option<String> {
    Some(match answer.verdict.as_str() {
        "VALID" if compared_source => "the sources are the attested ones".to_owned(),
        "INCOMPLETE" => format!(
            "authentic, but its status is `{}`",
            answer.status.as_deref()?
        ),
        "UNVERIFIED" if answer.skipped.is_empty() => {
            "nothing is established without the key: pass --hmac-key-file".to_owned()
        }
        "UNVERIFIED" => format!("the context lacks {}", answer.skipped.join(", ")),
        "AUTHENTIC_HISTORICAL" => format!("changed since: {}", answer.changed.join(", ")),
        _ => return None,
    })
}
