//! Assurance manifests, policy, certificates and attestations for SEMAPRAX.
