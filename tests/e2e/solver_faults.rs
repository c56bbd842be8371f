//! A broken solver never yields a proof, and never stops the daemon.
