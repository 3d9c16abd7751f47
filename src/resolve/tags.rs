//! Compares a wheel's tags with the Python and system that its row or heading names.
//!
//! Installers obey the tags, so a row that contradicts them is only reported.

use super::{Claims, Remark};
use crate::compat::Evidence;
use crate::label::Claim;
use crate::python::{Python, System};
use crate::report::Code;

/// The one Python that the wheel is listed under, if its tags allow that.
pub(super) fn listed_python(claims: &Claims<'_>, remarks: &mut Vec<Remark>) -> Option<Python> {
    let (evidence, claim) = *claims.on(|label| label.python).first()?;
    let claim = claim.one()?;
    if claims.tags.accepts(claim.python) {
        return (!claim.and_later).then_some(claim.python);
    }
    // "Python 3.9+" above a wheel for 3.12 is about the whole project.
    if !claim.and_later || evidence == Evidence::Row {
        let is_for = format!("Python {}", claims.tags.python_text());
        remarks.push(disagreement(&is_for, evidence, &claim.to_string()));
    }
    None
}

pub(super) fn compare_system(claims: &Claims<'_>, remarks: &mut Vec<Remark>) {
    let tags = &claims.tags;
    if tags.system().is_none() {
        return;
    }
    let systems = || tags.platforms().iter().map(|platform| platform.system);
    if let Some(&(evidence, Claim::One(os))) = claims.on(|label| label.os).first()
        && systems().all(|system| system.os != os)
    {
        remarks.push(disagreement(
            &tags.system_text(),
            evidence,
            &format!("{os:?}"),
        ));
    } else if let Some(&(evidence, Claim::One(cpu))) = claims.on(|label| label.cpu).first()
        && systems().all(|system| system.cpu != cpu)
    {
        let said = System {
            cpu,
            ..System::LINUX_X86_64
        }
        .cpu_name();
        remarks.push(disagreement(&tags.system_text(), evidence, said));
    }
}

fn disagreement(is_for: &str, evidence: Evidence, said: &str) -> Remark {
    Remark::new(
        Code::TagDisagrees,
        format!("it is for {is_for}, but its {evidence} says {said}"),
    )
}
