//! Real pip and uv, installing into fresh virtual environments.

use std::path::PathBuf;
use std::process::Command;

use super::{Run, Sandbox, Wheel, tool};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Installer {
    Pip,
    OldPip,
    Uv,
}

impl Installer {
    pub(crate) const ALL: [Self; 3] = [Self::Pip, Self::OldPip, Self::Uv];
}

/// An empty environment whose installers see `main_index` in place of PyPI.
pub(crate) struct Venv {
    home: Sandbox,
    main_index: String,
}

impl Venv {
    pub(crate) fn new(main_index: &str) -> Self {
        let home = Sandbox::new();
        let mut uv = Command::new(tool("current/bin/uv"));
        uv.args(["venv", "--quiet", "--no-config", "--no-cache", "--python"])
            .arg(tool("current/bin/python"));
        Run::of(uv.arg(home.path("venv"))).exits(0);
        // `UV_DEFAULT_INDEX` would outrank a command's own `--index-url`.
        home.write(".config/uv/uv.toml", format!("index-url = '{main_index}'"));
        Self {
            home,
            main_index: main_index.to_owned(),
        }
    }

    /// The minor version of the tests' Python.
    pub(crate) fn python_minor() -> u8 {
        let config = fs_err::read_to_string(tool("current/pyvenv.cfg")).unwrap();
        config
            .split_once("version = 3.")
            .unwrap()
            .1
            .split('.')
            .next()
            .unwrap()
            .parse()
            .unwrap()
    }

    /// `cp311`, for the tests' Python.
    pub(crate) fn python_tag() -> String {
        format!("cp3{}", Self::python_minor())
    }

    /// The tags of a compiled wheel that fits this machine.
    pub(crate) fn tags() -> String {
        format!(
            "{0}-{0}-linux_{1}",
            Self::python_tag(),
            std::env::consts::ARCH
        )
    }

    pub(crate) fn python(&self) -> PathBuf {
        self.home.path("venv/bin/python")
    }

    pub(crate) fn site_packages(&self) -> PathBuf {
        self.home.path(&format!(
            "venv/lib/python3.{}/site-packages",
            Self::python_minor()
        ))
    }

    /// Runs `script` in bash with this environment active, where `pip` is `installer`.
    pub(crate) fn shell(&self, installer: Installer, script: &str) -> Run {
        let pip = match installer {
            Installer::Pip => format!(
                "{} --python {}",
                tool("current/bin/pip").display(),
                self.python().display()
            ),
            Installer::OldPip => format!(
                "{} --python {}",
                tool("old-pip/bin/pip").display(),
                self.python().display()
            ),
            Installer::Uv => "uv pip".to_owned(),
        };
        let uv = tool("current/bin/uv");
        let mut bash = Command::new("bash");
        bash.arg("-ec").arg(format!(
            "uv() {{ {} \"$@\"; }}\npip() {{ {pip} \"$@\"; }}\n{script}",
            uv.display()
        ));
        bash.current_dir(self.home.path("")).env_clear().envs([
            (
                "PATH",
                format!("{}:/usr/bin:/bin", self.home.path("venv/bin").display()),
            ),
            ("HOME", self.home.path("").display().to_string()),
            ("VIRTUAL_ENV", self.home.path("venv").display().to_string()),
            ("PIP_INDEX_URL", self.main_index.clone()),
        ]);
        bash.envs([
            ("PIP_CONFIG_FILE", "/dev/null"),
            ("PIP_DISABLE_PIP_VERSION_CHECK", "1"),
            ("PIP_RETRIES", "0"),
        ]);
        Run::of(bash.env("UV_PYTHON_DOWNLOADS", "never"))
    }

    pub(crate) fn install(&self, installer: Installer, arguments: &str) -> Run {
        self.shell(installer, &format!("pip install {arguments}"))
    }

    /// Installs a wheel without its dependencies, as something that was there before.
    pub(crate) fn put(&self, wheel: &Wheel) {
        self.home.add_wheel("had", wheel);
        self.install(Installer::Uv, &format!("--no-deps 'had/{}'", wheel.name))
            .exits(0);
    }

    /// Writes a file in the folder where commands run.
    pub(crate) fn write(&self, path: &str, text: impl AsRef<[u8]>) -> &Self {
        self.home.write(path, text);
        self
    }

    /// The marker of each of `modules`, or `-` where it is not installed.
    pub(crate) fn markers<const N: usize>(&self, modules: [&str; N]) -> [String; N] {
        modules.map(|module| self.marker(module).unwrap_or("-".to_owned()))
    }

    /// The marker of the installed build of a project, under its module name.
    pub(crate) fn marker(&self, module: &str) -> Option<String> {
        fs_err::read_to_string(self.site_packages().join(module).join("marker.txt")).ok()
    }
}
