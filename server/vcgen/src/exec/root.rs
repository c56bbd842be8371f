//! All the runs of one function, on any input.

use std::collections::BTreeSet;
use std::rc::Rc;

use semaprax_lang::interp::MAX_FRAMES;
use semaprax_smt::{Range, Term, Terms};

use super::bounds::narrowed;
use super::value::Origin;
use super::{
    Executor, Frame, Mode, Moment, Obligations, Point, Probes, Refusal, Request, Result, SymValue,
};
use crate::builtins::{Input, text_of_rank};
use crate::ir::{Expr, Ir, Op, Procedure, Stmt, Symbol, statements};
use crate::{Claim, LoopRule, Plan};

pub struct Translation {
    pub procedure: Rc<Procedure>,
    pub params: Vec<SymValue>,
    pub surroundings: Surroundings,
    pub obligations: Obligations,
    /// Every `requires` clause held.
    pub entered: Term,
    /// The body gave `result`.
    pub returned: Term,
    pub result: Option<SymValue>,
    /// Each `ensures` clause, evaluated alone: when it is true, and when it is false.
    pub clauses: Vec<[Term; 2]>,
    /// Each fact that the plan claims of the result, with when it is false of a result.
    pub facts: Vec<(Expr, Term)>,
    /// The bound on frames that the plan claims.
    pub frames: Option<(Expr, Term)>,
    pub frame_limit: Term,
    pub axioms: Term,
    pub assumed: BTreeSet<(Symbol, Claim)>,
}

/// The unknowns that stand for a run's input besides its parameters. Only a search reads them.
pub struct Surroundings {
    /// Each of these four is a sequence of texts.
    pub args: SymValue,
    pub names: SymValue,
    pub values: SymValue,
    pub stdin: SymValue,
    /// For each index of a map's table, the text that is its key.
    pub keys: SymValue,
}

/// The only way out of this module for a formula, so none leaves it that met a limit.
pub fn translate(ir: &Ir<'_>, request: Request<'_>) -> Result<(Terms, Translation)> {
    let mut executor = Executor::new(ir, request)?;
    let translation = executor.whole_run()?;
    executor.spend(0).map(|()| (executor.terms, translation))
}

/// For each leaf of the parameters, a range that holds it in every admitted input.
pub fn admitted_ranges(ir: &Ir<'_>, function: &str) -> Result<Vec<Range>> {
    let (plan, probes) = (&Plan::default(), &Probes::new());
    Executor::new(
        ir,
        Request {
            function,
            plan,
            lemmas: &(),
            probes,
            size: Request::LARGEST,
        },
    )?
    .admitted_ranges()
}

impl<'a> Executor<'a> {
    fn new(ir: &'a Ir<'a>, request: Request<'a>) -> Result<Self> {
        let root = ir
            .procedure(request.function)
            .filter(|it| it.body.is_some())
            .ok_or(Refusal::Unchecked)?;
        Ok(Self {
            ir,
            request,
            terms: Terms::default(),
            steps: 0,
            root_params: Vec::new(),
            stack: vec![root.symbol.clone()],
            root,
            calls: Default::default(),
            result_ranges: Default::default(),
            mode: Mode::Planned,
            indices: Vec::new(),
            unrolling: 0,
            mentioned: mentioned(request.plan),
            axioms: Vec::new(),
            defined: Default::default(),
            decimals: Vec::new(),
            is_probing: false,
            assumed: BTreeSet::new(),
        })
    }

    fn whole_run(&mut self) -> Result<Translation> {
        let (root, never) = (self.root.clone(), self.terms.bool(false));
        let ranges = if self.request.plan.wide_parameters {
            Vec::new()
        } else {
            self.admitted_ranges()?
        };
        let (mut frame, _) = self.start(&ranges)?;
        let params = frame
            .snapshot(&root.parameters().collect::<Vec<_>>())
            .into_iter()
            .flatten()
            .collect::<Vec<_>>();
        self.root_params.clone_from(&params);
        if matches!(
            self.request.plan.call_rule(&root.symbol),
            crate::CallRule::Unroll(_)
        ) {
            self.unrolling += 1;
        }
        for clause in &root.requires {
            if !self.terms.is_false(frame.reach)
                && self.run_through(&mut frame, &clause.code)?.is_some()
            {
                let holds = self.truth(&mut frame, &clause.holds)?;
                self.assume(&mut frame, holds);
            }
        }
        let entered = frame.reach;
        let visit = self.visit(&mut frame, Point::Start, Moment::Head);
        frame.obligations.visits.extend(visit);
        let body = root.body.as_deref().unwrap_or_default();
        let returns = entered != never && self.run_through(&mut frame, body)?.is_some();
        let returned = if returns { frame.reach } else { never };
        let result = returns
            .then(|| frame.get(root.result).cloned())
            .transpose()?;
        let mut clauses = Vec::new();
        for clause in &root.ensures {
            frame.reach = returned;
            clauses.push(
                match returns && self.run_through(&mut frame, &clause.code)?.is_some() {
                    true => {
                        let holds = self.truth(&mut frame, &clause.holds)?;
                        [
                            self.terms.and(frame.reach, holds),
                            self.terms.and_not(frame.reach, holds),
                        ]
                    }
                    false => [never; 2],
                },
            );
        }
        let mut state = self.signature(&root, &params, result.as_ref())?;
        state.reach = self
            .terms
            .all_of(clauses.iter().map(|[passed, _]| *passed).chain([returned]));
        let (mut facts, mut frames) = (Vec::new(), None);
        if let Some(summary) = self.request.plan.summaries.get(&root.symbol) {
            for fact in &summary.facts {
                let holds = if returns {
                    self.truth(&mut state, fact)?
                } else {
                    self.terms.bool(true)
                };
                let violated = self.terms.violation(holds)?;
                facts.push((fact.clone(), self.terms.and(state.reach, violated)));
            }
            if let Some(bound) = &summary.frames {
                let mut start = self.signature(&root, &params, None)?;
                frames = Some((bound.clone(), self.number(&mut start, bound)?));
            }
        }
        if returns {
            frame
                .obligations
                .visits
                .extend(self.visit(&mut state, Point::Return, Moment::Next));
        }
        frame.obligations.hazards.sort_by_key(|hazard| hazard.site);
        Ok(Translation {
            procedure: root,
            params,
            surroundings: self.surroundings()?,
            obligations: frame.obligations,
            entered,
            returned,
            result,
            clauses,
            facts,
            frames,
            frame_limit: self.terms.int(MAX_FRAMES.into()),
            axioms: self.terms.all_of(std::mem::take(&mut self.axioms)),
            assumed: std::mem::take(&mut self.assumed),
        })
    }

    fn surroundings(&mut self) -> Result<Surroundings> {
        let index = Expr::Index(1);
        let mut texts = |count, text| self.constant(&Op::Sequence(1).of([count, 0.into(), text]));
        let mut all = |input: Input| texts(input.count(), input.bytes(&index));
        Ok(Surroundings {
            args: all(Input::Argument)?,
            names: all(Input::Name)?,
            values: all(Input::Value)?,
            stdin: all(Input::Standard)?,
            keys: texts(0.into(), text_of_rank(&index))?,
        })
    }

    /// A frame with any values of the parameters' types, and the leaves of those.
    fn start(&mut self, ranges: &[Range]) -> Result<(Frame, Vec<Term>)> {
        let root = self.root.clone();
        let (mut origin, mut params, mut leaves) = (
            Origin {
                ranges,
                ..Origin::fresh()
            },
            Vec::new(),
            Vec::new(),
        );
        for variable in &root.variables[..root.params] {
            params.push(self.unknown(
                &variable.ty,
                variable.name.as_deref().unwrap_or("t"),
                &mut origin,
            )?);
        }
        params.iter().for_each(|param| param.leaves(&mut leaves));
        let mut frame = self.frame(&root, &params)?;
        for var in root.parameters() {
            let is_valid = self.valid(&frame, var)?;
            self.assume(&mut frame, is_valid);
        }
        if let Some(given) = &self.request.plan.given {
            let is_met = self.condition(&mut frame, given)?;
            self.assume(&mut frame, is_met);
        }
        if let Some(world) = root.world {
            let start = self.constant(&root.variable(world).ty.zero())?;
            frame.set(world, Some(start));
        }
        Ok((frame, leaves))
    }

    /// Outside these ranges an input is no value of its type, or a clause is false before anything can go wrong.
    fn admitted_ranges(&mut self) -> Result<Vec<Range>> {
        let root = self.root.clone();
        let (mut frame, leaves) = self.start(&[])?;
        let mut admitted = frame.reach;
        for clause in &root.requires {
            let is_local = |stmt: &&Stmt| !matches!(stmt, Stmt::Call { .. } | Stmt::Havoc(_));
            if !statements(&clause.code).iter().all(is_local)
                || self
                    .in_mode(Mode::Exact, |this| {
                        this.run_through(&mut frame, &clause.code)
                    })?
                    .is_none()
                || !frame.obligations.hazards.is_empty()
            {
                break;
            }
            let holds = self.truth(&mut frame, &clause.holds)?;
            admitted = self.terms.and(admitted, holds);
        }
        Ok(narrowed(&self.terms, admitted, &leaves))
    }

    pub(super) fn empty_frame(&mut self) -> Frame {
        Frame {
            procedure: self.root.clone(),
            values: Vec::new(),
            reach: self.terms.bool(true),
            labels: Vec::new(),
            entries: Vec::new(),
            obligations: Obligations::default(),
        }
    }
}

fn mentioned(plan: &Plan) -> BTreeSet<Symbol> {
    let rules = plan
        .functions
        .values()
        .flat_map(|rules| rules.loops.values());
    let invariants = rules.flat_map(|rule| match rule {
        LoopRule::Invariant { holds, .. } => &holds[..],
        LoopRule::Unroll(_) => &[],
    });
    let mut found = BTreeSet::new();
    for hint in invariants.chain(plan.summaries.values().flat_map(|summary| &summary.facts)) {
        hint.any(&mut |part| {
            if let Expr::Op(Op::Call(callee) | Op::Returns(callee), _) = part {
                found.insert(callee.clone());
            }
            false
        });
    }
    found
}
