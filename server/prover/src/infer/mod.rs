//! Finds loop invariants and facts about a result by Houdini: guess many, and drop each guess that
//! a run or the solver contradicts, until what is left proves itself.

mod concise;
mod guess;
mod mine;
mod observe;

use std::collections::BTreeMap;

use semaprax_lang::hir::{ExprId, ExprKind, FuncId};

pub use concise::concise;
pub use guess::Tier;
pub use mine::spell;
pub use observe::is_seen_to_overrun;

use self::guess::{Chain, Guesser};
use crate::encode::{Debt, Moment, RESULT, Untranslatable, Visit};
use crate::hint::Hint;
use crate::oracle::{Expect, Model, Oracle, Reply};
use crate::plan::{Invariants, Plan};
use crate::replay::Trials;
use crate::subject::{Subject, Translation};

const MOST_ROUNDS: usize = 80;
/// Past this many loops, only the callees' own invariants are tried in them.
const MOST_GUESSED_LOOPS: usize = 10;

/// A translation whose invariants and facts have all been proved.
pub struct Inference {
    pub translation: Translation,
    pub facts: Vec<Hint>,
    /// The written invariants that were dropped, by the name of their loop, and whether on entry.
    pub rejected: Vec<(String, ExprId, bool)>,
}

/// What to guess at, beyond the invariants that the plan has already.
#[derive(Clone, Copy)]
pub struct Ambition {
    pub loops: Option<Tier>,
    pub facts: bool,
}

struct Houdini<'a, 'b> {
    subject: &'b Subject<'a>,
    base: &'b Plan,
    /// By the name of the loop, or [`RESULT`].
    guesses: BTreeMap<String, Vec<Chain>>,
    written: BTreeMap<String, Vec<usize>>,
    rejected: Vec<(String, ExprId, bool)>,
}

/// `None` if the solver gave up before the guesses settled.
pub fn infer(
    subject: &Subject<'_>,
    oracle: &mut Oracle<'_>,
    trials: &Trials<'_>,
    base: &Plan,
    ambition: Ambition,
) -> Result<Option<Inference>, Untranslatable> {
    // Invariants narrow the unknowns, and a guess would then seem to follow from their types.
    let unhinted = base
        .invariants
        .keys()
        .map(|name| (name.clone(), Invariants::default()));
    let unhinted = Plan {
        invariants: unhinted.collect(),
        ..base.clone()
    };
    let bare = subject.translate(&unhinted, ambition.facts.then_some(&[]))?;
    let mut houdini = Houdini {
        subject,
        base,
        guesses: BTreeMap::new(),
        written: BTreeMap::new(),
        rejected: Vec::new(),
    };
    let mut visits: BTreeMap<&str, Vec<&Visit>> = BTreeMap::new();
    for visit in bare
        .encoding
        .notes
        .visits
        .iter()
        .filter(|visit| ambition.facts || visit.site.is_some())
    {
        visits.entry(&visit.name).or_default().push(visit);
    }
    if visits.is_empty() {
        return Ok(Some(Inference {
            translation: bare,
            facts: Vec::new(),
            rejected: Vec::new(),
        }));
    }
    let mut states = if ambition.loops.is_some() {
        observe::loop_states(subject, trials)
    } else {
        BTreeMap::new()
    };
    if ambition.facts {
        states.insert(RESULT.into(), observe::result_states(subject, trials));
    }
    let guess_in_callees = visits.len() <= MOST_GUESSED_LOOPS;
    for (name, visits) in visits {
        let (visit, states) = (visits[0], states.remove(name).unwrap_or_default());
        let mut guesser = Guesser::new(
            subject,
            &bare.store.terms,
            &visits,
            &states,
            &trials.sampler.vocabulary,
        );
        match visit.site {
            None => guesser.about_result(),
            Some(site) => {
                guesser.keep(
                    base.invariants
                        .get(name)
                        .into_iter()
                        .flat_map(|known| known.inferred.clone()),
                );
                guesser.keep(subject.known_invariants(visit.function, site));
                if let Some(tier) = ambition
                    .loops
                    .filter(|_| guess_in_callees || visit.function == subject.id)
                {
                    guesser.about_loop(site, tier);
                }
                houdini.written.insert(
                    name.into(),
                    (0..written_lines(subject, visit.function, site).len()).collect(),
                );
            }
        }
        houdini.guesses.insert(name.into(), guesser.finish());
    }
    houdini.settle(oracle)
}

impl Houdini<'_, '_> {
    fn settle(mut self, oracle: &mut Oracle<'_>) -> Result<Option<Inference>, Untranslatable> {
        for _ in 0..MOST_ROUNDS {
            let (plan, facts) = self.current();
            let mut translation = self.subject.translate(&plan, facts.as_deref())?;
            let (terms, encoding) = (&mut translation.store.terms, &translation.encoding);
            let debts = encoding
                .effects
                .debts
                .iter()
                .filter(|(debt, _)| matches!(debt, Debt::Invariant { .. }));
            let mut wanted: Vec<_> = debts.map(|(_, &broken)| broken).collect();
            wanted.extend(facts.is_some().then_some(encoding.facts_broken));
            let broken = terms.any_of(wanted.iter().copied());
            let places = encoding.notes.visits.iter().flat_map(|visit| &visit.places);
            wanted.extend(places.flat_map(|place| [place.entry, place.next]));
            match oracle.ask(terms, broken, &wanted, Expect::Model) {
                Reply::Never => {
                    return Ok(Some(Inference {
                        translation,
                        facts: facts.unwrap_or_default(),
                        rejected: self.rejected,
                    }));
                }
                Reply::Model(model) if self.weaken(&translation, &model) => {}
                _ => break,
            }
        }
        Ok(None)
    }

    fn current(&self) -> (Plan, Option<Vec<Hint>>) {
        let strongest = |name: &str| {
            self.guesses
                .get(name)
                .map(|chains| guess::strongest(chains))
        };
        let invariants = self.written.iter().map(|(name, written)| {
            (
                name.clone(),
                Invariants {
                    inferred: strongest(name).unwrap_or_default(),
                    written: written.clone(),
                },
            )
        });
        (
            Plan {
                invariants: invariants.collect(),
                ..self.base.clone()
            },
            strongest(RESULT),
        )
    }

    /// Drops what the model contradicts, and says whether there was any.
    fn weaken(&mut self, translation: &Translation, model: &Model) -> bool {
        let encoding = &translation.encoding;
        let visits = &encoding.notes.visits;
        let mut broken: Vec<_> = (encoding.effects.debts.iter())
            .filter(|(_, broken)| model.holds(**broken))
            .filter_map(|(debt, _)| match *debt {
                Debt::Invariant {
                    visit,
                    on_entry,
                    written,
                } => Some((&visits[visit], on_entry, written)),
                _ => None,
            })
            .collect();
        if model.holds(encoding.facts_broken) {
            broken.extend(
                visits
                    .iter()
                    .filter(|visit| visit.site.is_none())
                    .map(|visit| (visit, true, None)),
            );
        }
        let mut weakened = false;
        for (visit, on_entry, written) in broken {
            let moment = if on_entry {
                Moment::Entry
            } else {
                Moment::Next
            };
            if let (Some(line), Some(site), Some(lines)) =
                (written, visit.site, self.written.get_mut(&visit.name))
            {
                if let Some(position) = lines.iter().position(|&kept| kept == line) {
                    lines.remove(position);
                    self.rejected.push((
                        visit.name.clone(),
                        written_lines(self.subject, visit.function, site)[line],
                        on_entry,
                    ));
                    weakened = true;
                }
            } else if let Some(chains) = self.guesses.get_mut(&visit.name) {
                weakened |= guess::refute(chains, &|place| {
                    Some(model.value(visit.term(place, moment)?))
                });
            }
        }
        weakened
    }
}

fn written_lines<'a>(subject: &Subject<'a>, function: FuncId, site: ExprId) -> &'a [ExprId] {
    match &subject.prover.program.function(function).expr(site).kind {
        ExprKind::Loop(cycle) => &cycle.invariants,
        _ => &[],
    }
}
