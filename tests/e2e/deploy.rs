//! The release archive, the systemd units and the examples.
