//! `wheelgrid list --explain`: each fact of a wheel, where it came from, and where the wheel went.

use itertools::Itertools;

use super::{Outcome, Result, output};
use crate::compat::{Candidate, Environment, Fit, fit};
use crate::label::Label;
use crate::matrix::{Build, Index, Matrix};
use crate::model::Evidence;
use crate::resolve::Testimony;

pub(super) fn run(matrix: &Matrix<'_>, wanted: &str) -> Result {
    let is_wanted = |build: &&Build<'_>| {
        let Some(link) = &build.listing.link else {
            return build.listing.name.as_str().contains(wanted);
        };
        build.listing.name.as_str().contains(wanted)
            || link.as_str().contains(&wanted.replace('+', "%2B"))
    };
    let explanations = matrix
        .builds
        .iter()
        .filter(is_wanted)
        .map(|build| explanation(matrix, build))
        .collect_vec();
    if explanations.is_empty() {
        output::say(format!("No wheel's file name or URL holds `{wanted}`."));
    }
    output::lines(explanations.iter().flatten())?;
    Ok(Outcome::findings_if(explanations.is_empty()))
}

fn explanation(matrix: &Matrix<'_>, build: &Build<'_>) -> Vec<String> {
    let (listing, facts, provenance) = (build.listing, &build.facts, build.provenance);
    let testimony = Testimony::of(listing, matrix.settings);
    let fact = |name: &str,
                value: Option<String>,
                winner: Option<Evidence>,
                said: &dyn Fn(&Label) -> String| {
        let claims = testimony
            .claims()
            .map(|(evidence, label)| (evidence, said(label)))
            .filter(|(_, said)| !said.is_empty());
        let from = winner
            .map(|evidence| format!(", from its {evidence}"))
            .unwrap_or_default();
        let verdict = format!(
            "  {name:9} {}{from}",
            value.unwrap_or_else(|| "unknown".to_owned())
        );
        std::iter::once(verdict)
            .chain(claims.map(|(evidence, said)| format!("              {evidence}: {said}")))
            .collect_vec()
    };
    let mut lines = vec![
        listing.name.to_string(),
        format!(
            "  listed    {} (source {})",
            listing.context.origin,
            matrix.source_name(listing.context.source)
        ),
    ];
    lines.extend(
        listing
            .link
            .iter()
            .map(|link| format!("  url       {link}")),
    );
    lines.extend(
        listing
            .context
            .tag
            .iter()
            .map(|tag| format!("  tag       {tag}")),
    );
    lines.push(format!(
        "  runs on   Python {}, {}",
        listing.name.tags.python_text(),
        listing.name.tags.system_text()
    ));
    let or_free = |value: Option<String>, is_free: bool| {
        value.or_else(|| is_free.then(|| "none needed, as its binary shows".to_owned()))
    };
    let accel = or_free(facts.accel.map(|accel| accel.to_string()), facts.accel_free);
    lines.extend(fact("accel", accel, provenance.accel, &|label| {
        label.accel.readings().join(" or ")
    }));
    let torch = or_free(facts.torch.map(|torch| torch.to_string()), facts.torch_free);
    lines.extend(fact("torch", torch, provenance.torch, &|label| {
        label.torch.readings().join(" or ")
    }));
    lines.extend(fact(
        "cxx11abi",
        facts.cxx11abi.map(|abi| abi.to_string()),
        provenance.cxx11abi,
        &|label| label.cxx11abi.readings().join(""),
    ));
    let archs = Some(facts.archs().iter().join(" ")).filter(|archs| !archs.is_empty());
    lines.extend(fact("archs", archs, provenance.archs, &|label| {
        label.archs.iter().join(" ")
    }));
    if !facts.variant.is_empty() {
        lines.extend(fact(
            "variant",
            Some(facts.variant.to_string()),
            None,
            &|label| label.variant.to_string(),
        ));
    }
    lines.extend(build.remarks.iter().map(|(code, message)| {
        format!(
            "  {:9} [{}] {message}",
            code.level().to_string(),
            code.name()
        )
    }));
    lines.extend(build.yanked.map(|reason| format!("  yanked    {reason}")));
    match build.withheld {
        Some(reason) => lines.push(format!("  withheld  {reason}")),
        None => lines.extend(
            matrix
                .stocked_indexes()
                .map(|index| place(matrix, build, index))
                .sorted(),
        ),
    }
    lines.push(String::new());
    lines
}

/// Why a wheel is or is not in one index.
fn place(matrix: &Matrix<'_>, build: &Build<'_>, index: &Index<'_>) -> String {
    let name = &index.name;
    if matrix.indexes_of(build).any(|own| own.name == *name) {
        let listed = index
            .stocked()
            .flat_map(|shelf| matrix.builds_at(&shelf.listed));
        let mut rivals = listed.filter(|listed| {
            listed.served_name() == build.served_name()
                && !std::ptr::eq(listed.listing, build.listing)
        });
        return match rivals.next() {
            Some(rival) => format!(
                "  in        {name}, as an alternative: the index lists the file of this name from {}",
                rival.listing.context.origin
            ),
            None => format!("  in        {name}"),
        };
    }
    let reasons = match fit(
        build.needs(),
        &Environment::of(&index.target, &build.listing.name.tags),
    ) {
        Fit::Fails(mismatches) => mismatches
            .iter()
            .map(ToString::to_string)
            .map(|reason| reason.split("; ").next().unwrap_or_default().to_owned())
            .join(", "),
        Fit::Unproven(doubts) => doubts.iter().join(", "),
        Fit::Fits if index.target.variant.is_some() => {
            "the variant has its own build of this project".to_owned()
        }
        Fit::Fits => "its evidence names another target more exactly".to_owned(),
    };
    format!("  not in    {name}: {reasons}")
}
