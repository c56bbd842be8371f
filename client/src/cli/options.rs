//! What several commands take.

use std::fmt::Debug;
use std::path::Path;
use std::str::FromStr;

use anyhow::Context;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use semaprax_protocol::{CheckParams, MAX_EFFORT, Profile, Source};

/// How strict the gate is.
#[derive(clap::Args)]
pub struct Gate {
    /// The least strict profile to apply; configuration and module comments can make it stricter
    #[arg(long, value_parser = token::<Profile>(Profile::WORDS))]
    profile: Option<Profile>,
    /// Apply the table [target.NAME] of assurance.toml
    #[arg(long, value_name = "NAME")]
    target: Option<String>,
    /// The date by which assumptions and waivers expire [default: today, in UTC]
    #[arg(long, value_name = "YYYY-MM-DD")]
    as_of: Option<String>,
    #[command(flatten)]
    effort: Effort,
}

#[derive(clap::Args)]
pub struct Effort {
    /// Give each function N times its budget, up to 100
    #[arg(long = "effort", value_name = "N", value_parser = clap::value_parser!(u32).range(1..=i64::from(MAX_EFFORT)))]
    pub factor: Option<u32>,
}

impl Gate {
    pub fn params(&self, source: Source) -> CheckParams {
        let mut params = CheckParams::new(source);
        params.profile = self.profile.map(|profile| profile.to_string());
        params.effort = self.effort.factor;
        params.target.clone_from(&self.target);
        params.as_of = Some(self.as_of.clone().unwrap_or_else(semaprax_protocol::today));
        params
    }
}

/// The formats of a command that gives no report of the gate.
#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum PlainFormat {
    #[default]
    Human,
    Json,
}

/// Parses one of the protocol's words, and lists them in help and completions.
pub fn token<T>(words: &'static [&'static str]) -> impl TypedValueParser<Value = T>
where
    T: FromStr<Err: std::error::Error + Send + Sync> + Clone + Debug + Send + Sync + 'static,
{
    PossibleValuesParser::new(words).try_map(|word| word.parse())
}

/// `path` as the user spelled it, with the folder that they spelled it in.
pub fn source(path: impl AsRef<Path>) -> anyhow::Result<Source> {
    Ok(Source::new(utf8(path.as_ref())?).with_cwd(working_folder()?))
}

pub fn working_folder() -> anyhow::Result<String> {
    utf8(&std::env::current_dir().context("cannot find the working folder")?)
}

pub fn utf8(path: &Path) -> anyhow::Result<String> {
    let text = path
        .to_str()
        .with_context(|| format!("the name `{}` is not UTF-8", path.display()))?;
    Ok(text.to_owned())
}

/// The bytes of a file, or of standard input for `-`.
pub fn read(path: &Path) -> anyhow::Result<Vec<u8>> {
    let bytes = if path == Path::new("-") {
        let mut bytes = Vec::new();
        std::io::copy(&mut std::io::stdin(), &mut bytes).map(|_| bytes)
    } else {
        std::fs::read(path)
    };
    bytes.with_context(|| format!("cannot read `{}`", path.display()))
}
