//! Running a program of the user's, which may hang or print without end.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

/// Enough for a cold start from a network file system.
const PATIENCE: Duration = Duration::from_secs(10);
const POLL_INTERVAL: Duration = Duration::from_millis(1);
const MAX_OUTPUT: u64 = 1 << 20;
/// How many characters of a failed program's message are shown.
const MAX_COMPLAINT: usize = 300;

/// The stdout of a program that ends well and in time.
pub(super) fn output_of(program: &OsStr, arguments: &[&str]) -> io::Result<String> {
    // Files, because a pipe stays open for as long as any child of the program lives.
    let stdout = tempfile::tempfile()?;
    let stderr = tempfile::tempfile()?;
    let mut child = Command::new(program)
        .args(arguments)
        .stdin(Stdio::null())
        .stdout(stdout.try_clone()?)
        .stderr(stderr.try_clone()?)
        .spawn()?;
    let status = wait_or_kill(&mut child, &stdout, &stderr)?;
    if status.success() {
        return text_of(stdout);
    }
    let stderr = text_of(stderr)?;
    let complaint = most_telling_line(&stderr);
    Err(io::Error::other(format!(
        "it failed ({status}): {complaint:.MAX_COMPLAINT$}"
    )))
}

fn wait_or_kill(child: &mut Child, stdout: &File, stderr: &File) -> io::Result<ExitStatus> {
    let start = Instant::now();
    let reason = loop {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        if stdout.metadata()?.len() + stderr.metadata()?.len() > MAX_OUTPUT {
            break "it prints without end".to_owned();
        }
        if start.elapsed() > PATIENCE {
            break format!("it did not answer within {} s", PATIENCE.as_secs());
        }
        std::thread::sleep(POLL_INTERVAL);
    };
    child.kill()?;
    child.wait()?;
    Err(io::Error::other(reason))
}

fn text_of(mut file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(MAX_OUTPUT).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// The last line that speaks of an error, or else the last of all.
fn most_telling_line(stderr: &str) -> &str {
    let names_an_error = |line: &&str| line.contains("Error") || line.contains("error");
    let last_error = stderr.lines().rfind(names_an_error);
    last_error.or(stderr.lines().last()).unwrap_or("no message")
}
