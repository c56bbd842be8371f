//! Telling a weakened contract from an honest refactor.
