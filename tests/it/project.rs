//! What keeps the manual and the architecture true.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use crate::harness::{Listed, REPOSITORY, Run, Sandbox, Wheel};

fn files_in(folder: &str, extension: &str) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(Path::new(REPOSITORY).join(folder))
        .into_iter()
        .map(|entry| entry.unwrap().into_path());
    entries
        .filter(|path| path.extension().is_some_and(|own| own == extension))
        .collect()
}

fn manual() -> impl Iterator<Item = (PathBuf, String)> {
    let pages = files_in("docs", "md")
        .into_iter()
        .chain([Path::new(REPOSITORY).join("README.md")]);
    pages.map(|path| (path.clone(), fs_err::read_to_string(path).unwrap()))
}

fn code_blocks(language: &str) -> Vec<String> {
    let blocks = |(_, page): (PathBuf, String)| {
        let blocks = Parser::new(&page)
            .tuple_windows()
            .filter_map(|events| match events {
                (Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(named))), Event::Text(code))
                    if &*named == language =>
                {
                    Some(code.to_string())
                }
                _ => None,
            });
        blocks.collect_vec()
    };
    manual().flat_map(blocks).collect()
}

/// A folder with the files that the manual's examples name.
fn example_folder() -> Sandbox {
    let sandbox = Sandbox::new();
    let catalog = "https://h.example/flash_attn-2.8.3+cu128torch2.8-cp312-cp312-linux_x86_64.whl\n";
    sandbox
        .write("README.md", catalog)
        .write("wheels.csv", catalog);
    sandbox.add_wheel(
        "wheelhouse",
        &Wheel::new("demo-1.0+cpu-py3-none-any.whl", ""),
    );
    sandbox
}

#[test]
fn the_manual_s_commands_run() {
    let blocks = ["sh", "console"]
        .map(code_blocks)
        .concat()
        .join("\n")
        .replace("\\\n", "");
    let commands = blocks
        .lines()
        .filter_map(|line| line.trim_start_matches("$ ").strip_prefix("wheelgrid "))
        .collect_vec();
    assert!(commands.len() > 10);
    for arguments in commands {
        let arguments = arguments.split(" #").next().unwrap();
        let sandbox = example_folder();
        if !arguments.starts_with("init") {
            sandbox.write(
                "catalogs/wheelgrid.toml",
                "[[source]]\npath = '../README.md'",
            );
        }
        // The others need a host or an environment, so only their arguments are checked.
        let runs_here = ["build", "list", "init", "schema", "completions"]
            .iter()
            .any(|command| arguments.starts_with(command));
        let arguments = if runs_here {
            arguments.to_owned()
        } else {
            format!(
                "{} --help",
                arguments.split(['|', '<', '>']).next().unwrap()
            )
        };
        let script = format!("'{}' {arguments}", env!("CARGO_BIN_EXE_wheelgrid"));
        Run::of(
            std::process::Command::new("bash")
                .args(["-c", &script])
                .current_dir(sandbox.path(""))
                .env("HOME", sandbox.path("")),
        )
        .exits(0);
    }
}

#[test]
fn the_manual_s_configs_are_accepted() {
    let configs = code_blocks("toml")
        .into_iter()
        .filter(|block| {
            ["[[source]]", "[[rule]]", "[[torch]]", "host ="]
                .iter()
                .any(|key| block.contains(key))
        })
        .collect_vec();
    assert!(!configs.is_empty());
    for config in configs {
        let sandbox = example_folder();
        sandbox
            .write(
                "wheelgrid.toml",
                format!("{config}\n[[source]]\nname = 'one more'\npath = 'README.md'"),
            )
            .run(&["build", "."])
            .exits(0);
    }
}

#[test]
fn the_manual_s_csv_examples_are_catalogs() {
    let examples = code_blocks("csv");
    assert!(!examples.is_empty());
    for csv in examples {
        Listed::in_sandbox(
            Sandbox::new().write("a.csv", csv),
            &["a.csv", "--wheel-url", "https://h.example/{tag}/"],
        )
        .says_nothing();
    }
}

#[test]
fn the_manual_s_links_lead_somewhere() {
    for (path, page) in manual() {
        for event in Parser::new_ext(&page, pulldown_cmark::Options::ENABLE_TABLES) {
            if let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event {
                let file = dest_url.split('#').next().unwrap();
                assert!(
                    file.contains("://") || path.with_file_name(file).exists(),
                    "{} links to {file}",
                    path.display()
                );
            }
        }
    }
}

#[test]
fn the_committed_schema_is_the_config_s_and_the_manual_has_each_key() {
    let schema = Sandbox::new().run(&["schema"]).exits(0);
    let committed =
        fs_err::read_to_string(format!("{REPOSITORY}/docs/wheelgrid.schema.json")).unwrap();
    assert!(
        schema.stdout == committed,
        "run `cargo run -- schema > docs/wheelgrid.schema.json`"
    );
    let (schema, page) = (
        schema.json(),
        fs_err::read_to_string(format!("{REPOSITORY}/docs/config.md")).unwrap(),
    );
    let tables = schema["$defs"]
        .as_object()
        .unwrap()
        .values()
        .chain([&schema]);
    for key in tables
        .filter_map(|table| table["properties"].as_object())
        .flat_map(serde_json::Map::keys)
    {
        assert!(
            page.contains(&format!("`{key}`")) || page.contains(&format!("[[{key}]]")),
            "docs/config.md lacks {key}"
        );
    }
}

#[test]
fn a_module_imports_only_from_those_above_it() {
    let page = fs_err::read_to_string(format!("{REPOSITORY}/docs/architecture.md")).unwrap();
    let layers = page
        .lines()
        .filter_map(|line| Some(line.strip_prefix("| `")?.split_once("/` |")?.0))
        .collect_vec();
    let folders = fs_err::read_dir(format!("{REPOSITORY}/src"))
        .unwrap()
        .filter(|entry| entry.as_ref().unwrap().path().is_dir());
    assert_eq!(layers.len(), folders.count());
    let import = regex::Regex::new(r"crate::(?:(\w+)|\{([^;]*)\})").unwrap();
    for (position, layer) in layers.iter().enumerate() {
        for path in files_in(&format!("src/{layer}"), "rs") {
            let source = fs_err::read_to_string(&path).unwrap();
            let imports = import
                .captures_iter(&source)
                .map(|found| found.get(1).or(found.get(2)).unwrap().as_str());
            let from_below = imports
                .flat_map(|names| names.split([',', ' ', ':']))
                .find(|name| layers[position + 1..].contains(name));
            assert_eq!(from_below, None, "{}", path.display());
        }
    }
}

/// The names of the sibling files that a file imports from, directly or through its folder's `mod.rs`.
fn imported_siblings(path: &Path) -> BTreeSet<String> {
    let words = regex::Regex::new(r"\w+").unwrap();
    let reexport = regex::Regex::new(r"use (?:self::)?(\w+)::([^;]*);").unwrap();
    let import = regex::Regex::new(r"\nuse super::([^;]*);").unwrap();
    let parent = fs_err::read_to_string(path.with_file_name("mod.rs")).unwrap_or_default();
    let source = fs_err::read_to_string(path).unwrap();
    let mut siblings = BTreeSet::new();
    for found in import.captures_iter(&source) {
        for name in words.find_iter(&found[1]).map(|word| word.as_str()) {
            let mut reexports = reexport.captures_iter(&parent);
            let home = reexports
                .find(|found| words.find_iter(&found[2]).any(|word| word.as_str() == name));
            siblings.insert(home.map_or_else(|| name.to_owned(), |found| found[1].to_owned()));
        }
    }
    siblings.retain(|name| path.with_file_name(format!("{name}.rs")).exists());
    siblings
}

#[test]
fn no_two_files_of_a_folder_import_each_other() {
    let mut pairs = Vec::new();
    for path in files_in("src", "rs")
        .into_iter()
        .filter(|path| !path.ends_with("mod.rs"))
    {
        let own = path.file_stem().unwrap().to_str().unwrap();
        for sibling in imported_siblings(&path)
            .into_iter()
            .filter(|sibling| own < &**sibling)
        {
            if imported_siblings(&path.with_file_name(format!("{sibling}.rs"))).contains(own) {
                pairs.push(format!("{} and {sibling}.rs", path.display()));
            }
        }
    }
    assert_eq!(pairs, [""; 0]);
}

/// `tests/fixtures/format-1` is never written again: a new format gets a folder of its own.
#[test]
fn a_lock_and_a_site_of_the_first_format_still_open() {
    let sandbox = Sandbox::with_fixture("format-1");
    let hash = "a8847cb232167e2beb779ada9eaada324dfb44b2de5e125757a9858c820b1410";
    let picked = sandbox
        .run(&[
            "pick",
            "demo",
            "--site",
            "site",
            "--torch",
            "2.7.0+cu128",
            "--python-version",
            "3.9",
            "--json",
        ])
        .exits(0)
        .json();
    assert_eq!(picked["picks"][0]["sha256"], hash);

    sandbox.run(&["build", ".", "--strict"]).exits(0);
    let page = sandbox.read("site/cu128-torch2.7/simple/demo/index.html");
    assert!(
        page.contains(hash)
            && page.contains("data-size=\"718\" data-upload-time=\"2025-07-01T10:00:00Z\""),
        "{page}"
    );
}
