//! Wire types, API trait and framing of the SEMAPRAX assurance daemon.
