//! Follows `docs/tutorial.md`: makes each edit that it shows, and runs each command.

use semaprax_tests::Sandbox;
use semaprax_tests::report::edited;

#[test]
fn the_tutorial_goes_as_it_says() {
    let sandbox = Sandbox::new();
    sandbox.write("search.spx", include_str!("../../docs/examples/search.spx"));
    let mut commands = 0;
    for block in include_str!("../../docs/tutorial.md")
        .split("```")
        .skip(1)
        .step_by(2)
    {
        let (kind, text) = block.split_once('\n').unwrap();
        if kind == "diff" {
            let [old, new] = ['-', '+'].map(|sign| {
                Vec::from_iter(text.lines().filter_map(|it| it.strip_prefix(sign))).join("\n")
            });
            sandbox.write(
                "search.spx",
                edited(&sandbox.read("search.spx"), &old, &new),
            );
            continue;
        }
        let (command, shown) = text.split_once('\n').unwrap();
        let args: Vec<_> = command
            .strip_prefix("$ semaprax-client ")
            .unwrap()
            .split(' ')
            .collect();
        let run = sandbox
            .client(&args)
            .exits(i32::from(shown.contains("FAIL")));
        for pattern in shown.lines() {
            assert!(
                run.stdout.lines().any(|line| fits(pattern, line)),
                "{pattern}\n{}",
                run.stdout
            );
        }
        commands += 1;
    }
    assert_eq!(commands, 5);
}

/// `…` stands for any text.
fn fits(pattern: &str, line: &str) -> bool {
    let rest = pattern
        .split('…')
        .try_fold(line, |rest, part| Some(rest.split_once(part)?.1));
    rest.is_some()
}
