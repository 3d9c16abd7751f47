//! wheelgrid turns catalogs of prebuilt GPU wheels into a static site from which pip and uv
//! install the build that fits the user's PyTorch.
//!
//! Each module imports only from those declared before it. `docs/architecture.md` has the map.

mod python;

mod report;

mod pytorch;

mod label;

mod signs;

mod model;

mod config;

mod formats;

mod inspect;

mod net;

mod lock;

mod sources;

mod compat;

mod resolve;

mod matrix;

mod install;

mod render;

mod publish;

mod hosting;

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
