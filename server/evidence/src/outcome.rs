tokens! {
    /// How one step of a verification went.
    pub enum Check {
        Pass = "PASS",
        Fail = "FAIL",
        /// Not run, or run without an answer. Never a success.
        Skipped = "SKIPPED",
    }
}

tokens! {
    /// What a verification concludes from its checks.
    #[non_exhaustive]
    pub enum Verdict {
        Valid = "VALID",
        /// Some check failed.
        Invalid = "INVALID",
        /// No check failed, but one that the claim needs was skipped.
        Unverified = "UNVERIFIED",
        /// An authentic attestation of work that did not pass.
        Incomplete = "INCOMPLETE",
        /// An authentic receipt that describes the live state.
        Current = "CURRENT",
        /// An authentic receipt of a state that has since changed.
        AuthenticHistorical = "AUTHENTIC_HISTORICAL",
    }
}
