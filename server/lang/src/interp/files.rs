//! The built-ins on files, over a tree that is only in memory.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::builtin::{Applied, Fault, below, length};
use super::{Cause, Host, Machine, Stop};
use crate::hir::{Builtin, Ty};
use crate::value::Value::{self, Bytes, Int, Text};

/// By path, with `None` for a folder. The root has the empty path.
pub(super) type Tree = BTreeMap<Vec<u8>, Option<Arc<Vec<u8>>>>;

const FILE: usize = 1;
const FOLDER: usize = 2;

impl Machine<'_> {
    pub(super) fn on_files(&mut self, builtin: Builtin, args: &[Value], ty: Ty) -> Applied {
        use Builtin::*;
        let (path, rest) = match args {
            [Text(path)] => (path.as_bytes(), &[][..]),
            [Bytes(path), Int(size), rest @ ..] => {
                (&path[..below(*size, path.len() + 1, Cause::BadPath)?], rest)
            }
            _ => return Err(Fault::IllTyped),
        };
        self.spend_bytes(path.len())?;
        if !(is_path(path) || path.is_empty() && matches!(builtin, FileStat | FileList)) {
            return Err(Cause::BadPath.into());
        }
        let limit = Host::MAX_INPUT_BYTES;
        let (data, bounds) = match rest {
            [Int(most)] => (&[][..], 0..=below(*most, limit + 1, Cause::FileTooLarge)?),
            [Bytes(data), Int(size)] => {
                let size = below(*size, data.len().min(limit) + 1, Cause::FileTooLarge)?;
                (&data[..size], size..=size)
            }
            _ if builtin == FileReadText => (&[][..], 0..=limit),
            _ if builtin == FileStat => (&[][..], 0..=usize::MAX),
            _ => (&[][..], 0..=0),
        };
        let most = *bounds.end();
        if let Some(reply) = self.reply(builtin.name(), ty, bounds)? {
            return Ok(reply);
        }
        let host = self.host.as_ref().ok_or(Stop::Io)?;
        let tree = self.world.files.get_or_insert_with(|| tree_of(host));
        let entries = tree.len();
        let value = apply(tree, builtin, path, data, most).map_err(Fault::World)?;
        self.spend(entries as u64)?;
        self.spend_bytes(most.min(limit))?;
        Ok(value)
    }
}

/// Relative, with no empty, `.` or `..` part and no NUL, backslash or colon.
pub fn is_path(path: &[u8]) -> bool {
    let mut parts = path.split(|&byte| byte == b'/');
    path.len() <= Host::MAX_PATH_BYTES
        && !path.iter().any(|byte| b"\0\\:".contains(byte))
        && parts.all(|part| !matches!(part, b"" | b"." | b".."))
}

fn tree_of(host: &Host) -> Tree {
    let mut tree = Tree::from([(Vec::new(), None)]);
    for (path, content) in &host.files {
        for (at, _) in path.match_indices('/') {
            tree.insert(path[..at].into(), None);
        }
        tree.insert(path.as_bytes().into(), Some(Arc::new(content.clone())));
    }
    tree
}

fn apply(
    tree: &mut Tree,
    builtin: Builtin,
    path: &[u8],
    data: &[u8],
    most: usize,
) -> Result<Value, Cause> {
    use Builtin::*;
    let fitting = |bytes: Arc<Vec<u8>>| (bytes.len() <= most).then_some(bytes);
    let names = |tree: &Tree| -> Vec<Vec<u8>> {
        let all = tree.keys().filter(|it| !it.is_empty()).map(|it| split(it));
        let inside = all.filter(|(folder, _)| *folder == path);
        inside.map(|(_, name)| [name, b"\0"].concat()).collect()
    };
    Ok(match (builtin, tree.get(path).cloned()) {
        (FileWriteNew | FileCreateDir, Some(_)) => return Err(Cause::FileExists),
        (FileWriteNew | FileCreateDir | FileWriteAtomic, None | Some(Some(_))) => {
            if tree.get(split(path).0) != Some(&None) {
                return Err(Cause::NoSuchFile);
            }
            let content = (builtin != FileCreateDir).then(|| Arc::new(data.to_vec()));
            tree.insert(path.to_vec(), content);
            length(data.len())
        }
        (_, None) => return Err(Cause::NoSuchFile),
        (FileRead, Some(Some(bytes))) => Bytes(fitting(bytes).ok_or(Cause::FileTooLarge)?),
        (FileReadText, Some(Some(bytes))) => {
            let bytes = fitting(bytes).ok_or(Cause::FileTooLarge)?;
            Text(str::from_utf8(&bytes).or(Err(Cause::FileNotText))?.into())
        }
        (FileStat, Some(content)) => length(content.map_or(FOLDER, |it| 4 * it.len() + FILE)),
        (FileList, Some(None)) => {
            Bytes(fitting(Arc::new(names(tree).concat())).ok_or(Cause::FileTooLarge)?)
        }
        (FileRemove, Some(_)) if names(tree).is_empty() => {
            tree.remove(path);
            length(0)
        }
        _ => return Err(Cause::NotAFile),
    })
}

/// The folder and the name.
fn split(path: &[u8]) -> (&[u8], &[u8]) {
    match path.iter().rposition(|&byte| byte == b'/') {
        Some(at) => (&path[..at], &path[at + 1..]),
        None => (&[], path),
    }
}
