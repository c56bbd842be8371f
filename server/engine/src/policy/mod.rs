//! How strict the gate is, and who said so.

mod baseline;
mod config;
mod coverage;
mod waivers;

use semaprax_lang::hir::ModuleId;
use semaprax_protocol::{Error, ErrorKind, Profile, ProfileOrigin, ProfileSource};
use toml::Spanned;

pub use baseline::{Baseline, Recorded};
pub use config::{Assumption, Config, Date, Waiver};
pub use coverage::Coverage;
pub use waivers::{Waivers, goal_locator};

use crate::{Analysis, codes};

/// A profile, and where it came from. Of two profiles the lesser is the stricter.
#[derive(Clone, Default)]
pub struct Ruling {
    pub profile: Profile,
    pub origin: ProfileOrigin,
}

impl Ruling {
    /// What binds every module: the strictest profile of the project, the target and the invocation.
    pub fn of_program(
        config: Option<&Config>,
        target: Option<&str>,
        invocation: Option<Profile>,
    ) -> Result<Self, Error> {
        let written = |source, config: &Config, profile: &Spanned<Profile>| Self {
            profile: *profile.get_ref(),
            origin: ProfileOrigin {
                source,
                location: Some(config.file.location(profile.span())),
            },
        };
        let project = config.and_then(|config| {
            Some(written(
                ProfileSource::Project,
                config,
                config.profile.as_ref()?,
            ))
        });
        let target = target.map(|name| {
            let table = config.and_then(|config| Some((config, config.targets.get(name)?)));
            let (config, table) = table.ok_or_else(|| unknown_target(config, name))?;
            Ok::<_, Error>(written(ProfileSource::Target, config, &table.profile))
        });
        let invocation = invocation.map(|profile| Self {
            profile,
            origin: ProfileOrigin {
                source: ProfileSource::Invocation,
                location: None,
            },
        });
        let supplied = [project, target.transpose()?, invocation]
            .into_iter()
            .flatten();
        Ok(supplied
            .min_by_key(|ruling| ruling.profile)
            .unwrap_or_default())
    }

    /// A module's comment can only make it stricter.
    pub fn in_module(&self, analysis: &Analysis, module: ModuleId) -> Self {
        let comment = analysis.program().modules[module.index()].profile.as_ref();
        match comment.and_then(|(word, span)| Some((word.parse().ok()?, span))) {
            Some((profile, span)) if profile < self.profile => Self {
                profile,
                origin: ProfileOrigin {
                    source: ProfileSource::Module,
                    location: Some(analysis.location(module, *span)),
                },
            },
            _ => self.clone(),
        }
    }

    /// The strictest in any module that the request is about.
    pub fn in_focus(&self, analysis: &Analysis) -> Self {
        let rulings = analysis
            .focus()
            .map(|module| self.in_module(analysis, module));
        rulings
            .min_by_key(|ruling| ruling.profile)
            .unwrap_or_else(|| self.clone())
    }
}

pub fn parse_profile(word: &str) -> Result<Profile, Error> {
    word.parse()
        .map_err(|error| bad_input(format!("unknown profile: {error}")))
}

pub fn parse_as_of(text: Option<&str>) -> Result<Option<Date>, Error> {
    text.map(Date::parse).transpose().map_err(bad_input)
}

fn unknown_target(config: Option<&Config>, name: &str) -> Error {
    bad_input(match config {
        None => format!("there is no assurance.toml to define the target `{name}`"),
        Some(config) if config.targets.is_empty() => {
            format!("{} has no [target.{name}]", config.file.path)
        }
        Some(config) => {
            let known: Vec<_> = config.targets.keys().map(String::as_str).collect();
            format!(
                "{} has no [target.{name}]; it has {}",
                config.file.path,
                known.join(", ")
            )
        }
    })
}

fn bad_input(message: String) -> Error {
    Error::new(codes::BAD_POLICY, message).with_kind(ErrorKind::InvalidParams)
}
