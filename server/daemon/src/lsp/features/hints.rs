//! The verdict beside each clause, and at the end of each function's first line.

use gen_lsp_types::{InlayHint, Label, Tooltip};

use super::page::{Answer, Page, Within};

pub fn answer(page: &Page<'_>, Within { range }: &Within) -> Answer<Vec<InlayHint>> {
    let text = &page.document.text;
    let wanted = text.whole_lines(text.bytes(*range));
    let mut answer = Answer::settled(Vec::new());
    for claim in page
        .declarations(&wanted)
        .into_iter()
        .flat_map(|it| it.claims)
    {
        let offset = match claim.is_of_function() {
            true => text.whole_lines(claim.bytes.clone()).end,
            false => claim.bytes.end,
        };
        if (wanted.start..=wanted.end).contains(&offset) {
            answer.is_settled &= claim.is_settled();
            answer.value.push(InlayHint {
                position: text.position(offset),
                label: Label::String(claim.label()),
                kind: None,
                text_edits: None,
                tooltip: claim.grounds().map(Tooltip::String),
                padding_left: Some(true),
                padding_right: None,
                data: None,
            });
        }
    }
    answer
}
