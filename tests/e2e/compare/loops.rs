//! Twenty rewrites of loops that keep their meaning, in `tests/rewrites`.

use semaprax_tests::report::list;
use semaprax_tests::{Sandbox, tools};
use serde_json::Value;

use super::changes;

fn diff(edit: impl Fn(String) -> String) -> Value {
    let sandbox = Sandbox::new();
    let read = |name| {
        std::fs::read_to_string(tools::repository().join("tests/rewrites").join(name)).unwrap()
    };
    sandbox.write("old.spx", read("base.spx"));
    sandbox.write("new.spx", edit(read("candidate.spx")));
    sandbox
        .client(&["diff", "old.spx", "new.spx", "--format", "json"])
        .json()
}

#[test]
fn rewritten_loops_are_proved_equal() {
    let comparison = diff(|text| text);
    assert_eq!(changes(&comparison), [""; 0]);
    assert_eq!(list(&comparison["proved_equal"]).len(), 20);
}

/// Each fault lies beyond any sample or unrolling, so only a false proof could pass over it.
#[test]
fn a_late_fault_is_never_called_equal() {
    let mut faulty = Vec::new();
    let mut source = String::new();
    let text =
        std::fs::read_to_string(tools::repository().join("tests/rewrites/candidate.spx")).unwrap();
    for function in text.split_inclusive("\n}\n") {
        let id = function.split('"').nth(1).filter(|id| {
            [
                "contains", "compound", "doubled", "matches", "smallest", "scaled", "position",
            ]
            .contains(id)
        });
        let Some(id) = id else {
            source += function;
            continue;
        };
        // The first loop is left in its 150th pass.
        let head = ["\n    for ", "\n    while "]
            .iter()
            .find_map(|word| function.find(word))
            .unwrap();
        let body = head + function[head..].find("{\n").unwrap() + 1;
        let (before, head, rest) = (&function[..head], &function[head..body], &function[body..]);
        source += &format!(
            "{before} let mut pass = 0; {head} pass = pass + 1; if pass == 150 {{ break; }} {rest}"
        );
        faulty.push(id);
    }
    let found = changes(&diff(|_| source.clone()));
    assert_eq!(faulty.len(), 7);
    for id in faulty {
        let kinds = ["behaviour_changed", "body_undecided"].map(|kind| format!("{id} {kind}"));
        assert!(
            kinds.iter().any(|kind| found.contains(kind)),
            "{id}: {found:?}"
        );
    }
}
