//! Exporting certificates, and verifying true and forged ones.
