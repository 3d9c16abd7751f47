//! `wheelgrid list`

use std::borrow::Cow;

use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;

use super::{Inputs, Outcome, Result, explain, output};
use crate::compat::{Evidence, Needs};
use crate::config::Overrides;
use crate::matrix::{Build, EmptyCell, KernelBuild, Matrix};
use crate::model::{Context, Link, Sha256, Status};
use crate::python::{Dotted, ProjectName};
use crate::pytorch::{Accel, Arch, Torch, Variant, projects};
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
        .map(|build| Listed::of_wheel(&matrix, build));
    let cells = matrix
        .libraries
        .iter()
        .flat_map(|library| &library.empty_cells);
    let cells = cells.sorted_by_key(|cell| cell.position).collect_vec();
    let kernels = matrix.libraries.iter().flat_map(|library| &library.kernels);
    let kernels = kernels
        .sorted_by_key(|kernel| kernel.position)
        .collect_vec();
    let records = wheels
        .chain(
            cells
                .into_par_iter()
                .map(|cell| Listed::of_empty_cell(&matrix, cell)),
        )
        .chain(
            kernels
                .into_par_iter()
                .map(|kernel| Listed::of_kernel(&matrix, kernel)),
        );
    if json {
        output::json_array(records)?;
    } else {
        let mut rows = vec![["FILE", "ACCEL", "TORCH", "FROM", "TARGETS"].map(str::to_owned)];
        rows.par_extend(records.map(|record| record.table_row()));
        output::lines(output::aligned(&rows))?;
    }
    Ok(Outcome::findings_if(report.has(Level::Error)))
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Wheel,
    Kernel,
}

/// One object of `--json`. Unknown is `null`.
#[derive(Serialize)]
#[expect(clippy::struct_excessive_bools, reason = "these are keys of the JSON")]
struct Listed<'a> {
    kind: Kind,
    filename: Option<&'a str>,
    url: Option<&'a Link>,
    project: &'a ProjectName,
    version: Option<Cow<'a, str>>,
    status: Status,
    tag: Option<&'a str>,
    source: &'a str,
    origin: String,
    /// Its one accelerator. `accels` also has those of a wheel with several.
    accel: Option<Accel>,
    accels: Option<&'a [Accel]>,
    accel_free: bool,
    torch: Option<Torch>,
    torch_exact: bool,
    /// Known to load without torch, or with any.
    torch_free: bool,
    cxx11abi: Option<bool>,
    /// Machine code only; `ptx` has what the driver can compile.
    archs: Option<Vec<Arch>>,
    ptx: Option<Vec<Arch>>,
    variant: Option<&'a Variant>,
    glibc: Option<Dotted>,
    /// Only the start of its libraries was read.
    sampled: bool,
    evidence: EvidenceOfNeeds,
    targets: Vec<&'a str>,
    withheld: Option<String>,
    yanked: Option<&'a str>,
    sha256: Option<Sha256>,
    size: Option<u64>,
    log: Option<&'a Link>,
    /// For a kernel, the Python that loads it.
    #[serde(skip_serializing_if = "Option::is_none")]
    get_kernel: Option<String>,
}

#[derive(Serialize)]
struct EvidenceOfNeeds {
    accel: Option<Evidence>,
    torch: Option<Evidence>,
    cxx11abi: Option<Evidence>,
    archs: Option<Evidence>,
}

impl<'a> Listed<'a> {
    fn new(
        matrix: &Matrix<'a>,
        project: &'a ProjectName,
        context: &'a Context,
        needs: &'a Needs,
    ) -> Self {
        // A wheel of torch is placed by its own version, which is not a torch that it needs.
        let (torch, torch_evidence) = if projects::is_torch(project) {
            (None, None)
        } else {
            (needs.known_torch(), needs.torch.evidence())
        };
        let (mut archs, mut ptx) = (None, None);
        if needs.has_known_gpu_code() {
            let (portable, native): (Vec<_>, _) = needs
                .archs()
                .into_iter()
                .partition(|arch| matches!(arch, Arch::Ptx(..)));
            archs = Some(native);
            ptx = (!portable.is_empty()).then_some(portable);
        }
        Self {
            kind: Kind::Wheel,
            filename: None,
            url: None,
            project,
            version: None,
            status: Status::Built,
            tag: context.tag.as_deref(),
            source: matrix.source_name(context.source),
            origin: context.origin.to_string(),
            accel: needs.only_accel(),
            accels: needs.accel.value().map(|accels| &accels.0[..]),
            accel_free: needs.accel.is_free(),
            torch,
            torch_exact: torch.is_some_and(Torch::is_exact),
            torch_free: needs.torch.is_free(),
            cxx11abi: needs.known_cxx11abi(),
            archs,
            ptx,
            variant: (!needs.variant.is_empty()).then_some(&needs.variant),
            glibc: needs.glibc,
            sampled: false,
            evidence: EvidenceOfNeeds {
                accel: needs.accel.evidence(),
                torch: torch_evidence,
                cxx11abi: needs.cxx11abi.evidence(),
                archs: needs
                    .gpu_code
                    .evidence()
                    .or(needs.has_only_sampled_gpus().then_some(Evidence::Binary)),
            },
            targets: Vec::new(),
            withheld: None,
            yanked: None,
            sha256: None,
            size: None,
            log: context.audit.as_ref().and_then(|audit| audit.log.as_ref()),
            get_kernel: None,
        }
    }

    fn of_wheel(matrix: &'a Matrix<'a>, build: &'a Build<'a>) -> Self {
        let listing = build.listing;
        Self {
            filename: Some(listing.name.as_str()),
            url: listing.link.as_ref(),
            version: Some(listing.name.spelled_version().into()),
            targets: matrix
                .indexes_of(build)
                .map(|index| index.name.as_str())
                .collect(),
            withheld: build.withheld.map(|reason| reason.to_string()),
            yanked: build.yanked,
            sha256: listing.file.sha256,
            size: listing.file.size,
            sampled: listing
                .file
                .contents
                .as_ref()
                .is_some_and(|it| it.is_sample),
            ..Self::new(
                matrix,
                &listing.name.project,
                &listing.context,
                &build.needs,
            )
        }
    }

    fn of_empty_cell(matrix: &Matrix<'a>, EmptyCell { gap, needs, .. }: &'a EmptyCell<'a>) -> Self {
        Self {
            version: gap.version.as_deref().map(Into::into),
            status: gap.status,
            ..Self::new(matrix, &gap.project, &gap.context, needs)
        }
    }

    fn of_kernel(
        matrix: &Matrix<'a>,
        KernelBuild { kernel, needs, .. }: &'a KernelBuild<'a>,
    ) -> Self {
        Self {
            kind: Kind::Kernel,
            url: kernel.link.as_ref(),
            get_kernel: kernel.loading_snippet(),
            version: kernel.version.map(|version| version.to_string().into()),
            ..Self::new(matrix, &kernel.name, &kernel.context, needs)
        }
    }

    fn table_row(&self) -> [String; 5] {
        let what = match self.filename {
            Some(filename) => filename.to_owned(),
            None => [
                Some(self.project.as_str()),
                self.version.as_deref(),
                self.tag,
            ]
            .into_iter()
            .flatten()
            .join(" "),
        };
        let unstated = |is_free| if is_free { "any" } else { "?" }.to_owned();
        let accel = self.accels.map_or_else(
            || unstated(self.accel_free),
            |accels| accels.iter().join(","),
        );
        let torch = self
            .torch
            .map_or_else(|| unstated(self.torch_free), Torch::title);
        let evidence = [self.evidence.accel, self.evidence.torch]
            .into_iter()
            .flatten()
            .dedup()
            .join(", ");
        [what, accel, torch, evidence, self.place()]
    }

    fn place(&self) -> String {
        if let Some(reason) = &self.withheld {
            format!("withheld: {reason}")
        } else if self.status != Status::Built {
            self.status.name().to_owned()
        } else if self.kind == Kind::Kernel {
            "kernel".to_owned()
        } else if self.yanked.is_some() {
            format!("{} (yanked)", self.targets.join(" "))
        } else {
            self.targets.join(" ")
        }
    }
}
