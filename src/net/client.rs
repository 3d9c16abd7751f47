//! Sending a request: redirects, tokens, refusals and retries.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use reqwest::header::{ACCEPT, ACCEPT_ENCODING, AUTHORIZATION, CONTENT_TYPE, HeaderMap, RANGE};
use url::{Origin, Url};

use super::error::Error;
use super::headers;
use super::host::Host;
use super::request::{Part, Request};
use super::response::Response;
use super::services::Services;

const MAX_REDIRECTS: usize = 10;

#[derive(Clone, Copy)]
pub(super) struct Patience {
    pub retries: usize,
    /// Before the first retry. It doubles from there.
    pub first_delay: Duration,
    /// For a connection, and for each read from it.
    pub timeout: Duration,
    /// For the end of a rate limit.
    pub longest_wait: Duration,
    /// For a call of an API to have its turn. The call before it may be hanging.
    pub longest_queue: Duration,
}

impl Patience {
    const UNATTENDED: Self = Self {
        retries: 3,
        first_delay: Duration::from_millis(400),
        timeout: Duration::from_secs(30),
        // The Hub's windows last five minutes. GitHub's last an hour, which is left to the next run.
        longest_wait: Duration::from_secs(310),
        longest_queue: Duration::from_secs(3),
    };

    const INTERACTIVE: Self = Self {
        retries: 0,
        timeout: Duration::from_secs(8),
        longest_wait: Duration::ZERO,
        ..Self::UNATTENDED
    };
}

pub(crate) struct Client {
    pub services: Services,
    http: reqwest::Client,
    /// For plain HTTP to this machine, which no proxy could reach.
    loopback: reqwest::Client,
    patience: Patience,
    hosts: Mutex<HashMap<Origin, Arc<Host>>>,
    on_wait: Box<dyn Fn(String) + Send + Sync>,
    runtime: tokio::runtime::Runtime,
}

impl Client {
    /// For unattended work. `on_wait` is told when a host asks for a pause.
    pub(crate) fn patient(on_wait: impl Fn(String) + Send + Sync + 'static) -> Result<Self, Error> {
        Self::new(Patience::UNATTENDED, Box::new(on_wait))
    }

    /// For someone who is waiting.
    pub(crate) fn quick() -> Result<Self, Error> {
        Self::new(Patience::INTERACTIVE, Box::new(drop))
    }

    pub(super) fn new(
        patience: Patience,
        on_wait: Box<dyn Fn(String) + Send + Sync>,
    ) -> Result<Self, Error> {
        let builder = || {
            reqwest::Client::builder()
                .user_agent(concat!("wheelgrid/", env!("CARGO_PKG_VERSION")))
                .redirect(reqwest::redirect::Policy::none())
                .connect_timeout(patience.timeout)
                .read_timeout(patience.timeout)
        };
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(2)
            .enable_all()
            .build()?;
        Ok(Self {
            services: Services::from_variables(|name| std::env::var(name).ok()),
            http: builder().build()?,
            loopback: builder().no_proxy().tls_certs_only([]).build()?,
            patience,
            hosts: Mutex::default(),
            on_wait,
            runtime,
        })
    }

    /// Sends `request` and hands its answer to `read`. Both are done again after a passing failure.
    pub(super) fn exchange<T>(
        &self,
        request: &Request,
        part: Part,
        read: impl AsyncFn(Response) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let url = self.services.route(&request.url);
        let url = url.map_err(|_| Error::NotHttp)?;
        let host = self.host(&url);
        let _turn = if request.takes_turns {
            self.runtime
                .block_on(host.turn(self.patience.longest_queue))
        } else {
            None
        };
        let mut delays = ExponentialBuilder::new()
            .with_min_delay(self.patience.first_delay)
            .with_jitter()
            .with_max_times(self.patience.retries)
            .build();
        loop {
            let attempt = async { read(self.follow(request, url.clone(), part).await?).await };
            let result = self.runtime.block_on(attempt);
            let error = result.as_ref().err();
            if !error.is_some_and(|error| self.is_worth_retrying(request, error)) {
                host.record_answer();
                return result;
            }
            let Some(delay) = delays.next() else {
                host.record_failure();
                return result;
            };
            std::thread::sleep(delay);
        }
    }

    fn is_worth_retrying(&self, request: &Request, error: &Error) -> bool {
        match error {
            Error::RateLimited(wait) => *wait <= self.patience.longest_wait,
            _ if request.can_ask_for_less && error.is_too_much() => false,
            _ => error.is_transient(),
        }
    }

    /// Each try starts at the first URL, since a signed one may be good for one range or a few minutes.
    async fn follow(&self, request: &Request, mut url: Url, part: Part) -> Result<Response, Error> {
        for _ in 0..=MAX_REDIRECTS {
            let response = self.send(request, &url, part).await?;
            // The Hub gives a file's hash and size on its redirect, and the CDN does not.
            let has_answered =
                matches!(part, Part::Headers) && headers::linked_file(response.headers()).is_some();
            if !response.status().is_redirection() || has_answered {
                return Ok(response);
            }
            let next = headers::text(response.headers(), "location")
                .and_then(|location| url.join(location).ok())
                .ok_or(Error::Unexpected("redirects to nowhere"))?;
            if next.scheme() != "https" && next.scheme() != url.scheme() {
                return Err(Error::Unexpected("redirects to a URL that is not https"));
            }
            // Reading the body to its end lets the connection be used again.
            response.small_body().await;
            url = next;
        }
        Err(Error::Unexpected("redirects in a circle"))
    }

    async fn send(&self, request: &Request, url: &Url, part: Part) -> Result<Response, Error> {
        let slot = self.host(url).admit(self.patience.longest_wait).await?;
        let answer = self.compose(request, url, part).send().await?;
        let response = Response::new(answer, self.patience.timeout, slot);
        if response.status().is_success() || response.status().is_redirection() {
            Ok(response)
        } else {
            Err(self.refusal(url, response).await)
        }
    }

    fn compose(&self, request: &Request, url: &Url, part: Part) -> reqwest::RequestBuilder {
        let is_loopback = url.scheme() == "http"
            && matches!(url.host_str(), Some("127.0.0.1" | "[::1]" | "localhost"));
        let http = if is_loopback {
            &self.loopback
        } else {
            &self.http
        };
        let mut builder = match (part, &request.form) {
            (Part::Headers, _) => http.head(url.clone()),
            (Part::Bytes { first, last }, _) => http
                .get(url.clone())
                .header(RANGE, format!("bytes={first}-{last}")),
            (Part::Whole, None) => http.get(url.clone()),
            (Part::Whole, Some(form)) => http
                .post(url.clone())
                .header(CONTENT_TYPE, "application/x-www-form-urlencoded")
                .body(form.clone()),
        };
        if request.with_token
            && let Some(token) = self.services.token_for(url)
        {
            builder = builder.header(AUTHORIZATION, token);
        }
        builder
            .header(ACCEPT, request.accept)
            .header(ACCEPT_ENCODING, "identity")
    }

    /// Says why a host refused. If it asks for a pause, all requests to it will keep that pause.
    async fn refusal(&self, url: &Url, response: Response) -> Error {
        let status = response.status();
        let headers = response.headers().clone();
        let message = explanation(&headers, &response.small_body().await);
        if let Some(wait) = headers::wait(status.as_u16(), &headers, &message) {
            let is_new_pause = self.host(url).pause(wait);
            if is_new_pause && wait <= self.patience.longest_wait {
                let host = url.host_str().unwrap_or_default();
                (self.on_wait)(format!("{host} asks to wait {} s", wait.as_secs()));
            }
            return Error::RateLimited(wait);
        }
        if headers::text(&headers, "x-error-code") == Some("GatedRepo") {
            return Error::Gated(message);
        }
        Error::Status { status, message }
    }

    fn host(&self, url: &Url) -> Arc<Host> {
        let mut hosts = self.hosts.lock().unwrap_or_else(PoisonError::into_inner);
        Arc::clone(hosts.entry(url.origin()).or_default())
    }
}

/// The Hub explains a refusal in a header, and GitHub in a JSON body.
fn explanation(headers: &HeaderMap, body: &[u8]) -> String {
    if let Some(message) = headers::text(headers, "x-error-message") {
        return message.to_owned();
    }
    let json: serde_json::Value = serde_json::from_slice(body).unwrap_or_default();
    json["message"].as_str().unwrap_or_default().to_owned()
}
