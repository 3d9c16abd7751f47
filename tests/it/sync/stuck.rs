//! Failing downloads, hosts that hang, kills and full disks hold up nothing and leave nothing.

use std::process::{Child, Command, Stdio};
use std::time::Duration;

use itertools::Itertools;

use super::{GITHUB, LIST, LOCAL, LOCK, World, demo, demos, noise};
use crate::harness::Run;
use crate::harness::mock::{Fault, Mock, Seen, Web};

/// A release of wheels of about 10 kB, with no digests. The last is the newest.
fn with_wheels(count: usize) -> World {
    let world = World::new(GITHUB);
    for wheel in demos(0..count) {
        let wheel = wheel.member("demo/data", noise(10_000));
        world.github.edit().upload("v1", &wheel).digest = None;
    }
    world
}

/// A sync that is killed when this is dropped.
struct Running(Child);

impl Running {
    fn start(command: &mut Command) -> Self {
        let command = command.stdout(Stdio::null()).stderr(Stdio::null());
        Self(command.spawn().unwrap())
    }

    fn wait_until(&mut self, mut condition: impl FnMut() -> bool) {
        while !condition() {
            assert!(self.0.try_wait().unwrap().is_none(), "it ended early");
            std::thread::sleep(Duration::from_millis(20));
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

#[test]
fn failing_downloads_are_counted_and_starve_no_other() {
    let world = with_wheels(4);
    for failing in [2, 3] {
        let name = demo(failing).name;
        world.github.fail(&name, usize::MAX, Fault::CutShort);
    }
    let sync = || world.sync(&["--budget", "23kB", "--json"]);
    let summary = sync().exits(1).json();
    assert_eq!(summary["failed_downloads"], 2);
    let received = summary["downloaded_bytes"].as_u64().unwrap();
    assert!((10_000..=23_000).contains(&received), "{received}");

    sync();
    assert_eq!(world.hashed(&[]), 2);
    assert_eq!(sync().exits(1).json()["lock_changed"], false);

    world.github.recover();
    sync().exits(0);
    assert_eq!(world.hashed(&[]), 4);
    assert!(!world.read(LOCK).contains("download_failed"));
}

#[test]
fn a_download_that_failed_once_does_not_wait_behind_a_whole_backlog() {
    let world = with_wheels(20);
    let refused = Fault::Status(403, &[]);
    world.github.fail(&demo(19).name, 1, refused);
    let run = world.sync(&["--budget", "50kB"]).exits(1);
    assert!(run.stdout.contains("; 1 download failed"), "{run:?}");
    world.sync(&["--budget", "50kB"]).exits(0);
    assert!(world.row(&demo(19))["sha256"].is_string());
}

#[test]
fn a_budget_is_a_size_in_decimal_or_binary_units() {
    for (budget, hashed) in [
        ("0", 0),
        ("12b", 0),
        ("22k", 2),
        ("0.011 MiB", 1),
        ("1GB", 3),
    ] {
        let world = with_wheels(3);
        world.sync(&["--budget", budget]).exits(0);
        assert_eq!(world.hashed(&[]), hashed, "{budget}");
    }
    for wrong in ["", "GB", "1.2.3", "4 gigs"] {
        World::new(GITHUB).sync(&["--budget", wrong]).exits(2);
    }
}

#[test]
fn sources_on_a_host_that_hangs_wait_together() {
    let sources = [
        "url = \"WEB/N\"",
        "github = \"acme/N\"",
        "huggingface = \"acme/N\"",
    ];
    let tables = sources.iter().cartesian_product(["a", "b", "c"]);
    let mut tables = tables.map(|(source, name)| source.replace('N', name));
    let world = World::new(&format!("[[source]]\n{}", tables.join("\n[[source]]\n")));
    world.web.fail("", usize::MAX, Fault::Silence);
    world.github.fail("", usize::MAX, Fault::Silence);
    world.hub.fail("", usize::MAX, Fault::Silence);
    let mut asked = Vec::new();
    Running::start(&mut world.sync_command(&[])).wait_until(|| {
        asked.extend(world.web.take_requests());
        asked.extend(world.github.take_requests());
        asked.extend(world.hub.take_requests());
        asked.len() >= 9
    });
    // Had one waited for another to give up, that other would have been asked again first.
    assert!(asked.iter().map(|request| &request.path).all_unique());
}

#[test]
fn links_to_a_host_that_hangs_do_not_hold_up_those_to_another() {
    let world = World::new(LOCAL);
    let other = Mock::<Web>::start();
    let hosts = [&world.web, &other];
    let mut urls = hosts.iter().cartesian_product(demos(0..70));
    let urls = urls
        .by_ref()
        .map(|(host, it)| format!("{}/{}\n", host.url, it.name));
    world.write(LIST, urls.collect::<String>());
    for host in hosts {
        host.fail("", usize::MAX, Fault::Silence);
    }
    let mut asked = [0, 0];
    Running::start(&mut world.sync_command(&[])).wait_until(|| {
        for (count, host) in asked.iter_mut().zip(hosts) {
            *count += host.take_requests().len();
        }
        asked.iter().all(|count| *count >= 32)
    });
    assert_eq!(asked, [32, 32]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_download_has_no_name_that_a_killed_run_could_leave_behind() {
    let world = with_wheels(1);
    world.write("tmp/other", "");
    world.github.fail(".whl", usize::MAX, Fault::Stall);
    let mut run = Running::start(world.sync_command(&[]).env("TMPDIR", world.path("tmp")));
    let descriptors = format!("/proc/{}/fd", run.0.id());
    run.wait_until(|| {
        let open = fs_err::read_dir(&descriptors).unwrap().flatten();
        let mut open = open.filter_map(|entry| fs_err::read_link(entry.path()).ok());
        open.any(|path| path.starts_with(world.path("tmp")))
    });
    drop(run);
    assert!(world.github.take_requests().iter().any(Seen::is_read));
    assert_eq!(world.files("tmp").len(), 1);
}

/// A sync in which no file can grow past 1 KiB.
fn sync_on_full_disk(world: &World, budget: &str) -> Run {
    let sync = world.sync_command(&["--budget", budget]);
    let mut shell = Command::new("bash");
    shell.args(["-c", "trap '' XFSZ; ulimit -f 1; exec \"$@\"", "bash"]);
    shell.arg(sync.get_program()).args(sync.get_args());
    let variables = sync.get_envs().filter_map(|(key, it)| Some((key, it?)));
    shell.env_clear().envs(variables);
    shell.env("TMPDIR", world.path("tmp"));
    Run::of(shell.current_dir(world.path("")))
}

#[test]
fn a_full_disk_is_named_and_leaves_the_lock_as_it_was() {
    let world = with_wheels(4);
    world.write("tmp/other", "");
    world.sync(&[]).exits(0);
    let lock = world.files("catalogs/lock");
    let new = demo(9)
        .header("Summary: new")
        .member("demo/data", noise(5000));
    world.github.edit().upload("v1", &new);

    let temporary = world.path("tmp").display().to_string();
    sync_on_full_disk(&world, "1GB").exits(2).says(&temporary);
    let run = sync_on_full_disk(&world, "0").exits(2);
    run.says("cannot write catalogs/lock/wheels.jsonl");
    assert_eq!(world.files("catalogs/lock"), lock);
    assert_eq!(world.files("tmp").len(), 1);
}
