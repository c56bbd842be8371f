//! Solvers that misbehave until they are mended, and are real Z3 from then on.

use std::path::PathBuf;

use crate::{Sandbox, tools};

pub struct FakeSolver {
    script: PathBuf,
    mended: PathBuf,
}

impl Sandbox {
    /// Each of its processes runs the shell commands `fault`, in which `$z3` is the real solver.
    pub fn faulty_solver(&self, fault: &str) -> FakeSolver {
        let mended = self.path(".solver/mended");
        let body = format!(
            "z3='{}' mended='{}'\n\
             if [ \"$1\" = --version ] || [ -e \"$mended\" ]; then exec \"$z3\" \"$@\"; fi\n{fault}",
            tools::z3().display(),
            mended.display()
        );
        FakeSolver {
            script: self.script(".solver/z3", &body),
            mended,
        }
    }

    /// Its queries wait until it is mended: a proof that lasts as long as the test wants.
    pub fn held_solver(&self) -> FakeSolver {
        self.faulty_solver(r#"until [ -e "$mended" ]; do sleep 0.05; done; exec "$z3" "$@""#)
    }
}

impl FakeSolver {
    pub fn path(&self) -> &str {
        self.script.to_str().unwrap()
    }

    pub fn mend(&self) {
        std::fs::write(&self.mended, "").unwrap();
    }
}
