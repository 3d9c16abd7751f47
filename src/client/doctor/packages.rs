//! Which package a line of a log is about. Only the log's own names and paths tell.
//!
//! `at` is always the place in the log where the message in question starts.

use std::collections::BTreeMap;

use super::log::{Hit, Log, pattern};
use super::traceback::{self, Frame};
use crate::label::Label;
use crate::python::ProjectName;

pub(super) struct Packages<'a> {
    log: &'a Log,
    /// Every name that has a version or a folder in the log, with its last local version.
    known: BTreeMap<ProjectName, &'a str>,
}

impl<'a> Packages<'a> {
    pub(super) fn of(log: &'a Log) -> Self {
        let versioned = pattern!(
            r"\b(?<name>[A-Za-z][\w-]*?)(?:==|-| | ?Version: )\d+\.\d[\w.]*(?:\+(?<local>[\w.]+))?"
        );
        let satisfied = pattern!(
            r"satisfied: (?<name>[\w-]+)\S* in [^()]*(?:\(from [^()]*\) )?\(\d[\w.]*(?:\+(?<local>[\w.]+))?\)"
        );
        let unversioned = pattern!(r"-packages/+(?<name>\w+)/|Collecting (?<name_2>[\w-]+)");
        let with_version = log.all(versioned).chain(log.all(satisfied));
        let mut known = BTreeMap::new();
        for hit in with_version.chain(log.find(unversioned)) {
            if let Ok(name) = hit.group("name").parse() {
                let local_version = known.entry(name).or_default();
                if hit.has("local") {
                    *local_version = hit.group("local");
                }
            }
        }
        Self { log, known }
    }

    /// What the package's version or wheel name says that it was built for.
    pub(super) fn label(&self, package: &ProjectName) -> Label {
        Label::of_version(self.known.get(package).unwrap_or(&""))
    }

    /// The project that installs a top-level module. Its name may have a suffix that the module's
    /// lacks, as `cupy-cuda12x` and `llama-cpp-python` do.
    pub(super) fn of_module(&self, module: &str) -> Option<ProjectName> {
        let name: ProjectName = module.trim_matches('_').parse().ok()?;
        let usual_suffix = pattern!(r"^-(?:python|gpu|cu(?:da)?\d+x?)$");
        // In sorted order, the names that start with this one follow it.
        for (known, _) in self.known.range(&name..) {
            match known.as_str().strip_prefix(name.as_str()) {
                Some(suffix) if usual_suffix.is_match(suffix.as_bytes()) => {
                    return Some(known.clone());
                }
                Some(_) => {}
                None => break,
            }
        }
        Some(name)
    }

    /// The package that holds the binary at `path`.
    pub(super) fn of_binary(&self, path: &str, at: usize) -> Option<ProjectName> {
        let installed = below_site_packages(path);
        if let Some((folder, _)) = installed.and_then(|inside| inside.split_once('/')) {
            // The folder may also be `name.libs` or `name-1.0.egg`.
            return self.of_module(folder.split(['.', '-']).next()?);
        }
        let mut parts = path.rsplit('/');
        let module = parts.next()?.split('.').next()?;
        let is_private = module.starts_with('_');
        // In a source checkout, a private module lies in its package's folder.
        if is_private
            && installed.is_none()
            && let Some(folder) = parts.next()
        {
            return self.of_module(folder);
        }
        // Names such as `_C` and `libkernels` say nothing of their package.
        if is_private || module.starts_with("lib") {
            return self.running(at);
        }
        self.of_extension(module, at)
    }

    pub(super) fn of_binary_or_running(&self, path: &str, at: usize) -> Option<ProjectName> {
        self.of_binary(path, at).or_else(|| self.running(at))
    }

    /// The package of a top-level extension, such as `flash_attn_2_cuda`.
    pub(super) fn of_extension(&self, module: &str, at: usize) -> Option<ProjectName> {
        if let Some(package) = self.known_start_of(module) {
            return Some(package);
        }
        let suffixes = pattern!(r"(?:_(?:\d+|cuda|gpu|ext|cpp|C))+$");
        let Some(suffixes) = suffixes.find(module.as_bytes()) else {
            return self.of_module(module);
        };
        self.importer_of(module, at)
            .or_else(|| self.of_module(&module[..suffixes.start()]))
    }

    /// The installed package whose import of `module` failed.
    fn importer_of(&self, module: &str, at: usize) -> Option<ProjectName> {
        // The innermost frame may be that of `import_module`, so its caller counts too.
        let mut frames = traceback::frames(self.log, at).take(2);
        let frame = frames.find(|frame| frame.imported_module() == Some(module))?;
        self.installed_at(&frame)
    }

    /// The known package with the longest name that `module` starts with.
    fn known_start_of(&self, module: &str) -> Option<ProjectName> {
        let mut start = module;
        loop {
            if let Some(name) = self.of_module(start)
                && self.known.contains_key(&name)
            {
                return Some(name);
            }
            (start, _) = start.rsplit_once('_')?;
            // Nearly every log names torch, and `torch_scatter` is still no part of it.
            if start == "torch" {
                return None;
            }
        }
    }

    /// The package whose code was running, or being imported, when the message was written.
    pub(super) fn running(&self, at: usize) -> Option<ProjectName> {
        // A package that raises another's error again is not its source.
        let at = traceback::original_error(self.log, at);
        if let Some(module) = self.module_in_message(at) {
            return self.of_module(module);
        }
        let Some(frame) = traceback::frames(self.log, at).find(|it| !it.is_go_between()) else {
            return self.imported_by_command(at);
        };
        match (frame.imported_module(), self.installed_at(&frame)) {
            (Some(module), Some(importer)) => self.known_start_of(module).or(Some(importer)),
            (Some(module), None) => self.of_extension(module, at),
            (None, Some(package)) => Some(package),
            (None, None) => self.in_path(frame.path()),
        }
    }

    /// The module that the words before the message name, as in "Failed to import from vllm._C with",
    /// or else the one that issued it as a warning.
    fn module_in_message(&self, at: usize) -> Option<&'a str> {
        const REACH: usize = 100;
        let failed_import =
            pattern!(r"(?:import|load) (?:from )?'?(?<module>[A-Za-z]\w*)\._\w+'? with");
        let hit = self
            .log
            .before(at, REACH, failed_import)
            .or_else(|| self.warning_around(at))?;
        hit.has("module").then_some(hit.group("module"))
    }

    /// The package that the user imported with `python -c`, or at the prompt.
    fn imported_by_command(&self, at: usize) -> Option<ProjectName> {
        const REACH: usize = 400;
        let command = pattern!(r#"(?:-c ["']|>>> |; ?)(?:import|from) ([A-Za-z]\w*)"#);
        self.of_extension(self.log.before(at, REACH, command)?.value(), at)
    }

    /// The first known package among a path's folders. Code that a project bundles counts as its own.
    pub(super) fn in_path(&self, path: &str) -> Option<ProjectName> {
        let inner_folder = pattern!(r"/(?:third_?party|3rdparty|csrc|\.?_?deps)/");
        let outer_path = match inner_folder.find(path.as_bytes()) {
            Some(inner) => &path[..inner.start()],
            None => path,
        };
        let folders: Vec<_> = outer_path
            .split('/')
            .filter_map(|it| self.of_module(it))
            .collect();
        if let Some(known) = folders.iter().find(|it| self.known.contains_key(*it)) {
            return Some(known.clone());
        }
        folders.iter().find_map(|folder| self.shortening(folder))
    }

    /// The known package that shortens a repository's name, as `flash-attn` does `flash-attention`.
    fn shortening(&self, repository: &ProjectName) -> Option<ProjectName> {
        /// The two share their first word, and this many letters of the second.
        const SHARED_LETTERS: usize = 3;
        let second_word = repository.as_str().find('-')? + 1;
        let shared = repository.as_str().get(..second_word + SHARED_LETTERS)?;
        let mut known = self.known.keys();
        known
            .find(|name| name.as_str().starts_with(shared))
            .cloned()
    }

    /// The project in whose `third_party` folder the file at `path` lies.
    pub(super) fn bundling(&self, path: &str) -> Option<ProjectName> {
        let (project_path, _) = path.split_once("/third_party/")?;
        self.of_module(project_path.rsplit('/').next()?)
    }

    /// The start of the warning that the message is part of. Its group `module` is who issued it.
    pub(super) fn warning_around(&self, at: usize) -> Option<Hit<'a>> {
        const REACH: usize = 600;
        let start_of_a_message = pattern!(
            r"(?<warning>(?:-packages/+(?<module>\w+)/\S*: )?\w*Warning: |\bWARNING\b)",
            // If line breaks were lost, these show that an earlier warning has ended.
            r#"|Traceback \(|File "|\$ "#,
        );
        let reach = self.log.column(at).min(REACH);
        let nearest = self.log.before(at, reach, start_of_a_message);
        nearest.filter(|hit| hit.has("warning"))
    }

    /// The installed package that a frame's file belongs to.
    fn installed_at(&self, frame: &Frame) -> Option<ProjectName> {
        let mut parts = below_site_packages(frame.path())?.split(['/', '.']);
        self.of_module(parts.find(|part| !part.is_empty())?)
    }
}

/// The part of `path` inside `site-packages` or `dist-packages`.
fn below_site_packages(path: &str) -> Option<&str> {
    let (_, inside) = path.rsplit_once("-packages/")?;
    Some(inside.trim_start_matches('/'))
}
