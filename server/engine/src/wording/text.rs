//! Source text and values, cut to fit a sentence.

/// A message quotes no more of the source than this.
const LONGEST_QUOTE: usize = 100;
const LONGEST_VALUE: usize = 60;
const MOST_VALUES: usize = 8;

/// Cuts long source text short, for a message.
pub fn shorten(mut quote: String) -> String {
    if let Some((cut, _)) = quote.char_indices().nth(LONGEST_QUOTE) {
        quote.replace_range(cut.., "…");
    }
    quote
}

/// `` `a = 1`, `b = 2` ``.
pub fn assignments(values: &[(String, String)]) -> String {
    let shown = values.iter().take(MOST_VALUES).map(|(name, text)| {
        let cut = if text.chars().count() > LONGEST_VALUE {
            "…"
        } else {
            ""
        };
        format!("`{name} = {text:.LONGEST_VALUE$}{cut}`")
    });
    listed(shown.chain((values.len() > MOST_VALUES).then(|| "…".to_owned())))
}

pub fn listed(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

/// `1 finding`, `2 findings`.
pub fn counted(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Drops comments, and makes each run of white space one blank. Literals stay as they are.
pub fn one_line(code: &str) -> String {
    let mut line = String::with_capacity(code.len());
    let mut rest = code;
    while let Some(next) = rest.chars().next() {
        let is_comment = rest.starts_with("//");
        let length = match next {
            '"' | '\'' => literal_length(rest),
            _ if is_comment => rest.find('\n').unwrap_or(rest.len()),
            _ => next.len_utf8(),
        };
        if !is_comment && !next.is_whitespace() {
            line.push_str(&rest[..length].replace('\r', "").replace('\n', "\\n"));
        } else if !line.ends_with(' ') {
            line.push(' ');
        }
        rest = &rest[length..];
    }
    line.trim().to_owned()
}

/// The length of the string or character literal with which `text` starts.
pub fn literal_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let mut at = 1;
    while at < bytes.len() && bytes[at] != bytes[0] {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    (at + 1).min(bytes.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_go_and_literals_stay() {
        let code = "a  &&\r\n\t// it's \"odd\n  f(\"x  // \\\" é\", '\\'', '\"') // end";
        assert_eq!(one_line(code), "a && f(\"x  // \\\" é\", '\\'', '\"')");
    }
}
