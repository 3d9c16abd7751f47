//! A server for a built site on loopback, which behaves as a well-configured host does.

use std::collections::BTreeMap;
use std::io;
use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::header::{ACCEPT, CACHE_CONTROL, CONTENT_TYPE, LOCATION, VARY};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{Html, IntoResponse, Response};
use axum::serve::ListenerExt;
use percent_encoding::percent_decode_str;
use tokio::net::TcpListener;
use tower_http::services::ServeFile;

use crate::formats::SIMPLE_JSON;
use crate::model::Link;
use crate::render::REDIRECTS_FILE;

const JSON_TYPES: [&str; 2] = [SIMPLE_JSON, "application/vnd.pypi.simple.latest+json"];
const HTML_TYPES: [&str; 2] = ["text/html", "application/vnd.pypi.simple.v1+html"];

/// It serves until it is dropped.
pub(crate) struct Preview {
    pub url: String,
    _runtime: tokio::runtime::Runtime,
}

impl Preview {
    /// Port 0 takes any free one.
    pub(crate) fn start(folder: &Path, port: u16) -> io::Result<Self> {
        let root: Arc<Path> = fs_err::canonicalize(folder)?.into();
        let router = Router::new().fallback(answer).with_state(root);
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .enable_all()
            .build()?;
        let listener = runtime
            .block_on(TcpListener::bind((Ipv4Addr::LOCALHOST, port)))
            .map_err(|error| io::Error::other(format!("port {port} cannot be used: {error}")))?;
        let url = format!("http://{}/", listener.local_addr()?);
        let listener = listener.tap_io(|stream| {
            // Small answers leave at once. If this fails, they are only slower.
            let _ = stream.set_nodelay(true);
        });
        runtime.spawn(axum::serve(listener, router).into_future());
        Ok(Self {
            url,
            _runtime: runtime,
        })
    }
}

async fn answer(State(root): State<Arc<Path>>, request: Request) -> Response {
    let encoded_path = request.uri().path();
    let path = percent_decode_str(encoded_path.strip_prefix('/').unwrap_or(encoded_path));
    let path = path.decode_utf8_lossy().into_owned();
    let accept = request
        .headers()
        .get(ACCEPT)
        .and_then(|it| it.to_str().ok());
    let Some(file) = file_for(&root, &path, accept.unwrap_or_default()) else {
        return redirect_or_not_found(&root, &path);
    };
    if file.is_dir() {
        let name = path.rsplit('/').next().unwrap_or_default();
        return redirect(format!("./{}/", Link::segment(name)));
    }

    let Ok(mut response) = ServeFile::new(&file).try_call(request).await else {
        return StatusCode::INTERNAL_SERVER_ERROR.into_response();
    };
    let headers = response.headers_mut();
    // The next build should show at once.
    headers.insert(CACHE_CONTROL, HeaderValue::from_static("no-cache"));
    headers.insert(VARY, HeaderValue::from_static("Accept"));
    if file.ends_with("index.json") {
        headers.insert(CONTENT_TYPE, HeaderValue::from_static(SIMPLE_JSON));
    }
    response.into_response()
}

/// A path that ends in a slash asks for its folder's index, in the form that `accept` prefers.
fn file_for(root: &Path, path: &str, accept: &str) -> Option<PathBuf> {
    if !path.is_empty() && !path.ends_with('/') {
        return inside(root, path);
    }
    if prefers_json(accept)
        && let Some(json) = inside(root, &format!("{path}index.json"))
    {
        return Some(json);
    }
    inside(root, &format!("{path}index.html"))
}

/// The file or folder at `path`, unless it is hidden, or `..` or a symbolic link leads out of the site.
fn inside(root: &Path, path: &str) -> Option<PathBuf> {
    if path.split(['/', '\\']).any(|name| name.starts_with('.')) {
        return None;
    }
    let real_path = root.join(path).canonicalize().ok()?;
    // Opening anything else, such as a pipe, could wait for ever.
    let can_be_served = real_path.is_file() || real_path.is_dir();
    (real_path.starts_with(root) && can_be_served).then_some(real_path)
}

fn read_inside(root: &Path, path: &str) -> Vec<u8> {
    let bytes = inside(root, path).and_then(|file| fs_err::read(file).ok());
    bytes.unwrap_or_default()
}

fn redirect(to: String) -> Response {
    (StatusCode::FOUND, [(LOCATION, to)]).into_response()
}

fn redirect_or_not_found(root: &Path, path: &str) -> Response {
    let mut redirects: BTreeMap<String, String> =
        serde_json::from_slice(&read_inside(root, REDIRECTS_FILE)).unwrap_or_default();
    match redirects.remove(path) {
        Some(url) => redirect(url),
        None => (StatusCode::NOT_FOUND, Html(read_inside(root, "404.html"))).into_response(),
    }
}

/// Whether an `Accept` header names the JSON form, and rates no HTML above it.
fn prefers_json(accept: &str) -> bool {
    let json = quality(accept, &JSON_TYPES);
    json > 0.0 && json >= quality(accept, &HTML_TYPES)
}

/// The highest `q` that an `Accept` header gives to one of `types`. A type named without one has 1.
fn quality(accept: &str, types: &[&str]) -> f32 {
    let mut highest: f32 = 0.0;
    for entry in accept.split(',') {
        let mut parts = entry.split(';').map(str::trim);
        if parts.next().is_some_and(|named| types.contains(&named)) {
            let quality = match parts.find_map(|part| part.strip_prefix("q=")) {
                Some(number) => number.parse().unwrap_or(0.0),
                None => 1.0,
            };
            highest = highest.max(quality);
        }
    }
    highest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quality_values_choose_the_form() {
        assert!(prefers_json(&format!(
            "{SIMPLE_JSON}, application/vnd.pypi.simple.v1+html; q=0.1, text/html; q=0.01"
        )));
        for html in [
            "",
            "*/*",
            &format!("{SIMPLE_JSON};q=0"),
            &format!("{SIMPLE_JSON};q=0.5, text/html"),
        ] {
            assert!(!prefers_json(html), "{html}");
        }
    }
}
