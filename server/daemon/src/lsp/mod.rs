//! The language server.

use semaprax_engine::Engine;

use crate::rpc::{Dialect, Outbox};

pub struct Session;

impl Session {
    pub fn new(_engine: Engine, _outbox: Outbox) -> Self {
        Self
    }
}

impl Dialect for Session {}
