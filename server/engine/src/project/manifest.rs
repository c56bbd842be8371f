//! `semaprax.toml`, in both layouts.
//!
//! The reference wants one exact spelling. Here any TOML with the same content will do, and a
//! project may have any number of sources and exports.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use semaprax_protocol::{Error, LineIndex, Location};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml::Spanned;
use toml::de::DeTable;

use crate::codes;
use crate::files::{File, Files, folder_of};

pub const MANIFEST_NAME: &str = "semaprax.toml";

type Text = Spanned<String>;

#[derive(Clone, Debug)]
pub struct Manifest {
    pub file: File,
    /// What the spans refer to: the file, with its package names quoted.
    parsed: String,
    pub version: Option<String>,
    pub profile: Option<String>,
    pub entry: Text,
    /// Sorted, with no repeats.
    pub sources: Vec<Text>,
    pub law_sources: Vec<Text>,
    pub tests: Vec<Text>,
    /// The ids of the exports, and of the command's function.
    pub exports: Vec<Text>,
    /// The range of versions that is wanted of each package.
    pub dependencies: BTreeMap<String, Text>,
}

impl Manifest {
    pub fn parse(file: File) -> Result<Self, Error> {
        let (manifest, unknown) = Self::parse_newer(file)?;
        let Some(key) = unknown.first() else {
            return Ok(manifest);
        };
        Err(codes::broken(
            codes::UNKNOWN_MANIFEST_KEY,
            manifest.location(span_of(&manifest.parsed, key).unwrap_or_default()),
            format!("unknown key `{key}`"),
            "correct its spelling, or take it out",
        ))
    }

    /// Passes over the keys that we do not know, and lists them. A dependency may be newer than we are.
    pub fn parse_newer(file: File) -> Result<(Self, Vec<String>), Error> {
        let parsed = quote_package_names(&file.text);
        let Head { schema } = deserialize(&file, &parsed, &mut Vec::new())?;
        let mut unknown = Vec::new();
        let tables = match schema.get_ref().rsplit_once(".v") {
            Some(("semaprax.manifest", _)) => deserialize(&file, &parsed, &mut unknown)?,
            Some(("semaprax.project", _)) => {
                Tables::from(deserialize::<Flat>(&file, &parsed, &mut unknown)?)
            }
            _ => {
                return Err(codes::broken(
                    codes::BAD_MANIFEST,
                    LineIndex::new(&parsed).location(&file.path, schema.span()),
                    format!("`{}` is not the schema of a project", schema.get_ref()),
                    "write `schema = \"semaprax.manifest.v1\"`",
                ));
            }
        };
        let Modules {
            entry,
            mut sources,
            law_sources,
            tests,
        } = tables.modules;
        sources.extend(law_sources.iter().cloned());
        sources.sort();
        sources.dedup();
        let command = tables.command.map(|command| command.function);
        let manifest = Self {
            file,
            parsed,
            version: tables.package.version,
            profile: tables.package.profile,
            entry,
            sources,
            law_sources,
            tests,
            exports: tables
                .exports
                .web
                .into_iter()
                .chain(tables.exports.rust_async)
                .chain(command)
                .collect(),
            dependencies: tables.dependencies,
        };
        if manifest.sources.is_empty() {
            let location = manifest.location(manifest.entry.span());
            let help = "list the project's files in `sources`";
            return Err(codes::broken(
                codes::BAD_MANIFEST,
                location,
                "the project has no sources",
                help,
            ));
        }
        Ok((manifest, unknown))
    }

    pub fn folder(&self) -> &Path {
        folder_of(&self.file.place)
    }

    pub fn location(&self, span: Range<usize>) -> Location {
        LineIndex::new(&self.parsed).location(&self.file.path, span)
    }

    pub fn read_source(&self, files: &Files<'_>, listed: &Text) -> Result<File, Error> {
        files
            .read(&self.folder().join(listed.get_ref()))?
            .ok_or_else(|| {
                codes::broken(
                    codes::UNREADABLE,
                    self.location(listed.span()),
                    format!(
                        "cannot read {}, which the project lists: there is no such file",
                        listed.get_ref()
                    ),
                    "add the file, or take it out of `sources`",
                )
            })
    }
}

fn deserialize<T: DeserializeOwned>(
    file: &File,
    text: &str,
    unknown: &mut Vec<String>,
) -> Result<T, Error> {
    let note = |path: serde_ignored::Path<'_>| unknown.push(path.to_string().replace(".?", ""));
    let parsed =
        toml::Deserializer::parse(text).and_then(|toml| serde_ignored::deserialize(toml, note));
    parsed.map_err(|error| {
        codes::broken(
            codes::BAD_MANIFEST,
            LineIndex::new(text).location(&file.path, error.span().unwrap_or_default()),
            error.message().trim_end(),
            "a manifest is TOML with a `schema`, and the package's `entry` and `sources`",
        )
    })
}

/// Where a key, or a table and one of its keys, is written.
fn span_of(text: &str, key: &str) -> Option<Range<usize>> {
    let root = DeTable::parse(text).ok()?.into_inner();
    let (table, key) = match key.split_once('.') {
        Some((table, key)) => (root.get(table)?.get_ref().as_table()?, key),
        None => (&root, key),
    };
    Some(table.get_key_value(key)?.0.span())
}

/// `std.encoding` and `std.encoding.base64` are two plain keys to the language. TOML would nest them,
/// and refuse the pair.
fn quote_package_names(text: &str) -> String {
    let mut quoted = String::with_capacity(text.len());
    let mut in_packages = false;
    for line in text.split_inclusive('\n') {
        if let Some(header) = line.trim_start().strip_prefix('[') {
            in_packages = header.trim_start().starts_with("dependenc");
        }
        let is_bare = |key: &str| {
            key.bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
        };
        match line.split_once('=') {
            Some((key, value)) if in_packages && is_bare(key.trim()) => {
                quoted.extend(["\"", key.trim(), "\"=", value]);
            }
            _ => quoted.push_str(line),
        }
    }
    quoted
}

#[derive(Deserialize)]
struct Head {
    schema: Text,
}

// Fields that start with an underscore are known keys that have no bearing on a verdict.
type Unused = Option<toml::Value>;

#[derive(Deserialize)]
struct Tables {
    #[serde(rename = "schema")]
    _schema: Unused,
    #[serde(default)]
    package: Package,
    modules: Modules,
    #[serde(default)]
    exports: Exports,
    command: Option<Command>,
    #[serde(default)]
    dependencies: BTreeMap<String, Text>,
    #[serde(rename = "capabilities")]
    _capabilities: Unused,
    #[serde(rename = "dependency-sources")]
    _dependency_sources: Unused,
    #[serde(rename = "rust-dependencies")]
    _rust_dependencies: Unused,
    #[serde(rename = "targets")]
    _targets: Unused,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Package {
    version: Option<String>,
    #[serde(rename = "name")]
    _name: Unused,
    profile: Option<String>,
}

#[derive(Deserialize)]
struct Modules {
    entry: Text,
    sources: Vec<Text>,
    #[serde(default)]
    law_sources: Vec<Text>,
    #[serde(default)]
    tests: Vec<Text>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Exports {
    web: Vec<Text>,
    rust_async: Vec<Text>,
}

#[derive(Deserialize)]
struct Command {
    function: Text,
    #[serde(rename = "input")]
    _input: Unused,
}

#[derive(Deserialize)]
struct Flat {
    #[serde(rename = "schema")]
    _schema: Unused,
    version: Option<String>,
    entry: Text,
    sources: Vec<Text>,
    #[serde(default)]
    web_exports: Vec<Text>,
    command: Option<Text>,
    #[serde(default)]
    tests: Vec<Text>,
    #[serde(rename = "name")]
    _name: Unused,
    profile: Option<String>,
    #[serde(rename = "input")]
    _input: Unused,
    #[serde(rename = "capabilities")]
    _capabilities: Unused,
}

impl From<Flat> for Tables {
    fn from(flat: Flat) -> Self {
        Self {
            package: Package {
                version: flat.version,
                profile: flat.profile,
                ..Package::default()
            },
            modules: Modules {
                entry: flat.entry,
                sources: flat.sources,
                law_sources: Vec::new(),
                tests: flat.tests,
            },
            exports: Exports {
                web: flat.web_exports,
                rust_async: Vec::new(),
            },
            command: flat.command.map(|function| Command {
                function,
                _input: None,
            }),
            dependencies: BTreeMap::new(),
            _schema: None,
            _capabilities: None,
            _dependency_sources: None,
            _rust_dependencies: None,
            _targets: None,
        }
    }
}
