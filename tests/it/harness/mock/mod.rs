//! Stand-ins for the hosts that wheels live on, with their real quirks and with faults on demand.
//!
//! Each is two servers: the service, and a CDN on another origin to which downloads are redirected.

mod github;
mod hub;
mod web;

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use axum::Router;
use axum::body::{Body, Bytes};
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use futures_util::StreamExt;
use percent_encoding::percent_decode_str;
use sha2::Digest;

pub(crate) use github::GitHub;
pub(crate) use hub::Hub;
pub(crate) use web::Web;

use super::Server;

pub(crate) const TOKEN: &str = "secret-test-token";

pub(crate) trait Service: Default + Send + 'static {
    fn answer(&self, request: &Seen) -> Answer;
}

pub(crate) enum Answer {
    Now(Response),
    /// A redirect, with these headers, to a signed URL for these bytes.
    Download(Vec<(&'static str, String)>, Bytes),
}

/// A request that a mock received.
#[derive(Clone, Debug)]
pub(crate) struct Seen {
    pub method: Method,
    /// The service's URL, without a trailing slash.
    pub base: String,
    /// Decoded. At the CDN, the path that was redirected there.
    pub path: String,
    /// From the query and from a form.
    pub fields: Vec<(String, String)>,
    pub headers: HeaderMap,
    pub is_at_cdn: bool,
}

impl Seen {
    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(|value| value.to_str().unwrap())
    }

    pub(crate) fn field(&self, name: &str) -> Option<&str> {
        self.fields
            .iter()
            .find(|(key, _)| key == name)
            .map(|(_, value)| value.as_str())
    }

    pub(crate) fn has_token(&self) -> bool {
        self.header("authorization") == Some(&format!("Bearer {TOKEN}"))
    }

    /// It takes bytes of a wheel.
    pub(crate) fn is_read(&self) -> bool {
        self.is_at_cdn && self.method == Method::GET && self.path.strip_suffix(".whl").is_some()
    }

    pub(crate) fn is_whole_download(&self) -> bool {
        self.is_read() && self.header("range").is_none()
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Fault {
    Status(u16, &'static [(&'static str, &'static str)]),
    /// Status 200, with this content type and text in place of what was asked for.
    Excuse(&'static str, &'static str),
    /// No answer, ever.
    Silence,
    /// At the CDN: as many zeros as the file has bytes.
    Zeros,
    /// At the CDN: half of the body, and then the connection drops.
    CutShort,
    /// At the CDN: half of the body, and then nothing more.
    Stall,
    /// At the CDN: no answer, ever.
    Hang,
    /// At the CDN: the whole file, whatever range is asked for.
    IgnoreRange,
}

impl Fault {
    fn is_at_cdn(self) -> bool {
        !matches!(self, Self::Status(..) | Self::Excuse(..) | Self::Silence)
    }
}

#[derive(Default)]
struct Traffic {
    seen: Vec<Seen>,
    /// Each with the text that a path must hold, and how many more times it strikes.
    faults: Vec<(String, usize, Fault)>,
    /// Each signed URL's bytes, and the one range that it is good for.
    signed: Vec<(Seen, Bytes)>,
    cdn: String,
}

impl Traffic {
    fn receive(&mut self, request: &Seen) -> Option<Fault> {
        self.seen.push(request.clone());
        let (_, times, fault) = self.faults.iter_mut().find(|(path, times, fault)| {
            *times > 0 && request.path.contains(path) && request.is_at_cdn == fault.is_at_cdn()
        })?;
        *times -= 1;
        Some(*fault)
    }
}

pub(crate) struct Mock<S> {
    /// Without a trailing slash.
    pub url: String,
    service: Arc<Mutex<S>>,
    traffic: Arc<Mutex<Traffic>>,
    _servers: [Server; 2],
}

impl<S: Service> Mock<S> {
    pub(crate) fn start() -> Self {
        let (service, traffic) = (Arc::<Mutex<S>>::default(), Arc::<Mutex<Traffic>>::default());
        let shared = Arc::clone(&traffic);
        let cdn = Server::start(
            Router::new()
                .fallback(move |method, uri, headers| at_cdn(shared, method, uri, headers)),
        );
        traffic.lock().unwrap().cdn.clone_from(&cdn.url);
        let shared = (Arc::clone(&service), Arc::clone(&traffic));
        let front = Server::start(Router::new().fallback(
            async move |method, uri: Uri, headers: HeaderMap, body: Bytes| {
                let fields = [uri.query().unwrap_or_default().as_bytes(), &body]
                    .map(url::form_urlencoded::parse);
                let request = Seen {
                    method,
                    base: format!("http://{}", headers["host"].to_str().unwrap()),
                    path: percent_decode_str(uri.path())
                        .decode_utf8_lossy()
                        .into_owned(),
                    fields: fields
                        .into_iter()
                        .flat_map(url::form_urlencoded::Parse::into_owned)
                        .collect(),
                    headers,
                    is_at_cdn: false,
                };
                let (service, traffic) = &shared;
                let fault = traffic.lock().unwrap().receive(&request);
                match fault {
                    Some(Fault::Status(code, headers)) => {
                        respond(code, headers.iter().copied(), ())
                    }
                    Some(Fault::Excuse(kind, text)) => respond(200, [("content-type", kind)], text),
                    Some(_) => std::future::pending().await,
                    None => at_service(
                        &*service.lock().unwrap(),
                        &mut traffic.lock().unwrap(),
                        request,
                    ),
                }
            },
        ));
        Self {
            url: front.url.clone(),
            service,
            traffic,
            _servers: [front, cdn],
        }
    }

    /// What the service holds.
    pub(crate) fn edit(&self) -> MutexGuard<'_, S> {
        self.service.lock().unwrap()
    }

    /// Spoils the next `times` requests whose path holds `path`.
    pub(crate) fn fail(&self, path: &str, times: usize, fault: Fault) {
        self.traffic
            .lock()
            .unwrap()
            .faults
            .push((path.to_owned(), times, fault));
    }

    pub(crate) fn recover(&self) {
        self.traffic.lock().unwrap().faults.clear();
    }

    /// The requests since the last call.
    pub(crate) fn take_requests(&self) -> Vec<Seen> {
        std::mem::take(&mut self.traffic.lock().unwrap().seen)
    }
}

fn at_service(service: &impl Service, traffic: &mut Traffic, request: Seen) -> Response {
    match service.answer(&request) {
        Answer::Now(response) => response,
        Answer::Download(mut headers, bytes) => {
            headers.push((
                "location",
                format!(
                    "{}/{}?X-Amz-Signature=signed",
                    traffic.cdn,
                    traffic.signed.len()
                ),
            ));
            traffic.signed.push((request, bytes));
            respond(302, headers, ())
        }
    }
}

async fn at_cdn(
    traffic: Arc<Mutex<Traffic>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
) -> Response {
    let (signed, bytes) =
        traffic.lock().unwrap().signed[uri.path()[1..].parse::<usize>().unwrap()].clone();
    let request = Seen {
        method,
        headers,
        is_at_cdn: true,
        ..signed.clone()
    };
    let fault = traffic.lock().unwrap().receive(&request);
    if signed
        .header("range")
        .is_some_and(|range| request.header("range") != Some(range))
    {
        return StatusCode::FORBIDDEN.into_response();
    }
    let bytes = match fault {
        Some(Fault::Zeros) => vec![0; bytes.len()].into(),
        _ => bytes,
    };
    // It looks like the file's SHA-256, and is not.
    let mut headers = vec![("etag", format!("\"{}\"", sha256(sha256(&bytes))))];
    let (status, body) = match request
        .header("range")
        .filter(|_| !matches!(fault, Some(Fault::IgnoreRange)))
    {
        None => (200, bytes),
        Some(range) => {
            let (first, last) = range
                .strip_prefix("bytes=")
                .unwrap()
                .split_once('-')
                .unwrap();
            let Some(first) = first.parse::<usize>().ok().filter(|_| !last.contains(',')) else {
                return StatusCode::NOT_IMPLEMENTED.into_response();
            };
            let last = last.parse().unwrap_or(usize::MAX).min(bytes.len() - 1);
            headers.push((
                "content-range",
                format!("bytes {first}-{last}/{}", bytes.len()),
            ));
            (206, bytes.slice(first..=last))
        }
    };
    headers.push(("content-length", body.len().to_string()));
    let half = futures_util::stream::iter([Ok(body.slice(..body.len() / 2))]);
    match fault {
        Some(Fault::Hang) => std::future::pending().await,
        Some(Fault::Stall) => {
            let stalled = half.chain(futures_util::stream::pending());
            respond(status, headers, Body::from_stream(stalled))
        }
        Some(Fault::CutShort) => {
            let pause = futures_util::stream::once(tokio::time::sleep(Duration::from_millis(20)));
            let cut = half.chain(pause.map(|()| Err(std::io::Error::other("cut"))));
            respond(status, headers, Body::from_stream(cut))
        }
        _ => respond(status, headers, body),
    }
}

fn respond<V: AsRef<str>>(
    status: u16,
    headers: impl IntoIterator<Item = (&'static str, V)>,
    body: impl Into<Body>,
) -> Response {
    let builder = Response::builder().status(status);
    headers
        .into_iter()
        .fold(builder, |builder, (name, value)| {
            builder.header(name, value.as_ref())
        })
        .body(body.into())
        .unwrap()
}

fn json(status: u16, next_page: Option<String>, body: &serde_json::Value) -> Answer {
    let link = next_page.map(|url| ("link", format!("<{url}>; rel=\"next\"")));
    Answer::Now(respond(
        status,
        link.into_iter()
            .chain([("content-type", "application/json".into())]),
        body.to_string(),
    ))
}

fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(sha2::Sha256::digest(bytes))
}

/// Upload times that grow with `number`.
fn time(number: usize) -> String {
    jiff::Timestamp::from_second(1_750_000_000 + 60 * i64::try_from(number).unwrap())
        .unwrap()
        .to_string()
}
