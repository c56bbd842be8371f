//! One source file of a program.

use crate::files::File;

#[derive(Clone, Debug)]
pub struct Module {
    pub file: File,
    /// Stays the same when the project is moved. A loose file has none.
    pub name: Option<String>,
    pub is_law_file: bool,
}
