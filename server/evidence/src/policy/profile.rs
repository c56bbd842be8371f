use std::str::FromStr;

use crate::{Class, Code, Error};

tokens! {
    /// How much evidence an obligation needs, from the strictest to the most lenient.
    #[non_exhaustive]
    pub enum Profile {
        RequireStatic = "require-static",
        AllowRuntimeGuard = "allow-runtime-guard",
        AllowTestEvidence = "allow-test-evidence",
        /// Never fails, and authorises nothing.
        ReportOnly = "report-only",
    }
}

impl Profile {
    pub fn accepts(self, class: Class) -> bool {
        match self {
            Self::RequireStatic => class.is_static(),
            Self::AllowRuntimeGuard => class.is_static() || class == Class::RuntimeGuarded,
            Self::AllowTestEvidence => class.dominates(Class::TestEvidenced),
            Self::ReportOnly => true,
        }
    }

    /// Precedence: the strictest wins, wherever it came from.
    pub fn strictest(profiles: impl IntoIterator<Item = Self>) -> Option<Self> {
        profiles.into_iter().min_by_key(|profile| *profile as u8)
    }

    pub fn is_stricter_than(self, other: Self) -> bool {
        (self as u8) < other as u8
    }
}

impl FromStr for Profile {
    type Err = Error;

    fn from_str(token: &str) -> Result<Self, Error> {
        Self::from_token(token).ok_or_else(|| {
            let known: Vec<_> = Self::ALL.iter().map(|profile| profile.as_str()).collect();
            Error::new(
                Code::BadPolicyInput,
                format!("unknown profile {token:?}; use one of {}", known.join(", ")),
            )
        })
    }
}
