//! Issuing and verifying signed attestations.
