//! Folders of wheels: what is found in them, what is remembered, and what is copied into the site.

use std::os::unix::fs::symlink;
use std::process::{Command, Stdio};
use std::time::Duration;

use sha2::Digest;

use crate::harness::{Listed, Run, Sandbox, Wheel};

fn wheel(project: &str, marker: &str) -> Wheel {
    Wheel::new(
        &format!("{project}-1+cu128torch2.8-py3-none-any.whl"),
        marker,
    )
}

fn copy_of(wheel: &Wheel) -> String {
    format!("site/files/{}/{}", wheel.sha256(), wheel.name)
}

/// The stamp of a file that was written a moment ago is not remembered.
fn let_files_settle() {
    std::thread::sleep(Duration::from_millis(50));
}

fn link(sandbox: &Sandbox, path: &str, target: &str) {
    symlink(target, sandbox.path(path)).unwrap();
}

#[test]
fn linked_folders_are_followed_and_loops_end() {
    let sandbox = Sandbox::new();
    sandbox
        .add_wheel("in/v1", &wheel("a", ""))
        .add_wheel("disk/one", &wheel("b", ""))
        .add_wheel("in/.store/x", &wheel("c", ""))
        .add_wheel("beside", &wheel("not_input", ""));
    link(&sandbox, "in/linked", "../disk/one");
    link(&sandbox, "in/stored", ".store/x");
    link(&sandbox, "in/latest", "v1");
    link(&sandbox, "in/v1/self", ".");
    link(&sandbox, "in/up", "..");
    link(&sandbox, "disk/one/back", "../../in");
    link(&sandbox, "disk/one/up", "..");
    Listed::in_sandbox(&sandbox, &["in"])
        .has("project", &["b", "c", "a"])
        .has("tag", &["linked", "stored", "v1"])
        .says_nothing();
}

#[test]
fn folders_that_all_link_to_each_other_are_walked_quickly() {
    let sandbox = Sandbox::new();
    sandbox.add_wheel("in", &wheel("a", ""));
    // A walk along every path would take some 13! steps.
    for from in 0..14 {
        sandbox.write(&format!("{from}/notes"), "");
        for to in 0..14 {
            link(&sandbox, &format!("{from}/to{to}"), &format!("../{to}"));
        }
    }
    link(&sandbox, "in/maze", "../0");
    Listed::in_sandbox(&sandbox, &["in"]).has("project", &["a"]);
}

#[test]
fn what_cannot_be_read_is_reported_and_the_rest_is_published() {
    let sandbox = Sandbox::new();
    sandbox
        .add_wheel("in", &wheel("good", ""))
        .write("in/loud-1-py3-none-any.WHL", wheel("loud", "").bytes());
    link(&sandbox, "in/gone-1-py3-none-any.whl", "nowhere.whl");
    link(&sandbox, "in/unmounted", "../disk");
    link(&sandbox, "in/circle", "circle");
    link(&sandbox, "in/.#editor-lock", "nowhere");
    let pipe = sandbox.path("in/pipe-1-py3-none-any.whl");
    Run::of(Command::new("mkfifo").arg(pipe)).exits(0);

    let run = sandbox
        .run(&["build", "in", "--verbose"])
        .exits(0)
        .says("`loud-1-py3-none-any.WHL` is not a valid wheel name: it does not end in .whl")
        .says("it links to nowhere.whl, which cannot be found\n --> in/gone-1-py3-none-any.whl")
        .says("--> in/unmounted")
        .says("--> in/circle")
        .says("pipe-1-py3-none-any.whl is withheld")
        .never_says("editor-lock");
    assert_eq!(run.stderr.matches("warning[unreadable-path]").count(), 4);
    assert!(run.stdout.starts_with("Published 1 wheel"), "{run:?}");
}

#[test]
fn a_site_in_or_around_its_input_does_not_feed_on_itself() {
    for (input, out) in [
        ("w", "w"),
        ("w", "w/site"),
        ("w/files", "w"),
        ("w", "w/files"),
    ] {
        for was_killed in [false, true] {
            let sandbox = Sandbox::new();
            let wheels = ["a", "b", "c"].map(|project| wheel(project, ""));
            for wheel in &wheels {
                sandbox.add_wheel("w/files", wheel);
            }
            sandbox.run(&["build", input, "--out", out]).exits(0);
            if was_killed {
                // The manifest is the last file of a run.
                fs_err::remove_file(sandbox.path(&format!("{out}/wheelgrid.json"))).unwrap();
            }
            fs_err::remove_file(sandbox.path(&format!("w/files/{}", wheels[0].name))).unwrap();
            let run = sandbox.run(&["build", input, "--out", out]).exits(0);
            assert!(
                run.stdout.starts_with("Published 2 wheels"),
                "{out}: {run:?}"
            );
            Listed::in_sandbox(&sandbox, &[input]).has("project", &["b", "c"]);
        }
    }
}

#[test]
fn a_site_s_pages_are_no_catalogs_of_the_folder_that_it_lies_in() {
    let sandbox = Sandbox::new();
    let url = |project| format!("https://h.example/{}\n", wheel(project, "").name);
    sandbox.write("w/list.txt", url("a") + &url("b"));
    sandbox.run(&["build", "w", "--out", "w"]).exits(0);
    sandbox.write("w/list.txt", url("b"));
    Listed::in_sandbox(&sandbox, &["w"])
        .has("project", &["b"])
        .says_nothing();
}

#[test]
fn an_original_that_lies_where_its_copy_would_is_never_taken_for_a_copy() {
    let (sandbox, wheel) = (Sandbox::new(), wheel("a", ""));
    sandbox.write(&copy_of(&wheel), wheel.bytes());
    sandbox
        .run(&["build", "site"])
        .exits(2)
        .says("was not written by wheelgrid");
    assert_eq!(sandbox.files("site").len(), 1);
}

#[test]
fn a_wheel_that_changes_between_hashing_and_copying_is_not_published() {
    let sandbox = Sandbox::new();
    sandbox.add_wheel("in", &wheel("a", ""));
    sandbox.run(&["build", "in"]).exits(0);
    let before = sandbox.files("site");

    // The run hashes the wheels, reports the misnamed file, and then waits for its turn at the site.
    sandbox
        .add_wheel("in", &wheel("b", "old"))
        .write("in/x.whl", "");
    let turn = std::fs::File::open(sandbox.path("site")).unwrap();
    turn.lock().unwrap();
    let mut command = sandbox.command(&["build", "in"]);
    let mut run = command.stderr(Stdio::piped()).spawn().unwrap();
    std::io::Read::read_exact(run.stderr.as_mut().unwrap(), &mut [0]).unwrap();
    let new = wheel("b", "new");
    sandbox.add_wheel("in", &new);
    turn.unlock().unwrap();

    let run = run.wait_with_output().unwrap();
    assert_eq!(run.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&run.stderr).contains(&format!("{} changed while", new.name)));
    assert!(sandbox.files("site") == before);
    sandbox.run(&["build", "in"]).exits(0);
    assert!(fs_err::read(sandbox.path(&copy_of(&new))).unwrap() == new.bytes());
}

#[test]
fn a_wrong_copy_of_the_right_size_is_mended() {
    let (sandbox, right, wrong) = (Sandbox::new(), wheel("a", "1"), wheel("a", "2"));
    assert_eq!(right.bytes().len(), wrong.bytes().len());
    let build = || sandbox.run(&["build", "in"]).exits(0).stdout;
    sandbox.add_wheel("in", &right);
    // First in a site that no cache knows, and then after the copy was verified and remembered.
    for is_remembered in [false, true] {
        build();
        if is_remembered {
            let_files_settle();
            assert!(build().contains("(0 files written"));
        } else {
            fs_err::remove_dir_all(sandbox.path(".home")).unwrap();
        }
        sandbox.write(&copy_of(&right), wrong.bytes());
        let_files_settle();
        assert!(build().contains("(1 file written"));
        assert!(fs_err::read(sandbox.path(&copy_of(&right))).unwrap() == right.bytes());
    }
}

/// Runs `wheelgrid`, and returns how many bytes it read from files.
fn bytes_read(sandbox: &Sandbox, arguments: &str) -> usize {
    // Linux adds the counts of a finished child to those of its parent.
    let script = format!("\"$0\" {arguments} >&2 && grep rchar /proc/$$/io; exit $?");
    let run = Run::of(&mut in_shell(sandbox, &script)).exits(0);
    run.stdout
        .trim_start_matches("rchar:")
        .trim()
        .parse()
        .unwrap()
}

/// `script`, with `wheelgrid` as its `$0`.
fn in_shell(sandbox: &Sandbox, script: &str) -> Command {
    let mut shell = Command::new("bash");
    shell
        .args(["-c", script, env!("CARGO_BIN_EXE_wheelgrid")])
        .current_dir(sandbox.path(""))
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap())
        .env("HOME", sandbox.path(".home"));
    shell
}

/// A wheel of about `size` bytes.
fn large_wheel(project: &str, size: usize) -> Wheel {
    let noise = (0..size / 32).flat_map(|block| sha2::Sha256::digest(block.to_le_bytes()));
    wheel(project, "").member("data.bin", noise.collect::<Vec<_>>())
}

#[test]
fn unchanged_wheels_are_not_read_again_and_a_fresh_checkout_is_only_hashed() {
    const SIZE: usize = 1 << 20;
    let (sandbox, wheel) = (Sandbox::new(), large_wheel("a", SIZE));
    sandbox.add_wheel("in", &wheel);
    let_files_settle();
    // An inspection reads a wheel twice: for its hash, and for its members.
    assert_eq!(bytes_read(&sandbox, "list in") / SIZE, 2);
    assert_eq!(bytes_read(&sandbox, "list in") / SIZE, 0);

    fs_err::remove_dir_all(sandbox.path("in")).unwrap();
    sandbox.add_wheel("in", &wheel);
    let_files_settle();
    assert_eq!(bytes_read(&sandbox, "list in") / SIZE, 1);

    assert_eq!(bytes_read(&sandbox, "build in") / SIZE, 1);
    let_files_settle();
    sandbox.run(&["build", "in"]).exits(0);
    assert_eq!(bytes_read(&sandbox, "build in") / SIZE, 0);
}

#[test]
fn a_full_disk_is_reported_with_its_path_and_leaves_the_site_as_it_was() {
    let (sandbox, large) = (Sandbox::new(), large_wheel("large", 1 << 20));
    sandbox.add_wheel("in", &wheel("a", ""));
    sandbox.run(&["build", "in"]).exits(0);
    let before = sandbox.files("site");

    sandbox
        .add_wheel("in", &large)
        .add_wheel("in", &wheel("b", ""));
    // A limit on the size of files makes a write fail halfway, as a full disk does.
    let script = "trap '' XFSZ; ulimit -f 512; \"$0\" build in";
    Run::of(&mut in_shell(&sandbox, script))
        .exits(2)
        .says(&format!("cannot write {}: ", copy_of(&large)));
    assert!(sandbox.files("site") == before);
    assert!(!sandbox.path("site/.wheelgrid-tmp").exists());

    Run::of(&mut in_shell(&sandbox, "\"$0\" list in >/dev/full"))
        .exits(2)
        .says("cannot write to standard output");
}

#[test]
fn the_cache_changes_no_result() {
    let wheel = |marker| Wheel::new("demo-1.0-py3-none-any.whl", marker);
    let sandbox = Sandbox::new();
    sandbox.add_wheel("wheels", &wheel("a"));
    let path = sandbox.path("wheels/demo-1.0-py3-none-any.whl");
    let hash = || {
        Listed::in_sandbox(&sandbox, &["wheels"])
            .column("sha256")
            .remove(0)
    };
    let_files_settle();
    assert_eq!([hash(), hash()], [wheel("a").sha256(), wheel("a").sha256()]);
    let (name, cached) = sandbox.files(".home").pop_first().unwrap();
    let at = cached
        .windows(64)
        .position(|window| window == wheel("a").sha256().as_bytes())
        .unwrap();
    sandbox.write(
        &format!(".home/{name}"),
        [&cached[..at], &[b'0'; 64], &cached[at + 64..]].concat(),
    );
    assert_eq!(hash(), wheel("a").sha256());

    // Other bytes, with the same size and time.
    let modified = path.metadata().unwrap().modified().unwrap();
    sandbox.add_wheel("wheels", &wheel("b"));
    std::fs::File::open(&path)
        .unwrap()
        .set_modified(modified)
        .unwrap();
    assert_eq!(hash(), wheel("b").sha256());
    let unwritable = sandbox
        .command(&["list", "wheels"])
        .env("WHEELGRID_CACHE_DIR", path)
        .output()
        .unwrap();
    assert!(unwritable.status.success());
}
