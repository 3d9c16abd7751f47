//! The search through a library for GPU code and for torch's assertions.
//!
//! They are found by their first bytes, because an ELF file says only at its end where its sections are.

use std::collections::BTreeSet;
use std::io::{self, Read};
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::gpu::{self, Container, GpuScanner};
use super::stream::Stream;
use super::torch::{Assertion, assertion};

/// More than the first bytes of anything that is searched for.
const LONGEST_START: usize = 32;
/// Several times as many as all of torch's headers have.
const MAX_ASSERTIONS: usize = 4096;

static STARTS: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = format!("(?-u){}|{}", gpu::CONTAINER_STARTS, assertion::START);
    Regex::new(&pattern).expect("the pattern is constant")
});

/// How far to search.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Until {
    End,
    /// Linkers put the assertions before the GPU code, so by then they have all gone by.
    FirstKernels,
}

#[derive(Default)]
pub(super) struct Findings {
    pub containers: Vec<Container>,
    pub assertions: BTreeSet<Assertion>,
}

pub(super) fn scan(stream: &mut Stream<impl Read>, until: Until) -> io::Result<Findings> {
    let mut findings = Findings::default();
    let mut gpu = GpuScanner::new();
    while !gpu.is_past_limit() {
        let ahead = stream.peek(2 * LONGEST_START)?;
        if ahead.len() < 2 * LONGEST_START {
            break;
        }
        let Some(found) = STARTS.find(ahead) else {
            // The last few bytes stay, since something could start among them.
            let searched = ahead.len() - LONGEST_START;
            stream.skip(searched as u64)?;
            continue;
        };
        let is_assertion = found.as_bytes() == assertion::START.as_bytes();
        let (start, length) = (found.start() as u64, found.len() as u64);
        stream.skip(start)?;

        if is_assertion {
            if findings.assertions.len() < MAX_ASSERTIONS {
                let text = stream.peek(assertion::MAX_LENGTH)?;
                findings.assertions.extend(Assertion::parse(text));
            }
            stream.skip(length)?;
        } else if let Some(container) = gpu.container(stream)? {
            let (end, has_kernels) = (container.range.end, container.has_kernels);
            findings.containers.push(container);
            if until == Until::FirstKernels && has_kernels {
                break;
            }
            stream.skip(end.saturating_sub(stream.position()))?;
        }
    }
    Ok(findings)
}
