//! Internal: files, projects, caches and the gate of the assurance daemon.
