//! The signals that ask scaletop to end.

use std::{io, sync::LazyLock};

use tokio::sync::Mutex;

use crate::{console::Console, edit::Stop};

/// Requested by the first signal that a short command gets.
static STOP: LazyLock<Stop> = LazyLock::new(Stop::default);
/// Held while a short command makes edits, and until it has reported them.
static EDITING: Mutex<()> = Mutex::const_new(());

/// Ends at the first signal to stop. A ctrl-c during a login only skips that login.
#[cfg(unix)]
pub fn stop(console: Console) -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut hangup = signal(SignalKind::hangup())?;
    let mut quit = signal(SignalKind::quit())?;
    Ok(async move {
        let interrupted = async { while interrupt.recv().await.is_some() && console.skip_login() {} };
        tokio::select! {
            _ = terminate.recv() => {}
            _ = hangup.recv() => {}
            _ = quit.recv() => {}
            () = interrupted => {}
        }
    })
}

/// For a short command: a signal still kills it, as the shell expects, but not before its edits have
/// been reported and `last_job` is done.
#[cfg(unix)]
pub fn before_dying(last_job: impl Future<Output = ()> + Send + 'static) -> io::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut quit = signal(SignalKind::quit())?;
    // Listening for a hang-up would undo `nohup`.
    let mut hangup = if is_ignored(libc::SIGHUP) { None } else { Some(signal(SignalKind::hangup())?) };
    tokio::spawn(async move {
        let kind = tokio::select! {
            _ = interrupt.recv() => SignalKind::interrupt(),
            _ = terminate.recv() => SignalKind::terminate(),
            _ = quit.recv() => SignalKind::quit(),
            Some(()) = async { hangup.as_mut()?.recv().await } => SignalKind::hangup(),
        };
        STOP.request();
        let _no_more_edits = EDITING.lock().await;
        last_job.await;
        signal_hook::low_level::emulate_default_handler(kind.as_raw_value())
    });
    Ok(())
}

#[cfg(unix)]
#[expect(unsafe_code, reason = "no safe library tells whether a signal is ignored")]
fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: zeroes are a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}

/// Runs a command's edits. A signal meanwhile stops them, and ends the process once they are reported.
pub async fn defer(edits: impl AsyncFnOnce(&Stop) -> anyhow::Result<()>) -> anyhow::Result<()> {
    let editing = EDITING.lock().await;
    let result = edits(&STOP).await;
    if !STOP.is_requested() {
        return result;
    }
    if let Err(error) = result {
        super::errors::warn(format!("{error:#}"));
    }
    drop(editing);
    std::future::pending().await
}

#[cfg(not(unix))]
pub fn stop(console: Console) -> io::Result<impl Future<Output = ()>> {
    Ok(async move { while tokio::signal::ctrl_c().await.is_ok() && console.skip_login() {} })
}
