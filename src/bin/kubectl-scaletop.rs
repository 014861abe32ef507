//! Makes `kubectl scaletop` work, by running the `scaletop` that was installed beside it.

use std::{
    env, io,
    process::{Command, ExitCode},
};

fn main() -> ExitCode {
    run().unwrap_or_else(|error| {
        eprintln!("kubectl-scaletop: cannot run scaletop: {error}");
        ExitCode::from(2)
    })
}

fn run() -> io::Result<ExitCode> {
    let mut command = Command::new(env::current_exe()?.canonicalize()?.with_file_name("scaletop"));
    command.args(env::args_os().skip(1));
    #[cfg(unix)]
    return Err(std::os::unix::process::CommandExt::exec(&mut command));
    #[cfg(not(unix))]
    Ok(ExitCode::from(command.status()?.code().map_or(2, |code| code as u8)))
}
