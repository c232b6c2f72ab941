//! libFuzzer's way in. One binary serves every target, so that it is linked once.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| muster_fuzz::check_chosen(input));
