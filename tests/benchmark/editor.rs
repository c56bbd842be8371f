//! The language server: the first check of a large buffer, one edit, and a burst of keystrokes.

use semaprax_tests::lsp::Editor;
use semaprax_tests::{Sandbox, programs};

use crate::measure::{Row, medians, time};

const FILE: &str = "linear.spx";

pub fn rows() -> Vec<Row> {
    let [first, edited, burst] = medians(7, |_| {
        let sandbox = Sandbox::new();
        let mut editor = Editor::start(&sandbox, &[]);
        let text = programs::linear(1_000);
        // Functions are taken in order, and asking about them all would slow the check down.
        let first = time(|| {
            editor.open(FILE, &text);
            assert_proved(&mut editor, "result >= 999");
        });
        let verdicts = editor.verdicts(FILE);
        assert_eq!(
            verdicts
                .iter()
                .filter(|label| label.starts_with('✓'))
                .count(),
            3_000
        );

        let [edited] = medians(5, |edit| {
            let [old, new] =
                ["", " - 1"].map(|less| format!("result >= {}{less}\n", 100 + 200 * edit));
            [time(|| {
                editor.replace(FILE, &old, &new);
                assert_proved(&mut editor, &new);
            })]
        });

        let (clause, keys) = ("result >= 600", " - 1".repeat(50));
        let end = editor.text(FILE).find(clause).unwrap() + clause.len();
        let burst = time(|| {
            for (typed, key) in keys.char_indices() {
                editor.edit(FILE, end + typed..end + typed, &key.to_string());
            }
            assert_proved(&mut editor, &keys);
        });
        [first, edited, burst]
    });
    vec![
        Row::faster(
            "LSP: edit one of 1,000 functions, to its verdict",
            edited,
            ("first check", first),
            20.0,
        ),
        Row::within(
            "LSP: 200 keystrokes at once, to the last one's verdict",
            burst,
            ("one edit", edited),
            5.0,
        ),
    ]
}

fn assert_proved(editor: &mut Editor, clause: &str) {
    assert_eq!(
        editor.verdicts_at(FILE, clause.trim_end())[..],
        ["✓ proved"]
    );
}
