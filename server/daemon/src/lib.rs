//! The SEMAPRAX assurance daemon.
