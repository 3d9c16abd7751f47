//! What this machine has: one short run of its Python, and files read from there. Torch is never
//! imported, since that takes seconds and fails in the very environments that need help.

mod amd;
mod nvidia;
mod program;
mod torch;

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use super::Setup;
use crate::python::{Platform, ProjectName};
use crate::pytorch::Backend;

const SCRIPT: &str = include_str!("probe.py");
/// How the script marks its line. A `sitecustomize` module may print others.
const ANSWER_MARK: &str = "wheelgrid-probe ";

const USUAL_PYTHONS: [&str; 2] = if cfg!(windows) {
    ["python", "py"]
} else {
    ["python3", "python"]
};

#[derive(Debug, thiserror::Error)]
pub(crate) enum ProbeError {
    #[error("no Python was found: activate an environment, or name its interpreter with --python")]
    NoPython,
    #[error("cannot ask {} about its environment: {reason}", .python.display())]
    Broken { python: PathBuf, reason: String },
}

pub(crate) struct Probe {
    pub setup: Setup,
    pub executable: PathBuf,
    /// The `.dist-info` folder of each installed project.
    pub installed: BTreeMap<ProjectName, PathBuf>,
    pub torch_folder: Option<PathBuf>,
}

/// What `probe.py` prints.
#[derive(serde::Deserialize)]
struct Answer {
    python: String,
    platform: String,
    executable: PathBuf,
    prefix: PathBuf,
    /// `sys.path`
    path: Vec<PathBuf>,
}

impl Probe {
    /// Asks `python`, or the first Python on the `PATH`.
    pub(crate) fn run(python: Option<&Path>) -> Result<Self, ProbeError> {
        // Both take a while to start, so they are asked at the same time.
        let (probe, nvidia) = std::thread::scope(|scope| {
            let nvidia = scope.spawn(nvidia::first_visible);
            (Self::of_python(python), nvidia.join())
        });
        let mut probe = probe?;
        // Many CPUs have an AMD GPU built in, so torch's own build says whose GPU counts.
        let backend = probe.setup.accel().map(|accel| accel.backend);
        match (backend, nvidia) {
            (Some(Backend::Rocm), _) => probe.setup.gpu = amd::first_visible(),
            (_, Ok(Some(nvidia))) => {
                probe.setup.gpu = Some(nvidia.gpu);
                probe.setup.driver_cuda = Some(nvidia.driver_cuda);
            }
            _ if probe.setup.torch.is_none() || probe.setup.has_cpu_torch() => {
                probe.setup.gpu = amd::first_visible();
            }
            _ => {}
        }
        Ok(probe)
    }

    pub(crate) fn has(&self, project: &str) -> bool {
        project
            .parse()
            .is_ok_and(|project: ProjectName| self.installed.contains_key(&project))
    }

    fn of_python(named: Option<&Path>) -> Result<Self, ProbeError> {
        let candidates = match named {
            Some(python) => vec![python],
            None => USUAL_PYTHONS.map(Path::new).to_vec(),
        };
        for python in candidates {
            let probe = match program::output_of(python.as_os_str(), &["-c", SCRIPT]) {
                Ok(output) => Self::read(&output),
                Err(error) if error.kind() == io::ErrorKind::NotFound && named.is_none() => {
                    continue;
                }
                Err(error) => Err(error.to_string()),
            };
            return probe.map_err(|reason| ProbeError::Broken {
                python: python.to_owned(),
                reason,
            });
        }
        Err(ProbeError::NoPython)
    }

    fn read(output: &str) -> Result<Self, String> {
        let answer = Answer::find(output).ok_or("it does not answer as Python does")?;
        let Ok(python) = answer.python.parse() else {
            return Err(format!("it is Python {}, and not CPython 3", answer.python));
        };
        let Platform { system, baseline } = answer.platform.parse()?;
        let installed = answer.installed();
        let torch_folder = answer.torch_folder();
        let torch_info = installed.get(&"torch".parse()?);
        let torch_version = torch_info
            .and_then(|info| name_and_version(info))
            .map(|(_, version)| version);
        let setup = Setup {
            python: Some(python),
            torch: torch::install(torch_folder.as_deref(), torch_version)?,
            os: Some(system.os),
            cpu: Some(system.cpu),
            baseline,
            cxx11abi: torch_folder.as_deref().and_then(torch::cxx11abi),
            uses_uv: answer.is_made_by_uv() && !installed.contains_key(&"pip".parse()?),
            ..Setup::default()
        };
        Ok(Self {
            setup,
            executable: answer.executable,
            installed,
            torch_folder,
        })
    }
}

impl Answer {
    fn find(output: &str) -> Option<Self> {
        let json = output
            .lines()
            .find_map(|line| line.strip_prefix(ANSWER_MARK))?;
        serde_json::from_str(json).ok()
    }

    /// The `.dist-info` folder of each project. As for an import, the first folder on the path wins.
    fn installed(&self) -> BTreeMap<ProjectName, PathBuf> {
        let mut installed = BTreeMap::new();
        for folder in self.path.iter().rev() {
            // The path also names zip files, and folders that do not exist.
            let Ok(entries) = fs_err::read_dir(folder) else {
                continue;
            };
            for path in entries.flatten().map(|entry| entry.path()) {
                if let Some((name, _)) = name_and_version(&path)
                    && let Ok(project) = name.parse()
                {
                    installed.insert(project, path);
                }
            }
        }
        installed
    }

    fn torch_folder(&self) -> Option<PathBuf> {
        let mut candidates = self.path.iter().map(|folder| folder.join("torch"));
        candidates.find(|folder| folder.join(torch::VERSION_FILE).is_file())
    }

    fn is_made_by_uv(&self) -> bool {
        let config = fs_err::read_to_string(self.prefix.join("pyvenv.cfg")).unwrap_or_default();
        config.lines().any(|line| line.starts_with("uv = "))
    }
}

fn name_and_version(dist_info: &Path) -> Option<(&str, &str)> {
    let folder_name = dist_info.file_name()?.to_str()?;
    folder_name.strip_suffix(".dist-info")?.rsplit_once('-')
}
