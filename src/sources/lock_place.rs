//! Which lock belongs to some inputs.
//!
//! A config's lock is `lock/` beside it, or `lock/<file name>/` if another config has that one.
//! Inputs without a config have `lock/<name>/` beside one of them. Inputs whose own lock knows
//! nothing of them, as after a rename, start from a neighbouring lock that does.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::config::{self, Settings, SourceKind};
use crate::lock::{Error, Lock, Store};
use crate::model::{Catalog, Link};
use crate::report::{Code, Report};

const LOCK: &str = "lock";

/// The settings, and what their local sources list.
#[derive(Clone, Copy)]
pub(super) struct Inputs<'a> {
    pub settings: &'a Settings,
    pub local: &'a Catalog,
}

impl Inputs<'_> {
    /// The lock that `sync` writes for them.
    pub(super) fn own_store(self) -> Result<Store, Error> {
        if let Some(config) = &self.settings.config {
            return self.store_of_config(config);
        }
        // Each catalog has a folder of its own, so that syncing one cannot empty its neighbour's.
        let stores = self
            .paths()
            .map(|path| Store::at(&path.with_file_name(LOCK).join(config::name_of(path))))
            .collect_vec();
        let existing = stores.iter().filter(|store| store.exists()).cloned();
        let mut existing = existing.collect_vec();
        // The order of the inputs must not decide between their locks.
        if existing.len() > 1
            && let Some((store, _)) = self.best_informed(existing.clone())
        {
            return Ok(store);
        }
        existing.extend(stores);
        Ok(existing.swap_remove(0))
    }

    fn store_of_config(self, config: &Path) -> Result<Store, Error> {
        let shared_folder = config.with_file_name(LOCK);
        let own = Store::at(&shared_folder.join(config.file_name().unwrap_or_default()));
        if own.exists() {
            return Ok(own);
        }
        let shared = Store::at(&shared_folder);
        let other_configs = config::other_configs_beside(config)?;
        if other_configs.is_empty() {
            return Ok(shared);
        }
        let lock = shared.read()?;
        let is_ours = match &lock.config {
            Some(owner) if other_configs.contains(owner) => false,
            owner if *owner == self.settings.config_name() => true,
            // Its config was renamed, or format 1 did not name it.
            _ => {
                let entries = lock.entries_for(&self.settings.sources);
                let mut sources = lock.sources.iter();
                sources.all(|source| entries.contains(&Some(source)))
            }
        };
        Ok(if is_ours { shared } else { own })
    }

    /// Reads `own`. If that knows nothing of these inputs, what a neighbour knows of them is added.
    pub(super) fn read_lock(self, own: Store, report: &mut Report) -> Result<(Store, Lock), Error> {
        let mut lock = own.read()?;
        if lock.refused_urls > 0 {
            let count = lock.refused_urls;
            let message = format!("{count} of its URLs may hold a secret, and are left out");
            report.push(Code::InvalidUrl, &own.origin(), message);
        }
        let has_use_for_lock =
            self.links().next().is_some() || self.settings.sources.iter().any(|it| !it.is_local());
        if !has_use_for_lock || self.count_known(&lock, 1) > 0 {
            return Ok((own, lock));
        }
        let Some((lender, borrowed)) = self.best_informed(self.neighbours()) else {
            return Ok((own, lock));
        };
        let message = "these inputs have no lock yet, so they start from this one";
        report.push(Code::LockBorrowed, &lender.origin(), message);
        self.borrow(borrowed, &mut lock);
        Ok((own.borrowing_from(lender), lock))
    }

    /// Moves the part of `lender` that is about these inputs into `lock`.
    fn borrow(self, mut lender: Lock, lock: &mut Lock) {
        let entries = lender.entries_for(&self.settings.sources);
        let entries = entries.into_iter().flatten().unique_by(|entry| &entry.name);
        lock.sources = entries.cloned().collect();
        for wheel in &mut lock.wheels {
            wheel.listed.clear();
        }
        let links: FxHashSet<_> = self.links().collect();
        let names: FxHashSet<_> = lock.sources.iter().map(|entry| &entry.name).collect();
        lender.wheels.retain_mut(|wheel| {
            wheel.listed.retain(|listed| names.contains(&listed.source));
            !wheel.listed.is_empty() || links.contains(&wheel.url)
        });
        lock.wheels.splice(..0, lender.wheels);
        lock.sort_wheels();
        lock.contents.extend(lender.contents);
    }

    /// Of `stores`, the one that knows the most of these inputs. One that is unreadable is passed over.
    fn best_informed(self, mut stores: Vec<Store>) -> Option<(Store, Lock)> {
        stores.sort_by_cached_key(Store::file);
        let mut best = None;
        let mut most_known = 0;
        for store in stores {
            let Ok(lock) = store.read() else { continue };
            let known = self.count_known(&lock, usize::MAX);
            if known > most_known {
                most_known = known;
                best = Some((store, lock));
            }
        }
        best
    }

    /// How many of the remote sources and of the links `lock` has, counted no further than `enough`.
    fn count_known(self, lock: &Lock, enough: usize) -> usize {
        let entries = lock.entries_for(&self.settings.sources);
        let known_links = self.links().filter(|link| lock.wheel(link).is_some());
        entries.iter().flatten().count() + known_links.take(enough).count()
    }

    /// Every lock beside the config or a local source.
    fn neighbours(self) -> Vec<Store> {
        let inputs = self
            .settings
            .config
            .as_deref()
            .into_iter()
            .chain(self.paths());
        let mut folders: Vec<PathBuf> = Vec::new();
        for root in inputs.map(|path| path.with_file_name(LOCK)).unique() {
            if let Ok(entries) = fs_err::read_dir(&root) {
                folders.extend(entries.flatten().map(|entry| entry.path()));
                folders.push(root);
            }
        }
        let stores = folders.iter().map(|folder| Store::at(folder));
        stores.filter(Store::exists).collect()
    }

    fn paths(&self) -> impl Iterator<Item = &Path> {
        let kinds = self.settings.sources.iter().map(|source| &source.kind);
        kinds.filter_map(|kind| match kind {
            SourceKind::Path(path) => Some(path.as_path()),
            _ => None,
        })
    }

    /// The links of the local catalogs to wheels that are not on this machine.
    fn links(&self) -> impl Iterator<Item = &Link> {
        let wheels = self.local.wheels.iter();
        let elsewhere = wheels.filter(|listing| listing.local.is_none());
        elsewhere.filter_map(|listing| listing.link.as_ref())
    }
}
