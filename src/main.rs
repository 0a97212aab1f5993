fn main() -> std::process::ExitCode {
    samelake::run(std::env::args_os())
}
