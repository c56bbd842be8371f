//! Resolves `std.*` packages from a checkout of the standard library.

use std::collections::{BTreeMap, VecDeque};
use std::path::Path;

use semaprax_protocol::{Error, Location};
use semver::{Version, VersionReq};

use super::manifest::{MANIFEST_NAME, Manifest};
use super::module::Module;
use crate::codes;
use crate::files::{File, Files};

/// The programs that every package keeps beside its library.
const NOT_LIBRARY: [&str; 2] = ["examples.spx", "tests.spx"];

#[derive(Default)]
pub struct Resolved {
    pub modules: Vec<Module>,
    pub manifests: Vec<File>,
    pub missing: Vec<MissingPackage>,
}

#[derive(Clone, Debug)]
pub struct MissingPackage {
    pub name: String,
    pub why: String,
    pub help: &'static str,
    /// Where it is asked for.
    pub location: Location,
}

pub fn resolve(files: &Files<'_>, project: &Manifest) -> Result<Resolved, Error> {
    let mut resolved = Resolved::default();
    let mut versions: BTreeMap<String, Option<String>> = BTreeMap::new();
    let mut pending = wanted_by(project);
    while let Some(Wanted {
        name,
        range,
        location,
    }) = pending.pop_front()
    {
        if !versions.contains_key(&name) {
            let mut version = None;
            match find(files, &name)? {
                Ok(package) => {
                    pending.extend(wanted_by(&package));
                    resolved.modules.extend(library_of(files, &name, &package)?);
                    resolved.manifests.push(package.file);
                    version = package.version;
                }
                Err((why, help)) => resolved.missing.push(MissingPackage {
                    name: name.clone(),
                    why,
                    help,
                    location: location.clone(),
                }),
            }
            versions.insert(name.clone(), version);
        }
        if let Some(version) = &versions[&name]
            && !satisfies(version, &range)
        {
            let message =
                format!("`{name}` is at version {version}, which `{range}` does not allow");
            let help = "write a range such as `=0.1.0`, `~0.1.0` or `^0.1.0` that allows it";
            return Err(codes::broken(codes::DEPENDENCY, location, message, help));
        }
    }
    Ok(resolved)
}

struct Wanted {
    name: String,
    range: String,
    location: Location,
}

fn wanted_by(manifest: &Manifest) -> VecDeque<Wanted> {
    let wanted = manifest.dependencies.iter().map(|(name, range)| {
        let mut location = manifest.location(range.span());
        location.column = 1;
        Wanted {
            name: name.clone(),
            range: range.get_ref().clone(),
            location,
        }
    });
    wanted.collect()
}

/// The package's manifest, or why it is missing and what to do.
fn find(files: &Files<'_>, name: &str) -> Result<Result<Manifest, (String, &'static str)>, Error> {
    const POINT_AT_STD: &str = "name a checkout of the language's `std/` folder in SEMAPRAX_STD";
    let Some(folder) = name.strip_prefix("std.").filter(|rest| !rest.contains('/')) else {
        let why = "only `std.*` packages are resolved".to_owned();
        return Ok(Err((
            why,
            "list the package's files in `sources` to have them checked",
        )));
    };
    let Some(std_dir) = &files.access.std_dir else {
        return Ok(Err((
            "no standard library was given".to_owned(),
            POINT_AT_STD,
        )));
    };
    let path = std_dir.join(folder.replace('.', "-")).join(MANIFEST_NAME);
    Ok(match files.read(&path)? {
        Some(file) => Ok(Manifest::parse_newer(file)?.0),
        None => Err((format!("there is no {}", path.display()), POINT_AT_STD)),
    })
}

fn library_of(files: &Files<'_>, name: &str, package: &Manifest) -> Result<Vec<Module>, Error> {
    let library = package.sources.iter().filter(|listed| {
        let path = Path::new(listed.get_ref());
        !NOT_LIBRARY.iter().any(|name| path.ends_with(name))
            && !package.law_sources.contains(listed)
    });
    let modules = library.map(|listed| {
        Ok(Module {
            file: package.read_source(files, listed)?,
            name: Some(format!("{name}:{}", listed.get_ref())),
            is_law_file: false,
        })
    });
    modules.collect()
}

fn satisfies(version: &str, range: &str) -> bool {
    match (Version::parse(version), VersionReq::parse(range)) {
        (Ok(version), Ok(range)) => range.matches(&version),
        _ => false,
    }
}
