//! Projects, imports and dependencies.
