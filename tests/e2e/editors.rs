//! The language server, and the editor set-ups.
