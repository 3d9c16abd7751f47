//! The files that tell a host how to serve the site: JSON for installers that ask for it, and a
//! redirect from each renamed wheel's true name.
//!
//! Nothing here needs escaping: a `Link` and a wheel's name hold no space, quote, `$`, `{` or `\`.
//! The matrix has already kept the redirects within `Host::max_redirects`.

use std::collections::BTreeMap;

use askama::Template;
use itertools::Itertools;
use percent_encoding::percent_decode_str;
use rustc_hash::FxHashSet;

use super::{Body, File, Redirect, Stage};
use crate::config::{Host, Settings};
use crate::model::Link;
use crate::report::{Code, Origin, Report};

/// The redirects as a JSON object, for `serve` and for any other server.
pub(crate) const REDIRECTS_FILE: &str = "redirects.json";

const CLOUDFLARE_FILES: usize = 20_000;
const CLOUDFLARE_FILE_SIZE: u64 = 25 << 20;
const NETLIFY_FILES_IN_FOLDER: usize = 54_000;
const PAGES_SIZE: u64 = 1_000_000_000;

#[derive(Template)]
#[template(path = "hosts/nginx.conf", escape = "none")]
struct Nginx<'a> {
    /// The site's path, decoded, as nginx matches it. Without it, the rules match the end of a path.
    base: Option<String>,
    redirects: &'a [&'a Redirect<'a>],
}

impl<'a> Nginx<'a> {
    fn new(base: Option<&str>, redirects: &'a [&'a Redirect<'a>]) -> Self {
        let decoded = base.map(|base| percent_decode_str(base).decode_utf8_lossy().into_owned());
        let breaks_quotes = |c: char| c.is_control() || matches!(c, '"' | '\\');
        Self {
            base: decoded.filter(|base| !base.contains(breaks_quotes)),
            redirects,
        }
    }

    /// The start of a pattern for an index's path, so that the server's other sites are left alone.
    fn start(&self) -> String {
        let Some(base) = &self.base else {
            return String::new();
        };
        let site = regex::escape(format!("/{base}").trim_end_matches('/'));
        let optional_target = "(/[^/]+)?";
        format!("^{site}{optional_target}")
    }
}

#[derive(Template)]
#[template(path = "hosts/Caddyfile.txt", escape = "none")]
struct Caddy<'a> {
    redirects: &'a [&'a Redirect<'a>],
}

/// `site` is every other file of the site, for hosts that limit their number or size.
pub(super) fn files(
    settings: &Settings,
    redirects: &[Redirect<'_>],
    site: &[File<'_>],
    report: &mut Report,
) -> Vec<File<'static>> {
    let redirects = redirects.iter().sorted_by_key(|it| &it.path).collect_vec();
    let base = settings.site_url.as_ref().map(Link::path);
    let mut files = rules(settings.host, base, &redirects);
    files.push(host_file(".nojekyll", String::new()));
    if !redirects.is_empty() {
        files.push(redirects_json(&redirects));
    }

    let all_files = site.iter().chain(&files).collect_vec();
    for Excess { path, message } in past_limits(settings.host, &all_files) {
        report.push(Code::HostLimit, &Origin::file(path), message);
    }
    files
}

/// It is published with the wheels, since pages link to the redirects.
fn host_file(path: &str, text: String) -> File<'static> {
    File::fixed(path, Stage::Wheels, text)
}

/// `base` is the path of the site's URL, if that is known: empty, or with a slash at its end.
fn rules(host: Host, base: Option<&str>, redirects: &[&Redirect<'_>]) -> Vec<File<'static>> {
    match host {
        Host::Pages | Host::Static | Host::S3 => Vec::new(),
        Host::Nginx => {
            let rules = Nginx::new(base, redirects);
            vec![host_file("nginx.conf", format!("{rules}\n"))]
        }
        Host::Caddy => {
            let rules = Caddy { redirects };
            vec![host_file("Caddyfile", format!("{rules}\n"))]
        }
        Host::Apache => {
            let rules = include_str!("../../templates/hosts/htaccess.txt");
            let mut files = vec![host_file(".htaccess", rules.to_owned())];
            files.extend(redirects.iter().copied().map(apache_redirect));
            files
        }
        Host::Netlify | Host::Cloudflare => {
            let base = base.unwrap_or_default();
            let lines = redirects.iter().map(|Redirect { path, to }| {
                let (folder, name) = folder_and_name(path);
                format!("/{base}{folder}/{} {to} 302\n", Link::segment(name))
            });
            vec![host_file("_redirects", lines.collect())]
        }
    }
}

/// Apache reads `.htaccess` files for every request, so each redirect has a small one in its own folder.
fn apache_redirect(redirect: &Redirect<'_>) -> File<'static> {
    let (folder, name) = folder_and_name(&redirect.path);
    let pattern = regex::escape(name);
    // In a rule's target, `%2` would stand for a captured group.
    let target = redirect.to.as_str().replace('%', "\\%");
    host_file(
        &format!("{folder}/.htaccess"),
        format!("RewriteEngine On\nRewriteRule ^{pattern}$ {target} [R=302,NE,L]\n"),
    )
}

fn redirects_json(redirects: &[&Redirect<'_>]) -> File<'static> {
    let targets: BTreeMap<_, _> = redirects
        .iter()
        .map(|redirect| (redirect.path.clone(), redirect.to.clone()))
        .collect();
    File::new(REDIRECTS_FILE.to_owned(), Stage::Wheels, move || {
        Ok(serde_json::to_vec_pretty(&targets)?)
    })
}

fn folder_and_name(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or((".", path))
}

/// A file or folder at which the site is more than its host takes.
struct Excess<'a> {
    path: &'a str,
    message: String,
}

fn past_limits<'a>(host: Host, files: &[&'a File<'_>]) -> Vec<Excess<'a>> {
    match host {
        Host::Pages => past_pages_limit(files),
        Host::Cloudflare => past_cloudflare_limits(files),
        Host::Netlify => past_netlify_limit(files),
        Host::Static | Host::Nginx | Host::Caddy | Host::Apache | Host::S3 => Vec::new(),
    }
}

/// Only wheels are counted. Pages add little to a gigabyte, and would have to be rendered twice.
fn past_pages_limit(files: &[&File<'_>]) -> Vec<Excess<'static>> {
    let mut size = 0;
    for file in files {
        if let Body::Copy(wheel) = file.body {
            size += wheel.size;
        }
    }
    if size <= PAGES_SIZE {
        return Vec::new();
    }
    let message = format!(
        "the site's wheels take {size} bytes, and GitHub Pages takes 1 GB; for a plain file server, give --host static"
    );
    vec![Excess {
        path: "files",
        message,
    }]
}

fn past_cloudflare_limits<'a>(files: &[&'a File<'_>]) -> Vec<Excess<'a>> {
    let count = files.len();
    if count > CLOUDFLARE_FILES {
        let message = format!(
            "the site has {count} files, and Cloudflare's free plan takes {CLOUDFLARE_FILES}"
        );
        return vec![Excess { path: ".", message }];
    }
    let mut excesses = Vec::new();
    for file in files {
        let size = match &file.body {
            Body::Copy(wheel) => wheel.size,
            Body::Bytes(render) => render().map_or(0, |bytes| bytes.len() as u64),
        };
        if size > CLOUDFLARE_FILE_SIZE {
            excesses.push(Excess {
                path: &file.path,
                message: format!("it has {size} bytes, and Cloudflare takes 25 MiB"),
            });
        }
    }
    excesses
}

fn past_netlify_limit<'a>(files: &[&'a File<'_>]) -> Vec<Excess<'a>> {
    // A folder counts as an entry of its parent, as a file does.
    let mut entries = FxHashSet::default();
    for File { path, .. } in files {
        entries.insert(path.as_str());
        entries.extend(path.match_indices('/').map(|(slash, _)| &path[..slash]));
    }
    let counts = entries.iter().counts_by(|path| folder_and_name(path).0);
    let mut excesses = Vec::new();
    for (folder, count) in counts.into_iter().sorted() {
        if count > NETLIFY_FILES_IN_FOLDER {
            excesses.push(Excess {
                path: folder,
                message: format!(
                    "it has {count} entries, and Netlify takes {NETLIFY_FILES_IN_FOLDER}"
                ),
            });
        }
    }
    excesses
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    /// The places at which so many wheels of a size, each in its own folder, are too much.
    fn places(host: Host, count: usize, size: u64) -> Vec<String> {
        let wheel = |number| File {
            path: format!("files/{number}/a.whl"),
            stage: Stage::Wheels,
            body: Body::Copy(crate::render::LocalWheel {
                path: Path::new(""),
                size,
                sha256: crate::model::Sha256::of(b""),
            }),
        };
        let files = (0..count).map(wheel).collect_vec();
        past_limits(host, &files.iter().collect_vec())
            .into_iter()
            .map(|excess| excess.path.to_owned())
            .collect()
    }

    #[test]
    fn a_plain_file_server_has_no_limit() {
        assert!(places(Host::Static, 60_000, 1 << 30).is_empty());
    }

    #[test]
    fn each_host_takes_its_limit_and_no_more() {
        for (host, (count, size), (more, larger), place) in [
            (Host::Pages, (2, 500_000_000), (0, 1), "files"),
            (Host::Cloudflare, (20_000, 1), (1, 0), "."),
            (Host::Cloudflare, (1, 25 << 20), (0, 1), "files/0/a.whl"),
            (Host::Netlify, (54_000, 1), (1, 0), "files"),
        ] {
            assert!(places(host, count, size).is_empty());
            assert_eq!(places(host, count + more, size + larger), [place]);
        }
    }
}
