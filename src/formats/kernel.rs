//! A Hugging Face kernel's `metadata.json`.
//!
//! Old builds lack most keys, so each is optional. Torch, CUDA and the platform are only in the
//! folder's name, and the GPUs only in the file.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Deserialize;

use super::kernel_variant::Variant;
use crate::label::Label;
use crate::model::{Context, Kernel, KernelOrigin};
use crate::pytorch::Arch;
use crate::report::{Code, Report};

pub(crate) const FILE_NAME: &str = "metadata.json";
pub(crate) const MAX_BYTES: usize = 16 << 20;

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub(crate) struct Metadata {
    name: Option<String>,
    version: Option<u32>,
    license: Option<String>,
    python_depends: Vec<String>,
    python_depends_backends: BTreeMap<String, Vec<String>>,
    backend: Option<Hardware>,
    pub digest: Option<Digest>,
    provenance: Option<BTreeMap<String, Option<Origin>>>,
}

#[derive(Debug, Deserialize)]
struct Hardware {
    r#type: String,
    archs: Option<Vec<String>>,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Digest {
    pub algorithm: String,
    /// Each path in the variant folder, with its hash in padded standard base64.
    pub files: BTreeMap<String, String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Origin {
    version: Option<String>,
    #[serde(alias = "sha")]
    commit: Option<String>,
    dirty: bool,
}

impl Metadata {
    /// None when `bytes` are some other document.
    pub(crate) fn parse(bytes: &[u8]) -> Option<Result<Self, serde_json::Error>> {
        // Catalogs pass through here too, and must not be parsed twice.
        let has = |key: &str| memchr::memmem::find(bytes, key.as_bytes()).is_some();
        if bytes.len() > MAX_BYTES {
            return None;
        }
        let has_backend = has("\"backend\"") && has("\"type\"") && !has(".whl");
        if !has_backend && !has("\"python-depends\"") {
            return None;
        }
        // Copied from a web page, each line can come wrapped as a table's row.
        let text = encoding_rs::UTF_8.decode(bytes).0;
        let text = text
            .lines()
            .map(|line| line.trim().trim_matches('|'))
            .join("\n");
        if !text.trim_start().starts_with('{') {
            return None;
        }
        Some(serde_json::from_str(&text))
    }

    /// `variant` is the name of its folder. `repository` names a build that is too old to name itself.
    pub(crate) fn kernel(
        &self,
        variant: &str,
        repository: &str,
        mut context: Context,
        report: &mut Report,
    ) -> Option<Kernel> {
        let spelled = self.name.as_deref().unwrap_or(repository);
        let Ok(name) = spelled.parse() else {
            report.push(
                Code::BadRow,
                &context.origin,
                format!("`{spelled}` is not a kernel's name"),
            );
            return None;
        };
        let known = Variant::parse(variant);
        if known.is_some() {
            context.tag = Some(variant.into());
        } else if Variant::looks_like(variant) {
            let message =
                format!("the kernel variant `{variant}` is not understood, so it is left out");
            report.push(Code::KernelVariant, &context.origin, message);
            return None;
        }
        let Variant {
            mut label,
            works_with_any_torch,
            system,
            python,
        } = known.unwrap_or_else(|| self.variant_by_files());
        let mut depends = self.python_depends.iter().collect_vec();
        if let Some(hardware) = &self.backend {
            hardware.add_to(&mut label, &context, report);
            let for_backend = self.python_depends_backends.get(&hardware.r#type);
            depends.extend(for_backend.into_iter().flatten());
        }
        let depends = depends
            .into_iter()
            .map(|alias| name_on_pypi(alias).to_owned());
        Some(Kernel {
            context,
            name,
            version: self.version,
            label,
            works_with_any_torch,
            system,
            python,
            license: self.license.clone(),
            depends: depends.unique().collect(),
            origins: self.origins(),
            repo: None,
            revision: None,
            link: None,
            verified: None,
        })
    }

    /// A digest names every file, so one without a library shows a build that is Python alone.
    fn variant_by_files(&self) -> Variant {
        let is_library = |path: &String| {
            path.split('.')
                .skip(1)
                .any(|part| ["so", "pyd", "dll", "dylib"].contains(&part))
        };
        let works_with_any_torch = self
            .digest
            .as_ref()
            .is_some_and(|digest| !digest.files.keys().any(is_library));
        Variant {
            works_with_any_torch,
            ..Variant::default()
        }
    }

    fn origins(&self) -> Vec<KernelOrigin> {
        let mut origins = Vec::new();
        for (part, origin) in self.provenance.iter().flatten() {
            let Some(origin) = origin else { continue };
            origins.push(KernelOrigin {
                part: match &origin.version {
                    Some(version) => format!("{part} {version}"),
                    None => part.clone(),
                },
                commit: origin.commit.clone(),
                dirty: origin.dirty,
            });
        }
        origins
    }
}

impl Hardware {
    fn add_to(&self, label: &mut Label, context: &Context, report: &mut Report) {
        // A variant's name outranks this: `torch-universal` runs anywhere, whatever its builder's
        // default backend was.
        if context.tag.is_none() {
            match self.r#type.parse() {
                Ok(accel) => label.accel = Some(accel).into(),
                Err(error) => report.push(Code::InvalidValue, &context.origin, error),
            }
        }
        for text in self.archs.iter().flatten() {
            if let Some(archs) = Arch::with_ptx(text) {
                label.archs.extend(archs);
            } else {
                let message = format!("`{text}` is not a GPU architecture");
                report.push(Code::InvalidValue, &context.origin, message);
            }
        }
        label.archs.sort();
        label.archs.dedup();
    }
}

/// Dependencies are named by aliases, of which a few are not PyPI's names.
fn name_on_pypi(alias: &str) -> &str {
    match alias {
        "tvm-ffi" => "apache-tvm-ffi",
        "onednn" => "onednn-devel",
        name => name,
    }
}
