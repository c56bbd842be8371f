//! Code actions: add the suggested `requires`, and export a certificate.

use gen_lsp_types::{Range, TextEdit};
use semaprax_protocol::{
    CertifiedGoal, Class, CounterexampleKind, Diagnostic, Goal, GoalKind, Verdict,
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::claims::State;
use super::page::{Answer, Page, overlap};
use crate::lsp::capabilities::{EDIT_COMMAND, EXPORT_ACTION, EXPORT_COMMAND};
use crate::lsp::{diagnostics, export};

#[derive(Deserialize)]
pub struct Params {
    range: Range,
    #[serde(default)]
    context: Context,
}

#[derive(Default, Deserialize)]
struct Context {
    only: Option<Vec<String>>,
}

/// The fix is offered anywhere in its function, and a certificate on the line of its claim.
pub fn answer(page: &Page<'_>, Params { range, context }: &Params) -> Answer<Vec<Value>> {
    let text = &page.document.text;
    let lines = text.whole_lines(text.bytes(*range));
    let (mut fixes, mut exports, mut is_settled) = (Vec::new(), Vec::new(), true);
    let found = page.view.report.diagnostics.iter();
    let mendable: Vec<_> = found
        .filter(|it| {
            it.fix
                .as_ref()
                .is_some_and(|fix| fix.location.path == page.path())
        })
        .collect();
    for declaration in page.declarations(&lines) {
        let own = mendable
            .iter()
            .copied()
            .filter(|it| it.declaration_id.as_deref() == Some(declaration.id));
        let (deep, failing): (Vec<_>, Vec<_>) = own.partition(|it| {
            (it.counterexample.as_ref())
                .is_some_and(|found| found.kind == CounterexampleKind::TooDeep)
        });
        fixes.extend(
            [failing, deep]
                .iter()
                .filter_map(|alike| add_requires(page, alike)),
        );
        for claim in declaration.claims {
            is_settled &= claim.is_settled();
            if let State::Decided(goal) = claim.state
                && overlap(&claim.bytes, &lines)
            {
                exports.extend(export_certificate(page, goal));
            }
        }
    }
    let wanted = [("quickfix", fixes), (EXPORT_ACTION, exports)]
        .into_iter()
        .filter(|(kind, _)| context.wants(kind));
    let actions = wanted.flat_map(|(_, actions)| actions);
    let value = match page.can.action_literals {
        true => actions.collect(),
        false => actions.map(as_command).collect(),
    };
    Answer { value, is_settled }
}

fn as_command(mut action: Value) -> Value {
    match action.get_mut("command") {
        Some(command) => command.take(),
        None => {
            json!({"title": action["title"], "command": EDIT_COMMAND, "arguments": [action["edit"]]})
        }
    }
}

impl Context {
    /// Kinds are hierarchical: `source` takes in `source.exportCertificate`.
    fn wants(&self, kind: &str) -> bool {
        let covers = |asked: &String| {
            kind.strip_prefix(asked)
                .is_some_and(|rest| asked.is_empty() || rest.is_empty() || rest.starts_with('.'))
        };
        self.only
            .as_ref()
            .is_none_or(|only| only.iter().any(covers))
    }
}

/// All the failures of a function share one suggestion.
fn add_requires(page: &Page<'_>, failures: &[&Diagnostic]) -> Option<Value> {
    let fix = failures.first()?.fix.as_ref()?;
    let (snapshot, document) = (&page.view.snapshot, &page.document);
    let edits = [TextEdit::new(
        snapshot.locate(&fix.location).range,
        fix.text.clone(),
    )];
    let edit = match page.can.versioned_edits {
        true => json!({"documentChanges": [{
            "textDocument": {"uri": document.uri, "version": document.version},
            "edits": edits,
        }]}),
        false => json!({"changes": {&document.uri.0: edits}}),
    };
    let mended: Vec<_> = failures
        .iter()
        .map(|it| diagnostics::convert(snapshot, it))
        .collect();
    Some(json!({
        "title": format!("Add `requires {}`", fix.requires),
        "kind": "quickfix",
        "diagnostics": mended,
        "isPreferred": true,
        "edit": edit,
    }))
}

fn export_certificate(page: &Page<'_>, goal: &Goal) -> Option<Value> {
    // Trying every input leaves no script to certify.
    if goal.verdict == Verdict::Inconclusive || goal.evidence == Some(Class::ModelChecked) {
        return None;
    }
    let id = &goal.declaration_id;
    let (named, what) = match goal.kind {
        GoalKind::Postcondition => (None, format!("`ensures` {} of `{id}`", goal.index?)),
        GoalKind::Safety => (Some(CertifiedGoal::Safety), format!("the safety of `{id}`")),
        GoalKind::Termination => (
            Some(CertifiedGoal::Termination),
            format!("the termination of `{id}`"),
        ),
        GoalKind::Law => (Some(CertifiedGoal::Law), format!("the law `{id}`")),
        _ => return None,
    };
    let target = export::Target {
        uri: page.document.uri.clone(),
        declaration_id: id.clone(),
        ensures_index: goal.index,
        goal: named,
    };
    let title = format!("Export a certificate: {what} is {}", goal.verdict);
    Some(json!({
        "title": title,
        "kind": EXPORT_ACTION,
        "command": {"title": title, "command": EXPORT_COMMAND, "arguments": [target]},
    }))
}
