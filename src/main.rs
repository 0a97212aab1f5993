/// Parsing makes and frees many small objects, which takes the system's allocator a fifth of the run.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    samelake::run(std::env::args_os())
}
