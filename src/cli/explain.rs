//! `wheelgrid list --explain`: each need of a wheel, its evidence, and the verdict of each index.

use std::fmt::Display;

use itertools::Itertools;

use super::{Outcome, Result, output};
use crate::compat::Need;
use crate::label::{Claim, Label, Merge};
use crate::matrix::{Build, Index, Matrix, Membership, admission};
use crate::pytorch::Torch;
use crate::resolve::Claims;

pub(super) fn run(matrix: &Matrix<'_>, wanted: &str) -> Result {
    let in_url = wanted.replace('+', "%2B");
    let mut lines = Vec::new();
    for build in &matrix.builds {
        let link = build.listing.link.as_ref();
        if build.name().as_str().contains(wanted)
            || link.is_some_and(|link| link.as_str().contains(&in_url))
        {
            lines.extend(explanation(matrix, build));
        }
    }
    if lines.is_empty() {
        output::say(format!("No wheel's file name or URL holds `{wanted}`."));
    }
    output::lines(&lines)?;
    Ok(Outcome::findings_if(lines.is_empty()))
}

fn field(name: &str, value: impl Display) -> String {
    format!("  {name:9} {value}")
}

fn explanation(matrix: &Matrix<'_>, build: &Build<'_>) -> Vec<String> {
    let (listing, tags) = (build.listing, &build.name().tags);
    let sources = listing
        .sources()
        .map(|source| matrix.source_name(source))
        .join(", ");
    let mut lines = vec![
        listing.name.to_string(),
        field(
            "listed",
            format!("{} (source {sources})", listing.context.origin),
        ),
    ];
    lines.extend(listing.link.iter().map(|link| field("url", link)));
    lines.extend(listing.context.tag.iter().map(|tag| field("tag", tag)));
    lines.push(field(
        "runs on",
        format!("Python {}, {}", tags.python_text(), tags.system_text()),
    ));
    lines.extend(needs_and_claims(matrix, build));
    for remark in &build.remarks {
        let (level, code) = (remark.code.level().to_string(), remark.code.name());
        lines.push(field(&level, format!("[{code}] {}", remark.message)));
    }
    lines.extend(build.yanked.map(|reason| field("yanked", reason)));
    match build.withheld {
        Some(reason) => lines.push(field("withheld", reason)),
        None => lines.extend(
            matrix
                .indexes_with_wheels()
                .map(|index| verdict(matrix, build, index))
                .sorted(),
        ),
    }
    lines.push(String::new());
    lines
}

fn needs_and_claims(matrix: &Matrix<'_>, build: &Build<'_>) -> Vec<String> {
    let claims = Claims::of_wheel(build.listing, &build.rules, matrix.settings);
    let needs = &build.needs;
    let mut lines = Vec::new();
    let mut axis = |name: &str, need: String, said: fn(&Label) -> String| {
        lines.push(field(name, need));
        for (evidence, label) in claims.labels() {
            let said = said(label);
            if !said.is_empty() {
                lines.push(field("", format!("  {evidence}: {said}")));
            }
        }
    };
    axis(
        "accel",
        describe(&needs.accel, ToString::to_string),
        |label| said(label.accel),
    );
    axis(
        "torch",
        describe(&needs.torch, |torch| Torch::title(*torch)),
        |label| said(label.torch),
    );
    axis(
        "cxx11abi",
        describe(&needs.cxx11abi, ToString::to_string),
        |label| said(label.cxx11abi),
    );
    let archs = needs.archs().iter().join(" ");
    axis(
        "archs",
        if needs.has_only_sampled_gpus() {
            format!("{archs}, from a sample of its binary")
        } else {
            describe(&needs.gpu_code, |_| archs.clone())
        },
        |label| label.archs.iter().join(" "),
    );
    if !needs.variant.is_empty() {
        axis("variant", needs.variant.to_string(), |label| {
            label.variant.to_string()
        });
    }
    if let Some(contents) = &build.listing.file.contents {
        if let Some(traces) = &contents.torch {
            lines.push(field("binary", format!("it {}", traces.finding())));
        }
        lines.extend(
            contents
                .sample_notice()
                .map(|notice| field("sample", notice)),
        );
    }
    lines
}

fn describe<T>(need: &Need<T>, show: impl Fn(&T) -> String) -> String {
    match need {
        Need::Unknown => "unknown".to_owned(),
        Need::Free => "none needed".to_owned(),
        Need::Known(value, evidence) => format!("{}, from its {evidence}", show(value)),
    }
}

fn said<T: Merge + Display>(claim: Claim<T>) -> String {
    match claim {
        Claim::Bound(limit) => format!("a limit at {limit}"),
        _ => claim.readings().join(" or "),
    }
}

/// Why a wheel is or is not in one index.
fn verdict(matrix: &Matrix<'_>, build: &Build<'_>, index: &Index<'_>) -> String {
    let name = &index.name;
    let how = match admission(matrix, build, index) {
        Err(refusal) => return field("not in", format!("{name}: {refusal}")),
        Ok(Membership::Own) => "",
        Ok(Membership::Joined) => ", which it also fits",
    };
    let listed = index
        .library(matrix.library_of(build).id)
        .map(|library| &library.listed[..])
        .unwrap_or_default();
    if listed.contains(&build.id) {
        return field("in", format!("{name}{how}"));
    }
    let holder = matrix
        .builds_at(listed)
        .find(|other| other.served_name() == build.served_name());
    let instead = match holder {
        Some(holder) => format!(
            "the file of this name from {}",
            holder.listing.context.origin
        ),
        None => "an earlier source's build of this version".to_owned(),
    };
    field(
        "in",
        format!("{name}, as an alternative: the index lists {instead}"),
    )
}
