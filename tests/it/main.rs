//! What users see: the real binary, with real installers and servers on loopback.

#![allow(clippy::unwrap_used, reason = "a failed unwrap is a failed test")]

mod action;
mod alternatives;
mod catalogs;
mod check;
mod commands;
mod doctor;
mod folders;
mod harness;
mod hosts;
mod inference;
mod init;
mod inspect;
mod install;
mod kernels;
mod leaks;
mod needs;
mod pages;
mod pick;
mod placement;
mod project;
mod project_files;
mod publish;
mod removals;
mod snapshots;
mod sync;
mod wheelhouse;
