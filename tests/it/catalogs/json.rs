//! JSON and checksum files.

use super::hash;
use crate::harness::{Listed, Sandbox};

#[test]
fn json_of_any_shape_gives_urls_with_what_stands_beside_them() {
    let (a, b) = (hash('a'), hash('b'));
    let text = format!(
        r#"{{"releases": [
          {{"tag_name": "v1-cu126", "assets": [
            {{"name": "a-1-cp312-cp312-linux_x86_64.whl", "size": 1234, "digest": "sha256:{a}", "state": "uploaded", "url": "https://h.example/api/1", "browser_download_url": "https://h.example/a-1-cp312-cp312-linux_x86_64.whl"}},
            {{"name": "x-1-cp312-cp312-linux_x86_64.whl", "state": "starter", "browser_download_url": "https://h.example/x-1-cp312-cp312-linux_x86_64.whl"}}]}},
          {{"draft": true, "assets": [{{"browser_download_url": "https://h.example/y-1-cp312-cp312-linux_x86_64.whl"}}]}}],
         "cu128": {{"torch2.8": ["https://h.example/b-1-cp312-cp312-linux_x86_64.whl"]}},
         "builds": [{{"cuda": "13.0", "torch": ["2.12", null], "files": [{{"url": "https://h.example/c-1-cp312-cp312-linux_x86_64.whl", "hashes": {{"sha256": "{b}"}}, "yanked": "bad"}}]}}]}}"#
    );
    let listed = Listed::of("a.json", &text)
        .has("project", &["a", "b", "c"])
        .has("sha256", &[&a, "-", &b])
        .has("size", &["1234", "-", "-"]);
    listed
        .has("accel", &["cuda12.6", "cuda12.8", "cuda13.0"])
        .has("torch", &["-", "2.8", "-"])
        .says("says torch >=2.12, which places nothing")
        .has("yanked", &["-", "-", "bad"])
        .has("origin", &["a.json:3", "a.json:6", "a.json:7"]);
}

#[test]
fn the_package_lists_of_dumb_pypi_are_catalogs() {
    let sandbox = Sandbox::new();
    let record = r#"{"filename": "a-1-cp312-cp312-linux_x86_64.whl", "hash": "sha256=HASH", "requires_python": ">=3.9", "upload_timestamp": 1750000000, "yanked_reason": "oops"}"#;
    sandbox.write_text(
        "list",
        format!(
            "
            {}
            {{\"filename\": \"b-1-cp312-cp312-linux_x86_64.whl\", \"hash\": \"md5=00\"}}
            {{\"filename\": \"c-1.tar.gz\"}}",
            record.replace("HASH", &hash('a'))
        ),
    );
    sandbox
        .run(&[
            "build",
            "list",
            "--wheel-url",
            "https://h.example/pool/",
            "--strict",
        ])
        .exits(0)
        .says("sdist-left-out");
    let page = sandbox.read("site/simple/a/index.html");
    for part in [
        "/pool/a-1-",
        &hash('a'),
        "data-requires-python=\"&#62;=3.9\"",
        "data-upload-time=\"2025-06-15T15:06:40Z\"",
        "data-yanked=\"oops\"",
    ] {
        assert!(page.contains(part), "{part} in {page}");
    }
}

#[test]
fn a_checksum_file_is_a_catalog() {
    let sandbox = Sandbox::new();
    sandbox.write_text(
        "SHA256SUMS",
        format!("{} *cu128/a-1-cp312-cp312-linux_x86_64.whl\n", hash('c')),
    );
    Listed::in_sandbox(
        &sandbox,
        &["SHA256SUMS", "--wheel-url", "https://h.example"],
    )
    .has(
        "url",
        &["https://h.example/cu128/a-1-cp312-cp312-linux_x86_64.whl"],
    )
    .has("sha256", &[&hash('c')]);
}

#[test]
fn any_string_is_a_reason_for_yanking() {
    let text = r#"{"files": [
        {"url": "https://h.example/a-1-py3-none-any.whl", "yanked": "error"},
        {"url": "https://h.example/a-2-py3-none-any.whl", "yanked": "OOM"},
        {"url": "https://h.example/a-3-py3-none-any.whl", "yanked": "no"},
        {"url": "https://h.example/a-4-py3-none-any.whl", "yanked": "n/a"},
        {"url": "https://h.example/a-5-py3-none-any.whl", "yanked": true},
        {"url": "https://h.example/a-6-py3-none-any.whl", "yanked": false},
        {"url": "https://h.example/a-7-py3-none-any.whl", "yanked": "", "yanked_reason": null}]}"#;
    Listed::of("a.json", text).has("yanked", &["error", "OOM", "no", "n/a", "", "-", "-"]);
}
