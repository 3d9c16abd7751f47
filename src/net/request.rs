//! What to ask a host for.

use url::Url;

use super::error::Error;

#[derive(Clone, Debug)]
pub(crate) struct Request {
    pub(super) url: Url,
    pub(super) accept: &'static str,
    pub(super) with_token: bool,
    pub(super) form: Option<String>,
    pub(super) takes_turns: bool,
    pub(super) can_ask_for_less: bool,
}

impl Request {
    /// An anonymous request, which sees what the site's users will see.
    pub(crate) fn new(url: &str) -> Result<Self, Error> {
        let url = Url::parse(url).map_err(|_| Error::NotHttp)?;
        if !matches!(url.scheme(), "http" | "https") {
            return Err(Error::NotHttp);
        }
        Ok(Self {
            url,
            accept: "*/*",
            with_token: false,
            form: None,
            takes_turns: false,
            can_ask_for_less: false,
        })
    }

    /// A call of GitHub's or the Hub's API. It carries the token, and takes turns with other such
    /// calls, since GitHub asks for one at a time.
    pub(crate) fn to_api(url: &str) -> Result<Self, Error> {
        Ok(Self {
            takes_turns: true,
            ..Self::new(url)?.with_token()
        })
    }

    pub(crate) fn accept(self, accept: &'static str) -> Self {
        Self { accept, ..self }
    }

    /// Sends each token to its own origin, should the request or a redirect lead there.
    pub(crate) fn with_token(self) -> Self {
        Self {
            with_token: true,
            ..self
        }
    }

    /// Makes it a POST, which must be safe to repeat.
    pub(crate) fn form<'a>(self, fields: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let mut form = url::form_urlencoded::Serializer::new(String::new());
        let form = Some(form.extend_pairs(fields).finish());
        Self { form, ..self }
    }

    /// Says that the caller will ask for a smaller page if this one is too much, so that the same
    /// page is not tried again.
    pub(crate) fn can_ask_for_less(self, can_ask_for_less: bool) -> Self {
        Self {
            can_ask_for_less,
            ..self
        }
    }
}

/// Which part of a file is asked for.
#[derive(Clone, Copy)]
pub(super) enum Part {
    Headers,
    /// Both are included. GitHub and PyPI answer 501 to a range that counts from the end.
    Bytes {
        first: u64,
        last: u64,
    },
    Whole,
}
