//! The error of every parser whose only complaint is "this is not one of those".
//!
//! `build.rs` compiles this file too.

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{text}` is not {expected}")]
pub(crate) struct ParseError {
    text: String,
    expected: &'static str,
}

impl ParseError {
    /// `expected` says what the text should have been, with an example: "a version such as 2.8".
    pub(crate) fn new(text: &str, expected: &'static str) -> Self {
        Self {
            text: text.to_owned(),
            expected,
        }
    }
}

/// A diagnostic carries its cause as text.
impl From<ParseError> for String {
    fn from(error: ParseError) -> Self {
        error.to_string()
    }
}
