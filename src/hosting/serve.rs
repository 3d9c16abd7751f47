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
use percent_encoding::percent_decode_str;
use tower_http::services::ServeFile;

use crate::formats::SIMPLE_JSON;
use crate::model::Link;
use crate::render::REDIRECTS_FILE;

/// It serves until it is dropped.
pub(crate) struct Preview {
    pub url: String,
    _runtime: tokio::runtime::Runtime,
}

impl Preview {
    /// Port 0 takes any free one.
    pub(crate) fn start(folder: &Path, port: u16) -> io::Result<Self> {
        let router = Router::new()
            .fallback(answer)
            .with_state(Arc::<Path>::from(fs_err::canonicalize(folder)?));
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .enable_all()
            .build()?;
        let listener = runtime.block_on(tokio::net::TcpListener::bind((Ipv4Addr::LOCALHOST, port)));
        let listener = listener
            .map_err(|error| io::Error::other(format!("port {port} cannot be used: {error}")))?;
        let url = format!("http://{}/", listener.local_addr()?);
        let listener =
            axum::serve::ListenerExt::tap_io(listener, |stream| drop(stream.set_nodelay(true)));
        runtime.spawn(axum::serve(listener, router).into_future());
        Ok(Self {
            url,
            _runtime: runtime,
        })
    }
}

async fn answer(State(root): State<Arc<Path>>, request: Request) -> Response {
    let path = percent_decode_str(&request.uri().path()[1..])
        .decode_utf8_lossy()
        .into_owned();
    let is_page = path.is_empty() || path.ends_with('/');
    let accept = request
        .headers()
        .get(ACCEPT)
        .and_then(|accept| accept.to_str().ok())
        .unwrap_or_default();
    let index = |name| inside(&root, &format!("{path}{name}"));
    let file = if is_page {
        prefers_json(accept)
            .then(|| index("index.json"))
            .flatten()
            .or_else(|| index("index.html"))
    } else {
        index("")
    };
    let Some(file) = file else {
        return elsewhere(&root, &path);
    };
    if file.is_dir() {
        let name = path.rsplit('/').next().unwrap_or_default();
        return (
            StatusCode::FOUND,
            [(LOCATION, format!("./{}/", Link::segment(name)))],
        )
            .into_response();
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

/// The file at `path`, unless it is hidden, or `..` or a symbolic link leads out of the site.
fn inside(root: &Path, path: &str) -> Option<PathBuf> {
    let is_hidden = path.split(['/', '\\']).any(|name| name.starts_with('.'));
    root.join(path)
        .canonicalize()
        .ok()
        .filter(|file| !is_hidden && file.starts_with(root) && (file.is_file() || file.is_dir()))
}

/// A redirect, or else a real 404.
fn elsewhere(root: &Path, path: &str) -> Response {
    let read = |name| fs_err::read(inside(root, name)?).ok();
    let redirects = read(REDIRECTS_FILE)
        .and_then(|bytes| serde_json::from_slice::<BTreeMap<String, String>>(&bytes).ok());
    match redirects.and_then(|mut redirects| redirects.remove(path)) {
        Some(url) => (StatusCode::FOUND, [(LOCATION, url)]).into_response(),
        None => (
            StatusCode::NOT_FOUND,
            Html(read("404.html").unwrap_or_default()),
        )
            .into_response(),
    }
}

/// Whether an `Accept` header names the JSON form, and rates no HTML above it.
fn prefers_json(accept: &str) -> bool {
    let quality = |kinds: &[&str]| {
        let rate = |range: &str| {
            let mut parts = range.split(';').map(str::trim);
            parts.next().filter(|kind| kinds.contains(kind))?;
            parts
                .find_map(|part| part.strip_prefix("q="))
                .map_or(Some(1.0), |quality| quality.parse().ok())
        };
        accept.split(',').filter_map(rate).fold(0.0, f32::max)
    };
    let json = quality(&[SIMPLE_JSON, "application/vnd.pypi.simple.latest+json"]);
    json > 0.0 && json >= quality(&["text/html", "application/vnd.pypi.simple.v1+html"])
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
