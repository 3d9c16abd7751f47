//! `wheelgrid pick`

use std::path::PathBuf;

use itertools::Itertools;
use serde_json::json;

use super::machine::{self, Machine};
use super::{Outcome, Result, output};
use crate::client::Probe;
use crate::client::pick::{self, Libraries, Question, RequirementsFiles};
use crate::hosting::Site;
use crate::install::{FileFormat, InstallPlan, MachinePlans, TorchStep};
use crate::matrix::Tag;
use crate::python::Requirement;
use crate::pytorch::projects;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  wheelgrid pick flash-attn --site https://example.org/wheels/
  wheelgrid pick -r requirements.txt --site ./site
  wheelgrid pick flash-attn --site ./site --format uv > pyproject.toml")]
pub(super) struct Arguments {
    /// Libraries to install, as in flash-attn or "xformers>=0.0.30"
    #[arg(value_name = "REQUIREMENT", required_unless_present = "files")]
    requirements: Vec<Requirement>,
    /// A requirements file. What the site does not have is left to the installer
    #[arg(short = 'r', long = "requirement", value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The URL or folder of a site
    #[arg(long, env = "WHEELGRID_SITE", hide_env_values = true)]
    site: String,
    /// Print the plan as a file for an empty environment, in place of a command
    #[arg(long, conflicts_with = "json")]
    format: Option<FileFormat>,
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
    let files = RequirementsFiles::read(&arguments.files)?;
    let look_at_machine =
        || (!machine.is_elsewhere()).then(|| Probe::run(machine.python.as_deref()));
    let (site, probe) = rayon::join(|| Site::open(&arguments.site), look_at_machine);
    let (site, probe) = (site?, probe.transpose()?);
    let setup = machine.apply(
        probe
            .as_ref()
            .map(|probe| probe.setup.clone())
            .unwrap_or_default(),
    );
    if setup.python.is_none() {
        return Err(
            "these flags describe another machine, so give its --python-version too; \
                    or add --python to take the rest from an interpreter here"
                .into(),
        );
    }
    let mut question = Question {
        named: requirements.clone(),
        files,
        ..Machine::question(&setup, probe.as_ref())
    };
    if arguments.format.is_some() {
        question.describe_an_empty_environment();
    }

    let libraries = Libraries::read(&site, question.projects())?;
    let builds = site.manifest.torch_builds();
    let options = pick::torch_options(&libraries, &question, &builds);
    let mut answer = pick::pick(&libraries, &question, &options, &builds);
    if arguments.format.is_none() {
        answer.add_guard(&site, &question, probe.is_some())?;
    }
    let command = machine.command(&answer, &question, probe.as_ref());
    let outcome = Outcome::findings_if(command.is_none());
    if arguments.json {
        let new_torch = answer.plan.as_ref().and_then(|plan| match plan.torch {
            TorchStep::Install(torch, _) | TorchStep::FromSite(torch) => Some(&torch.version),
            TorchStep::Keep(_) | TorchStep::Absent => None,
        });
        output::json(&json!({
            "environment": question.setup.to_json(),
            "new_torch": new_torch,
            "picks": answer.picks,
            "missing": answer.missing,
            "notes": answer.notes,
            "command": command,
        }))?;
        return Ok(outcome);
    }
    let no_torch = if question.setup.torch.is_none() {
        ", no torch"
    } else {
        ""
    };
    output::say(format!("Environment: {}{no_torch}", question.setup));
    machine::describe(&answer).into_iter().for_each(output::say);
    match (answer.plan, arguments.format) {
        (Some(plan), Some(format)) => output::lines(as_file(plan, &question, format)?.lines())?,
        _ => output::lines(&command)?,
    }
    Ok(outcome)
}

/// The plan, with what the requirements files ask for and the site does not supply.
fn as_file(plan: InstallPlan<'_>, question: &Question, format: FileFormat) -> Result<String> {
    let is_planned = |requirement: &Requirement| {
        projects::is_torch(&requirement.project) && plan.torch.pin().is_some()
            || plan.supplies(&requirement.project)
    };
    let others = question
        .files
        .requirements
        .iter()
        .filter(|requirement| !is_planned(requirement))
        .cloned()
        .collect();
    let tag = Tag {
        system: question.setup.system(),
        python: question.setup.python,
    };
    let mut text = MachinePlans {
        plans: vec![(tag, plan)],
        others,
    }
    .write(format);
    for (origin, line) in &question.files.other_lines {
        if format != FileFormat::Requirements {
            return Err(format!(
                "{origin}: a project file cannot hold this line\n\
                 help: take it out, and add what it names to the project afterwards"
            )
            .into());
        }
        text.extend(["\n", line]);
    }
    Ok(text)
}
