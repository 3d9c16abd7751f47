//! What differs between the shells that people paste a command into.

use std::borrow::Cow;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, strum::VariantArray)]
#[serde(rename_all = "lowercase")]
#[expect(clippy::enum_variant_names, reason = "that is PowerShell's name")]
pub(crate) enum Shell {
    /// bash, zsh and the like.
    Posix,
    Cmd,
    PowerShell,
}

impl Shell {
    /// One line that runs `second` only if `first` succeeded.
    pub(crate) fn chain(self, first: &str, second: &str) -> String {
        match self {
            Self::Posix | Self::Cmd => format!("{first} && {second}"),
            // The PowerShell that comes with Windows has no `&&`.
            Self::PowerShell => format!("{first}; if ($?) {{ {second} }}"),
        }
    }

    /// The Python of a portable `ComfyUI`, from its folder. `python_embeded` is how they spell it.
    pub(super) fn portable_python(self) -> &'static str {
        match self {
            Self::Posix => "./python_embeded/python.exe",
            Self::Cmd | Self::PowerShell => r".\python_embeded\python.exe",
        }
    }
}

/// One argument, quoted so that bash, zsh and PowerShell all pass it on unchanged.
///
/// Names, versions and links need no more than double quotes. A path that holds `$` or the like
/// gets POSIX single quotes, which PowerShell reads alike unless the path holds one itself.
pub(crate) fn quote(argument: &str) -> Cow<'_, str> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_./:%".contains(c);
    // Shells look for `!` in their history, but not for `!=`.
    let has_event = argument
        .split('!')
        .skip(1)
        .any(|after| !after.starts_with('='));
    if !argument.is_empty() && argument.chars().all(is_plain) {
        argument.into()
    } else if !has_event && !argument.contains(['"', '$', '`', '\\']) {
        ["\"", argument, "\""].concat().into()
    } else {
        format!("'{}'", argument.replace('\'', r"'\''")).into()
    }
}
