//! The client's commands.
