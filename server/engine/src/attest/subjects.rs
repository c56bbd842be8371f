//! Names the files that a gate read, so that they compare equal in any checkout on any machine.

use std::path::{Path, PathBuf};

use semaprax_evidence::attestation::Named;
use semaprax_protocol::{Error, FileRead, FileRole, Source};

use crate::files::{self, Access, Files, folder_of};

/// A name is relative to the attested folder or file, or to `--std` after `std:`. A module that was
/// read but not checked is marked, so that an attestation of one module cannot pass for the project's.
pub fn of(access: &Access, source: &Source, read: &[FileRead]) -> Result<Vec<Named>, Error> {
    let files = Files::new(access, source)?;
    let base = if files.subject_is_folder {
        &files.subject
    } else {
        folder_of(&files.subject)
    };
    let cwd = Path::new(source.cwd.as_deref().unwrap_or_default());
    let named = |file: &FileRead| {
        let spelled = cwd.join(&file.path);
        let place = files::place(&std::path::absolute(&spelled).unwrap_or(spelled));
        let foreign_std = access.std_dir.as_ref().filter(|std| !base.starts_with(std));
        let name = match foreign_std.and_then(|std| place.strip_prefix(std).ok()) {
            Some(in_std) => format!("std:{}", in_std.display()),
            None if file.role == FileRole::Dependency => {
                format!("dependency:{}", relative(base, &place).display())
            }
            None => relative(base, &place).display().to_string(),
        };
        Named {
            name,
            digest: file.sha256.clone(),
        }
    };
    Ok(read.iter().map(named).collect())
}

fn relative(base: &Path, place: &Path) -> PathBuf {
    let mut from_above = base.ancestors().enumerate();
    let found = from_above.find_map(|(up, above)| {
        Some(Path::new(&"../".repeat(up)).join(place.strip_prefix(above).ok()?))
    });
    found.unwrap_or_else(|| place.to_owned())
}
