//! What a function finds outside itself. All of it is made up, and none of it is real.

use std::ops::RangeInclusive;
use std::sync::Arc;

use semaprax_lang::hir::{Builtin, ExprKind, FuncId, FunctionKind, Program, Ty};
use semaprax_lang::interp::{Host, Machine};
use semaprax_lang::value::Value;
use semaprax_vcgen::Input;
use semaprax_vcgen::ir::Ir;

use super::Sampler;
use super::sample::Mood;
use super::shrink::shrink_values;

/// Later replies are as small as can be, which ends most loops that read.
const MOST_CHOSEN: usize = 12;
const MOST_REPLIES: usize = 300;

/// The parts of the world that a function can read.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Reads {
    args: bool,
    env: bool,
    stdin: bool,
    replies: bool,
}

impl Reads {
    pub fn of(ir: &Ir<'_>, id: FuncId) -> Self {
        use Builtin::*;
        let mut reads = Self::default();
        if ir.graph.unit(id).traits.is_pure {
            return reads;
        }
        for function in ir.graph.reachable(&[id]) {
            let function = ir.program.function(function);
            reads.replies |= function.kind == FunctionKind::Import;
            for expr in &function.exprs {
                match expr.kind {
                    ExprKind::Builtin(ArgsLen | ArgUtf8, _) => reads.args = true,
                    ExprKind::Builtin(EnvLen | EnvNameUtf8 | EnvValueUtf8, _) => reads.env = true,
                    ExprKind::Builtin(StdinRead | StdinStreamOpen | StdinStreamNext, _) => {
                        reads.stdin = true
                    }
                    ExprKind::Builtin(
                        StdoutWrite | StdoutAppend | StderrWrite | StderrAppend,
                        _,
                    ) => {}
                    ExprKind::Builtin(other, _) => {
                        reads.replies |= !other.info().effects.is_empty()
                    }
                    _ => {}
                }
            }
        }
        reads
    }

    pub fn any(self) -> bool {
        self != Self::default()
    }
}

impl Sampler<'_> {
    pub(super) fn host(&mut self, mood: Mood) -> Host {
        let (mut host, reads) = (Host::default(), self.reads);
        let count = |this: &mut Self| match mood {
            Mood::Near(number) => number.clamp(0, Host::MAX_ARGS as i128) as usize,
            _ => this.below(5),
        };
        if reads.args {
            host.args = (0..count(self)).map(|_| self.word(mood)).collect();
        }
        if reads.env {
            let variables = (0..count(self)).map(|_| (self.word(mood), self.word(mood)));
            host.env = variables.filter(|(name, _)| !name.is_empty()).collect();
        }
        if reads.stdin
            && let Some(Value::Bytes(bytes)) = self.value(Ty::Slice, &[], mood)
        {
            host.stdin = bytes.to_vec();
        }
        host
    }

    /// Programs often read a number, or a name.
    fn word(&mut self, mood: Mood) -> String {
        match self.below(3) {
            0 => self
                .number((i64::MIN.into(), i64::MAX.into()), mood)
                .to_string(),
            _ => self.text(mood),
        }
    }

    pub(super) fn change_host(&mut self, host: &mut Host) {
        let other = self.host(Mood::Mixed);
        let (arg, reply) = (
            self.below(host.args.len() + 1),
            self.below(host.replies.len() + 1),
        );
        match self.below(4) {
            0 if self.reads.env => host.env = other.env,
            1 if self.reads.replies => host.replies.truncate(reply),
            2 | 3 if self.reads.args && arg < Host::MAX_ARGS => {
                let word = self.word(Mood::Mixed);
                host.args.splice(arg..host.args.len().min(arg + 1), [word]);
            }
            _ => {
                let mut stdin = Value::Bytes(Arc::new(std::mem::take(&mut host.stdin)));
                if self.reads.stdin {
                    self.change(Ty::Slice, &mut stdin, &[]);
                }
                if let Value::Bytes(bytes) = stdin {
                    host.stdin = bytes.to_vec();
                }
            }
        }
    }

    /// Gives the input just the replies that its run asks for, and says how many steps that took. Those
    /// that it lacks are the smallest possible, unless `varies`.
    pub fn answer(&mut self, id: FuncId, input: &mut Input, steps: u64, varies: bool) -> u64 {
        if !self.reads.replies {
            return 0;
        }
        let (program, mut count) = (self.program, 0);
        let mut improvise = |ty: Ty, bounds: RangeInclusive<usize>| {
            (count, self.parts) = (count + 1, 0);
            let mood = match self.below(3) {
                _ if !varies || count > MOST_CHOSEN => Mood::Near(0),
                0 => Mood::Small,
                _ => Mood::Mixed,
            };
            let value = self
                .value(ty, &[], mood)
                .filter(|_| count <= MOST_REPLIES)?;
            let (least, most) = bounds.into_inner();
            Some(match value {
                Value::Int(size) if ty == Ty::USIZE => {
                    Value::Int(size.clamp(least as i128, most as i128))
                }
                Value::Bytes(bytes) => {
                    let mut bytes = bytes.to_vec();
                    bytes.resize(bytes.len().clamp(least, most), 0);
                    Value::Bytes(Arc::new(bytes))
                }
                other => other,
            })
        };
        let mut machine = Machine::new(program, steps);
        machine.host = input.host.take();
        machine.improviser = Some(&mut improvise);
        machine.observe(id, &input.args);
        input.host = machine.host.take().map(|mut host| {
            host.replies.truncate(machine.replies_used());
            (host.stdout, host.stderr) = Default::default();
            host
        });
        machine.steps_used()
    }
}

pub fn shrink_host(program: &Program, mut host: Host, test: &mut dyn FnMut(&Host) -> bool) -> Host {
    let mut attempt = |host: &mut Host, change: &dyn Fn(&mut Host)| {
        let mut trial = host.clone();
        change(&mut trial);
        let shows = trial == *host || test(&trial);
        if shows {
            *host = trial;
        }
        shows
    };
    attempt(&mut host, &|it| it.replies.clear());
    // One that is no value is made up again.
    for at in 0..host.replies.len().min(MOST_CHOSEN) {
        attempt(&mut host, &|it| it.replies[at].clear());
    }
    attempt(&mut host, &|it| it.env.clear());
    for name in host.env.clone().keys().take(MOST_CHOSEN) {
        let _ = attempt(&mut host, &|it| drop(it.env.remove(name)))
            || attempt(&mut host, &|it| {
                drop(it.env.insert(name.clone(), String::new()))
            });
    }
    attempt(&mut host, &|it| {
        let names = (b'A'..=b'Z').map(|letter| char::from(letter).to_string());
        it.env = names.zip(it.env.values().cloned()).collect();
    });
    while !host.args.is_empty() && attempt(&mut host, &|it| drop(it.args.pop())) {}
    let mut types = vec![Ty::String; host.args.len()];
    let mut values: Vec<_> = host
        .args
        .iter()
        .map(|it| Value::Text(it[..].into()))
        .collect();
    types.push(Ty::Slice);
    values.push(Value::Bytes(Arc::new(host.stdin.clone())));
    shrink_values(program, &types, values, |values| {
        attempt(&mut host, &|it| {
            for (at, value) in values.iter().enumerate() {
                match value {
                    Value::Text(text) => it.args[at] = text.to_string(),
                    Value::Bytes(bytes) => it.stdin = bytes.to_vec(),
                    _ => {}
                }
            }
        })
    });
    host
}
