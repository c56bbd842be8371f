//! `explain`.

use std::path::{Path, PathBuf};

use anyhow::Context;
use semaprax_protocol::{ExplainParams, ExplainedGoal, Explanation, Query};

use crate::daemon::Daemon;
use crate::destination::Destination;
use crate::options::{self, Effort, PlainFormat};
use crate::output::{self, count, printable};
use crate::report::wording;

/// Say what was tried for each goal of one function, what was inferred, and what is in the way
#[derive(clap::Args)]
#[command(after_help = "Exits 0 whatever the verdicts are.")]
pub struct Args {
    /// A source file, or a project's folder
    path: PathBuf,
    /// The @id of a function or law, or a function's name
    id: String,
    /// Also print the function as the prover sees it
    #[arg(long)]
    ir: bool,
    /// Write each solver query to a file in this folder
    #[arg(long, value_name = "DIR")]
    queries: Option<PathBuf>,
    #[command(flatten)]
    effort: Effort,
    #[arg(long, value_enum, default_value_t)]
    format: PlainFormat,
}

pub async fn run(args: Args, daemon: &Daemon) -> anyhow::Result<u8> {
    let mut params = ExplainParams::new(options::source(&args.path)?, args.id);
    (params.ir, params.queries, params.effort) =
        (args.ir, args.queries.is_some(), args.effort.factor);
    let mut explanation = daemon.connect().await?.send(params).await?;
    if let Some(folder) = &args.queries {
        write_queries(folder, &std::mem::take(&mut explanation.queries))?;
    }
    match args.format {
        PlainFormat::Json => output::print(output::json(&explanation)?)?,
        PlainFormat::Human => output::print(lines(&explanation).join("\n") + "\n")?,
    }
    Ok(0)
}

/// Those of an earlier run go, so that the folder holds one run's.
fn write_queries(folder: &Path, queries: &[Query]) -> anyhow::Result<()> {
    std::fs::create_dir_all(folder)
        .with_context(|| format!("cannot make `{}`", folder.display()))?;
    let file = |number: usize| folder.join(format!("query-{number:03}.smt2"));
    for (query, number) in queries.iter().zip(1..) {
        let heading = format!(
            "; {}, in {} ms\n",
            printable(&query.answer),
            query.elapsed_ms
        );
        Destination::new(&file(number))?.write(heading + &query.script)?;
    }
    for stale in (queries.len() + 1..)
        .map(file)
        .take_while(|file| file.exists())
    {
        Destination::new(&stale)?.withdraw()?;
    }
    output::tell(format_args!(
        "wrote {} to {}",
        counted_queries(queries.len() as u64),
        printable(&folder.to_string_lossy())
    ));
    Ok(())
}

/// With no control characters. What was inferred is printed as the lines that would say it.
pub fn lines(explanation: &Explanation) -> Vec<String> {
    let mut lines = vec![explanation.declaration_id.clone()];
    let mut section = |heading: &str, rows: Vec<String>| {
        if !rows.is_empty() {
            lines.extend([String::new(), heading.to_owned()]);
            lines.extend(rows.into_iter().map(|row| format!("  {row}")));
        }
    };
    section("Goals", explanation.goals.iter().flat_map(goal).collect());
    let undecided = explanation.undecided.iter();
    section(
        "Not shown to be safe",
        undecided
            .map(|it| format!("{}: {}", it.location, it.message))
            .collect(),
    );
    let rejected = explanation.rejected.iter();
    section(
        "Not used",
        rejected
            .map(|it| format!("{}: {}", it.location, it.message))
            .collect(),
    );

    let mut inferred = Vec::new();
    for facts in &explanation.loops {
        inferred.push(format!("the loop at {}", facts.location));
        inferred.extend(
            facts
                .invariants
                .iter()
                .map(|it| format!("  //@ invariant {it}")),
        );
        inferred.extend(
            facts
                .decreases
                .iter()
                .map(|it| format!("  //@ decreases {it}")),
        );
    }
    inferred.extend(
        explanation
            .decreases
            .iter()
            .map(|it| format!("its recursion: //@ decreases {it}")),
    );
    inferred.extend(
        explanation
            .result_facts
            .iter()
            .map(|it| format!("its result: {it}")),
    );
    section("Inferred, then checked", inferred);

    let attempts = explanation.attempts.iter().map(|it| {
        let unanswered = (it.unanswered > 0).then(|| format!(" ({} over budget)", it.unanswered));
        let (queries, steps) = (
            counted_queries(it.queries),
            count(it.interpreter_steps, "interpreter step"),
        );
        format!(
            "{}: {queries}{}, {steps}",
            it.strategy,
            unanswered.unwrap_or_default()
        )
    });
    section(
        &format!("Tried, in {} ms", explanation.elapsed_ms),
        attempts.collect(),
    );
    section(
        "IR",
        explanation
            .ir
            .iter()
            .flat_map(|ir| ir.lines())
            .map(str::to_owned)
            .collect(),
    );
    lines.iter().map(|line| printable(line)).collect()
}

fn goal(
    ExplainedGoal {
        goal,
        tried,
        queries,
        decided_by,
        ..
    }: &ExplainedGoal,
) -> Vec<String> {
    let verdict = format!(
        "{} (line {}): {}",
        wording::goal_name(goal),
        goal.location.line,
        wording::goal_outcome(goal)
    );
    let how = match decided_by {
        _ if tried.is_empty() => return vec![verdict],
        Some(strategy) => format!(
            "  decided by {strategy}, after {}",
            counted_queries(*queries)
        ),
        None => format!(
            "  tried {}, with {}",
            tried.join(", "),
            counted_queries(*queries)
        ),
    };
    vec![verdict, how]
}

fn counted_queries(number: u64) -> String {
    format!("{number} {}", if number == 1 { "query" } else { "queries" })
}
