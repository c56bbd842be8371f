//! cvc5 and Lean as second opinions.
