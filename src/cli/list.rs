//! `wheelgrid list`

use std::borrow::Cow;

use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;

use super::{Inputs, Outcome, Result, explain, output};
use crate::config::Overrides;
use crate::matrix::{Build, Matrix};
use crate::model::{Context, Facts, Gap, Kernel, Link, Provenance, Sha256, Status};
use crate::python::{Dotted, ProjectName};
use crate::pytorch::{Accel, Arch, Torch, Variant};
use crate::report::{Level, Report};

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    inputs: Inputs,
    /// Print JSON: one object for each URL, and for each failed or skipped cell
    #[arg(long)]
    json: bool,
    /// Explain the wheels whose file name or URL holds this text: each fact, its evidence, and their targets
    #[arg(long, value_name = "WHEEL", conflicts_with = "json")]
    explain: Option<String>,
}

pub(super) fn run(
    Arguments {
        inputs,
        json,
        explain,
    }: Arguments,
) -> Result {
    let settings = inputs.settings(Overrides::default())?;
    let mut report = Report::default();
    let catalog = inputs.read(&settings, &mut report)?;
    let matrix = Matrix::new(&catalog, &settings, &mut report);
    if let Some(wanted) = explain {
        return explain::run(&matrix, &wanted);
    }
    output::report(&report, inputs.verbose);
    let wheels = matrix
        .builds
        .par_iter()
        .map(|build| Record::of_wheel(&matrix, build));
    let gaps = catalog
        .gaps
        .par_iter()
        .map(|gap| Record::of_gap(&matrix, gap));
    let records = wheels.chain(gaps).chain(
        catalog
            .kernels
            .par_iter()
            .map(|kernel| Record::of_kernel(&matrix, kernel)),
    );
    if json {
        output::json_array(records)?;
    } else {
        let mut rows = vec![["FILE", "ACCEL", "TORCH", "FROM", "TARGETS"].map(str::to_owned)];
        rows.par_extend(records.map(|record| record.row()));
        output::lines(output::aligned(&rows))?;
    }
    Ok(Outcome::findings_if(report.has(Level::Error)))
}

/// Unknown is `null`.
#[derive(Serialize)]
struct Record<'a> {
    kind: &'static str,
    filename: Option<&'a str>,
    url: Option<&'a Link>,
    project: &'a ProjectName,
    version: Option<Cow<'a, str>>,
    status: Status,
    tag: Option<&'a str>,
    source: &'a str,
    origin: String,
    accel: Option<Accel>,
    torch: Option<Torch>,
    /// Known to load without torch, or with any.
    torch_free: bool,
    cxx11abi: Option<bool>,
    /// Machine code only; `ptx` has what the driver can compile.
    archs: Option<Vec<Arch>>,
    ptx: Option<Vec<Arch>>,
    variant: Option<Variant>,
    glibc: Option<Dotted>,
    evidence: Provenance,
    targets: Vec<&'a str>,
    withheld: Option<String>,
    yanked: Option<&'a str>,
    sha256: Option<Sha256>,
    size: Option<u64>,
    log: Option<&'a Link>,
}

impl<'a> Record<'a> {
    fn new(
        matrix: &Matrix<'a>,
        project: &'a ProjectName,
        context: &'a Context,
        facts: &Facts,
    ) -> Self {
        let (ptx, archs): (Vec<_>, _) = facts
            .archs()
            .into_iter()
            .cloned()
            .partition(|arch| matches!(arch, Arch::Ptx(..)));
        let is_known = !facts.gpu_code.is_empty();
        Self {
            kind: "wheel",
            filename: None,
            url: None,
            project,
            version: None,
            status: Status::Built,
            tag: context.tag.as_deref(),
            source: matrix.source_name(context.source),
            origin: context.origin.to_string(),
            accel: facts.accel,
            torch: facts.torch,
            torch_free: facts.torch_free,
            cxx11abi: facts.cxx11abi,
            archs: is_known.then_some(archs),
            ptx: Some(ptx).filter(|ptx| !ptx.is_empty()),
            variant: Some(facts.variant.clone()).filter(|variant| !variant.is_empty()),
            glibc: facts.glibc,
            evidence: Provenance::default(),
            targets: Vec::new(),
            withheld: None,
            yanked: None,
            sha256: None,
            size: None,
            log: context.audit.as_ref().and_then(|audit| audit.log.as_ref()),
        }
    }

    fn of_wheel(matrix: &'a Matrix<'a>, build: &'a Build<'a>) -> Self {
        let listing = build.listing;
        Self {
            filename: Some(listing.name.as_str()),
            url: listing.link.as_ref(),
            version: Some(listing.name.spelled_version().into()),
            evidence: build.provenance,
            targets: matrix
                .indexes_of(build)
                .map(|index| index.name.as_str())
                .collect(),
            withheld: build.withheld.map(|reason| reason.to_string()),
            yanked: build.yanked,
            sha256: listing.file.sha256,
            size: listing.file.size,
            ..Self::new(
                matrix,
                &listing.name.project,
                &listing.context,
                &build.facts,
            )
        }
    }

    fn of_gap(matrix: &Matrix<'a>, gap: &'a Gap) -> Self {
        let version = gap.version.as_deref().map(Into::into);
        Self {
            version,
            status: gap.status,
            ..Self::new(
                matrix,
                &gap.project,
                &gap.context,
                &matrix.facts_of_gap(gap),
            )
        }
    }

    fn of_kernel(matrix: &Matrix<'a>, kernel: &'a Kernel) -> Self {
        let version = kernel.version.map(|version| version.to_string().into());
        Self {
            kind: "kernel",
            url: kernel.link.as_ref(),
            version,
            ..Self::new(matrix, &kernel.name, &kernel.context, &kernel.facts)
        }
    }

    fn row(&self) -> [String; 5] {
        let or_unknown = |text: Option<String>| text.unwrap_or_else(|| "?".to_owned());
        let described = || {
            [
                Some(self.project.as_str()),
                self.version.as_deref(),
                self.tag,
            ]
            .into_iter()
            .flatten()
            .join(" ")
        };
        let place = match (&self.withheld, self.status, self.kind) {
            (Some(reason), ..) => format!("withheld: {reason}"),
            (None, Status::Built, "wheel") => {
                self.targets.join(" ")
                    + if self.yanked.is_some() {
                        " (yanked)"
                    } else {
                        ""
                    }
            }
            (None, Status::Built, kind) => kind.to_owned(),
            (None, status, _) => status.name().to_owned(),
        };
        [
            self.filename.map_or_else(described, str::to_owned),
            or_unknown(self.accel.map(|accel| accel.to_string())),
            or_unknown(
                self.torch
                    .map(|torch| torch.to_string())
                    .or(self.torch_free.then(|| "any".to_owned())),
            ),
            [self.evidence.accel, self.evidence.torch]
                .into_iter()
                .flatten()
                .dedup()
                .join(", "),
            place,
        ]
    }
}
