//! Signals, start-up races, access and the soak.
