//! Checks the tables of PyTorch's builds with the code that reads them, so a bad row fails the build.

#![allow(dead_code, reason = "the shared files hold more than the check needs")]

#[path = "src/python"]
mod python {
    mod dotted;
    mod interpreter;
    mod parse_error;
    mod platform;
    mod project;

    pub(crate) use dotted::Dotted;
    pub(crate) use interpreter::Python;
    pub(crate) use parse_error::ParseError;
    pub(crate) use platform::System;
    pub(crate) use project::ProjectName;
}

#[path = "src/pytorch"]
mod pytorch {
    mod accel;
    mod arch;
    pub(crate) mod table;

    use accel::Accel;
    use arch::Arch;
}

use pytorch::table::{self, Companions, TorchBuild};

fn check<Row: std::str::FromStr<Err = python::ParseError>>(path: &str) -> std::io::Result<()> {
    println!("cargo::rerun-if-changed={path}");
    if let Err(reason) = table::rows::<Row>(&std::fs::read_to_string(path)?) {
        println!("cargo::error={path}: {reason}");
    }
    Ok(())
}

fn main() -> std::io::Result<()> {
    check::<TorchBuild>("src/pytorch/torch-builds.tsv")?;
    check::<Companions>("src/pytorch/torch-companions.tsv")
}
