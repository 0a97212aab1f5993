#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| samelake::repository(&String::from_utf8_lossy(bytes)));
