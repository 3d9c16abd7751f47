//! `sync` against mocks of the hosts, judged by what `list` and the site then say.

mod formats;
mod github;
mod hub;
mod lock;
mod outages;
mod places;
mod random;
mod reading;
mod samples;
mod stuck;
mod trust;
mod web;

use std::fmt::Write;
use std::ops::{Deref, Range};
use std::process::Command;

use serde_json::Value;

use crate::harness::mock::{GitHub, Hub, Mock, Web};
use crate::harness::{Run, Sandbox, Wheel};

const GITHUB: &str = "[[source]]\ngithub = \"acme/wheels\"\n";
const HUB: &str = "[[source]]\nhuggingface = \"datasets/acme/wheels\"\n";
const LOCAL: &str = "[[source]]\npath = \"list.txt\"\n";
const LIST: &str = "catalogs/list.txt";
const LOCK: &str = "catalogs/lock/wheels.jsonl";

/// A catalog, and every host that it can reach.
struct World {
    sandbox: Sandbox,
    github: Mock<GitHub>,
    hub: Mock<Hub>,
    web: Mock<Web>,
}

impl World {
    /// `WEB` in the config stands for the URL of the plain host.
    fn new(config: &str) -> Self {
        let world = Self {
            sandbox: Sandbox::new(),
            github: Mock::start(),
            hub: Mock::start(),
            web: Mock::start(),
        };
        world.configure(config);
        world
    }

    fn configure(&self, config: &str) {
        self.write(
            "catalogs/wheelgrid.toml",
            config.replace("WEB", &self.web.url),
        );
    }

    /// Puts `wheels` on the plain host, and returns their URLs, one on each line.
    fn upload(&self, wheels: &[Wheel]) -> String {
        let mut lines = String::new();
        for wheel in wheels {
            self.web.edit().upload("w", wheel);
            writeln!(lines, "{}/w/{}", self.web.url, wheel.name).unwrap();
        }
        lines
    }

    /// Makes `name` on the plain host a catalog of `wheels`.
    fn publish_catalog(&self, name: &str, wheels: &[Wheel]) {
        let text = self.upload(wheels);
        self.web.edit().page(name, "text/plain", text);
    }

    /// How many of the wheels that `list` shows for `inputs` have a hash.
    fn hashed(&self, inputs: &[&str]) -> usize {
        let rows = Run::of(self.command(&["list", "--json"]).args(inputs)).json();
        let rows = rows.as_array().unwrap().iter();
        rows.filter(|row| row["sha256"].is_string()).count()
    }

    /// How many requests took bytes of a wheel, on any host, since the last call.
    fn take_reads(&self) -> usize {
        let requests = [
            self.github.take_requests(),
            self.hub.take_requests(),
            self.web.take_requests(),
        ];
        requests.iter().flatten().filter(|it| it.is_read()).count()
    }

    fn sync_command(&self, flags: &[&str]) -> Command {
        let mut command = self.command(&["sync"]);
        command
            .args(flags)
            .env("GITHUB_API_URL", &self.github.url)
            .env("HF_ENDPOINT", &self.hub.url);
        command
    }

    fn sync(&self, flags: &[&str]) -> Run {
        Run::of(&mut self.sync_command(flags))
    }

    fn sync_with_tokens(&self) -> Run {
        let token = crate::harness::mock::TOKEN;
        Run::of(
            self.sync_command(&[])
                .env("GITHUB_TOKEN", token)
                .env("HF_TOKEN", token),
        )
    }

    fn rows(&self) -> Vec<Value> {
        self.run(&["list", "--json"])
            .json()
            .as_array()
            .unwrap()
            .clone()
    }

    #[track_caller]
    fn row(&self, wheel: &Wheel) -> Value {
        self.rows()
            .into_iter()
            .find(|row| row["filename"] == *wheel.name)
            .expect("it is listed")
    }

    /// The files in the JSON index of `demo`, after a build.
    fn index(&self) -> Vec<Value> {
        self.run(&["build"]);
        let page = fs_err::read(self.path("site/cu128-torch2.8/simple/demo/index.json")).ok();
        page.map_or_else(Vec::new, |page| {
            serde_json::from_slice::<Value>(&page).unwrap()["files"]
                .as_array()
                .unwrap()
                .clone()
        })
    }
}

impl Deref for World {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}

/// Version `1.<number>` of `demo`, for `cu128-torch2.8`.
fn demo(number: usize) -> Wheel {
    rebuilt(number, "first")
}

fn demos(numbers: Range<usize>) -> Vec<Wheel> {
    numbers.map(demo).collect()
}

/// Version 1.0 of `project`, for `cu128-torch2.8`.
fn wheel_of(project: &str) -> Wheel {
    let name = format!("{project}-1.0+cu128torch2.8-cp312-cp312-linux_x86_64.whl");
    Wheel::new(&name, "")
}

fn rebuilt(number: usize, marker: &str) -> Wheel {
    Wheel::new(
        &format!("demo-1.{number}+cu128torch2.8-cp312-cp312-linux_x86_64.whl"),
        marker,
    )
}

/// Bytes that do not compress.
fn noise(length: usize) -> Vec<u8> {
    let step = |state: &u64| {
        Some(
            state
                .wrapping_mul(6_364_136_223_846_793_005)
                .wrapping_add(1),
        )
    };
    std::iter::successors(Some(1), step)
        .map(|state| state.to_be_bytes()[0])
        .take(length)
        .collect()
}
