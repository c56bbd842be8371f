//! Has the prover compare each pair that changed, callees first, unless the cache has the answer.

use std::collections::{BTreeSet, HashMap};
use std::sync::OnceLock;

use semaprax_lang::hir::FuncId;
use semaprax_protocol::Error;
use semaprax_prover::compare::{Compared, Job, Versions};

use super::Side;
use super::unchecked::{self, Texts};
use crate::key::{Key, KeyBuilder};
use crate::{Analysis, schedule};

/// One for each pair; `None` where nothing that it uses has changed.
pub fn all(
    base: &Side<'_>,
    candidate: &Side<'_>,
    pairs: &[(FuncId, FuncId)],
) -> Result<Vec<Option<Compared>>, Error> {
    let (before, after) = (base.analysis, candidate.analysis);
    let texts = [Texts::new(before), Texts::new(after)];
    let contents = texts.each_ref().map(Texts::unit_keys);
    let content = |side: usize, id| contents[side][[before, after][side].graph().unit_of(id)];
    let mut changed: Vec<_> = pairs
        .iter()
        .copied()
        .filter(|&(old, new)| content(0, old) != content(1, new))
        .collect();
    changed.sort_by_key(|&(_, new)| after.graph().unit_of(new));
    let needs = needs(after, &changed);
    let job_of: HashMap<_, _> = changed.iter().map(|&(_, new)| new).zip(0..).collect();

    // Each with its key, if it may be cached.
    let outcomes: Vec<OnceLock<(Compared, Option<Key>)>> =
        changed.iter().map(|_| OnceLock::new()).collect();
    let equal_to = |new| {
        let job: usize = *job_of.get(&new)?;
        outcomes[job]
            .get()?
            .0
            .is_interchangeable
            .then_some(changed[job].0)
    };
    let versions = OnceLock::new();
    let prove = |old, new| {
        let versions =
            versions.get_or_init(|| Versions::link([before.program(), after.program()], &changed));
        let job = Job {
            old,
            new,
            is_entry: before.is_entry(old),
            equal_to: &equal_to,
            text_of: &|side, id| texts[side].of_function(id),
            by_text: &|| unchecked::change((&texts[0], old), (&texts[1], new)),
        };
        let compared = (base.proofs).with_prover(|first| {
            candidate
                .proofs
                .with_prover(|second| versions.compare(first, second, &job))
        });
        compared.map_err(|_| Error::cancelled())
    };
    let cache = &base.proofs.engine.0.caches;
    let work = |job: usize| {
        let (old, new) = changed[job];
        let below = needs[job].iter().map(|&need| outcomes[need].get()?.1);
        let own = [
            base.proofs.stable_key_of(old, "base"),
            candidate.proofs.stable_key_of(new, "candidate"),
        ];
        let key = below
            .chain(own)
            .collect::<Option<BTreeSet<_>>>()
            .map(|parts| {
                let mut key = KeyBuilder::default();
                parts.iter().for_each(|part| _ = key.add(part));
                key.add([u8::from(before.is_entry(old))])
                    .add(content(0, old))
                    .add(content(1, new))
                    .finish()
            });
        let compared = match key.and_then(|key| cache.comparison(&key)) {
            Some(known) => known,
            None => {
                let compared = prove(old, new)?;
                // An answer that was cut short must not be taken for a whole one.
                base.proofs.context.ensure_live()?;
                key.filter(|_| !compared.transient)
                    .inspect(|&key| cache.keep_comparison(key, &compared));
                compared
            }
        };
        let key = key.filter(|_| !compared.transient);
        outcomes[job].get_or_init(|| (compared, key));
        Ok(())
    };
    let outcome = schedule::run(&needs, base.proofs.engine.threads(), work, None);
    cache.units.flush();
    outcome?;
    let of_pair = |(_, new): &(FuncId, FuncId)| Some(outcomes[*job_of.get(new)?].get()?.0.clone());
    Ok(pairs.iter().map(of_pair).collect())
}

/// For each pair, the nearest ones that its new version uses, outside its own call cycle.
fn needs(candidate: &Analysis, changed: &[(FuncId, FuncId)]) -> Vec<Vec<usize>> {
    let graph = candidate.graph();
    let mut own = vec![BTreeSet::new(); graph.units().len()];
    for (job, &(_, new)) in changed.iter().enumerate() {
        own[graph.unit_of(new)].insert(job);
    }
    let mut below: Vec<BTreeSet<usize>> = Vec::new();
    for unit in graph.units() {
        let nearest = |&callee: &usize| {
            if own[callee].is_empty() {
                &below[callee]
            } else {
                &own[callee]
            }
        };
        below.push(unit.depends_on.iter().flat_map(nearest).copied().collect());
    }
    changed
        .iter()
        .map(|&(_, new)| below[graph.unit_of(new)].iter().copied().collect())
        .collect()
}
