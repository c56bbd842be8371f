//! Functions with the truth about their contracts.
