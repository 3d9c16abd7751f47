//! Checks the table of PyTorch's builds with the code that reads it, so a bad row fails the build.

#![allow(dead_code, reason = "the shared files hold more than the check needs")]

#[path = "src/target/accel.rs"]
mod accel;
#[path = "src/python/dotted.rs"]
mod python;
#[path = "src/target/release.rs"]
mod release;

use accel::Accel;

const TABLE: &str = "src/target/torch-builds.tsv";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed={TABLE}");
    if let Err(reason) = release::Release::table(&std::fs::read_to_string(TABLE)?) {
        println!("cargo::error={TABLE}: {reason}");
    }
    Ok(())
}
