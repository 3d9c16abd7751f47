//! A plan as a command line for pip or uv.

use std::borrow::Cow;

use serde::Serialize;

use super::{InstallPlan, Shell, Supplier, TorchPin, TorchSource, TorchStep, quote};
use crate::python::ProjectName;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Installer {
    Pip,
    Uv,
}

/// How an installer is called.
pub(crate) struct Invocation<'a> {
    pub installer: Installer,
    /// What comes before `install`: `pip`, `uv pip`, `python -m pip`.
    pub program: Cow<'a, str>,
    /// What ends every step, with its leading space.
    pub ending: String,
    pub shell: Shell,
}

/// The forms of the command that installs a torch.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum TorchLine {
    /// For an environment that has no torch.
    Short,
    /// It also replaces another build of the same release.
    Alone,
    /// The same, with its torchvision and torchaudio.
    WithCompanions,
}

impl Invocation<'_> {
    /// For the active environment.
    pub(crate) fn plain(installer: Installer) -> Self {
        let program = match installer {
            Installer::Pip => "pip",
            Installer::Uv => "uv pip",
        };
        Self {
            installer,
            program: program.into(),
            ending: String::new(),
            shell: Shell::Posix,
        }
    }

    /// For pip in a portable Python, which is never on the `PATH`.
    pub(crate) fn portable(shell: Shell) -> Self {
        Self {
            program: format!("{} -m pip", shell.portable_python()).into(),
            shell,
            ..Self::plain(Installer::Pip)
        }
    }

    fn step<'p>(&'p self, pieces: impl IntoIterator<Item = &'p String>) -> String {
        let mut parts = vec![&*self.program, " install"];
        parts.extend(pieces.into_iter().map(String::as_str));
        parts.push(&self.ending);
        parts.concat()
    }
}

/// Arguments that belong together, each quoted and with a space in front.
fn piece(arguments: &[&str]) -> String {
    let length: usize = arguments.iter().map(|argument| argument.len() + 3).sum();
    let mut piece = String::with_capacity(length);
    for argument in arguments {
        piece.extend([" ", &quote(argument)]);
    }
    piece
}

/// The pieces of a plan's command. The finder's script joins those of several plans, leaving out
/// the pieces that repeat.
#[serde_with::apply(Vec => #[serde(skip_serializing_if = "Vec::is_empty")])]
#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize)]
pub(crate) struct Arguments {
    pub libraries: Vec<String>,
    /// The pin, and the option that keeps installers from fetching another torch.
    pub torch: Vec<String>,
    pub options: Vec<String>,
    pub uv_options: Vec<String>,
    /// The libraries of which another build may be installed, with the options that find them.
    pub replaced: Vec<String>,
}

impl Arguments {
    pub(crate) fn of_torch(torch: &TorchPin<'_>, source: &TorchSource, line: TorchLine) -> Self {
        let mut arguments = Self::default();
        arguments
            .libraries
            .push(piece(&[torch.requirement(line == TorchLine::Short)]));
        if line == TorchLine::WithCompanions {
            for (name, version) in torch.companions() {
                arguments
                    .libraries
                    .push(piece(&[&format!("{name}=={version}")]));
            }
        }
        if let TorchSource::Index(url) = source {
            arguments.options.push(piece(&["--index-url", url]));
        }
        arguments
    }

    /// Those that keep the installed torch, which must meet `requirement`.
    pub(crate) fn keeping_torch(requirement: Option<&str>) -> Self {
        let mut torch = Vec::from_iter(requirement.map(|requirement| piece(&[requirement])));
        // Torch has no sdist, so with no wheel allowed an installer keeps the one that it finds, or fails.
        torch.push(piece(&["--no-binary", "torch"]));
        Self {
            torch,
            ..Self::default()
        }
    }

    pub(crate) fn add_requirements_file(&mut self, path: &str) {
        self.libraries.push(piece(&["-r", path]));
    }

    pub(crate) fn add_index(&mut self, url: &str) {
        Self::add_option(&mut self.options, &["--extra-index-url", url]);
        // By default uv stays with the first index that lists a name, even when no file there will do.
        Self::add_option(
            &mut self.uv_options,
            &["--index-strategy", "unsafe-first-match"],
        );
    }

    /// `folder` is the URL of a target's folder.
    pub(crate) fn add_constraints(&mut self, folder: &str) {
        Self::add_option(
            &mut self.options,
            &["-c", &format!("{folder}constraints.txt")],
        );
    }

    fn add_option(options: &mut Vec<String>, arguments: &[&str]) {
        let piece = piece(arguments);
        if !options.contains(&piece) {
            options.push(piece);
        }
    }

    /// The step that installs. uv also replaces other builds in it.
    pub(crate) fn install(&self, invocation: &Invocation<'_>) -> String {
        let uv_options = match invocation.installer {
            Installer::Pip => &[][..],
            Installer::Uv => &self.uv_options,
        };
        invocation.step(
            [&self.libraries[..], &self.torch, &self.options, uv_options]
                .into_iter()
                .flatten(),
        )
    }

    /// pip keeps an installed build whose version is the same, so it needs a second step. That comes
    /// last, so that a conflict stops the command before it has changed anything.
    pub(crate) fn install_and_replace(&self, invocation: &Invocation<'_>) -> String {
        let install = self.install(invocation);
        if invocation.installer == Installer::Uv || self.replaced.is_empty() {
            return install;
        }
        let force = piece(&["--force-reinstall", "--no-deps"]);
        let replace = invocation.step(self.replaced.iter().chain([&force]));
        invocation.shell.chain(&install, &replace)
    }
}

impl InstallPlan<'_> {
    /// `may_be_installed` tells of each project whether some build of it could be there already.
    pub(crate) fn arguments(&self, may_be_installed: impl Fn(&ProjectName) -> bool) -> Arguments {
        let mut arguments = match self.torch {
            TorchStep::FromSite(_) | TorchStep::Absent => Arguments::default(),
            TorchStep::Keep(_) | TorchStep::Install(..) => {
                let pin = self.torch.pin();
                Arguments::keeping_torch(pin.map(|pin| pin.requirement(self.is_through_index)))
            }
        };
        for (item, offer) in self.files() {
            let library = if self.is_through_index {
                piece(&[item.project().as_str()])
            } else {
                piece(&[&format!("{} @ {}", item.name_with_extras(), offer.url)])
            };
            if may_be_installed(item.project()) {
                // uv keeps a wheel that was replaced at its URL, unless it is told otherwise.
                arguments
                    .uv_options
                    .push(piece(&["--reinstall-package", item.project().as_str()]));
                arguments.replaced.push(library.clone());
            }
            arguments.libraries.push(library);
        }
        let needs_index = self
            .items
            .iter()
            .any(|item| matches!(item.supplier, Supplier::Index(_)));
        if let Some(folder) = self.folder {
            if self.is_through_index || needs_index {
                arguments.add_index(&format!("{folder}simple/"));
            }
            if self.is_through_index {
                arguments.add_constraints(folder);
                arguments.replaced.extend_from_slice(&arguments.options);
            }
        }
        self.add_outside_suppliers(&mut arguments);
        arguments
    }

    fn add_outside_suppliers(&self, arguments: &mut Arguments) {
        for item in &self.items {
            let project = item.project().as_str();
            match &item.supplier {
                Supplier::PyTorch(version, source) => {
                    arguments
                        .libraries
                        .push(piece(&[&format!("{project}=={version}")]));
                    if let TorchSource::Index(url) = source {
                        arguments.add_index(url);
                    }
                }
                Supplier::PyPi { only_wheels: true } if !self.is_through_index => {
                    arguments.options.push(piece(&["--only-binary", project]));
                }
                _ => {}
            }
        }
    }

    /// The step that comes first when the plan brings a torch from PyTorch.
    pub(crate) fn torch_step(&self, line: TorchLine) -> Option<Arguments> {
        let TorchStep::Install(torch, source) = &self.torch else {
            return None;
        };
        Some(Arguments::of_torch(torch, source, line))
    }
}
