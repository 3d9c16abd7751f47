//! Checks the table of PyTorch's builds with the code that reads it, so a bad row fails the build.

#![allow(dead_code, reason = "the shared files hold more than the check needs")]

#[path = "src/python"]
mod python {
    mod dotted;
    mod parse_error;

    pub(crate) use dotted::Dotted;
    pub(crate) use parse_error::ParseError;
}

#[path = "src/pytorch"]
mod pytorch {
    mod accel;
    mod release;

    use accel::Accel;
    pub(crate) use release::Release;
}

const TABLE: &str = "src/pytorch/torch-builds.tsv";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed={TABLE}");
    if let Err(reason) = pytorch::Release::table(&std::fs::read_to_string(TABLE)?) {
        println!("cargo::error={TABLE}: {reason}");
    }
    Ok(())
}
