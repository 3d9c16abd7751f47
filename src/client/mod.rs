//! What runs on a user's machine: choosing a build for it, and explaining why one failed.

pub mod check;
pub mod doctor;
pub mod serve;
