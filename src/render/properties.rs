//! What holds of every site, tried on seeded catalogs.

use std::sync::Arc;

use itertools::Itertools;
use proptest::prelude::*;

use crate::compat::Environment;
use crate::config::{Overrides, Settings};
use crate::matrix::{Matrix, admission};
use crate::model::{Catalog, Contents, Context, Listing, Sha256, SourceId};
use crate::report::{Origin, Report};

/// Rules that widen, and variants that spell parts of other targets' names.
const CONFIG: &str = r#"
source = [{ path = "." }]
rule = [
    { match = "a-3*", variant = "nightly" },
    { match = "b-3*", variant = "torch2.8" },
    { match = "c-3*", variant = "cxx98" },
    { match = "c-2*", accel = "cuda12" },
    { match = "b-2*", torch = ">=2.8" },
]
"#;

const NAME: &str = "(a|b|c|torch|torchvision|filelock)-[1-3]\\.8\
    (\\+(cu12|cu126|cu128|cpu|rocm|x)(torch2\\.[689](andhigher|\\.0\\.dev20250101)?|torch25\\.09)?\
    (cxx11abiTRUE|cxx11abiFALSE)?(\\.sm89|\\.avx2)?)?-(cp311-cp311|cp39-abi3|py3-none)-\
    (any|linux_x86_64|linux_aarch64|win_amd64|macosx_11_0_arm64)\\.whl";

fn contents() -> impl Strategy<Value = Contents> {
    let runtimes = prop::sample::subsequence(vec![12, 13], 0..=2);
    (any::<[bool; 2]>(), runtimes).prop_map(|([links_torch, is_stable], cuda_runtimes)| Contents {
        native: true,
        links_torch: Some(links_torch),
        stable_abi: links_torch && is_stable,
        uses_accel: Some(!cuda_runtimes.is_empty()),
        cuda_runtimes,
        ..Contents::default()
    })
}

fn listing() -> impl Strategy<Value = Listing> {
    let folder = "v1|v2|cu128-torch2\\.9|torch2\\.6";
    (NAME, folder, prop::option::of(contents()), any::<bool>()).prop_map(
        |(name, folder, contents, is_local)| {
            let context = Context::new(SourceId(0), Origin::file("catalog"));
            let mut listing = Listing::new(context, name.parse().unwrap(), None);
            if is_local {
                listing.local = Some(std::path::Path::new(&name).into());
                listing.folder = Some(folder.into());
                listing.file.sha256 = Some(Sha256::of(name.as_bytes()));
                listing.file.size = Some(1);
            } else {
                listing.link = format!("https://h.example/{folder}/{name}").parse().ok();
            }
            listing.file.contents = contents.map(Arc::new);
            listing
        },
    )
}

fn settings() -> Settings {
    let folder = tempfile::tempdir().unwrap();
    fs_err::write(folder.path().join("wheelgrid.toml"), CONFIG).unwrap();
    Settings::resolve(&[folder.path().into()], Overrides::default()).unwrap()
}

proptest! {
    #![proptest_config(crate::seeded(200))]

    #[test]
    fn every_indexed_wheel_fits_its_target(wheels in prop::collection::vec(listing(), 1..16)) {
        let (catalog, settings) = (Catalog { wheels, ..Catalog::default() }, settings());
        let matrix = Matrix::new(&catalog, &settings, &mut Report::default());
        for build in matrix.builds.iter().filter(|build| build.is_published()) {
            prop_assert!(!build.indexes.is_empty(), "{} is in no index", build.name());
            for index in &matrix.indexes {
                let is_in = build.indexes.contains(&index.id);
                let place = format!("{} in {}", build.name(), index.name);
                prop_assert_eq!(admission(&matrix, build, index).is_ok(), is_in, "{}", place);
                let machines = Environment::of_target(&index.target, build.name().tags.system());
                prop_assert!(!is_in || build.candidate().fit(&machines).is_proven(), "{}", place);
            }
        }
    }

    #[test]
    fn no_two_outputs_share_a_path(wheels in prop::collection::vec(listing(), 1..40)) {
        let (catalog, settings) = (Catalog { wheels, ..Catalog::default() }, settings());
        let matrix = Matrix::new(&catalog, &settings, &mut Report::default());
        let files = super::site(&matrix, &mut Report::default());
        let repeated = files.iter().map(|file| &file.path).duplicates().collect_vec();
        prop_assert!(repeated.is_empty(), "{:?}", repeated);
    }
}
