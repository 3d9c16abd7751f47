//! `check`, on built folders and on deployed sites.

use axum::Router;
use axum::http::{StatusCode, Uri};
use axum::response::{Html, Redirect, Response};
use tower_http::services::ServeDir;

use crate::harness::mock::{Mock, Web};
use crate::harness::{Sandbox, Server, Wheel};

fn remote(marker: &str) -> Wheel {
    Wheel::new(
        "remote-1.0+cu128torch2.8-cp312-cp312-linux_x86_64.whl",
        marker,
    )
}

fn local(marker: &str) -> Wheel {
    Wheel::new("local-1.0+cu126torch2.8-py3-none-any.whl", marker)
}

/// A site with one wheel of its own and one on another host.
fn site(flags: &[&str]) -> (Sandbox, Mock<Web>) {
    let (sandbox, web) = (Sandbox::new(), Mock::<Web>::start());
    web.edit().upload("w", &remote("first"));
    sandbox
        .add_wheel("wheels", &local("first"))
        .write("list.txt", format!("{}/w/{}", web.url, remote("").name));
    sandbox.run(&["sync", "list.txt"]).exits(0);
    sandbox
        .run(&[&["build", "list.txt", "wheels"], flags].concat())
        .exits(0);
    (sandbox, web)
}

#[test]
fn a_sound_site_passes_as_a_folder_and_on_a_plain_host() {
    let (sandbox, _web) = site(&[]);
    let host = Server::files(&sandbox.path(""));
    for site in ["site", &format!("{}/site", host.url)] {
        let run = sandbox.run(&["check", site, "--budget", "1MB"]).exits(0);
        assert_eq!(run.stdout, "6 pages, 2 wheels, 2 hashed; 0 errors\n");
    }
    sandbox.run(&["check", "wheels"]).exits(2);
}

#[test]
fn a_folder_stands_in_for_the_site_that_it_will_become() {
    let future = Server::start(Router::new());
    let (sandbox, _web) = site(&["--site-url", &future.url]);
    sandbox.run(&["check"]).exits(0);
    assert!(future.take_requests().is_empty());
}

#[test]
fn a_remote_wheel_that_changed_or_went_is_found() {
    let (sandbox, web) = site(&[]);
    web.edit().upload("w", &remote("tsrif"));
    sandbox.run(&["check"]).exits(0);
    sandbox
        .run(&["check", "--budget", "1MB"])
        .exits(1)
        .says("error[hash-mismatch]");
    web.edit().upload("w", &remote("a longer marker"));
    sandbox.run(&["check"]).exits(1).says("error[wrong-size]");
    web.edit().files.clear();
    sandbox
        .run(&["check"])
        .exits(1)
        .says("error[broken-link]")
        .says("site/cu128-torch2.8/simple/remote");
}

#[test]
fn files_of_the_site_that_changed_or_went_are_found() {
    let (sandbox, _web) = site(&[]);
    let copy = format!("site/files/{}/{}", local("first").sha256(), local("").name);
    sandbox.write(&copy, local("tsrif").bytes());
    fs_err::remove_file(sandbox.path(&format!("{copy}.metadata"))).unwrap();
    fs_err::remove_file(sandbox.path("site/cu128-torch2.8/simple/remote/index.html")).unwrap();
    sandbox
        .run(&["check"])
        .exits(1)
        .says("error[hash-mismatch]")
        .says("error[missing-sidecar]")
        .says("error[broken-link]");
}

#[test]
fn pages_of_a_type_that_pip_skips_are_found() {
    let (sandbox, _web) = site(&[]);
    let untyped = axum::middleware::map_response(async |mut response: Response| {
        response
            .headers_mut()
            .insert("content-type", "binary/octet-stream".parse().unwrap());
        response
    });
    let host = Server::start(
        Router::new()
            .fallback_service(ServeDir::new(sandbox.path("site")))
            .layer(untyped),
    );
    sandbox
        .run(&["check", &host.url])
        .exits(1)
        .says("error[wrong-content-type]")
        .says("binary/octet-stream");
}

#[test]
fn any_answer_but_404_for_an_unknown_project_is_found() {
    let (sandbox, _web) = site(&[]);
    for status in [StatusCode::OK, StatusCode::FORBIDDEN] {
        let files = ServeDir::new(sandbox.path("site"))
            .fallback(axum::routing::any(async move || (status, Html("<p>"))));
        let host = Server::start(Router::new().fallback_service(files));
        sandbox
            .run(&["check", &host.url])
            .exits(1)
            .says("error[catch-all]");
    }
}

#[test]
fn a_site_that_has_moved_is_checked_where_it_now_is() {
    let (sandbox, web) = site(&[]);
    let new = Server::files(&sandbox.path("site"));
    let base = new.url.clone();
    let old = Server::start(
        Router::new().fallback(async move |uri: Uri| Redirect::permanent(&format!("{base}{uri}"))),
    );
    web.edit().files.clear();
    sandbox
        .run(&["check", &old.url])
        .exits(1)
        .says("error[broken-link]")
        .says(&web.url);
}
