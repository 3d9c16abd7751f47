//! HTTP servers on loopback that stop when they are dropped.

use std::path::Path;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::extract::Request;
use tower_http::services::ServeDir;

pub(crate) struct Server {
    /// Without a trailing slash.
    pub url: String,
    requests: Arc<Mutex<Vec<String>>>,
    _runtime: tokio::runtime::Runtime,
}

impl Server {
    /// A plain static host, like GitHub Pages.
    pub(crate) fn files(folder: &Path) -> Self {
        Self::start(Router::new().fallback_service(ServeDir::new(folder)))
    }

    pub(crate) fn start(router: Router) -> Self {
        let requests = Arc::<Mutex<Vec<String>>>::default();
        let log = Arc::clone(&requests);
        let router = router.layer(axum::middleware::map_request(move |request: Request| {
            log.lock()
                .unwrap()
                .push(format!("{} {}", request.method(), request.uri()));
            async { request }
        }));
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .enable_all()
            .build()
            .unwrap();
        let listener = runtime
            .block_on(tokio::net::TcpListener::bind("127.0.0.1:0"))
            .unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        runtime.spawn(axum::serve(listener, router).into_future());
        Self {
            url,
            requests,
            _runtime: runtime,
        }
    }

    /// The requests since the last call, each as `GET /path`.
    pub(crate) fn take_requests(&self) -> Vec<String> {
        std::mem::take(&mut self.requests.lock().unwrap())
    }
}
