//! What this machine has: one short run of its Python, and files read from there. Torch is never
//! imported, since that takes seconds and fails in the very environments that need help.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use super::Setup;
use crate::inspect;
use crate::label::TorchInstall;
use crate::python::{Dotted, Platform, ProjectName};
use crate::pytorch::{Accel, Gpu};

/// Enough for a cold start from a network file system.
const PATIENCE: Duration = Duration::from_secs(10);
const MAX_OUTPUT: u64 = 1 << 20;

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
    path: Vec<PathBuf>,
}

impl Probe {
    /// Asks `python`, or the first Python on the `PATH`.
    pub(crate) fn run(python: Option<&Path>) -> Result<Self, ProbeError> {
        let (found, gpu) = std::thread::scope(|scope| {
            let gpu = scope.spawn(nvidia_gpu);
            (Self::of_python(python), gpu.join().ok().flatten())
        });
        let mut probe = found?;
        (probe.setup.gpu, probe.setup.driver_cuda) = gpu.unzip();
        Ok(probe)
    }

    pub(crate) fn has(&self, project: &str) -> bool {
        project
            .parse()
            .is_ok_and(|project: ProjectName| self.installed.contains_key(&project))
    }

    fn of_python(named: Option<&Path>) -> Result<Self, ProbeError> {
        let usual = if cfg!(windows) {
            ["python", "py"]
        } else {
            ["python3", "python"]
        };
        for python in named.map_or_else(|| usual.map(Path::new).to_vec(), |python| vec![python]) {
            let output = match output_of(python.as_os_str(), &["-c", include_str!("probe.py")]) {
                Err(error) if error.kind() == io::ErrorKind::NotFound && named.is_none() => {
                    continue;
                }
                output => output.map_err(|error| error.to_string()),
            };
            let broken = |reason| ProbeError::Broken {
                python: python.to_owned(),
                reason,
            };
            return output
                .and_then(|output| Self::read(&output))
                .map_err(broken);
        }
        Err(ProbeError::NoPython)
    }

    fn read(output: &str) -> Result<Self, String> {
        // A sitecustomize module may print too.
        let line = output
            .lines()
            .find_map(|line| line.strip_prefix("wheelgrid-probe "));
        let answer: Answer = line
            .and_then(|line| serde_json::from_str(line).ok())
            .ok_or("it does not answer as Python does")?;
        let python = answer
            .python
            .parse()
            .map_err(|_| format!("it is Python {}, and not CPython 3", answer.python))?;
        let Platform { system, baseline } = answer.platform.parse()?;
        // The first folder on the path wins.
        let installed: BTreeMap<_, _> = answer
            .path
            .iter()
            .rev()
            .flat_map(|folder| distributions(folder))
            .collect();
        let torch_folder = answer
            .path
            .iter()
            .map(|folder| folder.join("torch"))
            .find(|torch| torch.join("version.py").is_file());
        let declared = installed
            .get(&"torch".parse()?)
            .and_then(|info| name_and_version(info))
            .map(|(_, version)| version);
        let made_by_uv = fs_err::read_to_string(answer.prefix.join("pyvenv.cfg"))
            .is_ok_and(|text| text.contains("\nuv = "));
        let setup = Setup {
            python: Some(python),
            torch: torch(torch_folder.as_deref(), declared)?,
            os: Some(system.os),
            cpu: Some(system.cpu),
            baseline,
            cxx11abi: torch_folder.as_deref().and_then(cxx11abi),
            uses_uv: made_by_uv && !installed.contains_key(&"pip".parse()?),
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

fn name_and_version(dist_info: &Path) -> Option<(&str, &str)> {
    dist_info
        .file_name()?
        .to_str()?
        .strip_suffix(".dist-info")?
        .rsplit_once('-')
}

fn distributions(folder: &Path) -> impl Iterator<Item = (ProjectName, PathBuf)> + use<> {
    let paths = fs_err::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    paths.filter_map(|path| Some((name_and_version(&path)?.0.parse().ok()?, path)))
}

/// `declared` is the version in its METADATA. Only `version.py` tells what PyPI's or conda's torch is built for.
fn torch(folder: Option<&Path>, declared: Option<&str>) -> Result<Option<TorchInstall>, String> {
    let source = folder
        .and_then(|folder| fs_err::read_to_string(folder.join("version.py")).ok())
        .unwrap_or_default();
    let value = |name: &str| {
        let mut assignments = source.lines().filter_map(|line| line.split_once(" = "));
        let (_, value) = assignments.find(|(left, _)| left.split(':').next() == Some(name))?;
        Some(value.trim().trim_matches(['\'', '"']))
    };
    let Some(version) = declared.or(value("__version__")) else {
        return Ok(None);
    };
    let mut torch: TorchInstall = version.parse()?;
    let own = value("__version__").and_then(|version| version.parse::<TorchInstall>().ok());
    let minor = |name| {
        value(name)?
            .splitn(3, '.')
            .take(2)
            .collect::<Vec<_>>()
            .join(".")
            .parse::<Dotted>()
            .ok()
    };
    let stated = match (minor("cuda"), minor("hip")) {
        (Some(cuda), _) => Some(Accel::cuda(cuda)),
        (_, Some(hip)) => format!("rocm{hip}").parse().ok(),
        _ => (value("cuda") == Some("None")).then_some(Accel::CPU),
    };
    torch.accel = torch
        .accel
        .or(own.as_ref().and_then(|own| own.accel))
        .or(stated);
    torch.container = torch.container.or(own.and_then(|own| own.container));
    Ok(Some(torch))
}

/// An old-ABI torch exports some C++11 names too, so only this constructor tells.
fn cxx11abi(torch: &Path) -> Option<bool> {
    let library = inspect::library(&torch.join("lib/libc10.so"), "torch/lib/libc10.so").ok()??;
    let constructors = library
        .torch_exports()
        .filter(|symbol| symbol.starts_with("_ZN3c105ErrorC"));
    constructors.filter_map(inspect::cxx11abi).max()
}

/// The first visible GPU, and the newest CUDA major that its driver runs.
fn nvidia_gpu() -> Option<(Gpu, u16)> {
    let query = [
        "--query-gpu=index,uuid,compute_cap,driver_version",
        "--format=csv,noheader",
    ];
    let output = output_of("nvidia-smi".as_ref(), &query).ok()?;
    let rows: Vec<Vec<_>> = output
        .lines()
        .map(|row| row.split(',').map(str::trim).collect())
        .collect();
    let visible = std::env::var("CUDA_VISIBLE_DEVICES").unwrap_or_default();
    let chosen = rows.iter().find(|row| {
        row.iter()
            .take(2)
            .any(|name| visible.split(',').next() == Some(name))
    });
    let [_, _, capability, driver] = chosen.or(rows.first())?[..] else {
        return None;
    };
    // From NVIDIA's CUDA Compatibility guide.
    let cuda = match driver.split('.').next()?.parse::<u16>().ok()? {
        ..525 => 11,
        525..580 => 12,
        580.. => 13,
    };
    Some((capability.parse().ok()?, cuda))
}

/// The stdout of a program that ends well and in time. It goes to a file, because a pipe stays
/// open for as long as any child of the program lives.
fn output_of(program: &OsStr, arguments: &[&str]) -> io::Result<String> {
    let (mut stdout, mut stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    let mut command = Command::new(program);
    let mut child = command
        .args(arguments)
        .stdin(Stdio::null())
        .stdout(stdout.try_clone()?)
        .stderr(stderr.try_clone()?)
        .spawn()?;
    let start = Instant::now();
    let status = loop {
        if let Some(status) = child.try_wait()? {
            break status;
        }
        let is_flooding = stdout.metadata()?.len() + stderr.metadata()?.len() > MAX_OUTPUT;
        if is_flooding || start.elapsed() > PATIENCE {
            child.kill()?;
            child.wait()?;
            let late = format!("it did not answer within {} s", PATIENCE.as_secs());
            return Err(io::Error::other(if is_flooding {
                "it prints without end".to_owned()
            } else {
                late
            }));
        }
        std::thread::sleep(Duration::from_millis(1));
    };
    let text = |file: &mut std::fs::File| {
        let mut bytes = Vec::new();
        file.rewind()?;
        file.take(MAX_OUTPUT).read_to_end(&mut bytes)?;
        io::Result::Ok(String::from_utf8_lossy(&bytes).into_owned())
    };
    if status.success() {
        return text(&mut stdout);
    }
    let complaint = text(&mut stderr)?;
    let last = complaint
        .lines()
        .rfind(|line| line.contains("rror"))
        .or(complaint.lines().last())
        .unwrap_or("no message");
    Err(io::Error::other(format!(
        "it failed ({status}): {last:.300}"
    )))
}
