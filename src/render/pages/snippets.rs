//! The titled boxes of commands that the pages show.

use askama::Template;
use serde::Serialize;

use crate::install::{Arguments, Installer, Invocation, RowPlanner, TorchLine};

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Template)]
#[template(path = "pages/snippet.html")]
pub(super) struct Snippet {
    title: String,
    text: String,
    /// It is shown without being asked for.
    open: bool,
}

impl Snippet {
    pub(super) fn closed(title: impl Into<String>, text: String) -> Self {
        Self {
            title: title.into(),
            text,
            open: false,
        }
    }

    pub(super) fn open(title: &str, text: String) -> Self {
        Self {
            open: true,
            ..Self::closed(title, text)
        }
    }
}

pub(super) const TORCH_ALONE: &str = "First, if you do not have this torch";
pub(super) const TORCH_WITH_COMPANIONS: &str = "The same with torchvision and torchaudio";

/// The ways to get a row's torch. There are none for a torch that nobody publishes for it.
pub(super) fn torch_lines(row: &RowPlanner<'_>) -> Vec<Snippet> {
    let [pip, uv] = [Installer::Pip, Installer::Uv].map(Invocation::plain);
    let Some(alone) = row.torch_line(TorchLine::Alone) else {
        return Vec::new();
    };
    let mut snippets = vec![Snippet::open(TORCH_ALONE, alone.install(&pip))];
    if let Some(line) = row.torch_line(TorchLine::WithCompanions) {
        snippets.push(Snippet::closed(TORCH_WITH_COMPANIONS, line.install(&pip)));
    }
    snippets.push(Snippet::closed("The same with uv", alone.install(&uv)));
    snippets
}

/// The commands that install libraries beside the torch that is there.
pub(super) fn commands(arguments: &Arguments, invocation: &Invocation<'_>) -> Vec<Snippet> {
    let install = arguments.install(invocation);
    match invocation.installer {
        Installer::Uv => vec![Snippet::open("uv", install)],
        Installer::Pip => vec![
            Snippet::open("pip", install),
            Snippet::closed(
                "pip, over another build of the same version",
                arguments.install_and_replace(invocation),
            ),
        ],
    }
}

pub(super) const NO_TORCH: &str =
    "These commands never install or change torch. If a library needs torch, install that first.";
pub(super) const UNPUBLISHED_TORCH: &str = "PyTorch is not known to publish this torch for this Python and platform. Go on only if you already have that very build.";

/// What must be said of a row's torch beside its commands.
pub(super) fn torch_caution(row: &RowPlanner<'_>) -> Option<&'static str> {
    if row.torch.is_none() {
        Some(NO_TORCH)
    } else if row.has_unpublished_torch() {
        Some(UNPUBLISHED_TORCH)
    } else {
        None
    }
}
