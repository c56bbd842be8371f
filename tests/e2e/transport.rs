//! JSON-RPC on both transports, and its limits.
