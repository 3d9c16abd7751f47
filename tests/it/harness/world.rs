//! A site with stand-ins for PyPI, at `main/`, and for PyTorch's indexes, at `pytorch/`.

use super::{Installer, Run, Sandbox, Server, Venv, Wheel};

/// One host for the site, the wheels, and a stand-in for PyPI.
pub(crate) struct World {
    pub sandbox: Sandbox,
    pub server: Server,
}

impl World {
    /// PyPI has a newer wheel of `ext` and `other`, a newer sdist of `ext`, and torch 2.8.0 and 2.9.0.
    pub(crate) fn new() -> Self {
        let sandbox = Sandbox::new();
        let server = Server::files(&sandbox.path(""));
        let world = Self { sandbox, server };
        for (project, versions) in [
            ("ext", &["9.0"][..]),
            ("other", &["9.0"]),
            ("torch", &["2.8.0", "2.9.0"]),
        ] {
            world.index("main", project, versions, "pypi");
        }
        let page = world.sandbox.read("main/ext/index.html")
            + "<a href='ext-10.0.tar.gz'>ext-10.0.tar.gz</a>";
        world
            .sandbox
            .write("main/ext/index.html", page)
            .write("main/ext/ext-10.0.tar.gz", "");
        world
    }

    /// Writes a project's page and wheels. Each wheel's marker is `origin` and its version.
    pub(crate) fn index(&self, folder: &str, project: &str, versions: &[&str], origin: &str) {
        for version in versions {
            let name = format!("{project}-{version}-py3-none-any.whl");
            self.upload(folder, &Wheel::new(&name, &format!("{origin} {version}")));
        }
    }

    /// Adds a wheel to the index in `folder`.
    pub(crate) fn upload(&self, folder: &str, wheel: &Wheel) {
        let folder = format!("{folder}/{}", wheel.project().replace('_', "-"));
        let page = format!("{folder}/index.html");
        let links = fs_err::read_to_string(self.sandbox.path(&page)).unwrap_or_default();
        let (name, hash) = (&wheel.name, wheel.sha256());
        self.sandbox.add_wheel(&folder, wheel).write(
            &page,
            format!("{links}<a href='{name}#sha256={hash}'>{name}</a>"),
        );
    }

    /// Builds the site from a folder that holds these wheels, with `rules` in its config.
    pub(crate) fn publish_folder(&self, wheels: &[Wheel], rules: &str) -> Run {
        for wheel in wheels {
            self.sandbox.add_wheel("wheels", wheel);
        }
        let config = format!(
            "site-url = '{}/site'\n[[source]]\npath = 'wheels'\n{rules}",
            self.server.url
        );
        self.sandbox
            .write("wheelgrid.toml", config)
            .run(&["build", "wheelgrid.toml"])
            .exits(0)
    }

    /// The text of each command or file on a page of the site, after its title.
    pub(crate) fn snippets(&self, page: &str) -> Vec<(String, String)> {
        let html = self.sandbox.read(&format!("site/{page}"));
        let titled =
            regex::Regex::new("(?s)(?:<summary>([^<]*)</summary>)?<pre>(.*?)</pre>").unwrap();
        let mut snippets = Vec::new();
        for found in titled.captures_iter(&html) {
            let title = found.get(1).map_or("", |title| title.as_str());
            snippets.push((unescape(title), self.on_loopback(&unescape(&found[2]))));
        }
        snippets
    }

    /// The first snippet with this title on a target's page.
    #[track_caller]
    pub(crate) fn snippet(&self, target: &str, title: &str) -> String {
        let mut snippets = self.snippets(&format!("{target}/index.html")).into_iter();
        snippets.find(|(found, _)| found == title).unwrap().1
    }

    /// Runs `pick` in `venv`. What it prints names the stand-in for PyTorch's indexes.
    pub(crate) fn pick(&self, venv: &Venv, installer: Installer, arguments: &str) -> Run {
        let name = if installer == Installer::Uv {
            "uv"
        } else {
            "pip"
        };
        let (wheelgrid, url) = (env!("CARGO_BIN_EXE_wheelgrid"), &self.server.url);
        let mut run = venv.shell(
            installer,
            &format!("{wheelgrid} pick --site {url}/site --installer {name} {arguments}"),
        );
        run.stdout = self.on_loopback(&run.stdout);
        run
    }

    /// Runs the command that `pick` prints.
    #[track_caller]
    pub(crate) fn pick_and_run(&self, venv: &Venv, installer: Installer, arguments: &str) {
        let command = self.pick(venv, installer, arguments).exits(0).stdout;
        venv.shell(installer, &command).exits(0);
    }

    fn on_loopback(&self, text: &str) -> String {
        text.replace(
            "https://download.pytorch.org/whl",
            &format!("{}/pytorch", self.server.url),
        )
    }

    /// Hosts each wheel under its tag, and builds the site from a CSV of them.
    pub(crate) fn publish(&self, wheels: &[(&str, Wheel)], rules: &str) -> String {
        let mut csv = "tag,file,sha256\n".to_owned();
        for (tag, wheel) in wheels {
            self.sandbox.add_wheel(&format!("w/{tag}"), wheel);
            csv.extend([tag, ",", &wheel.name, ",", &wheel.sha256(), "\n"]);
        }
        let url = &self.server.url;
        let config = format!(
            "site-url = '{url}/site'\n[[source]]\npath = 'a.csv'\nwheel-url = '{url}/w/{{tag}}/{{filename}}'\n{rules}"
        );
        self.sandbox
            .write("catalogs/a.csv", csv)
            .write("catalogs/wheelgrid.toml", config)
            .run(&["build"])
            .exits(0)
            .stdout
    }

    pub(crate) fn venv(&self) -> Venv {
        Venv::new(&format!("{}/main/", self.server.url))
    }

    pub(crate) fn venv_with_torch(&self, version: &str) -> Venv {
        let venv = self.venv();
        venv.put(&torch(version, &format!("own {version}")));
        venv
    }

    pub(crate) fn index_option(&self, target: &str) -> String {
        format!(
            "--extra-index-url {}/site/{target}/simple/",
            self.server.url
        )
    }

    pub(crate) fn options(&self, target: &str) -> String {
        format!(
            "{} -c {}/site/{target}/constraints.txt",
            self.index_option(target),
            self.server.url
        )
    }
}

pub(crate) fn ext(version: &str, marker: &str) -> Wheel {
    Wheel::new(&format!("ext-{version}-{}.whl", Venv::tags()), marker)
}

/// A torch as far as installers and the probe can tell. Without a local version it is PyPI's build.
pub(crate) fn torch(version: &str, marker: &str) -> Wheel {
    let build = if version.contains('+') { "" } else { "+cu128" };
    let tags = Venv::tags().replace("linux", "manylinux_2_17");
    Wheel::new(&format!("torch-{version}-{tags}.whl"), marker).member(
        "torch/version.py",
        format!("__version__ = '{version}{build}'\n"),
    )
}

/// A library for this machine that links torch and CUDA 12. Its marker is `name`, as in `ext-1.0`.
pub(crate) fn extension(name: &str, requirements: &[&str]) -> Wheel {
    let mut wheel = Wheel::new(&format!("{name}-{}.whl", Venv::tags()), name).extension();
    for requirement in requirements {
        wheel = wheel.header(&format!("Requires-Dist: {requirement}"));
    }
    wheel
}

/// A pure wheel of `name`, as in `plain-1.0`.
pub(crate) fn pure(name: &str, marker: &str) -> Wheel {
    Wheel::new(&format!("{name}-py3-none-any.whl"), marker)
}

/// The text of some HTML that holds no element.
pub(crate) fn unescape(html: &str) -> String {
    let mut text = String::new();
    for token in html5gum::Tokenizer::new(html).flatten() {
        if let html5gum::Token::String(piece) = token {
            text.push_str(str::from_utf8(&piece).unwrap());
        }
    }
    text
}
