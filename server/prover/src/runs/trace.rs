//! The states that runs were in, at the heads of loops and at returns, and the branches that they took.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::rc::Rc;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use semaprax_lang::hir::{ExprId, FuncId};
use semaprax_lang::interp::Observer;
use semaprax_lang::value::Value;
use semaprax_vcgen::Point;
use semaprax_vcgen::ir::{Loop, Procedure};

use crate::hints::{Concrete, State};

/// The first passes are kept, and after them two at each power of two.
const FIRST_PASSES: u64 = 12;
/// The last state of a loop is kept too, up to so many passes.
const LAST_PASS: u64 = 130;
const MOST_OF_A_RUN: u32 = 24;
/// Past half of this, each run adds only a few.
const ROOM: usize = 260;
/// Of all the states that are kept.
const MOST_BYTES: usize = 16 << 20;
#[derive(Default)]
pub struct Traces {
    pub states: BTreeMap<(FuncId, Point), Vec<Snapshot>>,
    /// The fewest and the most passes that each loop was seen to make.
    pub passes: FxHashMap<(FuncId, u32), Passes>,
    /// Of each comparison: which way it went, and roughly how often in one run.
    coverage: FxHashSet<u64>,
    /// Counts the loop heads and returns that were passed.
    pub events: u64,
    runs: u32,
    bytes: usize,
    /// How many states each point had when it was last given room.
    earlier: FxHashMap<(FuncId, Point), usize>,
}

#[derive(Clone, Copy, Default)]
pub struct Passes {
    pub most: u64,
    /// In one run, it made fewer passes than it did at some other time.
    pub varies: bool,
    /// A run that was cut short made its most passes so far.
    pub is_unfinished: bool,
}

pub struct Snapshot {
    pub run: u32,
    pub iteration: u64,
    /// At a return: the arguments, and then the result.
    pub locals: Rc<[Value]>,
    pub entry: Rc<[Value]>,
    /// The passes of each loop of the function that is open.
    pub indices: Vec<(u32, u64)>,
}

/// Follows one run.
pub struct Tracer<'a> {
    traces: &'a mut Traces,
    /// The functions whose returns are kept. With none, no state is.
    keeps: &'a [FuncId],
    open: Vec<Open>,
    kept: FxHashMap<(FuncId, Point), u32>,
    branches: FxHashMap<(FuncId, ExprId, bool), u32>,
}

struct Open {
    key: (FuncId, u32),
    frames: u32,
    iteration: u64,
    entry: Option<Rc<[Value]>>,
    latest: Option<Snapshot>,
}

impl Traces {
    /// Lets better runs add states to points that are full.
    pub fn make_room(&mut self) {
        self.earlier = self
            .states
            .iter()
            .map(|(key, states)| (*key, states.len()))
            .collect();
    }
}

impl Snapshot {
    /// `loops` are those around the point that it was taken at, and last the loop whose head that is.
    pub fn state(&self, procedure: &Procedure, loops: &[&Loop]) -> State {
        let own = loops.last();
        let convert = |locals: &[Value], passes: u64, earlier: Option<&[Option<Concrete>]>| {
            let mut values = vec![None; procedure.variables.len()];
            let Some(own) = own else {
                for (var, value) in procedure.parameters().chain([procedure.result]).zip(locals) {
                    values[var.0 as usize] = Concrete::of(value, &procedure.variable(var).ty);
                }
                return values;
            };
            for &var in own
                .scope
                .iter()
                .filter(|&&var| Some(var) != procedure.world)
            {
                let at = var.0 as usize;
                values[at] = match earlier {
                    Some(earlier) if own.assigns.binary_search(&var).is_err() => {
                        earlier[at].clone()
                    }
                    _ => locals
                        .get(at)
                        .and_then(|value| Concrete::of(value, &procedure.variable(var).ty)),
                };
            }
            for outer in loops {
                let made = if outer.ordinal == own.ordinal {
                    Some(passes)
                } else {
                    self.indices
                        .iter()
                        .find(|it| it.0 == outer.ordinal)
                        .map(|it| it.1)
                };
                values[outer.index.0 as usize] = made.map(|made| Concrete::Int(made.into()));
            }
            values
        };
        let values = convert(&self.locals, self.iteration, None);
        let entry = convert(&self.entry, 0, Some(&values));
        State {
            values: values.into(),
            entry: entry.into(),
            run: self.run,
            passes: self.iteration,
        }
    }
}

impl<'a> Tracer<'a> {
    pub fn new(traces: &'a mut Traces, keeps: &'a [FuncId]) -> Self {
        traces.runs += 1;
        Self {
            traces,
            keeps,
            open: Vec::new(),
            kept: FxHashMap::default(),
            branches: FxHashMap::default(),
        }
    }

    /// Whether the run did something that no earlier one did.
    pub fn finish(mut self, mut is_cut_short: bool) -> bool {
        // An earlier loop that looks open may have ended before the last began.
        while let Some(open) = self.open.pop() {
            self.close(open, std::mem::take(&mut is_cut_short));
        }
        let before = self.traces.coverage.len();
        let marks = self
            .branches
            .iter()
            .map(|(branch, count)| FxBuildHasher.hash_one((branch, count.ilog2())));
        self.traces.coverage.extend(marks);
        self.traces.coverage.len() > before
    }

    fn close(&mut self, open: Open, is_cut_short: bool) {
        if let Some(last) = open.latest.filter(|_| self.traces.bytes < MOST_BYTES) {
            self.keep(open.key.0, Point::Loop(open.key.1), last);
        }
        let passes = self.traces.passes.entry(open.key).or_insert(Passes {
            most: open.iteration,
            ..Passes::default()
        });
        passes.varies |= passes.most != open.iteration && !is_cut_short;
        if open.iteration > passes.most || open.iteration == passes.most && !passes.varies {
            (passes.most, passes.is_unfinished) = (open.iteration, is_cut_short);
        }
    }

    fn has_room(&mut self, function: FuncId, point: Point) -> bool {
        let known = self
            .traces
            .states
            .get(&(function, point))
            .map_or(0, Vec::len);
        let known = known - self.traces.earlier.get(&(function, point)).unwrap_or(&0);
        let count = self.kept.entry((function, point)).or_default();
        *count += 1;
        let most = if known < ROOM * 2 / 3 {
            MOST_OF_A_RUN
        } else {
            4
        };
        known < ROOM && *count <= most && (self.traces.bytes < MOST_BYTES || known < 8)
    }

    fn keep(&mut self, function: FuncId, point: Point, snapshot: Snapshot) {
        let sizes = snapshot.locals.iter().map(|it| it.bytes_held(MOST_BYTES));
        self.traces.bytes += sizes.sum::<usize>();
        self.traces
            .states
            .entry((function, point))
            .or_default()
            .push(snapshot);
    }
}

impl Observer for Tracer<'_> {
    fn loop_head(
        &mut self,
        function: FuncId,
        ordinal: u32,
        iteration: u64,
        frames: u32,
        locals: &[Value],
    ) {
        let (key, point) = ((function, ordinal), Point::Loop(ordinal));
        self.traces.events += 1;
        // An inner loop has a higher number, so whatever is open with one as high has ended.
        let has_ended = |open: &mut Open| {
            let is_same = open.key == key && iteration > 0;
            open.frames > frames
                || open.frames == frames
                    && (open.key.0 != function || open.key.1 >= ordinal && !is_same)
        };
        while let Some(open) = self.open.pop_if(has_ended) {
            self.close(open, false);
        }
        let is_kept = !self.keeps.is_empty()
            && (iteration <= FIRST_PASSES
                || iteration.is_power_of_two()
                || (iteration - 1).is_power_of_two())
            && self.has_room(function, point);
        let may_be_last = !self.keeps.is_empty() && (FIRST_PASSES..=LAST_PASS).contains(&iteration);
        let locals: Option<Rc<[Value]>> = (is_kept || may_be_last).then(|| locals.into());
        if iteration == 0 {
            self.open.push(Open {
                key,
                frames,
                iteration,
                entry: locals.clone(),
                latest: None,
            });
        }
        let Some(open) = self.open.last_mut() else {
            return;
        };
        (open.iteration, open.latest) = (iteration, None);
        if let Some((locals, entry)) = locals.zip(open.entry.clone()) {
            let own = self
                .open
                .iter()
                .rev()
                .take_while(|open| open.frames == frames)
                .take(16);
            let indices = own.map(|open| (open.key.1, open.iteration)).collect();
            let snapshot = Snapshot {
                run: self.traces.runs,
                iteration,
                locals,
                entry,
                indices,
            };
            match self.open.last_mut().filter(|_| !is_kept) {
                Some(open) => open.latest = Some(snapshot),
                None => self.keep(function, point, snapshot),
            }
        }
    }

    fn returned(&mut self, function: FuncId, args: &[Value], result: &Value) {
        self.traces.events += u64::from(self.keeps.contains(&function));
        let is_known = || {
            self.traces
                .states
                .get(&(function, Point::Return))
                .is_some_and(|it| it.iter().any(|known| known.locals[..args.len()] == *args))
        };
        if self.keeps.contains(&function) && !is_known() && self.has_room(function, Point::Return) {
            let locals: Rc<[Value]> = args.iter().chain([result]).cloned().collect();
            let snapshot = Snapshot {
                run: self.traces.runs,
                iteration: 0,
                entry: locals.clone(),
                locals,
                indices: Vec::new(),
            };
            self.keep(function, Point::Return, snapshot);
        }
    }

    fn branch(&mut self, function: FuncId, at: ExprId, taken: bool) {
        *self.branches.entry((function, at, taken)).or_default() += 1;
    }
}
