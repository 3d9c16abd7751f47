//! What the front page holds itself: the choices of its form, and its commands with blanks in them.

use std::collections::BTreeMap;

use serde::Serialize;
use strum::VariantArray;

use crate::compat::Axis;
use crate::install::{Arguments, Installer, Invocation, Shell};
use crate::matrix::Library;
use crate::python::ProjectName;
use crate::pytorch::{Gpu, projects};
use crate::render::pages::Site;
use crate::render::pages::snippets::{self, Snippet};

#[derive(Serialize)]
pub(in crate::render::pages) struct Form<'s> {
    /// The id and the title of each value.
    values: BTreeMap<Axis, Vec<(&'s str, &'s str)>>,
    cards: BTreeMap<String, &'static [&'static str]>,
    /// Whether some build is for a torch with another C++ ABI than PyTorch's own.
    has_other_abis: bool,
    libraries: Vec<&'s ProjectName>,
    /// By installer and shell.
    commands: BTreeMap<&'static str, BTreeMap<Shell, Commands>>,
}

#[derive(Serialize)]
struct Commands {
    torch: Snippet,
    torch_with_companions: Snippet,
    libraries: Vec<Snippet>,
}

impl<'s> Form<'s> {
    pub(in crate::render::pages) fn new(site: &'s Site<'s>) -> Self {
        let matrix = site.matrix;
        let mut values = BTreeMap::new();
        for axis in [
            Axis::Platform,
            Axis::Python,
            Axis::Torch,
            Axis::Accel,
            Axis::Gpu,
            Axis::Variant,
        ] {
            let titled = site
                .axes
                .values(axis)
                .iter()
                .filter(|value| !value.title.is_empty());
            values.insert(
                axis,
                titled.map(|value| (&*value.id, &*value.title)).collect(),
            );
        }
        let mut commands = BTreeMap::<_, BTreeMap<_, _>>::new();
        for &shell in Shell::VARIANTS {
            for (name, invocation) in [
                (
                    "pip",
                    Invocation {
                        shell,
                        ..Invocation::plain(Installer::Pip)
                    },
                ),
                (
                    "uv",
                    Invocation {
                        shell,
                        ..Invocation::plain(Installer::Uv)
                    },
                ),
                ("portable", Invocation::portable(shell)),
            ] {
                commands
                    .entry(name)
                    .or_default()
                    .insert(shell, Commands::with_blanks(&invocation));
            }
        }
        let can_be_asked_for = |library: &&Library<'_>| {
            let has_entries = !library.builds.is_empty() || !library.empty_cells.is_empty();
            has_entries && !projects::comes_with_torch(library.name)
        };
        Self {
            values,
            cards: Gpu::with_names()
                .map(|(gpu, names)| (gpu.to_string(), names))
                .collect(),
            has_other_abis: matrix
                .indexes
                .iter()
                .any(|index| index.target.cxx11abi.is_some()),
            libraries: matrix
                .libraries
                .iter()
                .filter(can_be_asked_for)
                .map(|library| library.name)
                .collect(),
            commands,
        }
    }
}

impl Commands {
    /// Each blank is named for the field of [`Arguments`] whose pieces go there.
    fn with_blanks(invocation: &Invocation<'_>) -> Self {
        let blank = |field: &str| vec![format!("«{field}»")];
        let arguments = Arguments {
            libraries: blank("libraries"),
            torch: blank("torch"),
            options: blank("options"),
            uv_options: blank("uv_options"),
            replaced: blank("replaced"),
        };
        Self {
            torch: Snippet::open(snippets::TORCH_ALONE, arguments.install(invocation)),
            torch_with_companions: Snippet::closed(
                snippets::TORCH_WITH_COMPANIONS,
                arguments.install(invocation),
            ),
            libraries: snippets::commands(&arguments, invocation),
        }
    }
}
