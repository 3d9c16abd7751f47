//! What the targets in `fuzz/` call. `cargo fuzz` alone compiles this.

use crate::inspect;
use crate::label::Label;
use crate::python::WheelName;

/// The readers of ELF, PE, GPU code and assertions.
pub fn library(bytes: &[u8]) {
    let member = inspect::read_member("c10.dll", bytes.len() as u64, || Ok(bytes))
        .expect("memory can be read");
    inspect::contents(member.as_slice());
    // A sample is the start of a longer file.
    let sample = inspect::sample_member("c10.dll", 1 << 30, bytes).expect("memory can be read");
    inspect::contents(sample.as_slice());
}

/// Wheel names, and the labels in them.
pub fn wheel_name(text: &str) {
    if let Ok(name) = text.parse::<WheelName>() {
        assert_eq!(name.as_str(), text);
        Label::of_version(name.local_version());
        name.with_version(&name.version());
        name.tags.python_text();
    }
}
