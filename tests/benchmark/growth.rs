//! How the cost of a cold `check` grows when one thing in the program grows tenfold.

use semaprax_tests::{Sandbox, shapes};

use crate::measure::{Row, medians};
use crate::user::User;

pub fn ifs() -> Vec<Row> {
    of_file("`if`s in a row", 100, shapes::ifs)
}

pub fn chain() -> Vec<Row> {
    of_file("functions in a call chain", 40, shapes::chain)
}

pub fn calls() -> Vec<Row> {
    of_file("calls in one function", 20, shapes::calls)
}

pub fn loops() -> Vec<Row> {
    of_file("loops in one function", 20, shapes::loops)
}

pub fn nested() -> Vec<Row> {
    of_file("nested loops", 2, shapes::nested)
}

pub fn variables() -> Vec<Row> {
    of_file("variables in one loop", 10, shapes::variables)
}

/// Only the memory is compared, since the texts themselves grow by far more than tenfold.
pub fn texts() -> Vec<Row> {
    let [small, large] = [2, 20].map(|count| {
        let user = User::default();
        user.sandbox.write("m.spx", shapes::doublings(count));
        user.report(&["m.spx"]);
        user.peak_kib()
    });
    vec![Row::memory(
        "600 texts of 1 MiB, one at a time: peak of daemon and solvers",
        large,
        ("texts of 4 bytes", small),
        2.0,
    )]
}

pub fn files() -> Vec<Row> {
    rows("files of one project, each named", 60, |sandbox, size| {
        let files = shapes::project(size);
        files
            .iter()
            .for_each(|(name, text)| drop(sandbox.write(name, text)));
        let names = files.into_iter().map(|(name, _)| name);
        names.filter(|name| name.ends_with(".spx")).collect()
    })
}

fn of_file(what: &str, size: usize, program: fn(usize) -> String) -> Vec<Row> {
    rows(what, size, |sandbox, size| {
        sandbox.write("m.spx", program(size));
        vec!["m.spx".to_owned()]
    })
}

/// `write` makes the program, and gives the paths to check.
fn rows(what: &str, size: usize, write: impl Fn(&Sandbox, usize) -> Vec<String>) -> Vec<Row> {
    let (mut peaks, mut undecided) = ([0; 2], [0; 2]);
    let [small, large] = medians(3, |_| {
        [(0, size), (1, 10 * size)].map(|(side, size)| {
            let user = User::default();
            let (taken, report) = user.report(&write(&user.sandbox, size));
            peaks[side] = peaks[side].max(user.peak_kib());
            undecided[side] = report["summary"]["undecided"].as_u64().unwrap();
            taken
        })
    });
    let work = format!("{} {what}, goals undecided: {}", 10 * size, undecided[1]);
    let peer = format!("{size}, with {} undecided", undecided[0]);
    vec![
        Row::within(&work, large, (&peer, small), 20.0),
        Row::memory(
            "The same, peak of daemon and solvers",
            peaks[1],
            (&size.to_string(), peaks[0]),
            12.0,
        ),
    ]
}
