//! Sending a request: redirects, tokens, refusals and retries.

use std::collections::HashMap;
use std::io::Write;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use backon::{BackoffBuilder, ExponentialBuilder};
use reqwest::header::{ACCEPT, ACCEPT_ENCODING, AUTHORIZATION, CONTENT_TYPE, HeaderMap, RANGE};
use reqwest::{Method, StatusCode};
use tokio::sync::OwnedSemaphorePermit;
use url::{Origin, Url};

use super::host::Host;
use super::{Error, Services, headers};

const MAX_REDIRECTS: usize = 10;
/// Bytes a second. A body that drips more slowly would otherwise never time out.
const SLOWEST_RATE: u64 = 16 << 10;

#[derive(Clone, Debug)]
pub(crate) struct Request {
    url: Url,
    accept: &'static str,
    with_token: bool,
    form: Option<String>,
    retries_timeouts: bool,
}

impl Request {
    /// An anonymous request, which sees what the site's users will see.
    pub(crate) fn new(url: &str) -> Result<Self, Error> {
        let url = Url::parse(url)
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"))
            .ok_or(Error::NotHttp)?;
        Ok(Self {
            url,
            accept: "*/*",
            with_token: false,
            form: None,
            retries_timeouts: true,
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
        Self {
            form: Some(
                url::form_urlencoded::Serializer::new(String::new())
                    .extend_pairs(fields)
                    .finish(),
            ),
            ..self
        }
    }

    /// Whether a 504 is tried again. A caller that can ask for less says no.
    pub(crate) fn retry_timeouts(self, retries_timeouts: bool) -> Self {
        Self {
            retries_timeouts,
            ..self
        }
    }
}

/// Which part of a file is asked for.
#[derive(Clone, Copy)]
pub(super) enum Part {
    Headers,
    /// The first and the last byte. GitHub and PyPI answer 501 to a range that counts from the end.
    Bytes(u64, u64),
    Whole,
}

#[derive(Clone, Copy)]
struct Patience {
    retries: usize,
    /// For a connection, and for each read from it.
    timeout: Duration,
    longest_wait: Duration,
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
        // The Hub's windows last five minutes. GitHub's last an hour, which is left to the next run.
        let longest_wait = Duration::from_secs(310);
        Self::new(
            Patience {
                retries: 3,
                timeout: Duration::from_secs(30),
                longest_wait,
            },
            Box::new(on_wait),
        )
    }

    /// For someone who is waiting.
    pub(crate) fn quick() -> Result<Self, Error> {
        Self::new(
            Patience {
                retries: 0,
                timeout: Duration::from_secs(8),
                longest_wait: Duration::ZERO,
            },
            Box::new(drop),
        )
    }

    fn new(patience: Patience, on_wait: Box<dyn Fn(String) + Send + Sync>) -> Result<Self, Error> {
        let builder = || {
            reqwest::Client::builder()
                .user_agent(concat!("wheelgrid/", env!("CARGO_PKG_VERSION")))
                .redirect(reqwest::redirect::Policy::none())
                .connect_timeout(patience.timeout)
                .read_timeout(patience.timeout)
        };
        let (http, loopback) = (
            builder().build()?,
            builder().no_proxy().tls_certs_only([]).build()?,
        );
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(2)
            .enable_all()
            .build()?;
        let services = Services::from_variables(|name| std::env::var(name).ok());
        Ok(Self {
            services,
            http,
            loopback,
            patience,
            hosts: Mutex::default(),
            on_wait,
            runtime,
        })
    }

    /// Sends `request` and hands its answer to `read`, both again when either fails for a passing reason.
    pub(super) fn exchange<T>(
        &self,
        request: &Request,
        part: Part,
        read: impl AsyncFn(Response) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let url = self
            .services
            .route(&request.url)
            .map_err(|_| Error::NotHttp)?;
        let delays = ExponentialBuilder::new()
            .with_min_delay(Duration::from_millis(400))
            .with_jitter();
        let mut delays = delays.with_max_times(self.patience.retries).build();
        loop {
            let result = self
                .runtime
                .block_on(async { read(self.follow(request, url.clone(), part).await?).await });
            let may_pass = result.as_ref().is_err_and(|error| match error {
                Error::RateLimited(wait) => *wait <= self.patience.longest_wait,
                _ => {
                    error.is_transient()
                        && (request.retries_timeouts || error.status() != Some(504))
                }
            });
            if let Some(delay) = delays.next().filter(|_| may_pass) {
                std::thread::sleep(delay);
            } else {
                self.host(&url).record(may_pass);
                return result;
            }
        }
    }

    /// Each try starts at the first URL, since a signed one may be good for one range or a few minutes.
    async fn follow(&self, request: &Request, mut url: Url, part: Part) -> Result<Response, Error> {
        for _ in 0..=MAX_REDIRECTS {
            let response = self.send(request, &url, part).await?;
            let has_answered =
                matches!(part, Part::Headers) && headers::linked_file(response.headers()).is_some();
            if !response.status().is_redirection() || has_answered {
                return Ok(response);
            }
            let next = headers::text(response.headers(), "location")
                .and_then(|location| url.join(location).ok());
            let next = next.ok_or(Error::Unexpected("redirects to nowhere"))?;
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
        let is_loopback = url.scheme() == "http"
            && matches!(url.host_str(), Some("127.0.0.1" | "[::1]" | "localhost"));
        let http = |method| {
            if is_loopback {
                &self.loopback
            } else {
                &self.http
            }
            .request(method, url.clone())
        };
        let mut builder = match (part, &request.form) {
            (Part::Headers, _) => http(Method::HEAD),
            (Part::Bytes(first, last), _) => {
                http(Method::GET).header(RANGE, format!("bytes={first}-{last}"))
            }
            (Part::Whole, None) => http(Method::GET),
            (Part::Whole, Some(form)) => http(Method::POST)
                .header(CONTENT_TYPE, "application/x-www-form-urlencoded")
                .body(form.clone()),
        };
        if let Some(token) = self.services.token_for(url).filter(|_| request.with_token) {
            builder = builder.header(AUTHORIZATION, token);
        }
        let host = self.host(url);
        let slot = host.admit(self.patience.longest_wait).await?;
        let inner = builder
            .header(ACCEPT, request.accept)
            .header(ACCEPT_ENCODING, "identity")
            .send()
            .await?;
        let response = Response {
            inner,
            grace: self.patience.timeout,
            _slot: slot,
        };
        let status = response.status();
        if status.is_success() || status.is_redirection() {
            return Ok(response);
        }

        let headers = response.headers().clone();
        let message = explanation(&headers, &response.small_body().await);
        if let Some(wait) = headers::wait(status.as_u16(), &headers, &message) {
            if host.pause(wait) && wait <= self.patience.longest_wait {
                (self.on_wait)(format!(
                    "{} asks to wait {} s",
                    url.host_str().unwrap_or_default(),
                    wait.as_secs()
                ));
            }
            return Err(Error::RateLimited(wait));
        }
        if headers::text(&headers, "x-error-code") == Some("GatedRepo") {
            return Err(Error::Gated(message));
        }
        Err(Error::Status { status, message })
    }

    fn host(&self, url: &Url) -> Arc<Host> {
        Arc::clone(
            self.hosts
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .entry(url.origin())
                .or_default(),
        )
    }
}

/// The Hub explains a refusal in a header, and GitHub in a JSON body.
fn explanation(headers: &HeaderMap, body: &[u8]) -> String {
    let in_body = || {
        Some(
            serde_json::from_slice::<serde_json::Value>(body).ok()?["message"]
                .as_str()?
                .to_owned(),
        )
    };
    headers::text(headers, "x-error-message")
        .map(str::to_owned)
        .or_else(in_body)
        .unwrap_or_default()
}

/// An answer whose body is still to be read. It holds its host's slot until then.
pub(super) struct Response {
    inner: reqwest::Response,
    grace: Duration,
    _slot: OwnedSemaphorePermit,
}

impl Response {
    pub(super) fn status(&self) -> StatusCode {
        self.inner.status()
    }

    pub(super) fn headers(&self) -> &HeaderMap {
        self.inner.headers()
    }

    pub(super) fn url(&self) -> &Url {
        self.inner.url()
    }

    /// Returns the length of the body.
    pub(super) async fn copy_to(mut self, sink: &mut impl Write, limit: u64) -> Result<u64, Error> {
        if self
            .inner
            .content_length()
            .is_some_and(|length| length > limit)
        {
            return Err(Error::TooLarge(limit));
        }
        let (start, mut length) = (Instant::now(), 0);
        while let Some(chunk) = self.inner.chunk().await? {
            length += chunk.len() as u64;
            if length > limit {
                return Err(Error::TooLarge(limit));
            }
            if start.elapsed() > self.grace + Duration::from_secs(length / SLOWEST_RATE) {
                return Err(Error::Unreachable("the host sends too slowly".to_owned()));
            }
            sink.write_all(&chunk)?;
        }
        Ok(length)
    }

    /// The body of a redirect or a refusal, or as much of it as came.
    async fn small_body(self) -> Vec<u8> {
        let mut body = Vec::new();
        self.copy_to(&mut body, 64 << 10).await.ok();
        body
    }
}
