//! Reads Z3's replies. Anything but the expected form is refused.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Status {
    Sat,
    Unsat,
    Unknown,
}

/// The whole reply to `check-sat`.
pub(super) fn status(reply: &str) -> Option<Status> {
    match reply.trim() {
        "sat" => Some(Status::Sat),
        "unsat" => Some(Status::Unsat),
        "unknown" => Some(Status::Unknown),
        _ => None,
    }
}

/// The whole reply to `get-value`: `((term value) …)`.
pub(super) fn values(reply: &str) -> Option<Vec<i128>> {
    let mut tokens = Tokens(reply);
    tokens.expect("(")?;
    let mut values = Vec::new();
    loop {
        match tokens.next()? {
            "(" => {
                tokens.skip_term()?;
                values.push(tokens.value()?);
                tokens.expect(")")?;
            }
            ")" => return tokens.next().is_none().then_some(values),
            _ => return None,
        }
    }
}

struct Tokens<'a>(&'a str);

impl<'a> Tokens<'a> {
    fn next(&mut self) -> Option<&'a str> {
        let text = self.0.trim_start();
        let length = match text.chars().next()? {
            '(' | ')' => 1,
            '|' => text[1..].find('|')? + 2,
            _ => text
                .find(|c: char| c.is_whitespace() || c == '(' || c == ')')
                .unwrap_or(text.len()),
        };
        let token;
        (token, self.0) = text.split_at(length);
        Some(token)
    }

    fn expect(&mut self, token: &str) -> Option<()> {
        (self.next()? == token).then_some(())
    }

    fn skip_term(&mut self) -> Option<()> {
        let mut depth = 0_usize;
        loop {
            match self.next()? {
                "(" => depth += 1,
                ")" => depth = depth.checked_sub(1)?,
                _ => {}
            }
            if depth == 0 {
                return Some(());
            }
        }
    }

    fn value(&mut self) -> Option<i128> {
        match self.next()? {
            "true" => Some(1),
            "false" => Some(0),
            "(" => {
                self.expect("-")?;
                let magnitude = numeral(self.next()?)?;
                self.expect(")")?;
                Some(0_i128.saturating_sub_unsigned(magnitude))
            }
            digits => Some(0_i128.saturating_add_unsigned(numeral(digits)?)),
        }
    }
}

fn numeral(token: &str) -> Option<u128> {
    token
        .bytes()
        .all(|byte| byte.is_ascii_digit())
        .then(|| token.parse().unwrap_or(u128::MAX))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_status_stands_alone() {
        assert_eq!(status("unsat\r\n"), Some(Status::Unsat));
        for reply in ["", "unsupported\nunsat", "sat\nunsat", "unsatisfiable"] {
            assert_eq!(status(reply), None, "{reply}");
        }
    }

    #[test]
    fn values_follow_terms_of_any_shape() {
        let reply = "((x (- 6))\n (|a (b| false)\n ((select s (+ i 1)) 255) (p true))";
        assert_eq!(values(reply), Some(vec![-6, 0, 255, 1]));
    }

    #[test]
    fn huge_values_saturate() {
        let huge = "9".repeat(60);
        assert_eq!(
            values(&format!("((a {huge}) (b (- {huge})))")),
            Some(vec![i128::MAX, i128::MIN])
        );
    }

    #[test]
    fn only_whole_literal_replies_are_read() {
        let whole = "((x (- 6)) (|é| 1))";
        for (end, _) in whole.char_indices() {
            assert_eq!(values(&whole[..end]), None);
        }
        for reply in [
            "((x y))",
            "((x (/ 1 2)))",
            "((x 1.5))",
            "((x 1)) unsat",
            "((x (- )))",
        ] {
            assert_eq!(values(reply), None, "{reply}");
        }
    }
}
