tokens! {
    /// The strength of a piece of evidence, in the order that envelopes count them. None means
    /// "refuted".
    pub enum Class {
        Open = "open",
        Assumed = "assumed",
        AttemptInconclusive = "attempt_inconclusive",
        TestEvidenced = "test_evidenced",
        RuntimeGuarded = "runtime_guarded",
        CompilerProved = "compiler_proved",
        ModelChecked = "model_checked",
        SmtProved = "smt_proved",
        TheoremProved = "theorem_proved",
    }
}

impl Class {
    /// Whether this evidence is at least as strong as `other`. The order is partial.
    pub fn dominates(self, other: Self) -> bool {
        self == other || self.just_below().iter().any(|below| below.dominates(other))
    }

    /// The class of an obligation that has methods of these classes: of those that no other
    /// dominates, the first by name.
    pub fn classification_of(classes: impl IntoIterator<Item = Self>) -> Self {
        let mut seen = [false; Self::ALL.len()];
        for class in classes {
            seen[class as usize] = true;
        }
        let present = || {
            Self::ALL
                .iter()
                .copied()
                .filter(|class| seen[*class as usize])
        };
        present()
            .filter(|class| !present().any(|other| other != *class && other.dominates(*class)))
            .min_by_key(|class| class.as_str())
            .unwrap_or(Self::Open)
    }

    /// Established before the program runs.
    pub fn is_static(self) -> bool {
        matches!(
            self,
            Self::CompilerProved | Self::ModelChecked | Self::SmtProved | Self::TheoremProved
        )
    }

    /// Whether a method of this class has anything to cite as a proof.
    pub(crate) fn may_cite_proof(self) -> bool {
        self.dominates(Self::TestEvidenced)
    }

    fn just_below(self) -> &'static [Self] {
        match self {
            Self::TheoremProved => &[Self::SmtProved, Self::CompilerProved],
            Self::SmtProved => &[Self::ModelChecked, Self::RuntimeGuarded],
            Self::CompilerProved => &[Self::RuntimeGuarded],
            Self::ModelChecked | Self::RuntimeGuarded => &[Self::TestEvidenced],
            Self::TestEvidenced => &[Self::AttemptInconclusive],
            Self::AttemptInconclusive => &[Self::Assumed],
            Self::Assumed => &[Self::Open],
            Self::Open => &[],
        }
    }
}
