//! Which package a line of a log is about. Only the log's own names and paths tell.

use std::collections::BTreeMap;

use super::log::{Hit, Log, pattern};
use crate::label::Label;
use crate::python::ProjectName;

/// How far apart two frames of one traceback can be. A notebook shows several lines for each.
const FRAME_GAP: usize = 1500;

/// A frame of a traceback, as Python, notebooks, pytest and Rich write it.
const FRAME: &str = r#"([\w./+-]+\.py)(?:", line \d+|:\d+(?:,? in |: in | \d| -+> )| in \S)"#;

pub(super) struct Packages<'a> {
    log: &'a Log,
    /// Every name that has a version or a folder in the log, with its last local version.
    known: BTreeMap<ProjectName, &'a str>,
}

impl<'a> Packages<'a> {
    pub(crate) fn of(log: &'a Log) -> Self {
        let versioned =
            pattern!(r"\b([A-Za-z][\w-]*?)(?:==|-| | ?Version: )\d+\.\d[\w.]*(?:\+([\w.]+))?");
        let satisfied = pattern!(
            r"satisfied: ([\w-]+)\S* in [^()]*(?:\(from [^()]*\) )?\(\d[\w.]*(?:\+([\w.]+))?\)"
        );
        let folder = pattern!(r"-packages/+(\w+)/|Collecting ([\w-]+)");
        let versions = log
            .all(versioned)
            .chain(log.all(satisfied))
            .map(|hit| (hit.group(1), hit.group(2)));
        let mut known = BTreeMap::new();
        for (name, local) in versions.chain(log.find(folder).map(|hit| (hit.value(), ""))) {
            let Ok(name) = name.parse() else { continue };
            let last = known.entry(name).or_default();
            if !local.is_empty() {
                *last = local;
            }
        }
        Self { log, known }
    }

    /// What the package's version or wheel name says that it was built for.
    pub(crate) fn label(&self, package: &ProjectName) -> Label {
        Label::of_version(self.known.get(package).unwrap_or(&""))
    }

    /// The project that installs a top-level module, whose name often has a suffix that the module lacks.
    pub(crate) fn of_module(&self, module: &str) -> Option<ProjectName> {
        let name: ProjectName = module.trim_matches('_').parse().ok()?;
        let suffix = pattern!(r"^-(?:python|gpu|cu(?:da)?\d+x?)$");
        let mut longer = self
            .known
            .range(&name..)
            .map_while(|(known, _)| Some((known, known.as_str().strip_prefix(name.as_str())?)));
        Some(
            longer
                .find(|(_, rest)| suffix.is_match(rest.as_bytes()))
                .map_or(name, |(known, _)| known.clone()),
        )
    }

    /// The package that holds a binary which the log names at `at`.
    pub(crate) fn of_binary(&self, path: &str, at: usize) -> Option<ProjectName> {
        let installed = path
            .rsplit_once("-packages/")
            .map(|(_, inside)| inside.trim_start_matches('/'));
        if let Some((folder, _)) = installed.and_then(|inside| inside.split_once('/')) {
            return self.of_module(folder.split(['.', '-']).next()?);
        }
        let mut parts = path.rsplit('/');
        match (parts.next()?.split('.').next()?, parts.next()) {
            // A private module in a source checkout.
            (module, Some(folder)) if module.starts_with('_') && installed.is_none() => {
                self.of_module(folder)
            }
            (module, _) if module.starts_with("lib") || module.starts_with('_') => self.running(at),
            (module, _) => self.of_extension(module, at),
        }
    }

    /// The package of a top-level extension, such as `flash_attn_2_cuda`.
    pub(crate) fn of_extension(&self, module: &str, at: usize) -> Option<ProjectName> {
        let suffix = pattern!(r"(?:_(?:\d+|cuda|gpu|ext|cpp|C))+$").find(module.as_bytes());
        let imports_it = |frame: &Hit| self.imported(frame, at) == Some(module);
        let importer = || {
            self.frames(at)
                .take(2)
                .find(imports_it)
                .and_then(|frame| self.installed_in(&frame))
        };
        let stem = suffix.map_or(module, |suffix| &module[..suffix.start()]);
        self.named_by(module)
            .or_else(|| suffix.and_then(|_| importer()))
            .or_else(|| self.of_module(stem))
    }

    /// The known package with the longest name that starts a module's.
    pub(crate) fn named_by(&self, module: &str) -> Option<ProjectName> {
        let ends = module
            .match_indices('_')
            .map(|(end, _)| end)
            .chain([module.len()]);
        // Nearly every log names torch, which installs no torch_scatter.
        let starts = ends
            .rev()
            .map(|end| &module[..end])
            .filter(|start| *start != "torch" || module == "torch");
        starts
            .filter_map(|start| self.of_module(start))
            .find(|name| self.known.contains_key(name))
    }

    /// The package whose code was running, or being imported, when the message at `at` was written.
    pub(crate) fn running(&self, at: usize) -> Option<ProjectName> {
        // A package that raises another's error again is not its source.
        let start = self.log.before(
            at,
            1 << 14,
            pattern!(r"(direct cause of the following exception: ?)?Traceback \(most recent"),
        );
        let at = start
            .filter(|start| !start.value().is_empty())
            .map_or(at, |start| start.start());
        let named = pattern!(r"(?:import|load) (?:from )?'?([A-Za-z]\w*)\._\w+'? with");
        if let Some(hit) = self
            .log
            .before(at, 100, named)
            .or_else(|| self.warning(at))
            .filter(|hit| !hit.value().is_empty())
        {
            return self.of_module(hit.value());
        }
        // These only pass a call or a load on.
        let relay = pattern!(
            r"/(?:importlib|ctypes)/|/torch/(?:_ops|_classes|_compile|_library/|library|_dynamo/|autograd/",
            r"|nn/modules/module|utils/(?:_contextlib|_device|cpp_extension)|amp/)",
        );
        let Some(frame) = self
            .frames(at)
            .find(|frame| !relay.is_match(frame.value().as_bytes()))
        else {
            let command = self.log.before(
                at,
                400,
                pattern!(r#"(?:-c ["']|>>> |; ?)(?:import|from) ([A-Za-z]\w*)"#),
            )?;
            return self.of_extension(command.value(), at);
        };
        match (self.imported(&frame, at), self.installed_in(&frame)) {
            (Some(module), Some(importer)) => self.named_by(module).or(Some(importer)),
            (Some(module), None) => self.of_extension(module, at),
            (None, importer) => importer.or_else(|| self.in_path(frame.value())),
        }
    }

    /// The first known package among a path's folders. What a project bundles is its own to answer for.
    pub(crate) fn in_path(&self, path: &str) -> Option<ProjectName> {
        let own = pattern!(r"/(?:third_?party|3rdparty|csrc|\.?_?deps)/").find(path.as_bytes());
        let own = &path[..own.map_or(path.len(), |inner| inner.start())];
        let folders = || own.split('/').filter_map(|folder| self.of_module(folder));
        // A repository may spell out what its package shortens: flash-attention and flash-attn.
        let akin = |folder: ProjectName| {
            let start = folder.as_str().get(..folder.as_str().find('-')? + 4)?;
            self.known
                .keys()
                .find(|known| known.as_str().starts_with(start))
                .cloned()
        };
        folders()
            .find(|folder| self.known.contains_key(folder))
            .or_else(|| folders().find_map(akin))
    }

    /// The start of the warning that `at` is part of, with the package that gave it.
    pub(crate) fn warning(&self, at: usize) -> Option<Hit<'a>> {
        let mark = pattern!(
            r#"(?:-packages/+(\w+)/\S*: )?\w*Warning: |\bWARNING\b|Traceback \(|File "|\$ "#
        );
        let hit = self.log.before(at, self.log.column(at).min(600), mark)?;
        hit.group(0)
            .to_ascii_lowercase()
            .contains("warning")
            .then_some(hit)
    }

    /// The frames of the traceback that ends at `at`, innermost first.
    fn frames(&self, at: usize) -> impl Iterator<Item = Hit<'a>> {
        let log = self.log;
        let previous = move |at: usize| {
            let hit = log.before(at, FRAME_GAP, pattern!(r"Traceback \(most recent|", FRAME))?;
            (!hit.value().is_empty()).then_some(hit)
        };
        std::iter::successors(previous(at), move |frame| previous(frame.start())).take(12)
    }

    fn installed_in(&self, frame: &Hit) -> Option<ProjectName> {
        let (_, inside) = frame.value().rsplit_once("-packages/")?;
        self.of_module(inside.split(['/', '.']).find(|part| !part.is_empty())?)
    }

    /// The top-level module that a frame's statement imports.
    fn imported(&self, frame: &Hit, at: usize) -> Option<&'a str> {
        let statement = pattern!(
            r#"(?:(?:<module> ?|in \w+ |(?:-> |(?u:❱) )\d+ )(?:from|import) |import_module\(["'])"#,
            r#"([A-Za-z]\w*)|File ""#
        );
        let statements = self
            .log
            .within(frame.start()..at.min(frame.end() + FRAME_GAP), statement);
        statements
            .map(|hit| hit.value())
            .take_while(|module| !module.is_empty())
            .last()
    }
}
