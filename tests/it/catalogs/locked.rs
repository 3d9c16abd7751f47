//! The text around a remote catalog's wheels, on its way through the lock.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::extract::Request;
use axum::http::StatusCode;
use axum::middleware::{Next, from_fn};
use axum::response::IntoResponse;
use tower_http::services::ServeDir;

use crate::harness::{Listed, Sandbox, Server, Wheel};

const LOCK: &str = "lock/wheels.jsonl";

/// A lock that the first release wrote from `host/wheels.md`, and the host of that page.
struct OldProject {
    sandbox: Sandbox,
    is_down: Arc<AtomicBool>,
    _server: Server,
}

impl OldProject {
    fn new() -> Self {
        let sandbox = Sandbox::with_fixture("format-1-labels");
        for (folder, version) in [("a", "1.0"), ("b", "1.1"), ("c", "0.9")] {
            let name = format!("demo-{version}-cp312-cp312-linux_x86_64.whl");
            sandbox.add_wheel(&format!("host/{folder}"), &Wheel::new(&name, folder));
        }
        let is_down = Arc::new(AtomicBool::new(false));
        let switch = Arc::clone(&is_down);
        let outage = from_fn(move |request: Request, next: Next| {
            let is_down = switch.load(Ordering::Relaxed);
            async move {
                if is_down {
                    return StatusCode::FORBIDDEN.into_response();
                }
                next.run(request).await
            }
        });
        let files = ServeDir::new(sandbox.path("host"));
        let server = Server::start(axum::Router::new().fallback_service(files).layer(outage));
        // The host has another port in each run.
        for file in ["wheelgrid.toml", LOCK] {
            let text = sandbox.read(file);
            sandbox.write(file, text.replace("http://127.0.0.1:48613", &server.url));
        }
        Self {
            sandbox,
            is_down,
            _server: server,
        }
    }

    fn sync(&self) -> Option<i32> {
        self.sandbox.run(&["sync", "."]).code
    }

    fn list(&self) -> Listed {
        Listed::in_sandbox(&self.sandbox, &["."])
    }

    /// The first release read "prior to PyTorch 2.7" as 2.7, and kept no text to read again.
    #[track_caller]
    fn has_third_torch(&self, torch: &str) {
        self.list()
            .has("status", &["built", "built", "built", "failed"])
            .has("accel", &["cuda12.8", "cuda12.8", "cuda12.6", "cuda12.8"])
            .has("torch", &["2.8", "-", torch, "2.9"])
            .has("cxx11abi", &["true", "-", "-", "-"])
            .has("archs", &["sm89", "-", "-", "-"]);
    }
}

#[test]
fn the_labels_of_format_1_last_until_a_sync_sees_their_text() {
    let project = OldProject::new();
    project.has_third_torch("2.7");

    project.is_down.store(true, Ordering::Relaxed);
    project.sync();
    project.has_third_torch("2.7");

    project.is_down.store(false, Ordering::Relaxed);
    assert_eq!(project.sync(), Some(0));
    project.has_third_torch("-");
    assert!(!project.sandbox.read(LOCK).contains("accel="));
}

#[test]
fn the_lock_holds_the_text_and_build_reads_it() {
    let project = OldProject::new();
    assert_eq!(project.sync(), Some(0));
    let lock = project.sandbox.read(LOCK);
    assert!(
        lock.contains(r#"{"cell":["PyTorch","2.7, 2.8"]}"#),
        "{lock}"
    );
    let reworded = lock.replace("prior to PyTorch 2.7", "PyTorch 2.6");
    project.sandbox.write(LOCK, reworded);
    project.has_third_torch("2.6");
}

#[test]
fn counts_and_dates_beside_a_label_do_not_change_the_lock() {
    let project = OldProject::new();
    let page = project.sandbox.read("host/wheels.md");
    let locks = ["12 downloads, 2026-01-02", "1,345 downloads, 2026-03-04"].map(|news| {
        let page = page.replace("## CUDA 12.8", &format!("## CUDA 12.8 ({news})"));
        project.sandbox.write("host/wheels.md", page);
        assert_eq!(project.sync(), Some(0));
        project.sandbox.read(LOCK)
    });
    assert_eq!(locks[0], locks[1]);
    assert!(
        locks[0].contains(r#"{"heading":"CUDA 12.8"}"#),
        "{}",
        locks[0]
    );
}
