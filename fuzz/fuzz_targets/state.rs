#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| _ = terrane_fuzz::state(bytes));
