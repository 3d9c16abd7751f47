//! Sites behind real servers: nginx with the generated rules, and `serve`.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::harness::mock::{Mock, Web};
use crate::harness::{Installer, Run, Sandbox, Server, Venv, Wheel, tool};

const INDEX: &str = "cu128-torch2.8/simple/";
const JSON: &str = "application/vnd.pypi.simple.v1+json";

/// A synced catalog of one wheel that was renamed after it was built, as flash-attn's are.
struct Renamed {
    sandbox: Sandbox,
    web: Mock<Web>,
    wheel: Wheel,
}

impl Renamed {
    fn new(true_version: &str) -> Self {
        let wheel = Wheel::new(
            &format!("demo-1.0+cu128torch2.8-{}.whl", Venv::tags()),
            "ours",
        )
        .metadata_version(true_version);
        let (sandbox, web) = (Sandbox::new(), Mock::<Web>::start());
        web.edit().upload("a b", &wheel);
        sandbox
            .write("list.txt", format!("{}/a%20b/{}", web.url, wheel.name))
            .run(&["sync", "list.txt"])
            .exits(0);
        Self {
            sandbox,
            web,
            wheel,
        }
    }

    fn build(&self, flags: &[&str]) -> Run {
        self.sandbox
            .run(&[&["build", "list.txt"], flags].concat())
            .exits(0)
    }

    fn link(&self) -> String {
        format!(
            "{}/a%20b/{}",
            self.web.url,
            self.wheel.name.replace('+', "%2B")
        )
    }
}

/// A server's process, which ends when it is dropped.
struct Daemon {
    process: Child,
    address: String,
}

impl Drop for Daemon {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

impl Daemon {
    fn preview(sandbox: &Sandbox) -> Self {
        let mut process = sandbox
            .command(&["serve", "--port", "0"])
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let url = BufReader::new(process.stdout.take().unwrap())
            .lines()
            .next()
            .unwrap()
            .unwrap();
        Self {
            process,
            address: url
                .strip_prefix("http://")
                .unwrap()
                .trim_end_matches('/')
                .to_owned(),
        }
    }

    /// nginx cannot choose a port itself, so it is started again if another test takes the one that was free.
    fn nginx(sandbox: &Sandbox, rules: &str) -> Self {
        let home = sandbox.path("").display().to_string();
        let temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
            .map(|kind| format!("{kind}_temp_path {home};"))
            .concat();
        for _ in 0..5 {
            let address = TcpListener::bind("127.0.0.1:0")
                .unwrap()
                .local_addr()
                .unwrap()
                .to_string();
            let server =
                format!("server {{ listen {address}; root {home}www; include {home}{rules}; }}");
            let process = "daemon off; master_process off; pid nginx.pid; events {}";
            sandbox.write(
                "main.conf",
                format!("{process} http {{ access_log off; {temporary} {server} }}"),
            );
            let mut nginx = Command::new("nginx");
            nginx.env(
                "PATH",
                format!("{}:/usr/sbin", std::env::var("PATH").unwrap()),
            );
            let mut process = nginx
                .args(["-p", &home, "-c", "main.conf", "-e", "error.log"])
                .spawn()
                .unwrap();
            // It writes this file once it listens.
            while process.try_wait().unwrap().is_none() && !sandbox.path("nginx.pid").exists() {
                std::thread::sleep(Duration::from_millis(20));
            }
            if process.try_wait().unwrap().is_none() {
                return Self { process, address };
            }
        }
        panic!("nginx does not start: {}", sandbox.read("error.log"));
    }

    /// The whole answer in lower case, for a path that is sent as it stands.
    fn get(&self, path: &str, accept: &str) -> String {
        let (mut stream, mut answer) = (TcpStream::connect(&self.address).unwrap(), String::new());
        write!(stream, "GET {path} HTTP/1.1\r\nHost: localhost\r\nAccept: {accept}\r\nConnection: close\r\n\r\n")
            .unwrap();
        stream.read_to_string(&mut answer).unwrap();
        answer.to_lowercase()
    }

    #[track_caller]
    fn negotiates(&self, base: &str) {
        for page in [INDEX, &format!("{INDEX}demo/")] {
            for kind in [JSON, "text/html"] {
                let answer = self.get(&format!("{base}{page}"), kind);
                assert!(
                    answer.contains(&format!("content-type: {kind}"))
                        && answer.contains("vary: accept"),
                    "{answer}"
                );
                assert!(
                    self.get(&format!("{base}{INDEX}unknown/"), kind)
                        .starts_with("http/1.1 404")
                );
            }
        }
    }
}

/// A stand-in for PyPI that has nothing.
fn empty_index() -> Server {
    Server::start(axum::Router::new())
}

#[test]
fn pip_uv_and_poetry_install_a_renamed_wheel_through_nginx() {
    let (site, pypi) = (Renamed::new("1.0"), empty_index());
    site.build(&[
        "--host",
        "nginx",
        "--out",
        "www/gpu wheels",
        "--site-url",
        "https://wheels.example/gpu%20wheels/",
    ]);
    let nginx = Daemon::nginx(&site.sandbox, "www/gpu*/nginx.conf");
    nginx.negotiates("/gpu%20wheels/");
    let index = format!("http://{}/gpu%20wheels/{INDEX}", nginx.address);
    for installer in Installer::ALL {
        let venv = Venv::new(&pypi.url);
        venv.install(installer, &format!("demo --extra-index-url {index}"))
            .exits(0);
        assert_eq!(venv.marker("demo").unwrap(), "ours");
    }

    let venv = Venv::new(&pypi.url);
    let project = format!(
        "[tool.poetry]\npackage-mode = false\ndependencies = {{ python = \"*\", demo = \"*\" }}\n\
         source = [{{ name = \"ours\", url = \"{index}\", priority = \"primary\" }}]"
    );
    let poetry = tool("poetry/bin/poetry");
    venv.shell(
        Installer::Pip,
        &format!(
            "echo '{project}' >pyproject.toml\nPOETRY_KEYRING_ENABLED=false {} install",
            poetry.display()
        ),
    )
    .exits(0);
    assert_eq!(venv.marker("demo").unwrap(), "ours");
}

#[test]
fn without_a_site_url_the_nginx_rules_hold_under_any_path() {
    let site = Renamed::new("1.0+other");
    site.build(&["--host", "nginx", "--out", "www/a/b"]);
    let nginx = Daemon::nginx(&site.sandbox, "www/a/b/nginx.conf");
    nginx.negotiates("/a/b/");
    let run = site
        .sandbox
        .run(&["check", &format!("http://{}/a/b", nginx.address)])
        .exits(0);
    assert!(run.stdout.contains("0 errors"), "{run:?}");
}

#[test]
fn on_a_host_without_redirects_the_link_stays_and_pip_needs_the_constraints() {
    let (site, pypi) = (Renamed::new("1.0"), empty_index());
    site.build(&[]).says("version-disagrees");
    assert!(
        site.sandbox
            .read(&format!("site/{INDEX}demo/index.html"))
            .contains(&site.link())
    );
    let (pages, venv) = (
        Server::files(&site.sandbox.path("site")),
        Venv::new(&pypi.url),
    );
    venv.install(
        Installer::Pip,
        &format!("demo --extra-index-url {}/{INDEX}", pages.url),
    )
    .exits(1);
    venv.install(
        Installer::Pip,
        &format!("demo -c {}/cu128-torch2.8/constraints.txt", pages.url),
    )
    .exits(0);
}

#[test]
fn each_host_gets_a_rule_for_the_name_that_its_index_links_to() {
    let site = Renamed::new("1.0+other");
    for host in ["netlify", "cloudflare", "caddy", "apache"] {
        site.build(&["--host", host, "--site-url", "https://wheels.example/base"]);
        let page = site.sandbox.read(&format!("site/{INDEX}demo/index.html"));
        let path = page
            .split_once("\"../../../")
            .unwrap()
            .1
            .split_once('#')
            .unwrap()
            .0;
        let (file, rule) = match host {
            "caddy" => (
                "Caddyfile".to_owned(),
                format!(
                    "path */{}\nredir @wheelgrid_1 \"{}\" 302",
                    path.replace("%2B", "+"),
                    site.link()
                ),
            ),
            "apache" => (
                format!("{}/.htaccess", path.rsplit_once('/').unwrap().0),
                site.link().replace('%', "\\%"),
            ),
            _ => (
                "_redirects".to_owned(),
                format!("/base/{path} {} 302\n", site.link()),
            ),
        };
        assert!(
            site.sandbox.read(&format!("site/{file}")).contains(&rule),
            "{file} lacks {rule}"
        );
        assert_eq!(
            site.sandbox
                .read(&format!("site/{}.metadata", path.replace("%2B", "+"))),
            site.wheel.metadata()
        );
    }
}

#[test]
fn the_preview_negotiates_and_redirects() {
    let (site, pypi) = (Renamed::new("1.0"), empty_index());
    site.build(&["--host", "netlify"]);
    let (preview, venv) = (Daemon::preview(&site.sandbox), Venv::new(&pypi.url));
    preview.negotiates("/");
    assert!(
        preview
            .get(&format!("/{INDEX}demo"), "*/*")
            .contains("location: ./demo/")
    );
    venv.install(
        Installer::Pip,
        &format!("demo --extra-index-url http://{}/{INDEX}", preview.address),
    )
    .exits(0);
    assert_eq!(venv.marker("demo").unwrap(), "ours");
}

#[test]
fn the_preview_serves_nothing_from_outside_the_site() {
    let site = Renamed::new("1.0");
    site.sandbox
        .run(&["serve"])
        .exits(2)
        .says("not a built site");
    site.build(&[]);
    site.sandbox
        .write("outside.txt", "private")
        .write("site/.git/config", "private");
    std::os::unix::fs::symlink("..", site.sandbox.path("site/link")).unwrap();
    let (preview, absolute) = (
        Daemon::preview(&site.sandbox),
        format!("/{}", site.sandbox.path("outside.txt").display()),
    );
    for path in [
        "/../outside.txt",
        "/%2e%2e%2foutside.txt",
        "/link/outside.txt",
        "/.git/config",
        "/%00",
        &absolute,
    ] {
        assert!(
            preview.get(path, "*/*").starts_with("http/1.1 404"),
            "{path}"
        );
    }
}
