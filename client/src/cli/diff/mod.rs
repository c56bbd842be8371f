//! `diff`: pairs the programs of two versions, and has the daemon compare each pair.

mod git;
mod human;
mod version;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use semaprax_client::Client;
use semaprax_protocol::{CiStatus, CompareParams, Comparison, Profile, Source};

use self::version::Version;
use crate::check::discover::MANIFEST;
use crate::daemon::Daemon;
use crate::options::{self, PlainFormat};
use crate::output::{self, DOUBTFUL};

/// Decide whether a new version still promises what the old one did
#[derive(clap::Args)]
#[command(
    override_usage = "semaprax-client diff [OPTIONS] <BASE> <CANDIDATE>\n       semaprax-client diff [OPTIONS] --base-ref <REF> [PATH]",
    after_help = "Exits 0 on a pass, 1 on a failed gate, and 2 if it could not do the job."
)]
pub struct Args {
    /// The old version and the new: two files, projects or folders. With --base-ref, only the new [default: .]
    #[arg(value_name = "PATH", num_args = 0..=2)]
    paths: Vec<PathBuf>,
    /// Take the old version from this git commit, branch or tag
    #[arg(long, value_name = "REF")]
    base_ref: Option<String>,
    /// Let the changes to this id through, on the record; may be repeated
    #[arg(long, value_name = "ID")]
    accept: Vec<String>,
    /// The least strict profile to apply; either version can make it stricter
    #[arg(long, value_parser = options::token::<Profile>(Profile::WORDS))]
    profile: Option<Profile>,
    /// Fail on assumptions that were due for review by this date [default: today]
    #[arg(long, value_name = "YYYY-MM-DD")]
    as_of: Option<String>,
    #[arg(long, value_enum, default_value_t)]
    format: PlainFormat,
}

pub async fn run(args: Args, daemon: &Daemon) -> anyhow::Result<u8> {
    let (base, candidate) = match (&args.base_ref, args.paths.as_slice()) {
        (None, [base, candidate]) => (Version::on_disk(base)?, Version::on_disk(candidate)?),
        (Some(reference), [] | [_]) => {
            let path = args.paths.first().map_or(Path::new("."), PathBuf::as_path);
            Version::in_git_and_on_disk(reference, path)?
        }
        _ => anyhow::bail!("give the old and the new version, or --base-ref and at most one path"),
    };
    let comparer = Comparer {
        client: daemon.connect().await?,
        args: &args,
    };
    let comparison = comparer.all(&base, &candidate).await?;

    match args.format {
        PlainFormat::Json => output::print(output::json(&comparison)?)?,
        PlainFormat::Human => output::print_styled(&human::render(&comparison)?)?,
    }
    for id in args.accept.iter().filter(|&id| {
        comparison
            .changes
            .iter()
            .all(|change| change.declaration_id != *id)
    }) {
        output::tell(format_args!(
            "{DOUBTFUL}warning{DOUBTFUL:#}: --accept {} matches no change",
            output::printable(id)
        ));
    }
    Ok(comparison.exit_code())
}

struct Comparer<'a> {
    client: Client,
    args: &'a Args,
}

impl Comparer<'_> {
    async fn all(&self, base: &Version, candidate: &Version) -> anyhow::Result<Comparison> {
        if !base.is_folder || !candidate.is_folder {
            let whole = |version: &Version| version.source(Path::new(""), true);
            return self.one(whole(base)?, whole(candidate)?).await;
        }
        let (old, new) = (base.programs()?, candidate.programs()?);
        let mut paired = HashSet::new();
        let mut covered = (HashSet::new(), HashSet::new());
        let mut comparisons = Vec::new();
        // Only the daemon reads manifests, so projects go first, and it says which files they hold.
        for projects in [true, false] {
            let of_kind = |path: &&PathBuf| path.ends_with(MANIFEST) == projects;
            let mut pairs = Vec::new();
            for path in old.visible.union(&old.concealed).filter(of_kind) {
                if covered.0.contains(&base.identity(path)) {
                    continue;
                }
                // A source that is newly hidden or ignored has left the gate of every copy without git.
                let moved = base.renamed(path);
                let stays = moved.ends_with(MANIFEST) == projects
                    && (new.visible.contains(&moved)
                        || old.concealed.contains(path) && new.concealed.contains(&moved));
                paired.extend(stays.then(|| moved.clone()));
                let kept = if stays { &moved } else { path };
                pairs.push((base.source(path, true)?, candidate.source(kept, stays)?));
            }
            for path in new.visible.union(&new.concealed).filter(of_kind) {
                if !paired.contains(path) && !covered.1.contains(&candidate.identity(path)) {
                    pairs.push((base.source(path, true)?, candidate.source(path, true)?));
                }
            }
            for (old, new) in pairs {
                let comparison = self.one(old, new).await?;
                covered.0.extend(
                    comparison
                        .base_files
                        .iter()
                        .map(|path| base.identity_of_spelled(path)),
                );
                covered.1.extend(
                    comparison
                        .candidate_files
                        .iter()
                        .map(|path| candidate.identity_of_spelled(path)),
                );
                comparisons.push(comparison);
            }
        }
        merge(comparisons).context(format!(
            "no source found: neither version holds a .spx file or a {MANIFEST}"
        ))
    }

    async fn one(&self, base: Source, candidate: Source) -> anyhow::Result<Comparison> {
        let (has_base, has_candidate) = (
            !version::is_stand_in(&base),
            !version::is_stand_in(&candidate),
        );
        ensure!(
            has_base || has_candidate,
            "no source found: neither version has `{}`",
            candidate.path
        );
        let mut params = CompareParams::new(base, candidate);
        params.profile = self.args.profile.map(|profile| profile.to_string());
        params.as_of = Some((self.args.as_of.clone()).unwrap_or_else(semaprax_protocol::today));
        params.accept.clone_from(&self.args.accept);
        let mut comparison = self.client.send(params).await?;
        let is_real = |id: &String| !id.contains(version::NOTHING_ID);
        comparison
            .changes
            .retain(|change| is_real(&change.declaration_id));
        comparison.delta.added.retain(is_real);
        comparison.delta.removed.retain(is_real);
        comparison.base_files.retain(|_| has_base);
        comparison.candidate_files.retain(|_| has_candidate);
        Ok(comparison)
    }
}

fn merge(comparisons: Vec<Comparison>) -> Option<Comparison> {
    let mut all = comparisons.into_iter().reduce(|mut all, next| {
        if next.ci_status == CiStatus::Fail {
            all.ci_status = CiStatus::Fail;
        }
        all.profile = all.profile.min(next.profile);
        // Programs that share a configuration all see a change to it.
        let changes: Vec<_> = next
            .changes
            .into_iter()
            .filter(|change| !all.changes.contains(change))
            .collect();
        all.changes.extend(changes);
        let incomplete: Vec<_> = next
            .incomplete
            .into_iter()
            .filter(|gap| !all.incomplete.contains(gap))
            .collect();
        all.incomplete.extend(incomplete);
        all.proved_equal.extend(next.proved_equal);
        all.base_files.extend(next.base_files);
        all.candidate_files.extend(next.candidate_files);
        let (into, from) = (&mut all.delta, next.delta);
        for (into, from) in [
            (&mut into.added, from.added),
            (&mut into.removed, from.removed),
            (&mut into.assumption_changed, from.assumption_changed),
            (&mut into.stale, from.stale),
        ] {
            into.extend(from);
            into.sort();
        }
        for (into, from) in [
            (&mut into.strengthened, from.strengthened),
            (&mut into.weakened, from.weakened),
            (&mut into.reclassified, from.reclassified),
        ] {
            into.extend(from);
            into.sort_by(|a, b| a.id.cmp(&b.id));
        }
        all
    })?;
    all.changes
        .sort_by_key(|change| (!change.fails_gate, !change.accepted));
    Some(all)
}
