//! Client library and command line for the SEMAPRAX assurance daemon.
