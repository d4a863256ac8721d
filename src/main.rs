/// Lua makes and frees small objects by the million, which takes the system's allocator a fifth of a plan's time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    deploy::main()
}
