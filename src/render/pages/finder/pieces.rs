//! The pieces of a command for each way in which a library can be supplied. Each is written from a
//! plan of that one library, with a blank for what depends on the machine.

use serde::Serialize;

use crate::install::{Address, Arguments, Hashed, InstallPlan, Item, Offer, Supplier, TorchStep};
use crate::matrix::{Build, Library};
use crate::python::ProjectName;

/// Blanks that are quoted as the URLs that will stand there are.
const FOLDER: &str = "https://this-target.invalid/";
const FILE: &str = "https://this-file.invalid/";

#[derive(Serialize)]
pub(super) struct Pieces {
    by_name: Arguments,
    by_url: Arguments,
    /// For a plain dependency that the machine's index has.
    from_index: Arguments,
    /// Beside another torch than PyPI's, and beside PyPI's. None where PyPI must not supply it.
    from_pypi: [Option<Arguments>; 2],
}

impl Pieces {
    /// `build` is any of the library's.
    pub(super) fn new(library: &Library<'_>, build: &Build<'_>) -> Self {
        let offer = Offer {
            candidate: build.candidate(),
            url: Hashed(Address::Resolved(FILE), None),
            size: None,
            source: "",
            requires: &[],
            is_indexed: true,
            requires_torch: false,
            requires_from_pypi: false,
        };
        let of = |supplier| arguments(library.name, supplier, false);
        let from_pypi = [false, true].map(|has_pypi_torch| {
            let only_wheels = library.fallback.beside(has_pypi_torch).only_wheels()?;
            Some(of(Supplier::PyPi { only_wheels }))
        });
        Self {
            by_name: arguments(library.name, Supplier::File(offer), true),
            by_url: of(Supplier::File(offer)),
            from_index: of(Supplier::Index(offer)),
            from_pypi,
        }
    }
}

pub(super) fn arguments(
    project: &ProjectName,
    supplier: Supplier<'_>,
    is_through_index: bool,
) -> Arguments {
    let items = vec![Item {
        requirement: project.clone().into(),
        required_by: None,
        supplier,
    }];
    let plan = InstallPlan {
        torch: TorchStep::Absent,
        items,
        folder: Some(FOLDER),
        is_through_index,
    };
    plan.arguments(|_| true)
}
