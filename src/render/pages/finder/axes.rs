//! All that a visitor can say of their machine, and the verdict on a build for each of those values.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::Table;
use crate::compat::{Axis, AxisVerdict, Environment, Needs};
use crate::matrix::Matrix;
use crate::python::{Dotted, Python, System, WheelTags};
use crate::pytorch::{Accel, Backend, Gpu, Target, Torch, TorchBuild};
use crate::render::pages::coverage::accel_order;

/// How many of the newest minors can be chosen as a nightly, whatever the site has.
const RECENT_NIGHTLIES: usize = 10;

/// One value of an axis.
pub(super) struct Value {
    /// As the page's URL spells it.
    pub id: String,
    pub title: String,
    /// A machine of which nothing else is known.
    pub environment: Environment,
}

pub(in crate::render::pages) struct Axes {
    values: BTreeMap<Axis, Vec<Value>>,
    /// Many libraries have builds with the same needs.
    judged: Mutex<FxHashMap<Subject, Arc<Scales>>>,
}

/// What is judged: a build's Python and platform, or all else that it needs.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Subject {
    pub axes: &'static [Axis],
    pub tags: WheelTags,
    pub needs: Needs,
    pub listed_for: Option<Python>,
}

pub(super) type Scales = Vec<(Axis, Arc<Scale>)>;

/// The verdicts of one axis.
#[derive(PartialEq, Eq, Hash, Serialize)]
pub(super) struct Scale {
    verdicts: Vec<Verdict>,
    /// For each value of the axis, the position of its verdict.
    of_value: Vec<usize>,
}

/// An [`AxisVerdict`]: certainty, reason, preference, and whether it is the wanted variant.
#[derive(PartialEq, Eq, Hash, Serialize)]
struct Verdict(u8, String, u8, bool);

impl Axes {
    pub(in crate::render::pages) fn new(matrix: &Matrix<'_>) -> Self {
        let [platforms, pythons] = platforms_and_pythons(matrix);
        let values = [
            (Axis::Platform, platforms),
            (Axis::Python, pythons),
            (Axis::Torch, torches(matrix)),
            (Axis::Accel, accels(matrix)),
            (Axis::Abi, abis()),
            (Axis::Gpu, gpus()),
            (Axis::Variant, variants(matrix)),
        ];
        Self {
            values: values.into(),
            judged: Mutex::default(),
        }
    }

    pub(super) fn values(&self, axis: Axis) -> &[Value] {
        &self.values[&axis]
    }

    pub(super) fn ids(&self) -> BTreeMap<Axis, Vec<&str>> {
        let ids = |axis| self.values(axis).iter().map(|value| &*value.id).collect();
        self.values.keys().map(|axis| (*axis, ids(*axis))).collect()
    }

    pub(super) fn judge(&self, subject: Subject) -> Arc<Scales> {
        let judged = || self.judged.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(scales) = judged().get(&subject) {
            return Arc::clone(scales);
        }
        let scale = |axis: &Axis| (*axis, Arc::new(self.scale(*axis, &subject)));
        let scales = Arc::new(subject.axes.iter().map(scale).collect());
        judged().insert(subject, Arc::clone(&scales));
        scales
    }

    fn scale(&self, axis: Axis, subject: &Subject) -> Scale {
        let Subject {
            tags,
            needs,
            listed_for,
            ..
        } = subject;
        let mut verdicts = Table::default();
        let mut of_value = Vec::new();
        for value in self.values(axis) {
            // Wherever a build fits, the platform is its own.
            let environment = Environment {
                system: value.environment.system.or(tags.system()),
                ..value.environment.clone()
            };
            of_value.push(verdicts.position(AxisVerdict::of(
                axis,
                tags,
                needs,
                *listed_for,
                &environment,
            )));
        }
        let verdict = |it: &AxisVerdict| {
            Verdict(
                it.certainty as u8,
                it.reason.clone(),
                it.preference,
                it.is_wanted_variant,
            )
        };
        Scale {
            verdicts: verdicts.values().map(verdict).collect(),
            of_value,
        }
    }
}

impl Value {
    fn new(id: &impl ToString, title: &impl ToString, environment: Environment) -> Self {
        Self {
            id: id.to_string(),
            title: title.to_string(),
            environment,
        }
    }
}

/// Those that PyTorch has published for, and those that the site's wheels name.
fn platforms_and_pythons(matrix: &Matrix<'_>) -> [Vec<Value>; 2] {
    let published = matrix.settings.builds.all();
    let mut systems = published.iter().map(|build| build.system).collect_vec();
    let mut pythons = published.iter().flat_map(TorchBuild::pythons).collect_vec();
    for tags in matrix
        .builds
        .iter()
        .map(|build| &build.name().tags)
        .dedup()
        .unique()
    {
        systems.extend(tags.platforms().iter().map(|platform| platform.system));
        let exact = tags.pythons().filter(|(_, and_later)| !and_later);
        pythons.extend(exact.map(|(python, _)| python));
    }
    let platform = |system: System| {
        Value::new(
            &system,
            &system.title(),
            Environment {
                system: Some(system),
                ..Environment::default()
            },
        )
    };
    let python = |python: Python| {
        Value::new(
            &python,
            &python,
            Environment {
                python: Some(python),
                ..Environment::default()
            },
        )
    };
    pythons.sort_by_key(|python| (Reverse(python.minor), python.free_threaded));
    [
        systems.into_iter().sorted().dedup().map(platform).collect(),
        pythons.into_iter().dedup().map(python).collect(),
    ]
}

/// Every release, recent nightlies, and all else that the site has builds for. The newest is first.
fn torches(matrix: &Matrix<'_>) -> Vec<Value> {
    let builds = &matrix.settings.builds;
    let mut releases = builds
        .releases()
        .iter()
        .map(|release| release.version)
        .collect_vec();
    let minors = releases.iter().map(|release| release.to_minor()).dedup();
    let recent = minors.tail(RECENT_NIGHTLIES).collect_vec();
    let next = recent
        .last()
        .map(|last| Dotted::new(&[last.major(), last.minor().unwrap_or(0) + 1]));
    let nightly_of = |minor| Target {
        torch: Some(minor),
        nightly: true,
        ..Target::default()
    };
    let mut unreleased = recent.into_iter().chain(next).map(nightly_of).collect_vec();
    for index in &matrix.indexes {
        let Target {
            torch,
            nightly,
            container,
            ..
        } = index.target;
        if nightly || container.is_some() {
            unreleased.push(Target {
                torch,
                nightly,
                container,
                ..Target::default()
            });
        } else if let Some(minor) = torch {
            releases.extend(matrix.named_releases(index));
            releases.push(Torch::exactly(minor).version);
        }
    }
    let mut values = Vec::new();
    for release in releases.into_iter().sorted().rev().dedup() {
        let torch = Some(Torch::release(release));
        values.push(Value::new(
            &release,
            &release,
            Environment {
                torch,
                ..Environment::default()
            },
        ));
    }
    for target in unreleased.into_iter().sorted().rev().dedup() {
        let name = target.to_string();
        let id = name.trim_start_matches("torch");
        // It stands for one nightly of unknown date, which no build is proven to be for.
        let torch = target
            .torch
            .map(|minor| Torch::nightly(Torch::exactly(minor).version));
        let environment = Environment {
            torch,
            variant: None,
            cxx11abi: None,
            ..Environment::of_target(&target, None)
        };
        values.push(Value::new(&id, &id.replace('-', " "), environment));
    }
    values
}

/// PyTorch's, and those of the site that none of PyTorch's stands for, such as Vulkan.
fn accels(matrix: &Matrix<'_>) -> Vec<Value> {
    let published = matrix.settings.builds.all().iter();
    let mut accels = published
        .map(|build| build.accel.to_minor())
        .unique()
        .collect_vec();
    let on_site = matrix.indexes.iter().filter_map(|index| index.target.accel);
    for accel in on_site.sorted().rev().dedup() {
        if !accels.iter().any(|known| accel.covers(*known)) {
            accels.push(accel);
        }
    }
    // AMD's own builds of torch name no version of ROCm that a wheel's label would have.
    accels.push(Accel {
        backend: Backend::Rocm,
        version: None,
    });
    accels.sort_by_key(|accel| accel_order(Some(*accel)));
    let value = |accel: Accel| {
        Value::new(
            &accel.local_version(),
            &accel.title(),
            Environment {
                accel: Some(accel),
                ..Environment::default()
            },
        )
    };
    accels.into_iter().map(value).collect()
}

pub(super) fn abi_id(cxx11abi: Option<bool>) -> &'static str {
    match cxx11abi {
        Some(true) => "cxx11",
        Some(false) => "cxx98",
        None => "unknown",
    }
}

/// Each pair of the ABI of PyTorch's own build, and the ABI that the visitor's torch has.
fn abis() -> Vec<Value> {
    let mut values = Vec::new();
    // PyTorch changed its ABI in the course of 2.6, so these three have each ABI that there is.
    for minor in [5, 6, 7] {
        for cxx11abi in [Some(true), Some(false), None] {
            let torch = Some(Torch::release(Dotted::new(&[2, minor])));
            let environment = Environment {
                torch,
                cxx11abi,
                ..Environment::default()
            };
            let id = format!(
                "{} {}",
                abi_id(environment.stock_cxx11abi()),
                abi_id(cxx11abi)
            );
            values.push(Value::new(&id, &id, environment));
        }
    }
    values
}

fn gpus() -> Vec<Value> {
    let value = |(gpu, _): (Gpu, _)| {
        Value::new(
            &gpu,
            &gpu,
            Environment {
                gpu: Some(gpu.clone()),
                ..Environment::default()
            },
        )
    };
    Gpu::with_names().map(value).collect()
}

/// Asking for none, with and without a known GPU, and then asking for each of the site's.
fn variants(matrix: &Matrix<'_>) -> Vec<Value> {
    let with_gpu = Environment {
        gpu: Gpu::named().next(),
        ..Environment::default()
    };
    let mut values = vec![
        Value::new(&"(none)", &"", Environment::default()),
        Value::new(&"(by GPU)", &"", with_gpu),
    ];
    let on_site = matrix
        .indexes
        .iter()
        .filter_map(|index| index.target.variant.as_ref());
    for variant in on_site.sorted().dedup() {
        values.push(Value::new(
            variant,
            variant,
            Environment {
                variant: Some(variant.clone()),
                ..Environment::default()
            },
        ));
    }
    values
}
