//! `wheelgrid doctor`

use std::io;
use std::path::PathBuf;

use itertools::Itertools;
use serde_json::json;

use super::{Outcome, Result, output};
use crate::client::doctor::{self, Diagnosis, Finding, Log, Setup};
use crate::python::System;
use crate::report::Level;

#[derive(clap::Args)]
pub(super) struct Args {
    /// What pip, uv or Python printed; `-` reads stdin
    log: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: &Args) -> Result {
    let log =
        if args.log.as_os_str() == "-" { Log::read(io::stdin())? } else { Log::read(fs_err::File::open(&args.log)?)? };
    let Diagnosis { setup, findings } = doctor::read(&log);
    if args.json {
        output::json(&json!({ "environment": environment(&setup), "findings": findings }))?;
    } else {
        let verdict =
            (!findings.iter().any(is_error)).then(|| "The log shows no cause that wheelgrid knows.".to_owned());
        output::lines([describe(&setup)].into_iter().chain(findings.iter().flat_map(explain)).chain(verdict))?;
    }
    Ok(Outcome::findings_if(findings.iter().any(is_error)))
}

fn is_error(finding: &Finding) -> bool {
    finding.level == Level::Error
}

fn environment(setup: &Setup) -> serde_json::Value {
    json!({
        "python": setup.python,
        "torch": setup.torch.as_ref().map(|torch| torch.version.clone().without_local().to_string()),
        "accel": setup.accel(),
        "platform": setup.os.zip(setup.cpu).map(|(os, cpu)| System { os, cpu }),
        "gpu": setup.gpu,
    })
}

fn describe(setup: &Setup) -> String {
    let parts = [
        setup.python.map(|python| format!("Python {python}")),
        setup.torch.as_ref().map(|torch| format!("torch {}", torch.version)),
        setup.accel().map(crate::target::Accel::title),
        setup.os.zip(setup.cpu).map(|(os, cpu)| System { os, cpu }.title()),
        setup.baseline.map(|baseline| baseline.to_string()),
        setup.gpu.as_ref().map(|gpu| format!("GPU {gpu}")),
    ];
    format!("Environment: {}", parts.into_iter().flatten().pad_using(1, |_| "not shown".into()).join(", "))
}

fn explain(finding: &Finding) -> impl Iterator<Item = String> {
    let heading = format!("{}[{}]: {}", finding.level, finding.cause, finding.message);
    let quotes = finding.evidence.iter().map(|quote| format!("{:>5} | {}", quote.line, quote.text));
    [String::new(), heading].into_iter().chain(quotes).chain([format!("fix: {}", finding.advice)])
}
