//! Internal: provisions and supervises solver processes.
