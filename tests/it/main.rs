//! What users see: the real binary, with real installers and servers on loopback.

#![allow(clippy::unwrap_used, reason = "a failed unwrap is a failed test")]

mod check;
mod harness;
mod hosts;
mod inspect;
mod kernels;
mod sync;
