fn main() -> std::process::ExitCode {
    scaletop::cli::main()
}
