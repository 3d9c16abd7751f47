//! The files that tell a host how to serve the site: JSON for installers that ask for it, and a
//! redirect from each renamed wheel's true name.
//!
//! Nothing here needs escaping: a `Link` and a wheel's name hold no space, quote, `$`, `{` or `\`.
//! The matrix has already kept the redirects within `Host::max_redirects`.

use std::collections::BTreeMap;

use askama::Template;
use itertools::Itertools;
use percent_encoding::percent_decode_str;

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
    /// Decoded, as nginx matches it. Without it, the rules match the end of a path.
    base: Option<String>,
    redirects: &'a [&'a Redirect<'a>],
}

impl Nginx<'_> {
    /// The start of a pattern for an index's path, so that the server's other sites are left alone.
    fn start(&self) -> String {
        let folder = |base: &String| regex::escape(format!("/{base}").trim_end_matches('/'));
        self.base
            .as_ref()
            .map(|base| format!("^{}(/[^/]+)?", folder(base)))
            .unwrap_or_default()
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
    let redirects = &redirects
        .iter()
        .sorted_by_key(|redirect| &redirect.path)
        .collect_vec();
    let base = settings
        .site_url
        .as_ref()
        .and_then(|url| url.as_str().splitn(4, '/').nth(3));
    // Before the pages that link to the redirects.
    let file = |path: &str, text: String| File::fixed(path, Stage::Wheels, text);
    let mut files = vec![file(".nojekyll", String::new())];
    match settings.host {
        Host::Pages | Host::S3 => {}
        Host::Nginx => {
            let base = base.map(|base| percent_decode_str(base).decode_utf8_lossy().into_owned());
            let base =
                base.filter(|base| !base.contains(|c: char| c.is_control() || "\"\\".contains(c)));
            files.push(file(
                "nginx.conf",
                format!("{}\n", Nginx { base, redirects }),
            ));
        }
        Host::Caddy => files.push(file("Caddyfile", format!("{}\n", Caddy { redirects }))),
        Host::Apache => {
            files.push(file(
                ".htaccess",
                include_str!("../../templates/hosts/htaccess.txt").to_owned(),
            ));
            // Apache reads these anew for each request, so each redirect has its own.
            files.extend(redirects.iter().map(|redirect| {
                let (folder, name) = folder_and_name(&redirect.path);
                let (name, to) = (
                    regex::escape(name),
                    redirect.to.as_str().replace('%', "\\%"),
                );
                file(
                    &format!("{folder}/.htaccess"),
                    format!("RewriteEngine On\nRewriteRule ^{name}$ {to} [R=302,NE,L]\n"),
                )
            }));
        }
        Host::Netlify | Host::Cloudflare => {
            let rules = redirects.iter().map(|redirect| {
                let (folder, name) = folder_and_name(&redirect.path);
                format!(
                    "/{}{folder}/{} {} 302\n",
                    base.unwrap_or_default(),
                    Link::segment(name),
                    redirect.to
                )
            });
            files.push(file("_redirects", rules.collect()));
        }
    }
    if !redirects.is_empty() {
        let all: BTreeMap<_, _> = redirects
            .iter()
            .map(|redirect| (redirect.path.clone(), redirect.to.clone()))
            .collect();
        files.push(File::new(
            REDIRECTS_FILE.to_owned(),
            Stage::Wheels,
            move || Ok(serde_json::to_vec_pretty(&all)?),
        ));
    }
    for (path, excess) in past_limits(settings.host, &site.iter().chain(&files).collect_vec()) {
        report.push(Code::HostLimit, &Origin::file(path), excess);
    }
    files
}

fn folder_and_name(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or((".", path))
}

/// Each place at which the site is more than its host takes, and by how much.
fn past_limits<'a>(host: Host, files: &[&'a File<'_>]) -> Vec<(&'a str, String)> {
    let wheel_size = |file: &&File| {
        if let Body::Copy(wheel) = file.body {
            wheel.size
        } else {
            0
        }
    };
    match host {
        // Rendering every page twice would cost more than pages add to a gigabyte.
        Host::Pages => match files.iter().map(wheel_size).sum() {
            0..=PAGES_SIZE => Vec::new(),
            size => vec![(
                "files",
                format!("the site's wheels take {size} bytes, and GitHub Pages takes 1 GB"),
            )],
        },
        Host::Cloudflare if files.len() > CLOUDFLARE_FILES => {
            vec![(
                ".",
                format!(
                    "the site has {} files, and Cloudflare's free plan takes {CLOUDFLARE_FILES}",
                    files.len()
                ),
            )]
        }
        Host::Cloudflare => {
            let sizes = files.iter().map(|file| match &file.body {
                Body::Copy(wheel) => (&*file.path, wheel.size),
                Body::Bytes(render) => {
                    (&*file.path, render().map_or(0, |bytes| bytes.len() as u64))
                }
            });
            let large = sizes.filter(|(_, size)| *size > CLOUDFLARE_FILE_SIZE);
            large
                .map(|(path, size)| {
                    (
                        path,
                        format!("it has {size} bytes, and Cloudflare takes 25 MiB"),
                    )
                })
                .collect()
        }
        // A folder counts as an entry of its parent.
        Host::Netlify => {
            let entries = files.iter().flat_map(|file| {
                std::iter::successors(Some(&*file.path), |path| {
                    path.rsplit_once('/').map(|(folder, _)| folder)
                })
            });
            let counts = entries
                .unique()
                .counts_by(|path| folder_and_name(path).0)
                .into_iter();
            let full = counts
                .filter(|(_, count)| *count > NETLIFY_FILES_IN_FOLDER)
                .sorted();
            full.map(|(folder, count)| {
                (
                    folder,
                    format!("it has {count} entries, and Netlify takes {NETLIFY_FILES_IN_FOLDER}"),
                )
            })
            .collect()
        }
        Host::Nginx | Host::Caddy | Host::Apache | Host::S3 => Vec::new(),
    }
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
            .map(|(path, _)| path.to_owned())
            .collect()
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
