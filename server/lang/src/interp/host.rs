//! Arguments, standard input and standard output, all in memory.

use super::builtin::{Applied, Fault, below, length, within_capacity};
use super::{Cause, Machine, Stop};
use crate::hir::Builtin;
use crate::value::Value;

/// The world outside a run. A run that does not return leaves no output in it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Host {
    pub args: Vec<String>,
    pub stdin: Vec<u8>,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

const MAX_ARGS: usize = 16;
/// For all input together, and for all output together.
const MAX_TRANSFER_BYTES: usize = 65_536;

impl Host {
    pub(super) fn written(&self) -> (usize, usize) {
        (self.stdout.len(), self.stderr.len())
    }

    pub(super) fn discard_since(&mut self, (stdout, stderr): (usize, usize)) {
        self.stdout.truncate(stdout);
        self.stderr.truncate(stderr);
    }

    fn write(&mut self, builtin: Builtin, bytes: &[u8]) -> Result<(), Fault> {
        within_capacity(
            self.stdout.len() + self.stderr.len() + bytes.len(),
            MAX_TRANSFER_BYTES,
        )?;
        match builtin {
            Builtin::StdoutWrite | Builtin::StdoutAppend => self.stdout.extend(bytes),
            _ => self.stderr.extend(bytes),
        }
        Ok(())
    }

    fn read(&self, builtin: Builtin, args: &[Value]) -> Result<(Value, usize), Fault> {
        within_capacity(self.args.len(), MAX_ARGS)?;
        within_capacity(
            self.stdin.len() + self.args.iter().map(String::len).sum::<usize>(),
            MAX_TRANSFER_BYTES,
        )?;
        Ok(match (builtin, args) {
            (Builtin::ArgsLen, []) => (length(self.args.len()), 0),
            (Builtin::ArgUtf8, [Value::Int(at)]) => {
                let arg = &self.args[below(*at, self.args.len(), Cause::NoSuchArgument)?];
                (Value::Text(arg.as_str().into()), arg.len())
            }
            (Builtin::StdinRead, []) => (Value::Bytes(self.stdin.clone().into()), self.stdin.len()),
            _ => return Err(Fault::IllTyped),
        })
    }
}

impl Machine<'_> {
    pub(super) fn on_host(&mut self, builtin: Builtin, args: &[Value]) -> Applied {
        if let [Value::Bytes(bytes)] = args {
            if let Some(host) = &mut self.host {
                host.write(builtin, bytes)?;
            }
            return Ok(length(bytes.len()));
        }
        let (value, copied) = self.host.as_ref().ok_or(Stop::Io)?.read(builtin, args)?;
        self.spend_bytes(copied)?;
        Ok(value)
    }
}
