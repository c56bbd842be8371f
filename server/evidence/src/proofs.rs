//! The laws of this crate's own algebra. Under `cargo test` each harness tries every input that its
//! generator has; `cargo kani --tests` takes the same harnesses as proofs.

use std::panic::RefUnwindSafe;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bolero::{ValueGenerator, check, produce};
use serde_json::json;

use crate::Class;
use crate::attestation::sufficiency::{Outcome, Report, summarise};
use crate::digest::Domain;
use crate::policy::Profile;
use crate::wrapper::Wrapper;

/// Bolero ends an exhaustive run at its time limit without failing, so the cases are counted.
macro_rules! for_all {
    ($cases:expr, $generator:expr, $law:expr) => {{
        let seen = AtomicUsize::new(0);
        check!()
            .with_generator($generator)
            .exhaustive()
            .cloned()
            .for_each(|input| {
                seen.fetch_add(1, Relaxed);
                $law(input)
            });
        #[cfg(not(kani))]
        assert_eq!(seen.into_inner(), $cases);
    }};
}

fn one_of<T: Copy + RefUnwindSafe>(items: &'static [T]) -> impl ValueGenerator<Output = T> {
    (0..items.len()).map_gen(|index| items[index])
}

fn class() -> impl ValueGenerator<Output = Class> {
    one_of(Class::ALL)
}

#[test]
#[cfg_attr(kani, kani::proof, kani::unwind(10))]
fn dominance_is_a_partial_order() {
    for_all!(9 * 9 * 9, (class(), class(), class()), |(a, b, c): (
        Class,
        Class,
        Class
    )| {
        assert!(a.dominates(a));
        assert_eq!(a.dominates(b) && b.dominates(a), a == b);
        assert!(!(a.dominates(b) && b.dominates(c)) || a.dominates(c));
    });
}

#[test]
#[cfg_attr(kani, kani::proof, kani::unwind(10))]
fn exactly_three_pairs_are_incomparable() {
    use Class::{CompilerProved, ModelChecked, RuntimeGuarded, SmtProved};
    let pairs = [
        (CompilerProved, SmtProved),
        (CompilerProved, ModelChecked),
        (ModelChecked, RuntimeGuarded),
    ];
    for_all!(9 * 9, (class(), class()), |(a, b): (Class, Class)| {
        assert_eq!(
            !a.dominates(b) && !b.dominates(a),
            pairs.contains(&(a, b)) || pairs.contains(&(b, a))
        );
    });
}

/// Every set of classes, with any two of its members moved to the front or repeated there.
#[test]
#[cfg_attr(kani, kani::proof, kani::unwind(24))]
fn classification_ignores_order_and_repeats() {
    for_all!(512 * 9 * 9, (0..512_u16, class(), class()), |(
        set,
        a,
        b,
    ): (
        u16,
        Class,
        Class
    )| {
        let has = |class: &Class| set >> *class as u16 & 1 == 1;
        let members = || Class::ALL.iter().copied().filter(has);
        let front = || [a, b].into_iter().filter(has);
        let expected = Class::classification_of(members());
        let others = members().rev().filter(|class| ![a, b].contains(class));
        assert_eq!(Class::classification_of(front().chain(others)), expected);
        assert_eq!(Class::classification_of(front().chain(members())), expected);
        assert!(if set == 0 {
            expected == Class::Open
        } else {
            has(&expected)
        });
        assert!(members().all(|class| class == expected || !class.dominates(expected)));
    });
}

#[test]
#[cfg_attr(kani, kani::proof, kani::unwind(10))]
fn precedence_is_a_semilattice_that_require_static_absorbs() {
    let supplied = || (0..=Profile::ALL.len()).map_gen(|index| Profile::ALL.get(index).copied());
    let meet = |a: Option<Profile>, b: Option<Profile>| Profile::strictest(a.into_iter().chain(b));
    for_all!(5 * 5 * 5, (supplied(), supplied(), supplied()), |(
        a,
        b,
        c,
    )| {
        assert_eq!(meet(a, b), meet(b, a));
        assert_eq!(meet(meet(a, b), c), meet(a, meet(b, c)));
        assert_eq!((meet(a, a), meet(a, None)), (a, a));
        assert_eq!(
            meet(a, Some(Profile::RequireStatic)),
            Some(Profile::RequireStatic)
        );
        let accepts =
            |profile: Option<Profile>, class| profile.is_none_or(|profile| profile.accepts(class));
        assert!(
            Class::ALL.iter().all(
                |&class| accepts(meet(a, b), class) == (accepts(a, class) && accepts(b, class))
            )
        );
    });
}

/// The payloads hold the text that the wrapper searches for, and each kind of escape.
#[test]
#[cfg_attr(kani, kani::proof, kani::unwind(256))]
fn the_wrapper_round_trips_and_no_truncation_is_accepted() {
    const PIECES: &[&str] = &["", "\"payload\":", "}", "\\", "\u{8}", "\u{85}", "🦀"];
    let wrapper = Wrapper {
        schema: "test",
        domain: Domain::ManifestPayload,
    };
    for_all!(
        7 * 7 * 2,
        (one_of(PIECES), one_of(PIECES), produce::<bool>()),
        |(name, text, nested): (&str, &str, bool)| {
            let payload = if nested {
                json!({ "payload": { name: text } })
            } else {
                json!({ name: text })
            };
            let sealed = wrapper.seal(&payload);
            assert_eq!(Wrapper::open(&sealed, &[wrapper]), Ok((0, payload)));
            for (cut, _) in sealed.char_indices() {
                assert!(Wrapper::open(&sealed[..cut], &[wrapper]).is_err());
            }
        }
    );
}

/// Adjacent swaps generate every order, so four reports of two verifiers are tried in all of them.
#[test]
#[cfg_attr(kani, kani::proof, kani::unwind(10))]
fn the_worst_result_wins_in_any_order() {
    use Outcome::{Failed, Inconclusive, Missing, Passed, Skipped};
    const OUTCOMES: &[Option<Outcome>] = &[
        None,
        Some(Failed),
        Some(Inconclusive),
        Some(Missing),
        Some(Skipped),
        Some(Passed),
    ];
    const REQUIRED: &[&[&str]] = &[&[], &["a"], &["a", "b"]];
    let report = || {
        (one_of(&["a", "b"]), one_of(OUTCOMES))
            .map_gen(|(verifier, outcome)| Report { verifier, outcome })
    };
    let inputs = (one_of(REQUIRED), [report(), report(), report(), report()]);
    for_all!(3 * 12_usize.pow(4), inputs, |(required, reports): (
        &[&'static str],
        [Report<'static>; 4]
    )| {
        let summary = summarise(required.iter().copied(), reports);
        for first in 0..3 {
            let mut swapped = reports;
            swapped.swap(first, first + 1);
            assert_eq!(summarise(required.iter().copied(), swapped), summary);
        }
        let matters = |report: &&Report| required.is_empty() || required.contains(&report.verifier);
        let outcomes = || {
            reports
                .iter()
                .filter(matters)
                .filter_map(|report| report.outcome)
        };
        assert_eq!(
            summary.status == "failed",
            outcomes().any(|outcome| outcome == Failed)
        );
        assert!(summary.status != "verified" || outcomes().all(|outcome| outcome == Passed));
    });
}
