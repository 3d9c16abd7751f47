//! The client's limits, against a loopback host and with a patience of milliseconds.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use super::client::Patience;
use super::{Budget, Client, Error, Request};

const LIMIT: u64 = 1 << 20;
const RETRIES: usize = 2;

fn client(timeout: Duration) -> Client {
    let patience = Patience {
        retries: RETRIES,
        first_delay: Duration::from_millis(1),
        timeout,
        longest_wait: Duration::ZERO,
        longest_queue: Duration::ZERO,
    };
    Client::new(patience, Box::new(drop)).unwrap()
}

fn impatient() -> Client {
    client(Duration::from_millis(100))
}

fn patient() -> Client {
    client(Duration::from_secs(30))
}

/// A host that gives `answer` each connection, with the number of those before it.
struct TestHost {
    url: String,
    requests: Arc<AtomicUsize>,
}

impl TestHost {
    fn start(answer: fn(&mut TcpStream, usize) -> std::io::Result<()>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/", listener.local_addr().unwrap());
        let requests = Arc::new(AtomicUsize::new(0));
        let counter = Arc::clone(&requests);
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let number = counter.fetch_add(1, SeqCst);
                std::thread::spawn(move || {
                    let mut lines = BufReader::new(&stream).lines().map_while(Result::ok);
                    lines.find(String::is_empty);
                    answer(&mut stream, number).ok();
                });
            }
        });
        Self { url, requests }
    }

    fn request(&self) -> Request {
        Request::new(&self.url).unwrap()
    }

    fn requests(&self) -> usize {
        self.requests.load(SeqCst)
    }
}

fn start_answer(stream: &mut TcpStream, length: usize, header: &str) -> std::io::Result<()> {
    let head = format!("HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: {length}\r\n");
    write!(stream, "{head}{header}\r\n")
}

fn wait_for_close(stream: &mut TcpStream) -> std::io::Result<()> {
    stream.read_to_end(&mut Vec::new()).map(drop)
}

#[track_caller]
fn assert_fails<T>(result: Result<T, Error>, text: &str) {
    let error = result.err().expect("it fails").to_string();
    assert!(error.contains(text), "{error}");
}

#[test]
fn a_host_that_never_answers_times_out() {
    let host = TestHost::start(|stream, _| wait_for_close(stream));
    let result = impatient().get(&host.request(), LIMIT);
    assert_fails(result, "did not answer in time");
}

#[test]
fn a_body_that_stops_times_out() {
    let host = TestHost::start(|stream, _| {
        start_answer(stream, 100, "")?;
        stream.write_all(b"half")?;
        wait_for_close(stream)
    });
    let result = impatient().get(&host.request(), LIMIT);
    assert_fails(result, "did not answer in time");
}

#[test]
fn a_body_that_drips_times_out() {
    let host = TestHost::start(|stream, _| {
        start_answer(stream, 100_000, "")?;
        loop {
            stream.write_all(b".")?;
            std::thread::sleep(Duration::from_millis(5));
        }
    });
    // On a busy machine, the wait for one byte may run out first.
    let result = impatient().get(&host.request(), LIMIT);
    assert!(matches!(result, Err(Error::Unreachable(_))));
}

#[test]
fn a_document_past_its_limit_is_refused_at_once() {
    let host = TestHost::start(|stream, _| start_answer(stream, 11, ""));
    assert_fails(patient().get(&host.request(), 10), "larger than 10 bytes");
    assert_eq!(host.requests(), 1);
}

#[test]
fn a_list_without_end_stops_at_the_limit_on_pages() {
    let host = TestHost::start(|stream, number| {
        let link = format!("link: </?page={number}>; rel=\"next\"\r\n");
        start_answer(stream, 0, &link)
    });
    let client = patient();
    let mut pages: Vec<_> = client.pages(host.request(), 5, LIMIT).collect();
    assert_fails(pages.pop().unwrap(), "more than 5 pages");
    assert_eq!((pages.len(), host.requests()), (5, 5));
}

#[test]
fn pages_that_go_round_in_a_circle_are_read_once() {
    let host = TestHost::start(|stream, _| start_answer(stream, 0, "link: </>; rel=\"next\"\r\n"));
    let client = patient();
    let last = client.pages(host.request(), 5, LIMIT).last().unwrap();
    assert_fails(last, "circle");
    assert_eq!(host.requests(), 1);
}

#[test]
fn a_broken_download_is_tried_again_only_as_far_as_the_budget_goes() {
    for (bytes, tries) in [(100, 1), (160, 2), (10_000, 1 + RETRIES)] {
        let host = TestHost::start(|stream, _| {
            start_answer(stream, 100, "")?;
            stream.write_all(&[0; 60])
        });
        let budget = Budget::new(bytes);
        assert!(budget.reserve(100));
        let result = patient().download(&host.request(), 100, &budget);
        assert_fails(result, "the connection failed");
        assert_eq!(host.requests(), tries);
        assert_eq!(budget.received(), 60 * tries as u64);
        assert_eq!(budget.spare(), bytes - budget.received());
    }
}
