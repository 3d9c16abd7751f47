//! The titled boxes of commands that the pages show.

use askama::Template;
use serde::Serialize;

use crate::install::{Arguments, Installer, Invocation, RowPlanner};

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

    fn open(title: &str, text: String) -> Self {
        Self {
            open: true,
            ..Self::closed(title, text)
        }
    }
}

/// The ways to get a row's torch. There are none for a torch that nobody publishes for it.
pub(super) fn torch_lines(row: &RowPlanner<'_>) -> Vec<Snippet> {
    let [pip, uv] = [Installer::Pip, Installer::Uv].map(Invocation::plain);
    let alone = row
        .torch_line(&pip, false)
        .map(|line| Snippet::open("First, if you do not have this torch", line));
    let others = [
        (
            "The same with torchvision and torchaudio",
            row.torch_line(&pip, true),
        ),
        ("The same with uv", row.torch_line(&uv, false)),
    ];
    let others = others
        .into_iter()
        .filter_map(|(title, line)| Some(Snippet::closed(title, line?)));
    alone.into_iter().chain(others).collect()
}

/// The commands that install libraries beside the torch that is there.
pub(super) fn commands(arguments: &Arguments) -> Vec<Snippet> {
    let [pip, uv] = [Installer::Pip, Installer::Uv].map(Invocation::plain);
    vec![
        Snippet::open("pip", arguments.install(&pip)),
        Snippet::closed("uv", arguments.install(&uv)),
        Snippet::closed(
            "pip, over another build of the same version",
            arguments.install_and_replace(&pip),
        ),
    ]
}

/// What must be said of a row's torch beside its commands.
pub(super) fn torch_caution(row: &RowPlanner<'_>) -> Option<&'static str> {
    if row.torch.is_none() {
        return Some(
            "These commands never install or change torch. If a library needs torch, install that first.",
        );
    }
    if row.plan_for_empty_environment(&[]).is_some() {
        return None;
    }
    Some(
        "These are for a torch that PyTorch is not known to publish for this Python and platform. Use them only if you already have that very build.",
    )
}
