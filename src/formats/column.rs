//! What a column means, going by its header, and what its cells then claim.

use jiff::Timestamp;

use super::cell::status_of;
use crate::label::{Claim, Label};
use crate::model::{FileFacts, Status};
use crate::python::Dotted;
use crate::pytorch::{Accel, Arch};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Column {
    Tag,
    Library,
    Version,
    Status,
    File,
    Log,
    /// Its bare numbers are versions of this: `cuda`, `rocm`, `torch` or `python`.
    Versions(&'static str),
    Abi,
    Gpu,
    Platform,
    Variant,
    Declares(Field),
    /// A column of a matrix, headed by part of a build: `cu128`, `Python 3.12`.
    Build(Box<Label>),
    /// Notes, or a column of a matrix that is headed by a library.
    Other(String),
}

/// A fact about the file itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Field {
    Sha256,
    Size,
    Uploaded,
    RequiresPython,
    Yanked,
}

impl Column {
    pub(super) fn named(header: &str) -> Self {
        Self::known(header).unwrap_or_else(|| {
            let label = Label::of_tag(header);
            // `llama-cpp-python-cpu` and `flash-attn (CUDA 12)` head libraries, not builds.
            let is_build = !label.is_empty() && Label::is_all_label(header);
            if is_build {
                Self::Build(Box::new(label))
            } else {
                Self::Other(header.to_owned())
            }
        })
    }

    pub(super) fn known(header: &str) -> Option<Self> {
        let key: String = header
            .chars()
            .take(60)
            .filter(char::is_ascii_alphanumeric)
            .map(|c| c.to_ascii_lowercase())
            .collect();
        let stem = ["versions", "version", "ver", "names", "name"]
            .iter()
            .find_map(|suffix| key.strip_suffix(suffix));
        Self::by_key(&key)
            .or_else(|| Self::by_key(stem?))
            .or_else(|| Self::by_key(key.strip_suffix('s')?))
    }

    fn by_key(key: &str) -> Option<Self> {
        Some(match key {
            "tag" | "buildtag" | "matrixtag" | "releasetag" | "cell" | "target" | "config"
            | "configuration" | "combo" | "combination" | "environment" | "env" | "folder"
            | "directory" | "release" => Self::Tag,
            "lib" | "library" | "libraries" | "project" | "package" | "pkg" | "name" | "module"
            | "distribution" | "extension" => Self::Library,
            "version" | "ver" | "packageversion" | "libversion" | "libraryversion" => Self::Version,
            "status" | "buildstatus" | "result" | "outcome" | "state" | "built" => Self::Status,
            "file" | "wheel" | "whl" | "wheelfile" | "url" | "link" | "href" | "download"
            | "downloadurl" | "downloadlink" | "browserdownloadurl" | "wheelurl" | "fileurl"
            | "wheellink" | "path" | "asset" | "artifact" | "rfile" => Self::File,
            "log" | "logurl" | "buildlog" => Self::Log,
            "cuda" | "cu" | "cudatoolkit" | "accel" | "accelerator" | "backend" | "compute"
            | "computeplatform" | "hardware" | "hardwareplatform" | "device" | "cudarocm" => {
                Self::Versions("cuda")
            }
            "rocm" | "hip" => Self::Versions("rocm"),
            "torch" | "pytorch" | "pt" => Self::Versions("torch"),
            "python" | "py" | "cpython" | "pythontag" | "pytag" => Self::Versions("python"),
            "cxx" | "cxx11" | "cxx11abi" | "cxxabi" | "c11abi" | "cabi" | "abi" => Self::Abi,
            "gpu" | "arch" | "architecture" | "gpuarch" | "gpuarchitecture" | "cudaarch" | "sm"
            | "computecapability" | "archlist" | "torchcudaarchlist" => Self::Gpu,
            "platform" | "os" | "system" | "operatingsystem" | "platformtag" => Self::Platform,
            "variant" | "flavor" | "flavour" => Self::Variant,
            "sha256" | "sha256sum" | "sha256hash" | "hash" | "checksum" | "digest" => {
                Self::Declares(Field::Sha256)
            }
            "size" | "bytes" | "sizebytes" | "filesize" => Self::Declares(Field::Size),
            "uploadtime" | "uploaded" | "uploadedat" | "uploadtimestamp" | "uploadtimeiso8601"
            | "createdat" => Self::Declares(Field::Uploaded),
            "requirespython" | "pythonrequires" => Self::Declares(Field::RequiresPython),
            "yanked" | "yankedreason" | "yank" => Self::Declares(Field::Yanked),
            _ => return None,
        })
    }

    /// What `text` claims in this column, when the column is about the build.
    pub(super) fn label(&self, text: &str, is_spreadsheet: bool) -> Option<Label> {
        Some(match self {
            Self::Tag | Self::Variant => Label::of_tag(text),
            Self::Platform => Label::of_heading(text),
            Self::Versions(keyword) => versions(keyword, text, is_spreadsheet),
            Self::Abi => match status_of(text) {
                Some(Status::Skipped) => Label::default(),
                Some(status) => Label {
                    cxx11abi: Claim::One(status == Status::Built),
                    ..Label::default()
                },
                None => Label {
                    cxx11abi: Label::of_heading(text).cxx11abi,
                    ..Label::default()
                },
            },
            Self::Gpu => Label {
                archs: arch_list(text),
                ..Label::default()
            }
            .and(&Label::of_heading(text)),
            _ => return None,
        })
    }
}

fn versions(keyword: &str, text: &str, is_spreadsheet: bool) -> Label {
    if !text
        .trim_start_matches(['v', '<', '>', '=', '≤', '≥', ' '])
        .starts_with(|c: char| c.is_ascii_digit())
    {
        return Label::of_heading(text);
    }
    let has_decimal_comma = text.len() <= 5
        && text
            .bytes()
            .all(|byte| byte.is_ascii_digit() || byte == b',');
    let text = if has_decimal_comma {
        text.replace(',', ".")
    } else {
        text.to_owned()
    };
    match (keyword, &*text) {
        // Python 3.1 had no wheels, so this lost its zero.
        ("python", "3.1") => Label::of_heading("python 3.10"),
        ("torch", "2") if is_spreadsheet => Label::of_heading("torch 2.0"),
        _ => {
            let mut label = Label::of_heading(&format!("{keyword} {text}"));
            if let Claim::One(
                major @ Accel {
                    version: Some(version),
                    ..
                },
            ) = label.accel
                && is_spreadsheet
                && version.minor().is_none()
            {
                label.accel = Claim::Either(
                    major,
                    Accel {
                        version: Some(Dotted::new(&[version.major(), 0])),
                        ..major
                    },
                );
            }
            label
        }
    }
}

/// What a cell that names no version still says: that a heading does not speak for this row.
pub(super) fn doubt(column: &Column, said: &Label) -> Label {
    match column {
        Column::Versions("torch") if said.torch.is_silent() => Label {
            torch: Claim::Several,
            ..Label::default()
        },
        Column::Versions("cuda") if said.accel.is_silent() => Label {
            accel: Claim::Several,
            ..Label::default()
        },
        _ => Label::default(),
    }
}

/// A list such as `8.0;8.6;9.0+PTX`. Any other word in it makes it prose.
fn arch_list(text: &str) -> Vec<Arch> {
    let items = text
        .split([' ', ',', ';', '/', '\n'])
        .filter(|item| !item.is_empty());
    items
        .map(Arch::with_ptx)
        .collect::<Option<Vec<_>>>()
        .unwrap_or_default()
        .concat()
}

impl Field {
    /// An `Err` is a value that was meant as this field and is broken. A rounded size or another
    /// algorithm's hash is merely of no use.
    pub(super) fn read(self, text: &str, file: &mut FileFacts) -> Result<(), String> {
        if text.is_empty() || status_of(text) == Some(Status::Skipped) {
            return Ok(());
        }
        match self {
            Self::Sha256 => {
                let is_other = ["md5", "sha1", "sha384", "sha512", "blake"]
                    .iter()
                    .any(|name| text.starts_with(name));
                if !is_other && ![32, 40, 128].contains(&text.len()) {
                    file.sha256 = Some(text.parse()?);
                }
            }
            Self::Size => file.size = whole_bytes(text).or(file.size),
            Self::Uploaded => file.uploaded = time(text).or(file.uploaded),
            Self::RequiresPython => file.requires_python = Some(text.parse()?),
            Self::Yanked => match status_of(text) {
                Some(Status::Built) => file.yanked = file.yanked.take().or(Some("".into())),
                Some(_) if text.len() <= 5 => {}
                _ => file.yanked = Some(text.into()),
            },
        }
        Ok(())
    }
}

/// uv refuses a file whose size is off by a byte, so `1.234` and `250 MB` are no sizes.
fn whole_bytes(text: &str) -> Option<u64> {
    let text = text.strip_suffix(".0").unwrap_or(text);
    let groups: Vec<_> = text
        .split([',', '.', ' ', '_', '\u{a0}', '\u{202f}'])
        .collect();
    let is_whole =
        groups[1..].iter().all(|group| group.len() == 3) && text.matches('.').count() != 1;
    groups
        .concat()
        .parse()
        .ok()
        .filter(|size| is_whole && *size > 0)
}

/// RFC 3339, ISO 8601 without a zone (taken as UTC), or seconds since 1970.
fn time(text: &str) -> Option<Timestamp> {
    let civil = || {
        text.parse::<jiff::civil::DateTime>()
            .ok()
            .and_then(|time| jiff::tz::Offset::UTC.to_timestamp(time).ok())
    };
    let seconds = || Timestamp::from_second(text.parse().ok()?).ok();
    text.parse()
        .ok()
        .or_else(civil)
        .or_else(seconds)
        .filter(|time| (1_000_000_000..10_000_000_000).contains(&time.as_second()))
}
