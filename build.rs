//! Links the binary at a fixed address, on Linux.
//!
//! Every session has a holder, which is this binary run again. Were it position-independent, each
//! would relocate a megabyte of tables as it starts, and keep its own copy of them. Libraries, the
//! heap and the stack are still placed at random.
//!
//! This is a build script because `cargo install` reads no `.cargo/config.toml`.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let is = |name, value| std::env::var(name).is_ok_and(|it| it == value);
    let features = std::env::var("CARGO_CFG_TARGET_FEATURE").unwrap_or_default();
    // A static build has start-up code of its own, which this flag would not match.
    if is("CARGO_CFG_TARGET_OS", "linux")
        && is("CARGO_CFG_TARGET_ENV", "gnu")
        && !features.contains("crt-static")
    {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
