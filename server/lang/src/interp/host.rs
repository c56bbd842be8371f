//! The world outside a run, all in memory.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::builtin::{Applied, Fault, below, length, record, within_capacity};
use super::{Cause, Machine, Resource, Stop};
use crate::hir::{Builtin, Ty};
use crate::value::Value::{self, Adt, Bytes, Int, Text};
use crate::value::{self, MAX_BYTES};

/// What a run can read, and what the last run wrote if it returned. A run changes nothing else here.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Host {
    pub args: Vec<String>,
    pub stdin: Vec<u8>,
    pub env: BTreeMap<String, String>,
    /// By relative path.
    pub files: BTreeMap<String, Vec<u8>>,
    /// Results in source syntax, taken in order by the calls that ask the world: of an interface, a file,
    /// a process or the network, or for a chunk of standard input. Once they run out, files and chunks
    /// come from `files` and `stdin`.
    pub replies: Vec<String>,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

impl Host {
    pub const MAX_ARGS: usize = 16;
    pub const MAX_VARIABLES: usize = 256;
    /// Of the arguments and standard input together, of the environment, and of one file or process.
    pub const MAX_INPUT_BYTES: usize = 65_536;
    pub const MAX_CHUNK_BYTES: usize = 4096;
    pub const MAX_PATH_BYTES: usize = 4096;
    pub const MAX_PROCESS_MILLIS: usize = 30_000;
    /// What a process's result holds before its output.
    pub const PROCESS_HEADER_BYTES: usize = 32;
}

/// Gives a value of the type. Its length, or its value if it is a `usize`, should lie within the bounds.
pub type Improviser<'a> = &'a mut dyn FnMut(Ty, RangeInclusive<usize>) -> Option<Value>;

/// How far one run has got with the world.
#[derive(Default)]
pub(super) struct World {
    pub written: usize,
    /// Counts the calls that may give another answer when they are made again.
    pub changes: u64,
    /// What the call that stopped with [`Stop::Io`] lacked.
    pub unanswered: Option<String>,
    /// The files as this run has left them, once it has used any.
    pub files: Option<super::files::Tree>,
    streamed: usize,
    pub replies: usize,
}

impl Machine<'_> {
    pub(super) fn write(&mut self, builtin: Builtin, args: &[Value]) -> Applied {
        use Builtin::{StderrAppend, StdoutAppend, StdoutWrite};
        let [Bytes(bytes)] = args else {
            return Err(Fault::IllTyped);
        };
        let total = self.world.written + bytes.len();
        if matches!(builtin, StdoutAppend | StderrAppend) && total > self.program.max_output {
            return Err(Cause::OutputFull.into());
        }
        within_capacity(total, self.program.max_output, Resource::Output)?;
        self.world.written = total;
        match (&mut self.host, builtin) {
            (Some(host), StdoutWrite | StdoutAppend) => host.stdout.extend(bytes.iter()),
            (Some(host), _) => host.stderr.extend(bytes.iter()),
            (None, _) => {}
        }
        Ok(length(bytes.len()))
    }

    /// The arguments, standard input and the environment, which stay the same throughout a run.
    pub(super) fn read_input(&mut self, builtin: Builtin, args: &[Value]) -> Applied {
        use Builtin::*;
        let host = self.host.as_ref().ok_or(Stop::Io)?;
        let mut size = 0;
        if matches!(builtin, EnvLen | EnvNameUtf8 | EnvValueUtf8) {
            let variables = host.env.iter().take(Host::MAX_VARIABLES + 1);
            size += variables
                .map(|(name, it)| name.len() + it.len())
                .sum::<usize>();
            if host.env.len() > Host::MAX_VARIABLES || size > Host::MAX_INPUT_BYTES {
                return Err(Fault::World(Cause::EnvironmentTooLarge));
            }
        } else {
            size += if builtin == StdinRead {
                host.stdin.len()
            } else {
                0
            };
            size += host.args.iter().map(String::len).sum::<usize>();
            if host.args.len() > Host::MAX_ARGS || size > Host::MAX_INPUT_BYTES {
                return Err(Fault::World(Cause::InputTooLarge));
            }
        }
        let value = match (builtin, args) {
            (ArgsLen, []) => length(host.args.len()),
            (ArgUtf8, [Int(at)]) => {
                Text(host.args[below(*at, host.args.len(), Cause::NoSuchArgument)?][..].into())
            }
            (StdinRead, []) => Bytes(host.stdin.clone().into()),
            (EnvLen, []) => length(host.env.len()),
            (EnvNameUtf8 | EnvValueUtf8, [Int(at)]) => {
                let at = usize::try_from(*at).ok();
                let variable = at.and_then(|at| host.env.iter().nth(at));
                let (name, value) = variable.ok_or(Cause::NoSuchVariable)?;
                Text(if builtin == EnvNameUtf8 { name } else { value }[..].into())
            }
            _ => return Err(Fault::IllTyped),
        };
        self.spend_bytes(size_of_reply(&value))?;
        Ok(value)
    }

    pub(super) fn stream(&mut self, builtin: Builtin, args: &[Value]) -> Applied {
        if let [reader @ Adt { fields, .. }] = args {
            let [Bytes(chunk)] = fields.as_slice() else {
                return Err(Fault::IllTyped);
            };
            match builtin {
                Builtin::StdinStreamEof => return Ok(Value::Bool(chunk.is_empty())),
                Builtin::StdinStreamChunk => return Ok(Bytes(chunk.clone())),
                _ if chunk.is_empty() => return Ok(reader.clone()),
                _ => {}
            }
        }
        if let Some(chunk) = self.reply(builtin.name(), Ty::Bytes, 0..=Host::MAX_CHUNK_BYTES)? {
            return Ok(record(vec![chunk]));
        }
        let rest = &self.host.as_ref().ok_or(Stop::Io)?.stdin[self.world.streamed..];
        let chunk = rest[..rest.len().min(Host::MAX_CHUNK_BYTES)].to_vec();
        self.world.streamed += chunk.len();
        self.spend_bytes(chunk.len())?;
        Ok(record(vec![Bytes(Arc::new(chunk))]))
    }

    /// Processes and the network, which only a reply can answer.
    pub(super) fn ask(&mut self, builtin: Builtin, args: &[Value], ty: Ty) -> Applied {
        use Builtin::*;
        let most = |size: i128| usize::try_from(size).map_or(MAX_BYTES, |it| it.min(MAX_BYTES));
        let bounds = match (builtin, args) {
            (
                ProcessRun,
                [
                    _,
                    Bytes(argv),
                    Int(argv_len),
                    Bytes(input),
                    Int(input_len),
                    Int(ms),
                    Int(out),
                    Int(err),
                ],
            ) => {
                let size = Host::PROCESS_HEADER_BYTES as i128 + out + err;
                if *argv_len > argv.len() as i128
                    || *input_len > input.len() as i128
                    || !(1..=Host::MAX_PROCESS_MILLIS as i128).contains(ms)
                    || size > Host::MAX_INPUT_BYTES as i128
                {
                    return Err(Cause::ProcessRequest.into());
                }
                Host::PROCESS_HEADER_BYTES..=most(size)
            }
            (NetRecv | NetStreamStdout | HttpsGet | HttpsPost, [.., Int(size)]) => 0..=most(*size),
            (NetSend, [_, Bytes(sent)]) => 0..=sent.len(),
            (NetWait, _) => 0..=2,
            _ => 0..=usize::MAX,
        };
        let reply = self.required_reply(builtin.name(), ty, bounds)?;
        if let (NetStreamStdout, Int(count)) = (builtin, &reply) {
            self.world.written += *count as usize;
            if self.world.written > self.program.max_output {
                return Err(Fault::World(Cause::OutputFull));
            }
        }
        Ok(reply)
    }

    pub(super) fn required_reply(
        &mut self,
        asker: &str,
        ty: Ty,
        bounds: RangeInclusive<usize>,
    ) -> Applied {
        if ty == Ty::Unit && self.host.is_some() {
            self.world.changes += 1;
            return Ok(Value::Unit);
        }
        self.reply(asker, ty, bounds)?.ok_or_else(|| {
            let ty = self.program.type_name(ty);
            self.world.unanswered = Some(format!("`{asker}` needs a reply of type `{ty}`"));
            Stop::Io.into()
        })
    }

    /// The next reply, if one is left. Its length, or its value if it is a `usize`, lies within `bounds`.
    pub(super) fn reply(
        &mut self,
        asker: &str,
        ty: Ty,
        bounds: RangeInclusive<usize>,
    ) -> Result<Option<Value>, Fault> {
        self.world.changes += 1;
        let (program, at) = (self.program, self.world.replies);
        let host = self.host.as_mut().ok_or(Stop::Io)?;
        let read = |text: &String| {
            let value = value::parse(program, ty, text)?;
            let size = match value {
                Int(number) if ty == Ty::USIZE => usize::try_from(number).unwrap_or(usize::MAX),
                _ => size_of_reply(&value),
            };
            match bounds.contains(&size) && value::is_valid(program, ty, &value) {
                true => Ok((text.len().max(size_of_reply(&value)), value)),
                false => Err("the call cannot give that".to_owned()),
            }
        };
        let mut given = host.replies.get(at).map(read);
        if !matches!(given, Some(Ok(_)))
            && let Some(made) = self
                .improviser
                .as_mut()
                .and_then(|it| it(ty, bounds.clone()))
        {
            let replaced = at..host.replies.len().min(at + 1);
            host.replies
                .splice(replaced, [value::render(program, ty, &made)]);
            given = host.replies.get(at).map(read);
        }
        self.world.replies += usize::from(given.is_some());
        match given.transpose() {
            Ok(None) => Ok(None),
            Ok(Some((size, value))) => self.spend_bytes(size).map(|()| Some(value)),
            Err(why) => {
                let why = format!("reply {} is no result of `{asker}`: {why}", at + 1);
                self.world.unanswered = Some(why);
                Err(Stop::Io.into())
            }
        }
    }
}

fn size_of_reply(value: &Value) -> usize {
    match value {
        Text(text) => text.len(),
        Bytes(bytes) => bytes.len(),
        _ => 0,
    }
}
