//! `check`, the manifest and the policies.
