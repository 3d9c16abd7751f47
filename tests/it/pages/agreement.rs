//! The finder's script puts verdicts together itself. Its answers must be those of Rust.

use itertools::Itertools;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use super::browse;
use crate::harness::world::{extension, pure};
use crate::harness::{Installer, Sandbox, Venv, Wheel, World};

fn answers(site: &str, queries: &[String]) -> Vec<Value> {
    let printed = browse("finder", &["answers", site, &json!(queries).to_string()]);
    serde_json::from_value(printed.json()).unwrap()
}

/// A seeded text that `pattern` matches.
fn matching(pattern: &str, runner: &mut TestRunner) -> String {
    let texts = prop::string::string_regex(pattern).unwrap();
    texts.new_tree(runner).unwrap().current()
}

/// Wheels of every kind of label, tag and requirement, in two sources.
fn seeded_site(runner: &mut TestRunner) -> Sandbox {
    let label = "(\\+(cu126|cu128|cu12|cpu|rocm6\\.4|)(torch2\\.8|torch2\\.9|torch2\\.9\\.0|torch2\\.6|torch2\\.8\\.0andhigher)\
        (|||cxx11abiFALSE|\\.sm120|\\.sm89|\\.avx512)|\\+cu12[68])";
    let tags = "(cp311-cp311|cp312-cp312|cp310-abi3|cp313-cp313t|py3-none)-(linux_x86_64|manylinux_2_28_x86_64|win_amd64)";
    let name = format!("[abc]-[123](rc1){{0,1}}{label}-{tags}\\.whl");
    let requirement =
        "||torch==2\\.9\\.0|torch>=2\\.9|d>=2|d<2 ; sys_platform == 'win32'|e|torchvision";
    let sandbox = Sandbox::new();
    let mut draw = |pattern: &str| matching(pattern, runner);
    for _ in 0..260 {
        let mut wheel = Wheel::new(&draw(&name), "").member("x.dylib", *b"\xcf\xfa\xed\xfe");
        let required = draw(requirement);
        if !required.is_empty() {
            wheel = wheel.header(&format!("Requires-Dist: {required}"));
        }
        sandbox.add_wheel(&draw("first|second"), &wheel);
    }
    for _ in 0..40 {
        let wheel = Wheel::new(&draw(&name.replace("[abc]", "d")), "")
            .member("x.dylib", *b"\xcf\xfa\xed\xfe");
        sandbox.add_wheel("first", &wheel);
    }
    let config = "site-url = 'https://site.example/'\n[[source]]\npath = 'first'\n[[source]]\npath = 'second'\n\
        [[rule]]\nmatch = 'a-3+cu128*'\nyank = 'broken'\n[[rule]]\nmatch = 'b-2*'\narchs = ['sm80', 'sm120']";
    sandbox
        .add_wheel("first", &pure("e-1", ""))
        .write("wheelgrid.toml", config);
    sandbox.run(&["build", "wheelgrid.toml"]).exits(0);
    sandbox
}

/// A machine and some libraries: as the finder's query, and as `pick`'s arguments.
fn seeded_question(runner: &mut TestRunner) -> (String, String) {
    let mut draw = |pattern: &str| matching(pattern, runner);
    let (platform, python) = (draw("linux_x86_64|win_amd64"), draw("3\\.(11|12|13|13t)"));
    let (torch, accel) = (
        draw("2\\.(6\\.0|8\\.0|9\\.0|9\\.1|10\\.0)"),
        draw("cu124|cu126|cu128|cu128|cpu|rocm6\\.4"),
    );
    let gpu = draw("T4|sm89|sm89|sm120|sm120|MI300X");
    let mut query =
        format!("platform={platform}&python={python}&torch={torch}&accel={accel}&gpu={gpu}");
    let mut arguments = format!(
        "--platform {platform} --python-version {python} --torch {torch}+{accel} --gpu {gpu}"
    );
    for library in draw("[abc]|[abc](==[12])?|a b|c a").split(' ') {
        query.extend(["&library=", library]);
        arguments.extend([" ", library]);
    }
    let (in_query, in_arguments) = match &*draw("[0-7]") {
        "0" => ("&abi=cxx98", " --cxx11abi false"),
        "1" => ("&variant=avx512", " --variant avx512"),
        _ => ("", ""),
    };
    (query + in_query, arguments + in_arguments)
}

#[test]
fn the_finders_answer_is_picks_on_seeded_machines() {
    let mut runner = TestRunner::deterministic();
    let sandbox = seeded_site(&mut runner);
    let (queries, arguments): (Vec<_>, Vec<_>) =
        (0..200).map(|_| seeded_question(&mut runner)).unzip();
    let site = format!("file://{}/", sandbox.path("site").display());
    let mut planned = 0;
    for (answer, arguments) in answers(&site, &queries).iter().zip(arguments) {
        let line = format!("pick --site site --json {arguments}");
        let picked = sandbox.run(&line.split(' ').collect_vec()).json();
        let has_command = answer["commands"]["pip"].is_string();
        assert_eq!(
            has_command,
            picked["command"].is_string(),
            "{line}\n{answer:#}\n{picked:#}"
        );
        if !has_command {
            continue;
        }
        planned += 1;
        // A plain dependency comes from the index where there is one, and is then no file of the plan.
        let is_extension = |(url, _): &(String, String)| !url.contains("/e-1-");
        let in_site = |url: &Value| {
            url.as_str()
                .unwrap()
                .split("files/")
                .last()
                .unwrap()
                .split('#')
                .next()
                .unwrap()
                .to_owned()
        };
        let shown = answer["files"]
            .as_array()
            .unwrap()
            .iter()
            .map(|file| (in_site(&file[0]), file[1].to_string()));
        let chosen = picked["picks"]
            .as_array()
            .unwrap()
            .iter()
            .map(|pick| (in_site(&pick["url"]), pick["fit"].to_string()));
        assert_eq!(
            shown.filter(is_extension).collect_vec(),
            chosen.filter(is_extension).collect_vec(),
            "{line}"
        );
    }
    assert!(
        (50..190).contains(&planned),
        "{planned} of 200 machines had a plan"
    );
}

#[test]
fn a_build_for_one_gpu_comes_through_its_variants_index() {
    let world = World::new();
    world.publish_folder(&[extension("ext-1+cu126torch2.9.sm89", &[])], "");
    let query = format!(
        "platform=linux_{}&python=3.{}&torch=2.9.1&accel=cu126&gpu=L4&library=ext",
        std::env::consts::ARCH,
        Venv::python_minor()
    );
    let answers = answers(&format!("{}/site/", world.server.url), &[query]);
    assert_eq!(
        answers[0]["commands"]["pip"],
        world.snippet("cu126-torch2.9-sm89", "pip")
    );
}

#[test]
fn the_finders_commands_are_the_targets_and_they_install_with_their_dependencies() {
    let world = World::new();
    let wheels = [
        extension("ext-2.0+cu126torch2.9", &["other<2", "plain"]),
        extension("other-1.0+cu126torch2.9", &[]),
        extension("other-2.0+cu126torch2.9", &[]),
        extension("other-1.0+cu129torch2.9", &["plain"]),
        pure("plain-1.0", "site"),
    ];
    world.publish_folder(&wheels, "");
    let machine = format!(
        "platform=linux_{}&python=3.{}&torch=2.9.1",
        std::env::consts::ARCH,
        Venv::python_minor()
    );
    let queries = [
        "cu126&library=ext",
        "cu126&library=ext&installer=uv",
        "cu129&library=other",
    ]
    .map(|rest| format!("{machine}&accel={rest}"));
    let answers = answers(&format!("{}/site/", world.server.url), &queries);

    for (installer, command) in [
        (Installer::Pip, &answers[0]["commands"]["pip"]),
        (Installer::Uv, &answers[1]["commands"]["uv"]),
    ] {
        let venv = world.venv_with_torch("2.9.1+cu126");
        venv.shell(installer, command.as_str().unwrap()).exits(0);
        assert_eq!(
            venv.markers(["ext", "other", "plain"]),
            ["ext-2.0+cu126torch2.9", "other-1.0+cu126torch2.9", "site"]
        );
    }
    for title in ["pip", "pip, over another build of the same version"] {
        assert_eq!(
            answers[2]["commands"][title],
            world.snippet("cu129-torch2.9", title)
        );
    }
}
