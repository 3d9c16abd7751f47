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
    let is_plain = |byte: u8| {
        byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | b'.' | b'/' | b':' | b'%')
    };
    let bytes = argument.as_bytes();
    if !bytes.is_empty() && bytes.iter().copied().all(is_plain) {
        return argument.into();
    }
    let is_live_in_quotes = |at: usize| match bytes[at] {
        b'"' | b'$' | b'`' => true,
        // Before anything else a backslash stays, as a Windows path needs.
        b'\\' => matches!(bytes.get(at + 1), None | Some(b'\\' | b'\n')),
        // Shells look for `!` in their history, but not for `!=`.
        b'!' => bytes.get(at + 1) != Some(&b'='),
        _ => false,
    };
    if (0..bytes.len()).any(is_live_in_quotes) {
        format!("'{}'", argument.replace('\'', r"'\''")).into()
    } else {
        ["\"", argument, "\""].concat().into()
    }
}

#[cfg(test)]
mod tests {
    use super::quote;

    #[test]
    fn a_windows_path_gets_the_quotes_that_every_shell_reads() {
        assert_eq!(quote(r"sub\r.txt"), r#""sub\r.txt""#);
        assert_eq!(quote(r"sub\"), r"'sub\'");
        assert_eq!(quote(r"a\$b"), r"'a\$b'");
    }
}
