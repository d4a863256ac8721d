//! A release build embeds the Lua library, and must notice a new file in it. A debug build reads it from disk.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("PROFILE").as_deref() == Ok("release") {
        println!("cargo::rerun-if-changed=operations");
        println!("cargo::rerun-if-changed=facts");
        println!("cargo::rerun-if-changed=owned");
        println!("cargo::rerun-if-changed=lib");
        println!("cargo::rerun-if-changed=ansible");
    }
}
