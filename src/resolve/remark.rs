//! What there is to say of one build.

use crate::report::Code;

/// A diagnostic about one build, which its page shows too.
#[derive(Clone)]
pub(crate) struct Remark {
    pub code: Code,
    pub message: String,
}

impl Remark {
    pub(crate) fn new(code: Code, message: impl Into<String>) -> Self {
        Self {
            code,
            message: message.into(),
        }
    }
}
