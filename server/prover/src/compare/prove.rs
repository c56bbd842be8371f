//! Tries products of the two versions, from cheap to dear, until one decides a relation.

use std::collections::BTreeSet;
use std::rc::Rc;

use semaprax_vcgen::ir::{Expr, Procedure, Symbol};
use semaprax_vcgen::product::{
    Alignment, Choices, Context, JOINT, OUTCOMES, PRODUCT, Product, Relation, Side, product,
};
use semaprax_vcgen::{
    CallRule, Conclusion, LoopRule, Obligation, Outcome, Plan, Probes, Request, Summaries, Vc,
};

use super::Witness;
use super::guesses::Guesses;
use super::question::{Pair, Question};
use super::search::{confirmed, samples};
use crate::Prover;
use crate::budget::{self, steps};
use crate::infer::Houdini;
use crate::inputs::{ModelReader, SMALL, is_small, small_formula};
use crate::solver::{Answer, BudgetedSolver, Stakes};

const NEITHER: &str = "the solver found neither a proof nor a witness";

const PASSES: [u32; 3] = [3, 21, 66];
const MOST_MEASURES: usize = 4;

const IN_STEP: Alignment = Alignment {
    from_end: false,
    shares_last: false,
    ahead: [0, 0],
    extra: [0, 0],
};
const OUT_OF_STEP: [Alignment; 6] = [
    Alignment {
        shares_last: true,
        ..IN_STEP
    },
    Alignment {
        ahead: [1, 0],
        ..IN_STEP
    },
    Alignment {
        ahead: [0, 1],
        ..IN_STEP
    },
    Alignment {
        from_end: true,
        ..IN_STEP
    },
    Alignment {
        extra: [1, 0],
        ..IN_STEP
    },
    Alignment {
        extra: [0, 1],
        ..IN_STEP
    },
];

pub enum Finding {
    Witnessed(Question, Witness),
    RuledOut,
    Open(String),
}

/// What came of asking for an input that breaks the relation.
enum Example {
    None,
    Shows(Finding),
    /// It showed nothing, but a smaller one might.
    TooLong,
    Unknown,
}

pub struct Attempts<'a, 's> {
    pair: &'a Pair<'a>,
    context: Context<'a>,
    first: Side,
    relation: Relation<'a>,
    /// What a model may turn out to be a witness to.
    questions: &'a [Question],
    outcomes: &'static [Outcome],
    /// Every procedure that the base's function uses, and the candidate's.
    used: [Vec<Rc<Procedure>>; 2],
    /// The candidate's, whose lemmas apply in the product too.
    prover: &'a Prover<'s>,
    solver: &'a mut BudgetedSolver<'s>,
}

impl Finding {
    pub fn witness(self) -> Option<Witness> {
        match self {
            Self::Witnessed(_, witness) => Some(witness),
            _ => None,
        }
    }
}

impl<'a, 's> Attempts<'a, 's> {
    /// With `second_ends`, the second version's body is known to end.
    pub fn new(
        prover: &'a Prover<'s>,
        solver: &'a mut BudgetedSolver<'s>,
        pair: &'a Pair<'a>,
        context: Context<'a>,
        (first, relation): (Side, Relation<'a>),
        questions: &'a [Question],
        second_ends: bool,
    ) -> Self {
        static ALL: [Outcome; 2] = OUTCOMES;
        let ir = context.digests.ir;
        let used = context.functions.map(|root| {
            ir.graph
                .reachable(&[root])
                .into_iter()
                .map(|id| ir.of(id))
                .collect()
        });
        let outcomes = if second_ends { &ALL[..1] } else { &ALL[..] };
        Self {
            pair,
            context,
            first,
            relation,
            questions,
            outcomes,
            used,
            prover,
            solver,
        }
    }

    /// By invariants, and by induction on recursive calls.
    pub fn prove(this: &mut Attempts<'_, '_>) -> Finding {
        let shared = this.shared();
        let roots = this
            .context
            .functions
            .map(|id| this.context.digests.ir.of(id));
        let recurses = roots.iter().all(|root| root.traits.cycle.is_some());
        let choose = |opaque: &[Symbol], pairs_recursion, alignment| Choices {
            opaque: opaque.to_vec(),
            pairs_recursion,
            alignment: Some(alignment),
        };
        let mut choices = Vec::from_iter(recurses.then(|| choose(&shared, true, IN_STEP)));
        choices.push(choose(&shared, false, IN_STEP));
        choices.extend((!shared.is_empty()).then(|| choose(&[], false, IN_STEP)));
        choices.extend(OUT_OF_STEP.map(|alignment| choose(&shared, false, alignment)));
        let (inputs, mut in_step) = (samples(this.pair, this.questions[0]), None);
        let plain = choose(&shared, false, IN_STEP);
        for (choices, is_thorough) in choices.iter().map(|it| (it, false)).chain([(&plain, true)]) {
            if this.solver.is_spent() {
                break;
            }
            let Some(product) = product(this.context, this.first, this.relation, choices) else {
                continue;
            };
            let Some(procedure) = product.ir.procedure(PRODUCT) else {
                continue;
            };
            let guesses = Guesses::new(&product, &procedure, this.prover, &inputs);
            let has_joint = procedure.loops().iter().any(|it| it.site == JOINT);
            // Another alignment must keep the loops together for longer. One pass more does not show,
            // since it is made as the other loop is left.
            let slack = usize::from(
                choices
                    .alignment
                    .is_some_and(|it| it.ahead != IN_STEP.ahead),
            );
            if choices.alignment == Some(IN_STEP) {
                in_step = guesses.lone_passes;
            } else if !has_joint
                || guesses
                    .lone_passes
                    .zip(in_step)
                    .is_some_and(|(own, usual)| own >= usual + slack)
            {
                continue;
            }
            if let Some(finding) = this.by_invariants(&product, &guesses, is_thorough) {
                return finding;
            }
        }
        this.open()
    }

    /// By unrolling, which also proves the relation if the loops are short.
    pub fn refute(this: &mut Attempts<'_, '_>) -> Finding {
        let choices = Choices {
            opaque: Vec::new(),
            pairs_recursion: false,
            alignment: None,
        };
        let Some(product) = product(this.context, this.first, this.relation, &choices) else {
            return Finding::Open(
                "with their callees written out, the two versions are too large".to_owned(),
            );
        };
        let loops = product
            .ir
            .procedure(PRODUCT)
            .map_or(0, |it| it.loops().len() as u32);
        let recursive: Vec<_> = this
            .used
            .iter()
            .flatten()
            .filter(|it| it.traits.cycle.is_some())
            .cloned()
            .collect();
        for passes in PASSES
            .into_iter()
            .take(if loops == 0 && recursive.is_empty() {
                1
            } else {
                PASSES.len()
            })
        {
            let mut plan = this.plan();
            plan.rules(&PRODUCT.into()).loops = (1..=loops)
                .map(|ordinal| (ordinal, LoopRule::Unroll(passes)))
                .collect();
            recursive
                .iter()
                .for_each(|it| plan.rules(&it.symbol).call = CallRule::Unroll(passes));
            let Some(vc) = this.translate(&product, &plan) else {
                break;
            };
            if let Some(finding) = this.settle(&product, vc) {
                return finding;
            }
        }
        this.open()
    }

    fn by_invariants(
        &mut self,
        product: &Product<'_>,
        guesses: &Guesses<'_>,
        is_thorough: bool,
    ) -> Option<Finding> {
        let mut shown = self.plan();
        for stage in guesses.stages(is_thorough) {
            let mut houdini = Houdini::new(
                &product.ir,
                self.prover,
                vec![PRODUCT.into()],
                self.plan(),
                self.prover.options.size_limit,
            );
            let Some(points) = guesses.at(&stage, &shown) else {
                continue;
            };
            houdini.points = points;
            let mut vc = houdini.run(self.solver).ok()?.pop()?;
            shown = vc.plan().clone();
            match self.discharge(
                &mut vc,
                &[Obligation::Outcome(OUTCOMES[0].clone())],
                Stakes::High,
            ) {
                Ok(()) => {}
                Err(None) => continue,
                Err(witnessed) => return witnessed,
            }
            let measures = guesses.measures();
            let (mut plan, mut tried) = (vc.plan().clone(), 0);
            loop {
                if let Some(finding) = self.settle(product, vc) {
                    return Some(finding);
                }
                if tried == MOST_MEASURES || measures.iter().all(|(_, own)| own.len() <= tried) {
                    return None;
                }
                for (ordinal, own) in &measures {
                    if let Some(LoopRule::Invariant { decreases, .. }) =
                        plan.rules(&PRODUCT.into()).loops.get_mut(ordinal)
                    {
                        *decreases =
                            Vec::<Expr>::from_iter(own.get(tried).or(own.first()).cloned());
                    }
                }
                (vc, tried) = (self.translate(product, &plan)?, tried + 1);
            }
        }
        None
    }

    fn settle(&mut self, product: &Product<'_>, mut vc: Vc) -> Option<Finding> {
        let outcomes: Vec<_> = self
            .outcomes
            .iter()
            .cloned()
            .map(Obligation::Outcome)
            .collect();
        // Where an unrolling is too short, the second version may be in a loop that it never leaves.
        for obligations in [outcomes, vc.side_conditions()]
            .iter()
            .filter(|it| !it.is_empty())
        {
            if let Err(witnessed) = self.discharge(&mut vc, obligations, Stakes::High) {
                return witnessed;
            }
        }
        let steps = [vc.step()?];
        let conclusion = Conclusion::new(&product.ir, &Summaries::new(), &steps, self.prover);
        self.outcomes
            .iter()
            .all(|it| conclusion.step_for(PRODUCT, it).is_some())
            .then_some(Finding::RuledOut)
    }

    /// Whether none of them can be broken. If one can, it gives what the solver's example shows when it is run.
    fn discharge(
        &mut self,
        vc: &mut Vc,
        obligations: &[Obligation],
        stakes: Stakes,
    ) -> Result<(), Option<Finding>> {
        let question = vc.question(obligations, &[]);
        match self.example(vc, question, stakes) {
            Example::None => Ok(()),
            Example::Shows(finding) => Err(Some(finding)),
            Example::TooLong => {
                let formulas: Vec<_> = obligations.iter().map(|it| vc.formula(it)).collect();
                let (any, small) = (vc.terms.any_of(formulas), small_formula(vc, SMALL));
                let formula = vc.terms.and(any, small);
                let question = vc.search(formula, &[]);
                match self.example(vc, question, Stakes::Low) {
                    Example::Shows(finding) => Err(Some(finding)),
                    _ => Err(None),
                }
            }
            Example::Unknown => Err(None),
        }
    }

    fn example(
        &mut self,
        vc: &mut Vc,
        mut question: semaprax_vcgen::Question,
        stakes: Stakes,
    ) -> Example {
        let pair = self.pair;
        let reader = ModelReader::new(
            pair.program(),
            pair.types(self.questions[0]),
            vc,
            question.formula(),
        );
        question.want(&vc.terms, &reader.wanted());
        let inputs = match self.solver.answer(vc, &question, true, stakes) {
            Answer::Unsat => return Example::None,
            Answer::Sat(model) => reader.read(&vc.terms, &model),
            Answer::Unknown => return Example::Unknown,
        };
        let mut tries = inputs
            .iter()
            .flat_map(|input| self.questions.iter().map(move |&it| (it, input)));
        let shown = tries.find_map(|(it, input)| {
            Some(Finding::Witnessed(
                it,
                confirmed(pair, it, input.args.clone(), steps::MODEL)?,
            ))
        });
        let is_small = inputs.first().is_some_and(|input| is_small(&input.args));
        shown.map_or(
            if is_small {
                Example::Unknown
            } else {
                Example::TooLong
            },
            Example::Shows,
        )
    }

    fn translate(&mut self, product: &Product<'_>, plan: &Plan) -> Option<Vc> {
        let (probes, size) = (&Probes::new(), self.prover.options.size_limit);
        let request = Request {
            function: PRODUCT,
            plan,
            lemmas: self.prover,
            probes,
            size,
        };
        (!self.solver.is_spent()).then(|| self.solver.translate(&product.ir, request).ok())?
    }

    /// The contract of a call that is not written out may itself make calls.
    fn plan(&self) -> Plan {
        let mut plan = Plan::default();
        for light in self.used.iter().flatten().filter(|it| is_light(it)) {
            plan.rules(&light.symbol).call = CallRule::Inline(1);
        }
        plan
    }

    /// The callees that both versions have and that are worth leaving out, the candidate's first: it has lemmas.
    fn shared(&self) -> Vec<Symbol> {
        let (digests, roots) = (
            self.context.digests,
            self.context
                .functions
                .map(|id| self.context.digests.ir.graph.unit_of(id)),
        );
        let unit_of = |it: &Procedure| {
            digests
                .ir
                .graph
                .find(&it.symbol)
                .map(|id| digests.ir.graph.unit_of(id))
        };
        let heavy = self.used.each_ref().map(|used| {
            let callees = used.iter().filter(|it| {
                !is_light(it)
                    && it.traits.is_pure
                    && !unit_of(it).is_some_and(|unit| roots.contains(&unit))
            });
            callees
                .map(|it| (digests.of(it), it.symbol.clone()))
                .collect::<Vec<_>>()
        });
        let [old, new] = heavy
            .each_ref()
            .map(|heavy| heavy.iter().map(|it| it.0).collect::<BTreeSet<_>>());
        let each = heavy.into_iter().rev().flatten();
        each.filter(|(digest, _)| old.contains(digest) && new.contains(digest))
            .map(|it| it.1)
            .collect()
    }

    fn open(&self) -> Finding {
        Finding::Open(
            self.solver
                .trouble
                .as_ref()
                .map_or_else(|| NEITHER.to_owned(), ToString::to_string),
        )
    }
}

fn is_light(procedure: &Procedure) -> bool {
    procedure.traits.loop_free
        && procedure.traits.weight <= budget::LIGHT_CALLEE
        && procedure.body.is_some()
}
