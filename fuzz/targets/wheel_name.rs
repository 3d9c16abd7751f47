#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| wheelgrid::fuzz::wheel_name(text));
