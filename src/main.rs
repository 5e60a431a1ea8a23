fn main() -> std::process::ExitCode {
    lfreview::cli::main()
}
