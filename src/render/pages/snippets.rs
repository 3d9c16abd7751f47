//! The ways to install some libraries for one tag: pip, uv, requirements.txt and pyproject.toml.
//!
//! The finder's script gets these same texts with blanks in them, so they are written only here.

use askama::Template;
use itertools::Itertools;
use serde::Serialize;

use crate::install::command::{self, TorchPin, TorchSource, quote};
use crate::matrix::Build;
use crate::pytorch::{Coverage, Gpu};

/// One library to install.
pub(super) struct Wanted<'a> {
    pub project: &'a str,
    pub version: &'a str,
    /// Its hashed URL, which only a recipe without a folder uses.
    pub url: String,
}

pub(super) struct Recipe<'a> {
    /// The URL of the target's folder. None where markers cannot pick the file, and its URL must.
    pub folder: Option<String>,
    pub torch: Option<&'a TorchPin>,
    pub libraries: Vec<Wanted<'a>>,
    /// Put around the text of each library, for the script to repeat.
    pub brackets: [&'a str; 2],
}

#[derive(Serialize, Template)]
#[template(path = "pages/snippet.html")]
pub(super) struct Snippet {
    title: &'static str,
    text: String,
    /// It is shown without being asked for.
    open: bool,
}

impl Recipe<'_> {
    pub(super) fn snippets(&self) -> Vec<Snippet> {
        let requirements = self.each(|wanted| format!(" {}", quote(&self.requirement(wanted))));
        let install = |verb, torch| {
            command::with_options(
                format!("{verb}{requirements}"),
                torch,
                self.folder.as_deref(),
            )
        };
        let torch_line = |installer| self.torch.and_then(|torch| torch.install(installer));
        let snippets = [
            (
                "First, if you do not have this torch",
                torch_line("pip"),
                true,
            ),
            ("pip", Some(install("pip install", self.torch)), true),
            (
                "uv",
                Some(
                    torch_line("uv pip")
                        .into_iter()
                        .chain([install("uv pip install", self.torch)])
                        .join("\n"),
                ),
                false,
            ),
            ("requirements.txt", Some(self.requirements_txt()), false),
            ("pyproject.toml for uv", Some(self.uv_project()), false),
            (
                "pyproject.toml for Poetry",
                Some(self.poetry_project()),
                false,
            ),
            (
                "pip, over another build of the same version",
                Some(install("pip install --force-reinstall --no-deps", None)),
                false,
            ),
        ];
        snippets
            .into_iter()
            .filter_map(|(title, text, open)| {
                Some(Snippet {
                    title,
                    text: text?.trim_end().to_owned(),
                    open,
                })
            })
            .collect()
    }

    fn each(&self, text: impl Fn(&Wanted<'_>) -> String) -> String {
        let [open, close] = self.brackets;
        self.libraries
            .iter()
            .map(|wanted| format!("{open}{}{close}", text(wanted)))
            .join("")
    }

    fn requirement(&self, wanted: &Wanted<'_>) -> String {
        if self.folder.is_some() {
            wanted.project.to_owned()
        } else {
            format!("{} @ {}", wanted.project, wanted.url)
        }
    }

    fn torch_index(&self) -> Option<&str> {
        if let TorchSource::Index(url) = &self.torch?.source {
            Some(url)
        } else {
            None
        }
    }

    /// The indexes that a project file must declare, by name.
    fn indexes(&self) -> impl Iterator<Item = (&'static str, String)> {
        let ours = self
            .folder
            .iter()
            .map(|folder| ("wheelgrid", format!("{folder}simple/")));
        ours.chain(self.torch_index().map(|url| ("pytorch", url.to_owned())))
    }

    fn requirements_txt(&self) -> String {
        let options = self
            .indexes()
            .map(|(_, url)| format!("--extra-index-url {url}\n"));
        let constraints = self
            .folder
            .iter()
            .map(|folder| format!("-c {folder}constraints.txt\n"));
        let torch = self.torch.map(|torch| torch.requirement() + "\n");
        options.chain(constraints).chain(torch).join("")
            + &self.each(|wanted| self.requirement(wanted) + "\n")
    }

    /// A lock is made for every platform, so it names the version: the newest may not exist here.
    fn uv_project(&self) -> String {
        let pinned = |wanted: &Wanted<'_>| {
            if self.folder.is_some() {
                format!("{}=={}", wanted.project, wanted.version)
            } else {
                self.requirement(wanted)
            }
        };
        let torch = self
            .torch
            .map(|torch| format!("    \"{}\",\n", torch.requirement()))
            .unwrap_or_default();
        let mut text = format!(
            "[project]\nname = \"app\"\nversion = \"0.1.0\"\ndependencies = [\n{}{torch}]\n",
            self.each(|wanted| format!("    \"{}\",\n", pinned(wanted)))
        );
        if self.indexes().next().is_some() {
            text += "\n[tool.uv.sources]\n";
        }
        if self.folder.is_some() {
            text +=
                &self.each(|wanted| format!("{} = {{ index = \"wheelgrid\" }}\n", wanted.project));
        }
        if self.torch_index().is_some() {
            text += "torch = { index = \"pytorch\" }\n";
        }
        text + &self
            .indexes()
            .map(|(name, url)| {
                format!(
                    "\n[[tool.uv.index]]\nname = \"{name}\"\nurl = \"{url}\"\nexplicit = true\n"
                )
            })
            .join("")
    }

    fn poetry_project(&self) -> String {
        let libraries = self.each(
            |Wanted {
                 project,
                 version,
                 url,
             }| match self.folder {
                Some(_) => {
                    format!("{project} = {{ version = \"{version}\", source = \"wheelgrid\" }}\n")
                }
                None => format!("{project} = {{ url = \"{url}\" }}\n"),
            },
        );
        let source = if self.torch_index().is_some() {
            ", source = \"pytorch\""
        } else {
            ""
        };
        let torch = self
            .torch
            .map(|torch| format!("torch = {{ version = \"{}\"{source} }}\n", torch.version))
            .unwrap_or_default();
        let sources = self
            .indexes()
            .map(|(name, url)| {
                format!("\n[[tool.poetry.source]]\nname = \"{name}\"\nurl = \"{url}\"\npriority = \"explicit\"\n")
            })
            .join("");
        format!("[tool.poetry.dependencies]\n{libraries}{torch}{sources}")
    }
}

/// What must be said beside any command that installs this build.
pub(super) fn cautions(build: &Build<'_>) -> Vec<String> {
    let (needs, mut cautions) = (&build.needs, Vec::new());
    let code = needs.gpu_pieces();
    if !code.is_empty() && Gpu::named().any(|gpu| gpu.coverage(&code) != Coverage::All) {
        cautions.push(format!(
            "for some GPUs only ({})",
            code.iter().flatten().sorted().dedup().format(", ")
        ));
    }
    cautions.extend(
        crate::compat::open_questions(needs)
            .iter()
            .map(ToString::to_string),
    );
    cautions
}

/// What must be said beside any command that names this torch.
pub(super) fn torch_caution(pin: Option<&TorchPin>) -> Option<&'static str> {
    pin.filter(|pin| pin.source == TorchSource::Elsewhere)
        .map(|_| "These are for a torch that PyTorch is not known to publish. Use them only if you already have that very build.")
}
