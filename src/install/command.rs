//! A plan as a command line for pip or uv.

use std::borrow::Cow;

use serde::Serialize;

use super::{InstallPlan, Supplier, TorchPin, TorchSource, TorchStep};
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
    /// Another build of torch may be installed, which a torch line must then replace.
    pub may_find_torch: bool,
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
            may_find_torch: false,
        }
    }

    fn step<'p>(&self, pieces: impl IntoIterator<Item = &'p String>) -> String {
        let mut step = format!("{} install", self.program);
        step.extend(pieces.into_iter().map(String::as_str));
        step + &self.ending
    }

    /// The command that installs a torch, and with `companions` its torchvision and torchaudio.
    pub(crate) fn torch_line(
        &self,
        torch: &TorchPin<'_>,
        source: &TorchSource,
        with_companions: bool,
    ) -> String {
        let mut pieces = vec![piece(&[torch.requirement(!self.may_find_torch)])];
        if with_companions {
            pieces.extend(
                torch
                    .companions()
                    .map(|(name, version)| piece(&[&format!("{name}=={version}")])),
            );
        }
        if let TorchSource::Index(url) = source {
            pieces.push(piece(&["--index-url", url]));
        }
        self.step(&pieces)
    }
}

/// One argument, quoted so that bash, zsh and PowerShell all pass it on unchanged.
///
/// Names, versions and links need no more than double quotes. A path that holds `$` or the like
/// gets POSIX single quotes, which PowerShell reads alike unless the path holds one itself.
pub(crate) fn quote(argument: &str) -> Cow<'_, str> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_./:%".contains(c);
    // Shells look for `!` in their history, but not for `!=`.
    let has_event = argument
        .split('!')
        .skip(1)
        .any(|after| !after.starts_with('='));
    if !argument.is_empty() && argument.chars().all(is_plain) {
        argument.into()
    } else if !has_event && !argument.contains(['"', '$', '`', '\\']) {
        ["\"", argument, "\""].concat().into()
    } else {
        format!("'{}'", argument.replace('\'', r"'\''")).into()
    }
}

/// Arguments that belong together, each quoted and with a space in front.
fn piece(arguments: &[&str]) -> String {
    let mut piece = String::new();
    for argument in arguments {
        piece.extend([" ", &quote(argument)]);
    }
    piece
}

/// The pieces of a plan's command. The finder's script joins those of several plans, leaving out
/// the pieces that repeat.
#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize)]
pub(crate) struct Arguments {
    pub libraries: Vec<String>,
    /// The pin, and the option that keeps installers from fetching another torch.
    #[serde(skip)]
    pub torch: Vec<String>,
    pub options: Vec<String>,
    pub uv_options: Vec<String>,
    /// The libraries of which another build may be installed, with the options that find them.
    pub replaced: Vec<String>,
}

impl Arguments {
    pub(crate) fn add_requirements_file(&mut self, path: &str) {
        self.libraries.push(piece(&["-r", path]));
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
        format!(
            "{install} && {}",
            invocation.step(self.replaced.iter().chain([&force]))
        )
    }
}

impl InstallPlan<'_> {
    /// `may_be_installed` tells of each project whether some build of it could be there already.
    pub(crate) fn arguments(&self, may_be_installed: impl Fn(&ProjectName) -> bool) -> Arguments {
        let mut arguments = Arguments {
            torch: self.torch_arguments(),
            ..Arguments::default()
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
        let has_index = self.is_through_index || needs_index;
        if let Some(folder) = self.folder
            && has_index
        {
            arguments
                .options
                .push(piece(&["--extra-index-url", &format!("{folder}simple/")]));
            if self.is_through_index {
                arguments
                    .options
                    .push(piece(&["-c", &format!("{folder}constraints.txt")]));
                arguments.replaced.extend_from_slice(&arguments.options);
            }
        }
        self.add_outside_suppliers(&mut arguments, has_index);
        arguments
    }

    fn torch_arguments(&self) -> Vec<String> {
        if matches!(self.torch, TorchStep::FromSite(_) | TorchStep::Absent) {
            return Vec::new();
        }
        let pin = self
            .torch
            .pin()
            .map(|pin| piece(&[pin.requirement(self.is_through_index)]));
        // Torch has no sdist, so with no wheel allowed an installer keeps the one that it finds, or fails.
        pin.into_iter()
            .chain([piece(&["--no-binary", "torch"])])
            .collect()
    }

    fn add_outside_suppliers(&self, arguments: &mut Arguments, has_index: bool) {
        // By default uv stays with the first index that lists a name, even when no file there will do.
        let look_further = ["--index-strategy", "unsafe-first-match"];
        for item in &self.items {
            let project = item.project().as_str();
            match &item.supplier {
                Supplier::PyTorch(version, source) => {
                    arguments
                        .libraries
                        .push(piece(&[&format!("{project}=={version}")]));
                    if let TorchSource::Index(url) = source {
                        Arguments::add_option(&mut arguments.options, &["--extra-index-url", url]);
                        Arguments::add_option(&mut arguments.uv_options, &look_further);
                    }
                }
                &Supplier::PyPi {
                    only_wheels,
                    is_hidden_by_index,
                } => {
                    if only_wheels && !self.is_through_index {
                        arguments.options.push(piece(&["--only-binary", project]));
                    }
                    if is_hidden_by_index && has_index {
                        Arguments::add_option(&mut arguments.uv_options, &look_further);
                    }
                }
                Supplier::File(_) | Supplier::Index(_) | Supplier::Installed => {}
            }
        }
    }

    /// The step that comes first when the plan brings a torch from PyTorch.
    pub(crate) fn torch_step(&self, invocation: &Invocation<'_>) -> Option<String> {
        let TorchStep::Install(torch, source) = &self.torch else {
            return None;
        };
        Some(invocation.torch_line(torch, source, false))
    }
}
