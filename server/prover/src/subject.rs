//! A function that is being proved, with all that may be assumed while proving it.

use semaprax_lang::hir::{ExprId, FuncId, Function, Ty};

use crate::Prover;
use crate::encode::{Encoder, Encoding, Store, Sym, Untranslatable};
use crate::hint::Hint;
use crate::plan::Plan;
use crate::report::Site;

#[derive(Clone)]
pub struct Subject<'a> {
    pub prover: Prover<'a>,
    pub id: FuncId,
    /// A further `requires`, on trial as a suggestion.
    pub condition: Option<Hint>,
    /// The functions of its own call cycle that are assumed, by induction, not to fail.
    pub hypothesis: Vec<FuncId>,
    /// Proved of its result.
    pub facts: Vec<Hint>,
}

pub struct Translation {
    pub plan: Plan,
    pub store: Store,
    pub encoding: Encoding,
}

impl<'a> Subject<'a> {
    pub fn new(prover: Prover<'a>, id: FuncId) -> Self {
        Self {
            prover,
            id,
            condition: None,
            hypothesis: Vec::new(),
            facts: Vec::new(),
        }
    }

    pub fn function(&self) -> &'a Function {
        self.prover.program.function(self.id)
    }

    /// `guessed_facts` stand in for those that are proved.
    pub fn translate(
        &self,
        plan: &Plan,
        guessed_facts: Option<&[Hint]>,
    ) -> Result<Translation, Untranslatable> {
        let graph = self.prover.graph;
        let lemmas = |callee: FuncId| match guessed_facts {
            Some(facts) if callee == self.id => Some(facts.to_vec()),
            _ => self.lemma(callee),
        };
        let mut store = Store::default();
        let encoding = Encoder::new(self.prover.program, graph, plan, &lemmas, &mut store)
            .function(self.id, self.condition.as_ref())?;
        Ok(Translation {
            plan: plan.clone(),
            store,
            encoding,
        })
    }

    /// The facts about a callee's result, if it may be assumed not to fail.
    pub fn lemma(&self, callee: FuncId) -> Option<Vec<Hint>> {
        if self.prover.graph.unit_of(callee) != self.prover.graph.unit_of(self.id) {
            return self.prover.lemma(callee);
        }
        self.hypothesis.contains(&callee).then(|| {
            if callee == self.id {
                self.facts.clone()
            } else {
                Vec::new()
            }
        })
    }

    /// What a callee's own proof found of one of its loops.
    pub fn known_invariants(&self, function: FuncId, site: ExprId) -> Vec<Hint> {
        let Prover {
            program,
            graph,
            reports,
            ..
        } = self.prover;
        // The reports of its own unit are there only when it is proved again, for a certificate.
        let report =
            reports(function).filter(|_| graph.unit_of(function) != graph.unit_of(self.id));
        let site = Site::new(program, function, site);
        let loops = report
            .into_iter()
            .flat_map(|report| &report.loops)
            .filter(|facts| facts.site == site);
        loops
            .flat_map(|facts| &facts.inferred)
            .filter_map(|text| text.parse().ok())
            .collect()
    }

    pub fn unknowns(&self, translation: &Translation) -> Vec<(Ty, Sym)> {
        self.function()
            .params()
            .iter()
            .map(|param| param.ty)
            .zip(translation.encoding.params.iter().cloned())
            .collect()
    }
}
