//! A secret in an address is neither published nor printed, and a catalog's text is never obeyed.

use crate::harness::{Run, Sandbox};

const SECRET: &str = "hunter2";

fn wheel(project: &str) -> String {
    format!("{project}-1+cu128torch2.8-cp312-cp312-linux_x86_64.whl")
}

/// The address of `path`, with a secret in each place where hosts take one.
fn secret_addresses(path: &str) -> [String; 5] {
    [
        format!("https://me:{SECRET}@h.example/{path}"),
        format!("https://{SECRET}@h.example/{path}"),
        format!("https://h.example/{path}?key={SECRET}"),
        format!("https://h.example/{path}?download=true&auth={SECRET}"),
        format!("https://h.example/{path}?{SECRET}"),
    ]
}

fn on_github(sandbox: &Sandbox, arguments: &[&str]) -> Run {
    Run::of(sandbox.command(arguments).env("GITHUB_ACTIONS", "true"))
}

#[track_caller]
fn assert_not_printed(run: &Run) {
    assert!(
        !run.stdout.contains(SECRET) && !run.stderr.contains(SECRET),
        "{run:#?}"
    );
}

#[test]
fn a_secret_in_a_catalog_reaches_no_page_and_no_output() {
    for (link, log) in secret_addresses(&wheel("b"))
        .into_iter()
        .zip(secret_addresses("build.log"))
    {
        let sandbox = Sandbox::new();
        let csv = format!(
            "tag,library,status,url,log,size,yanked\n\
             pt28-cu128-cp312,a,ok,https://h.example/{},{log},{log},see {log}\n\
             {log},e,ok,https://h.example/{},,,\n\
             pt28-cu128-cp312,b,ok,{link},,\n\
             pt28-cu128-cp312,c,failed,,{log},\n\
             pt28-cu128-cp312,{log},failed,,,\n",
            wheel("a"),
            wheel("e"),
        );
        let markdown = format!(
            "| Build | File | Log |\n|-|-|-|\n\
             | pt28-cu128-cp312 | [d](https://h.example/{}) | [log]({log}) |\n\
             | pt28-cu128-cp312 | [b]({link}) | <{log}> |\n",
            wheel("d")
        );
        sandbox.write("a.csv", csv).write("a.md", markdown);

        let built = on_github(&sandbox, &["build", "a.csv", "a.md", "--verbose"]);
        assert_not_printed(&built.exits(0).says("invalid-url"));
        for options in [&[][..], &["--json"], &["--explain", "a-1"]] {
            let arguments = [&["list", "a.csv", "a.md"], options].concat();
            assert_not_printed(&on_github(&sandbox, &arguments).exits(0));
        }
        for (path, bytes) in sandbox.files("site") {
            assert!(!String::from_utf8_lossy(&bytes).contains(SECRET), "{path}");
        }
    }
}

#[test]
fn a_secret_in_an_argument_or_the_config_is_refused_and_not_repeated() {
    let sandbox = Sandbox::new();
    sandbox.write("a.txt", wheel("a"));
    for address in secret_addresses("{filename}") {
        let joined = format!("--site-url={address}");
        for arguments in [
            &["build", "a.txt", "--wheel-url", &address][..],
            &["build", "a.txt", &joined],
            &["build", "a.txt", "--host", &address],
            &["build", &address],
            &["schema", &address],
            &["inspect", &address],
            &["init", "--source", &address],
            &[&address],
        ] {
            assert_not_printed(&sandbox.run(arguments).exits(2));
        }
        for config in [
            format!("site-url = '{address}'\n[[source]]\npath = 'a.txt'"),
            format!("[[source]]\npath = 'a.txt'\nwheel-url = '{address}'"),
            format!("[[source]]\nurl = '{address}'"),
            format!("host = '{address}'"),
        ] {
            sandbox.write("wheelgrid.toml", config);
            assert_not_printed(&sandbox.run(&["build", "."]).exits(2));
        }
    }
}

#[test]
fn a_catalog_s_text_is_no_workflow_command() {
    let sandbox = Sandbox::new();
    let csv = format!(
        "tag,library,status,url,yanked\n\
         ::error::obeyed,a,ok,https://h.example/{},\"##[error]obeyed\n::error::obeyed\"\n\
         ##[error]obeyed,a,ok,https://h.example/{},\n\
         pt28-cu128-cp312,a ##[error]obeyed,failed,,\n",
        wheel("a"),
        wheel("b"),
    );
    sandbox.write("::error::obeyed.csv", &csv).write(
        "log.txt",
        "::error::obeyed ##[error]obeyed ModuleNotFoundError: No module named 'flash_attn_2_cuda'",
    );
    let catalog = "::error::obeyed.csv";
    for arguments in [
        &["build", catalog][..],
        &["list", catalog],
        &["list", catalog, "--json"],
        &["list", catalog, "--explain", "a-1"],
        &["doctor", "log.txt"],
        &["doctor", "log.txt", "--json"],
        &["build", "x\n::error::obeyed"],
        &["x\n::error::obeyed"],
    ] {
        let run = on_github(&sandbox, arguments);
        let printed = run.stdout + &run.stderr;
        assert!(printed.contains("obeyed"), "{arguments:?}: {printed}");
        for line in printed.lines() {
            assert!(
                !line.contains("##[") && !line.trim_start().starts_with("::error::"),
                "{arguments:?}: {line}"
            );
        }
    }
}
