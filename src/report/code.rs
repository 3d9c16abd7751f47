//! Every diagnostic code, with its level and next step. `docs/diagnostics.md` explains each.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Level {
    /// Worth knowing; never fails a run.
    Note,
    /// Fails a run under `--strict`.
    Warning,
    /// Always gives exit code 1.
    Error,
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        })
    }
}

macro_rules! codes {
    ($($code:ident $name:literal $level:ident $help:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub(crate) enum Code {
            $($code),*
        }

        impl Code {
            pub(crate) const ALL: &[Self] = &[$(Self::$code),*];

            pub(crate) fn name(self) -> &'static str {
                match self { $(Self::$code => $name),* }
            }

            pub(crate) fn level(self) -> Level {
                match self { $(Self::$code => Level::$level),* }
            }

            pub(crate) fn help(self) -> &'static str {
                match self { $(Self::$code => $help),* }
            }
        }
    };
}

codes! {
    // Reading catalogs
    LinesRestored "lines-restored" Note "save the file from its raw view, which keeps line breaks",
    SdistLeftOut "sdist-left-out" Note "build a wheel from it; an sdist compiles on the user's machine",
    LogWithoutUrl "log-without-url" Note "give the log's whole URL in the catalog",
    MentionOnly "mention-only" Note "to publish it, put it in a table or list, or give its whole URL",
    InvalidName "invalid-name" Warning "rename the file to name-version[+label]-python-abi-platform.whl",
    InvalidUrl "invalid-url" Warning "give a public http or https URL that ends in the wheel's file name",
    InvalidValue "invalid-value" Warning "correct the value, or leave it empty",
    BadRow "bad-row" Warning "correct the row, or remove it",
    BuiltWithoutFile "built-without-file" Warning "list the wheel's file name or URL for that cell",
    NoUrl "no-url" Warning "pass --wheel-url 'https://host/path/{filename}', or set wheel-url for the source",
    CorruptWheel "corrupt-wheel" Warning "upload or copy the wheel again",
    UnreadablePath "unreadable-path" Warning "mend the link or the permissions, or remove it",
    UnreadBinary "unread-binary" Warning "state what the wheel needs in a [[rule]]",
    KernelDigest "kernel-digest" Warning "build the kernel again, or restore its files",
    KernelVariant "kernel-variant" Warning "upgrade wheelgrid, or give the folder the name that kernel-builder gave it",
    // Weighing and placing
    ClaimsDisagree "claims-disagree" Warning "correct the weaker claim, or settle it with a [[rule]]",
    Overruled "overruled" Note "nothing, if the rule is right",
    WrongTorch "wrong-torch" Warning "correct its label or build it again; if the label is right, say so in a [[rule]] with torch",
    FloorRaised "floor-raised" Note "tell its publisher, since installers go by the floor in METADATA",
    TagDisagrees "tag-disagrees" Warning "move the wheel to the row that its file name describes",
    AmbiguousLabel "ambiguous-label" Warning "write the version with its dots, or add that [[rule]] to wheelgrid.toml",
    SpreadsheetNumber "spreadsheet-number" Warning "format the column as text, and type the version again",
    TargetUnknown "target-unknown" Warning "give its torch and accel in the catalog or a [[rule]], or run `wheelgrid sync` to read them from the wheel",
    TorchRange "torch-range" Warning "say which torch built it, in the catalog or with that [[rule]]",
    TargetNameTaken "target-name-taken" Warning "give the variant another name",
    TorchConflict "torch-conflict" Warning "add the builds that are missing for one of these releases; until then no command installs these libraries together",
    UnknownVariant "unknown-variant" Warning "add that [[rule]] to wheelgrid.toml, so that each build gets an index of its own",
    NotCompiled "no-compiled-code" Warning "build it again with its extension; if it needs none, add a [[rule]] with compiled = false",
    WrongProject "wrong-project" Warning "give the file the name that is in its METADATA",
    VersionDisagrees "version-disagrees" Note "pip needs the constraints file for it, or a host with redirects; see docs/hosts.md",
    VersionRefused "version-refused" Warning "rename the file to the version in its METADATA, or use a host with redirects",
    UnpublishedTorch "unpublished-torch" Note "users need a torch from elsewhere; if the build exists, add it under [[torch]]",
    UnusedRule "unused-rule" Warning "correct its pattern or source, or remove it",
    MixedHashes "mixed-hashes" Note "run `wheelgrid sync` until every wheel has its hash",
    HostLimit "host-limit" Warning "publish fewer wheels, or use another host; see docs/hosts.md",
    // Syncing
    Untrusted "untrusted" Warning "if you trust the source for them, add that line to its [[source]]; see docs/trust.md",
    NotSynced "not-synced" Warning "run `wheelgrid sync`",
    LockBorrowed "lock-borrowed" Note "run `wheelgrid sync` to give these inputs a lock of their own",
    SourceFailed "source-failed" Error "its locked entries were kept; run `wheelgrid sync` again when the source is back",
    SourceEmpty "source-empty" Warning "check that the source names the right repository or page",
    SourceCutShort "source-cut-short" Error "what was read is added, and nothing is removed",
    SourceCapped "source-capped" Note "list older wheels that are missing in a catalog",
    SourceReplaced "source-replaced" Error "its locked entries were kept, and nothing new was taken; find out who owns the name now",
    SourceShrank "source-shrank" Error "its locked entries were kept; if the removal is real, run `wheelgrid sync --accept-removals`",
    StillShrunken "still-shrunken" Warning "restore it; if the removal is real, run `wheelgrid sync --accept-removals`",
    SourcePrivate "source-private" Error "make it public, or set private = true on the source if your users have access",
    WheelUnreachable "wheel-unreachable" Error "what the lock knows of it was kept; the next sync tries again",
    DeadLink "dead-link" Warning "remove it from its catalog, or restore the file",
    HashChanged "hash-changed" Warning "check that the publisher replaced it on purpose; users' lock files hold the old hash",
    WrongHash "wrong-hash" Warning "find out why the bytes differ, then correct the hash or the file",
    // Checking a site
    BrokenLink "broken-link" Error "run `wheelgrid sync` and `wheelgrid build`, and upload the whole site",
    WrongSize "wrong-size" Error "run `wheelgrid sync --recheck` and `wheelgrid build`",
    HashMismatch "hash-mismatch" Error "run `wheelgrid sync --recheck` and `wheelgrid build`",
    MissingSidecar "missing-sidecar" Error "upload the .metadata files too, and make them public",
    WrongContentType "wrong-content-type" Error "serve index.html as text/html; see docs/hosts.md",
    CatchAll "catch-all" Error "make the host answer 404 for a path that does not exist",
}

#[cfg(test)]
mod tests {
    use super::Code;

    #[test]
    fn the_manual_lists_every_code_with_its_level() {
        let page = include_str!("../../docs/diagnostics.md");
        for code in Code::ALL {
            let row = format!("| `{}` | {} |", code.name(), code.level());
            assert!(page.contains(&row), "docs/diagnostics.md lacks {row}");
        }
        assert_eq!(page.matches("\n| `").count(), Code::ALL.len());
    }
}
