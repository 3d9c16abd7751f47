//! `wheelgrid doctor`

use std::io::{self, BufRead, IsTerminal};
use std::path::PathBuf;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use serde_json::json;

use super::machine::{self, Machine};
use super::{Outcome, Result, output};
use crate::client::doctor::{self, Cause, Finding, Log, LogError};
use crate::client::{Probe, Setup, pick};
use crate::hosting::Site;
use crate::report::Level;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// What pip, uv or Python printed; `-` or a pipe is stdin. With no log, the environment itself is checked
    log: Option<PathBuf>,
    /// The URL or folder of a site, from which to choose the builds that would work
    #[arg(long, env = "WHEELGRID_SITE", hide_env_values = true)]
    site: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    machine: Machine,
}

pub(super) fn run(arguments: &Arguments) -> Result {
    let machine = &arguments.machine;
    let log = read_log(arguments)?;
    let site = arguments.site.as_deref().map(Site::open).transpose()?;
    // A log may come from any machine, so this one is looked at only on request.
    let probe = (log.is_none() || machine.python.is_some())
        .then(|| Probe::run(machine.python.as_deref()))
        .transpose()?;
    let seen = probe
        .as_ref()
        .map(|probe| probe.setup.clone())
        .or_else(|| log.as_ref().map(doctor::setup_shown));
    let setup = machine.apply(seen.unwrap_or_default());
    let (findings, all_clear) = match (&log, &probe) {
        (None, Some(probe)) => (
            doctor::examine(probe, &setup),
            "No installed extension is known not to load.",
        ),
        _ => (
            log.iter()
                .flat_map(|log| doctor::read(log, &setup))
                .collect(),
            "The log shows no error that wheelgrid knows.",
        ),
    };
    let has_error = findings.iter().any(|finding| finding.level == Level::Error);
    let (notes, command) = match &site {
        Some(site) => prescribe(site, &findings, &setup, machine, probe.as_ref())?,
        None => Default::default(),
    };
    if arguments.json {
        output::json(
            &json!({ "environment": setup.to_json(), "findings": findings, "notes": notes, "command": command }),
        )?;
    } else {
        let ending: Vec<_> = (!has_error)
            .then(|| all_clear.to_owned())
            .into_iter()
            .chain(notes)
            .chain(command)
            .collect();
        let gap = (!ending.is_empty()).then(String::new);
        output::lines(
            [format!("Environment: {setup}")]
                .into_iter()
                .chain(findings.iter().flat_map(explain))
                .chain(gap)
                .chain(ending),
        )?;
    }
    Ok(Outcome::findings_if(has_error))
}

fn read_log(arguments: &Arguments) -> Result<Option<Log>> {
    Ok(match &arguments.log {
        Some(path) if path.as_os_str() == "-" => Some(Log::read(io::stdin())?),
        Some(path) => Some(Log::read(fs_err::File::open(path)?)?),
        None if io::stdin().is_terminal()
            || arguments.machine.python.is_some() && is_stdin_idle() =>
        {
            None
        }
        None => match Log::read(io::stdin()) {
            Err(LogError::Empty) => None,
            log => Some(log?),
        },
    })
}

/// A script or CI job may leave stdin open and never write to it.
fn is_stdin_idle() -> bool {
    let (sender, ready) = mpsc::channel();
    thread::spawn(move || sender.send(io::stdin().lock().fill_buf().is_ok()));
    ready.recv_timeout(Duration::from_secs(2)).is_err()
}

/// What the site has for the findings, and the command that installs it.
fn prescribe(
    site: &Site,
    findings: &[Finding],
    setup: &Setup,
    machine: &Machine,
    probe: Option<&Probe>,
) -> Result<(Vec<String>, Option<String>)> {
    let has = |cause| findings.iter().any(|finding| finding.cause == cause);
    if findings.is_empty() {
        return Ok(Default::default());
    }
    let mut lacking = Vec::new();
    if setup.python.is_none() {
        lacking.push("--python-version");
    }
    // A log that names no torch does not show that there is none.
    if setup.torch.is_none() && probe.is_none() && !has(Cause::CpuTorch) {
        lacking.push("--torch");
    }
    if setup.gpu.is_none() && has(Cause::GpuArchMissing) {
        lacking.push("--gpu");
    }
    if !lacking.is_empty() {
        let flags = lacking.join(" and ");
        let note = format!("The log shows too little to choose a build: add {flags}, or --python.");
        return Ok((vec![note], None));
    }
    let mut question = Machine::question(setup, probe);
    let Some(libraries) = doctor::remedy(site, findings, &mut question)? else {
        return Ok(Default::default());
    };
    let builds = site.manifest.torch_builds();
    let options = pick::torch_options(&libraries, &question, &builds);
    let mut answer = pick::pick(&libraries, &question, &options, &builds);
    answer.add_guard(site, &question, probe.is_some())?;
    let command = machine.command(&answer, &question, probe);
    Ok((machine::describe(&answer), command))
}

fn explain(finding: &Finding) -> impl Iterator<Item = String> {
    let heading = format!("{}[{}]: {}", finding.level, finding.cause, finding.message);
    let number = |line: Option<usize>| line.map(|line| line.to_string()).unwrap_or_default();
    let quotes = finding
        .evidence
        .iter()
        .map(move |quote| format!("{:>5} | {}", number(quote.line), quote.text));
    [String::new(), heading]
        .into_iter()
        .chain(quotes)
        .chain([format!("fix: {}", finding.advice)])
}
