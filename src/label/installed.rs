//! An installed torch, whose local version is a label like any other.

use std::str::FromStr;

use super::Label;
use crate::python::{Dotted, ParseError, Version};
use crate::pytorch::{Accel, Torch};

/// A torch as `torch.__version__` names it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct TorchInstall {
    pub version: Version,
    /// What its local version names. PyPI's builds name nothing.
    pub accel: Option<Accel>,
    /// The NVIDIA container that it came with.
    pub container: Option<Dotted>,
}

impl TorchInstall {
    pub(crate) fn torch(&self) -> Torch {
        Torch::from(&self.version)
    }
}

impl FromStr for TorchInstall {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let version = text
            .parse::<Version>()
            .ok()
            .filter(|version| version.release().len() >= 2);
        let version =
            version.ok_or_else(|| ParseError::new(text, "a torch version such as 2.8.0+cu128"))?;
        let label = Label::of_version(text.split_once('+').map_or("", |(_, local)| local));
        Ok(Self {
            version,
            accel: label.accel.readings().next(),
            container: label.container,
        })
    }
}
