//! How to install builds. Every command, requirements file and project file is written from an
//! [`InstallPlan`].

mod address;
mod command;
mod inventory;
pub(crate) mod manifest;
pub(crate) mod markers;
mod pinned;
mod plan;
mod project_file;
mod published_needs;
mod shell;
mod solve;
mod target;
mod torch;

pub(crate) use address::{Address, Hashed};
pub(crate) use command::{Arguments, Installer, Invocation, TorchLine};
pub(crate) use inventory::{Inventory, Offer, Stock};
pub(crate) use pinned::Pinned;
pub(crate) use plan::{InstallPlan, Item, Supplier, TorchStep, cautions, is_for_some_gpus};
pub(crate) use project_file::{FileFormat, MachinePlans};
pub(crate) use published_needs::PublishedNeeds;
pub(crate) use shell::{Shell, quote};
pub(crate) use solve::{Asker, Planner, Request, Unmet};
pub(crate) use target::{RowPlanner, TargetPlanner, torch_pin};
pub(crate) use torch::{TorchPin, TorchSource, other_builds};
