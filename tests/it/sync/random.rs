//! Seeded runs of outages, edits and recoveries, with a `sync` and a `build` after each.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::{LIST, World};
use crate::harness::Wheel;
use crate::harness::mock::Fault;

/// One source of each kind, each with a project of its own.
const PROJECTS: [&str; 4] = ["local", "github", "hub", "web"];

/// None of them is worth a retry, so that no run waits.
const FAULTS: [Fault; 6] = [
    Fault::Status(403, &[]),
    Fault::Status(429, &[("retry-after", "3600")]),
    Fault::Status(404, &[]),
    Fault::Excuse("application/json", r#"{"error":"quota exceeded"}"#),
    Fault::Excuse("text/html", "<h1>Back soon</h1>"),
    Fault::Excuse("application/json", ""),
];

#[derive(Clone, Debug)]
enum Event {
    /// A host starts to fail, for every path or for wheels only.
    Outage {
        host: usize,
        fault: usize,
        path: &'static str,
    },
    Recovery,
    Upload {
        source: usize,
    },
    /// Both catalogs keep only so many rows.
    Truncation {
        rows: usize,
    },
    /// The config gets other names, spellings and filters, or the first ones again.
    Respelling,
    Reordering,
}

fn event() -> impl Strategy<Value = Event> {
    let path = prop_oneof![Just(""), Just(".whl")];
    prop_oneof![
        4 => (0..3_usize, 0..FAULTS.len(), path)
            .prop_map(|(host, fault, path)| Event::Outage { host, fault, path }),
        2 => Just(Event::Recovery),
        2 => (0..PROJECTS.len()).prop_map(|source| Event::Upload { source }),
        2 => (1..4_usize).prop_map(|rows| Event::Truncation { rows }),
        1 => Just(Event::Respelling),
        1 => Just(Event::Reordering),
    ]
}

struct Story {
    world: World,
    /// The wheels of each source. None is ever deleted.
    wheels: [Vec<Wheel>; 4],
    rows: usize,
    is_respelled: bool,
    first_source: usize,
}

impl Story {
    fn new() -> Self {
        let mut story = Self {
            world: World::new(""),
            wheels: Default::default(),
            rows: usize::MAX,
            is_respelled: false,
            first_source: 0,
        };
        for source in (0..PROJECTS.len()).cycle().take(4 * PROJECTS.len()) {
            story.apply(&Event::Upload { source });
        }
        story
    }

    fn apply(&mut self, event: &Event) {
        let world = &self.world;
        match *event {
            Event::Outage { host, fault, path } => match host {
                0 => world.github.fail(path, usize::MAX, FAULTS[fault]),
                1 => world.hub.fail(path, usize::MAX, FAULTS[fault]),
                _ => world.web.fail(path, usize::MAX, FAULTS[fault]),
            },
            Event::Recovery => {
                world.github.recover();
                world.hub.recover();
                world.web.recover();
                self.rows = usize::MAX;
            }
            Event::Upload { source } => {
                let (project, number) = (PROJECTS[source], self.wheels[source].len());
                let name = format!("{project}-1.{number}+cu128torch2.8-py3-none-linux_x86_64.whl");
                let wheel = Wheel::new(&name, "");
                match project {
                    "github" => world.github.edit().upload("v1", &wheel).digest = None,
                    "hub" => world.hub.edit().upload("w", &wheel),
                    _ => {}
                }
                self.wheels[source].push(wheel);
            }
            Event::Truncation { rows } => self.rows = rows,
            Event::Respelling => self.is_respelled = !self.is_respelled,
            Event::Reordering => self.first_source = (self.first_source + 1) % PROJECTS.len(),
        }
        self.write_catalogs();
    }

    fn write_catalogs(&self) {
        let [local, _, _, web] = self.wheels.each_ref();
        let [local, web] = [local, web].map(|wheels| &wheels[..wheels.len().min(self.rows)]);
        self.world.write(LIST, self.world.upload(local));
        self.world.publish_catalog("list.txt", web);
        let mut sources = if self.is_respelled {
            [
                "path = './list.txt'\nname = 'ours'",
                "github = 'acme/wheels.git'\nprojects = ['github', 'more']",
                "huggingface = 'https://hf.co/acme/wheels/tree/main/w'",
                "url = 'WEB/list.txt'\nwheel-url = 'WEB/w/'\nprojects = ['*']",
            ]
        } else {
            [
                "path = 'list.txt'",
                "github = 'acme/wheels'",
                "huggingface = 'acme/wheels'",
                "url = 'WEB/list.txt'",
            ]
        };
        sources.rotate_left(self.first_source);
        let tables = sources.map(|source| format!("[[source]]\n{source}\n"));
        self.world.configure(&tables.concat());
    }

    /// The hash of each wheel that `list` shows with one, by its file name.
    fn hashes(&self) -> BTreeMap<String, String> {
        let mut hashes = BTreeMap::new();
        for row in self.world.rows() {
            if let (Some(name), Some(hash)) = (row["filename"].as_str(), row["sha256"].as_str()) {
                hashes.insert(name.to_owned(), hash.to_owned());
            }
        }
        hashes
    }

    /// Every file of a new site. A link to the Hub names the commit at which it was first seen.
    fn site(&self, folder: &str) -> BTreeMap<String, String> {
        self.world.run(&["build", "--out", folder]).exits(0);
        let commit = regex::Regex::new("/resolve/[0-9a-f]{40}/").unwrap();
        let files = self.world.files(folder).into_iter();
        let text = |bytes: &[u8]| {
            let text = String::from_utf8_lossy(bytes);
            commit.replace_all(&text, "/resolve/COMMIT/").into_owned()
        };
        files.map(|(path, bytes)| (path, text(&bytes))).collect()
    }
}

proptest! {
    #![proptest_config(Config {
        cases: 12,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        max_shrink_iters: 20,
        ..Config::default()
    })]

    #[test]
    fn no_hash_is_lost_and_the_site_ends_as_a_clean_runs(
        events in prop::collection::vec((event(), any::<bool>()), 4..10),
    ) {
        let mut story = Story::new();
        story.world.sync(&[]).exits(0);
        let mut known = story.hashes();
        for (event, has_budget) in &events {
            story.apply(event);
            let run = story.world.sync(&["--budget", if *has_budget { "1GB" } else { "0" }]);
            prop_assert!(matches!(run.code, Some(0 | 1)), "{run:?}");
            story.world.run(&["build"]);
            known.extend(story.hashes());
        }

        // With no budget, every hash that shows now was kept.
        story.apply(&Event::Recovery);
        story.world.sync(&["--budget", "0"]).exits(0);
        let kept = story.hashes();
        for wheel in story.wheels.iter().flatten() {
            if let Some(hash) = known.get(&wheel.name) {
                prop_assert_eq!(hash, &wheel.sha256());
                prop_assert_eq!(kept.get(&wheel.name), Some(hash), "{}", wheel.name);
            }
        }

        story.world.sync(&["--strict"]).exits(0);
        let site = story.site("site");
        for folder in ["catalogs/lock", "site"] {
            fs_err::remove_dir_all(story.world.path(folder)).unwrap();
        }
        story.world.sync(&["--strict"]).exits(0);
        let clean = story.site("site");
        prop_assert!(site.keys().eq(clean.keys()));
        for (path, text) in &clean {
            prop_assert_eq!(&site[path], text, "{}", path);
        }
    }
}
