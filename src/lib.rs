//! wheelgrid turns catalogs of prebuilt GPU wheels into a static site from which pip and uv
//! install the build that fits the user's PyTorch.
//!
//! Each module imports only from those declared before it. `docs/architecture.md` has the map.

/// Stores each type as the text that its `Display` writes and its `FromStr` reads.
macro_rules! serde_as_text {
    ($($type:ty),*) => {$(
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                compact_str::CompactString::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }
    )*};
}

mod python;

mod report;

mod target;

mod model;

mod config;

mod formats;

mod inspect;

mod net;

mod lock;

mod sources;

mod matrix;

mod render;

mod publish;

mod client;

mod cli;

#[cfg(fuzzing)]
pub mod fuzz;

pub use cli::run;

/// Property tests try the same cases on every run.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    }
}
