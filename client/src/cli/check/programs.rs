//! Sends one request for each program that the paths hold.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use futures_util::StreamExt;
use semaprax_client::{Client, Error};
use semaprax_protocol::{ErrorKind, FileRead, FileRole, Source};

use super::discover::{self, Found};
use crate::options;

/// A project, or files that are likely to be of one project.
pub struct Target {
    pub source: Source,
    pub also: Vec<String>,
}

pub struct Outcomes<T> {
    /// By the path that was asked about, projects first.
    answers: BTreeMap<usize, T>,
    /// One source that cannot be read does not cost the others their answers.
    pub refusals: Vec<anyhow::Error>,
}

/// Enough to keep every core of the daemon busy.
const AT_ONCE: usize = 16;
/// A group's request covers only its first file if the manifest does not list that one.
const ROUNDS_IN_GROUPS: usize = 4;

impl<T> Default for Outcomes<T> {
    fn default() -> Self {
        Self {
            answers: BTreeMap::new(),
            refusals: Vec::new(),
        }
    }
}

impl<T> Outcomes<T> {
    /// What has been answered stays here if the future is dropped.
    pub async fn gather<R: semaprax_protocol::Request<Response = T>>(
        &mut self,
        client: &Client,
        found: &Found,
        params: impl Fn(Target) -> R,
        files_read: fn(&T) -> &[FileRead],
    ) -> anyhow::Result<()> {
        let paths = found.projects.iter().chain(&found.files).enumerate();
        let mut left: Vec<_> = paths.map(|(index, path)| (index, path.as_path())).collect();
        let mut groups: Vec<_> = left
            .drain(..found.projects.len())
            .map(|project| vec![project])
            .collect();
        for round in 0.. {
            let asked: HashSet<_> = groups.iter().map(|group| group[0].0).collect();
            let params = &params;
            let ask = |group: Vec<_>| async move {
                let answer = async { anyhow::Ok(client.send(params(target(&group)?)).await?) };
                (group[0].0, answer.await)
            };
            let requests: Vec<_> = groups.into_iter().map(ask).collect();
            let mut answers = futures_util::stream::iter(requests).buffer_unordered(AT_ONCE);
            let (mut covered, mut refusals) = (HashSet::new(), BTreeMap::new());
            while let Some((index, outcome)) = answers.next().await {
                match outcome {
                    Ok(answer) => {
                        let checked = files_read(&answer)
                            .iter()
                            .filter(|file| file.role == FileRole::Checked);
                        covered
                            .extend(checked.map(|file| discover::identity(Path::new(&file.path))));
                        self.answers.insert(index, answer);
                    }
                    Err(error) if is_about_one_source(&error) => {
                        drop(refusals.insert(index, error))
                    }
                    Err(error) => return Err(error),
                }
            }
            self.refusals.extend(refusals.into_values());
            // Only the daemon reads manifests, so only its answers say which files are left over.
            left.retain(|(index, path)| {
                !asked.contains(index) && !covered.contains(&discover::identity(path))
            });
            if left.is_empty() {
                break;
            }
            groups = match round < ROUNDS_IN_GROUPS {
                true => by_project(&left),
                false => left.iter().map(|&file| vec![file]).collect(),
            };
        }
        Ok(())
    }

    /// Each refusal is left once, though several files of a project gave it.
    pub fn into_parts(mut self) -> (Vec<T>, Vec<anyhow::Error>) {
        let mut seen = HashSet::new();
        self.refusals.retain(|error| seen.insert(error.to_string()));
        (self.answers.into_values().collect(), self.refusals)
    }
}

fn target(group: &[(usize, &Path)]) -> anyhow::Result<Target> {
    let others = group[1..].iter().filter_map(|(_, path)| path.to_str());
    Ok(Target {
        source: options::source(group[0].1)?,
        also: others.map(str::to_owned).collect(),
    })
}

fn is_about_one_source(error: &anyhow::Error) -> bool {
    match error.downcast_ref() {
        Some(Error::Daemon(refusal)) => refusal.kind != ErrorKind::InvalidParams,
        other => other.is_none(),
    }
}

/// Groups the files by the nearest manifest above them.
fn by_project<'a>(files: &[(usize, &'a Path)]) -> Vec<Vec<(usize, &'a Path)>> {
    let mut groups: BTreeMap<PathBuf, Vec<_>> = BTreeMap::new();
    for &file in files {
        let place = discover::identity(file.1);
        let project = place
            .ancestors()
            .find(|above| above.join("semaprax.toml").is_file());
        groups
            .entry(project.unwrap_or(&place).to_owned())
            .or_default()
            .push(file);
    }
    groups.into_values().collect()
}
