//! Why a request failed, in the kinds that callers tell apart.

use std::time::Duration;

use reqwest::StatusCode;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("it is not an http or https URL")]
    NotHttp,
    /// The host's own words follow the status, where it has any.
    #[error("the host answered {status}{}{message}", if message.is_empty() { "" } else { ": " })]
    Status { status: StatusCode, message: String },
    #[error("its repository is gated: {0}")]
    Gated(String),
    #[error("the host's rate limit is used up for another {} s", .0.as_secs())]
    RateLimited(Duration),
    /// No answer, or half of one.
    #[error("{0}")]
    Unreachable(String),
    #[error("its host has stopped answering")]
    HostDown,
    #[error("the host {0}")]
    Unexpected(&'static str),
    #[error("the host ignores range requests")]
    NoRanges,
    #[error("the host sends something that is no wheel in its place")]
    NoLongerWheel,
    #[error("it is larger than {0} bytes")]
    TooLarge(u64),
    #[error("it has more than {0} pages")]
    TooManyPages(usize),
    #[error("{0}; the budget leaves no room to try again")]
    NoBudgetToRetry(Box<Self>),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

impl Error {
    pub(crate) fn status(&self) -> Option<u16> {
        if let Self::Status { status, .. } = self {
            Some(status.as_u16())
        } else {
            None
        }
    }

    /// The host is up, and says that there is no such file.
    pub(crate) fn is_not_found(&self) -> bool {
        matches!(self.status(), Some(404 | 410))
    }

    /// The Hub also says this of a repository that does not exist.
    pub(crate) fn needs_token(&self) -> bool {
        matches!(self, Self::Gated(_)) || self.status() == Some(401)
    }

    /// It says nothing about the file.
    pub(crate) fn is_outage(&self) -> bool {
        self.is_transient() || self.is_about_host()
    }

    /// The host takes no request now, so this one may not even have been sent.
    pub(crate) fn is_about_host(&self) -> bool {
        matches!(self, Self::RateLimited(_) | Self::HostDown)
    }

    /// A smaller page of the same list may work. GitHub gives either status for one that takes too long.
    pub(crate) fn is_too_much(&self) -> bool {
        matches!(self, Self::TooLarge(_)) || matches!(self.status(), Some(502 | 504))
    }

    /// Asking again may help.
    pub(super) fn is_transient(&self) -> bool {
        matches!(self, Self::Unreachable(_))
            || matches!(self.status(), Some(408 | 429 | 500 | 502..=504))
    }
}

impl From<reqwest::Error> for Error {
    fn from(error: reqwest::Error) -> Self {
        if error.is_timeout() {
            return Self::Unreachable("the host did not answer in time".to_owned());
        }
        let error = error.without_url();
        let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| {
            error.source()
        });
        let cause = causes.last().map(ToString::to_string).unwrap_or_default();
        let what = if error.is_connect() {
            "the host cannot be reached"
        } else {
            "the connection failed"
        };
        Self::Unreachable(format!("{what}: {cause}"))
    }
}
