//! The names that people know GPUs by.

/// NVIDIA's GPUs by compute capability, from NVIDIA's own list. A name also stands for the models
/// that extend it, such as "RTX 4070 Ti".
#[rustfmt::skip]
pub(crate) const GPUS: &[(u16, &[&str])] = &[
    (60, &["P100", "Quadro GP100"]),
    (61, &["GTX 1080", "GTX 1050", "GTX 1060", "GTX 1070", "TITAN Xp", "P4", "P40", "Quadro P2000",
        "Quadro P4000", "Quadro P5000", "Quadro P6000"]),
    (70, &["V100", "V100S", "TITAN V", "Quadro GV100"]),
    (72, &["Jetson Xavier", "AGX Xavier", "Xavier NX"]),
    (75, &["T4", "T400", "T600", "T1000", "GTX 1650", "GTX 1660", "RTX 2060", "RTX 2070",
        "RTX 2080", "TITAN RTX", "Quadro RTX 3000", "Quadro RTX 4000", "Quadro RTX 5000",
        "Quadro RTX 6000", "Quadro RTX 8000"]),
    (80, &["A100", "A800", "A30"]),
    (86, &["RTX 3090", "A2", "A10", "A10G", "A16", "A40", "RTX 3050", "RTX 3060", "RTX 3070", "RTX 3080",
        "RTX A400", "RTX A500", "RTX A1000", "RTX A2000", "RTX A3000", "RTX A4000",
        "RTX A4500", "RTX A5000", "RTX A5500", "RTX A6000"]),
    (87, &["Jetson Orin", "AGX Orin", "Orin NX", "Orin Nano"]),
    (89, &["RTX 4090", "L4", "L20", "L40", "L40S", "RTX 4050", "RTX 4060", "RTX 4070", "RTX 4080", "RTX 500 Ada", "RTX 1000 Ada", "RTX 2000 Ada", "RTX 3000 Ada", "RTX 3500 Ada",
        "RTX 4000 Ada", "RTX 4000 SFF Ada", "RTX 4500 Ada", "RTX 5000 Ada", "RTX 5880 Ada",
        "RTX 6000 Ada"]),
    (90, &["H100", "H200", "H800", "H20", "GH200"]),
    (100, &["B200", "B100", "GB200"]),
    (103, &["B300", "GB300"]),
    (110, &["Jetson Thor", "AGX Thor", "Jetson T5000"]),
    (120, &["RTX 5090", "RTX 5050", "RTX 5060", "RTX 5070", "RTX 5080", "RTX PRO 1000",
        "RTX PRO 2000", "RTX PRO 3000", "RTX PRO 4000", "RTX PRO 4500", "RTX PRO 5000",
        "RTX PRO 6000"]),
    (121, &["DGX Spark", "GB10"]),
];

/// AMD's GPUs by the number after `gfx`.
#[rustfmt::skip]
pub(super) const AMD_GPUS: &[(&str, &[&str])] = &[
    ("906", &["MI50", "MI60", "Radeon VII"]),
    ("908", &["MI100"]),
    ("90a", &["MI250X", "MI210", "MI250"]),
    ("942", &["MI300X", "MI300A", "MI308X", "MI325X"]),
    ("950", &["MI350X", "MI355X"]),
    ("1030", &["RX 6800", "RX 6900", "RX 6950", "PRO W6800"]),
    ("1100", &["RX 7900", "PRO W7800", "PRO W7900"]),
    ("1101", &["RX 7700", "RX 7800", "PRO W7700"]),
    ("1102", &["RX 7600"]),
    ("1151", &["Radeon 8060S", "Radeon 8050S"]),
    ("1200", &["RX 9060"]),
    ("1201", &["RX 9070", "PRO R9700"]),
];

/// Words in a label that name a generation or a product, with the code that such a build holds.
pub(crate) const GPU_WORDS: &[(&str, &[&str])] = &[
    ("pascal", &["sm60"]),
    ("volta", &["sm70"]),
    ("turing", &["sm75"]),
    ("ampere", &["sm80"]),
    ("a100", &["sm80"]),
    ("orin", &["sm87"]),
    ("ada", &["sm89"]),
    ("l40s", &["sm89"]),
    ("rtx3090", &["sm86"]),
    ("rtx4090", &["sm89"]),
    ("rtx5090", &["sm120"]),
    ("hopper", &["sm90"]),
    ("h100", &["sm90"]),
    ("h200", &["sm90"]),
    ("gh200", &["sm90"]),
    // Blackwell's data-centre and desktop parts run different code, so the word proves neither.
    ("blackwell", &[]),
    ("b200", &["sm100"]),
    ("gb200", &["sm100"]),
    ("b300", &["sm103"]),
    ("gb300", &["sm103"]),
    ("thor", &["sm110"]),
    ("gb10", &["sm121"]),
    ("mi300", &["gfx942"]),
    ("mi300x", &["gfx942"]),
    ("rdna2", &["gfx103x"]),
    ("rdna3", &["gfx110x"]),
    ("rdna4", &["gfx120x"]),
];
