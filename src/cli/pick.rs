//! `wheelgrid pick`

use itertools::Itertools;
use serde_json::json;

use super::machine::{self, Machine};
use super::{Outcome, Result, output};
use crate::client::Probe;
use crate::client::pick::{self, Request};
use crate::hosting::Site;
use crate::python::Requirement;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Libraries to install, as in flash-attn or "xformers>=0.0.30"
    #[arg(required = true, value_name = "REQUIREMENT")]
    requirements: Vec<Requirement>,
    /// The URL or folder of a site
    #[arg(long, env = "WHEELGRID_SITE", hide_env_values = true)]
    site: String,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    machine: Machine,
}

pub(super) fn run(arguments: &Arguments) -> Result {
    let Arguments {
        requirements,
        machine,
        ..
    } = arguments;
    if let Some(twice) = requirements
        .iter()
        .map(|requirement| &requirement.project)
        .duplicates()
        .next()
    {
        return Err(format!("{twice} is named twice; join its conditions with a comma").into());
    }
    let read = || -> Result<_> {
        let site = Site::open(&arguments.site)?;
        let requests: Vec<_> = requirements
            .iter()
            .map(|requirement| Request::new(&site, requirement.clone()))
            .try_collect()?;
        Ok((site, requests))
    };
    let (read, probe) = rayon::join(read, || {
        (!machine.is_elsewhere()).then(|| Probe::run(machine.python.as_deref()))
    });
    let ((site, requests), probe) = (read?, probe.transpose()?);
    let setup = machine.apply(
        probe
            .as_ref()
            .map(|probe| probe.setup.clone())
            .unwrap_or_default(),
    );
    if setup.python.is_none() {
        return Err("these flags describe another machine, so give its --python-version too; or add --python to take the rest from an interpreter here".into());
    }
    let setup = machine::assume_platform(&setup);
    let choice = pick::pick(&site, &requests, &setup)?;
    let command = machine.command(&choice, &setup, probe.as_ref());
    if arguments.json {
        let new_torch = choice.new_torch.as_ref().map(|torch| &torch.version);
        output::json(&json!({
            "environment": setup.to_json(),
            "new_torch": new_torch,
            "picks": choice.picks,
            "missing": choice.missing,
            "command": command,
        }))?;
    } else {
        output::say(format!(
            "Environment: {setup}{}",
            if setup.torch.is_none() {
                ", no torch"
            } else {
                ""
            }
        ));
        machine::describe(&choice).into_iter().for_each(output::say);
        output::lines(&command)?;
    }
    Ok(Outcome::findings_if(command.is_none()))
}
