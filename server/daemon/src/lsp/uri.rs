//! Between URIs and the paths that the engine takes.

use gen_lsp_types::Uri;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

const IN_NAME: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');
const IN_PATH: &AsciiSet = &IN_NAME.remove(b'/');

/// None unless it names a local file.
pub fn to_path(Uri(uri): &Uri) -> Option<String> {
    let (scheme, rest) = uri.split_once(':')?;
    let path = match rest.strip_prefix("//") {
        Some(rest) => rest.strip_prefix("localhost").unwrap_or(rest),
        None => rest,
    };
    let is_local = scheme.eq_ignore_ascii_case("file") && path.starts_with('/');
    let decoded = percent_decode_str(path).decode_utf8().ok();
    decoded.filter(|_| is_local).map(Into::into)
}

/// `path` is absolute.
pub fn of_path(path: &str) -> Uri {
    Uri(format!("file://{}", utf8_percent_encode(path, IN_PATH)))
}

/// Any text as a part of a file's name. No two texts give the same.
pub fn as_file_name(text: &str) -> String {
    utf8_percent_encode(text, IN_NAME).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_local_files_have_a_path() {
        let path = |uri: &str| to_path(&Uri(uri.to_owned()));
        for spelling in [
            "file:///a%20b/%c3%A9",
            "FILE://localhost/a b/é",
            "file:/a%20b/é",
        ] {
            assert_eq!(path(spelling).as_deref(), Some("/a b/é"));
        }
        for other in [
            "untitled:/a",
            "file://host/a",
            "file://localhosts/a",
            "file:///%ff",
            "a",
        ] {
            assert_eq!(path(other), None, "{other}");
        }
        assert_eq!(of_path("/a b/#1%?.spx").0, "file:///a%20b/%231%25%3F.spx");
    }
}
