//! A label as text that reads back the same: `accel=cuda12.8 torch=2.1.2|2.12 python=3.9+`.
//!
//! The label grammar cannot do that, since it guesses at what people write.

use std::fmt::Display;
use std::str::FromStr;
use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::label::{Claim, Label, Merge, PythonClaim};
use crate::python::{Os, System};

const SEVERAL: &str = "several";
const SYSTEMS: [(&str, Os); 3] = [
    ("linux", Os::Linux),
    ("windows", Os::Windows),
    ("macos", Os::Mac),
];

#[expect(clippy::ref_option, reason = "serde passes a reference to the field")]
pub(super) fn serialize<S: Serializer>(
    label: &Option<Arc<Label>>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    label.as_deref().map(write).serialize(serializer)
}

pub(super) fn deserialize<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<Arc<Label>>, D::Error> {
    let text = String::deserialize(deserializer)?;
    let label =
        read(&text).ok_or_else(|| serde::de::Error::custom(format!("`{text}` is not a label")))?;
    Ok(Some(Arc::new(label)))
}

fn write(label: &Label) -> String {
    fn claim<T: Merge, D: Display>(claim: Claim<T>, show: impl Fn(T) -> D) -> String {
        if claim == Claim::Several {
            SEVERAL.to_owned()
        } else {
            claim.readings().map(show).join("|")
        }
    }
    let Label {
        accel,
        torch,
        cxx11abi,
        container,
        archs,
        variant,
        python,
        os,
        cpu,
    } = label;
    let fields = [
        ("accel", claim(*accel, |accel| accel)),
        ("torch", claim(*torch, |torch| torch)),
        ("cxx11abi", claim(*cxx11abi, |abi| abi)),
        ("container", container.iter().join("")),
        ("archs", archs.iter().join(",")),
        ("variant", variant.to_string()),
        (
            "python",
            claim(*python, |claim| {
                format!("{}{}", claim.python, if claim.and_later { "+" } else { "" })
            }),
        ),
        ("os", claim(*os, |os| SYSTEMS[os as usize].0)),
        (
            "cpu",
            claim(*cpu, |cpu| System { os: Os::Linux, cpu }.cpu_name()),
        ),
    ];
    fields
        .iter()
        .filter(|(_, value)| !value.is_empty())
        .map(|(key, value)| format!("{key}={value}"))
        .join(" ")
}

fn read(text: &str) -> Option<Label> {
    fn parsed<T: FromStr>(text: &str) -> Option<T> {
        text.parse().ok()
    }
    fn claim<T>(text: &str, parse: impl Fn(&str) -> Option<T>) -> Option<Claim<T>> {
        Some(match text.split_once('|') {
            Some((first, second)) => Claim::Either(parse(first)?, parse(second)?),
            None if text == SEVERAL => Claim::Several,
            None => Claim::One(parse(text)?),
        })
    }
    let python = |text: &str| {
        Some(PythonClaim {
            python: parsed(text.trim_end_matches('+'))?,
            and_later: text.ends_with('+'),
        })
    };
    let mut label = Label::default();
    for field in text.split_whitespace() {
        match field.split_once('=')? {
            ("accel", value) => label.accel = claim(value, parsed)?,
            ("torch", value) => label.torch = claim(value, parsed)?,
            ("cxx11abi", value) => label.cxx11abi = claim(value, parsed)?,
            ("container", value) => label.container = Some(parsed(value)?),
            ("archs", value) => {
                label.archs = value.split(',').map(parsed).collect::<Option<_>>()?
            }
            ("variant", value) => label.variant = parsed(value)?,
            ("python", value) => label.python = claim(value, python)?,
            ("os", value) => {
                label.os = claim(value, |name| {
                    Some(SYSTEMS.iter().find(|os| os.0 == name)?.1)
                })?
            }
            ("cpu", value) => {
                label.cpu = claim(value, |name| {
                    Some(parsed::<System>(&format!("linux_{name}"))?.cpu)
                })?
            }
            _ => return None,
        }
    }
    Some(label)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_label_is_readable() {
        let label = Label::of_heading("CUDA 12.8, torch212, Python 3.9+ on Linux arm64");
        assert_eq!(
            write(&label),
            "accel=cuda12.8 torch=2.1.2|2.12 python=3.9+ os=linux cpu=aarch64"
        );
    }

    const WORD: &str = "(cu|cuda|rocm|torch|pt|py|cp|sm|sm_|ptx|gfx|nv|musa|torch>=)[0-9]{1,4}(\\.[0-9]{1,2}){0,2}\
        (a|f|t|x|\\+|a0|\\.dev20250101|andhigher)?|cuda|rocm|cpu|xpu|nightly|cxx11abi(TRUE|FALSE)|avx512|ada|gb200|\
        windows|linux|macos|arm64|x86_64|ppc64le|win32";

    proptest! {
        #![proptest_config(crate::seeded(2000))]

        #[test]
        fn any_label_reads_back_the_same(words in prop::collection::vec(WORD, 0..6)) {
            let label = Label::of_version(&words.join(" "));
            prop_assert_eq!(read(&write(&label)), Some(label));
        }
    }
}
