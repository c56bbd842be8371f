//! Independent checkers of a whole certificate, each run in a fresh process.
