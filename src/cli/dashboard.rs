//! `scaletop` with no command.

use std::io::{self, IsTerminal};

use crossterm::event::EventStream;

use super::args::ClusterFlags;
use crate::{
    app,
    edit::Desk,
    ui::{Terminal, Theme},
};

pub async fn run(desk: Desk, flags: &ClusterFlags, theme: &str) -> anyhow::Result<()> {
    anyhow::ensure!(io::stdout().is_terminal(), "the dashboard needs a terminal; `scaletop get` prints the table once");
    let query = flags.query(desk.source.identity());
    let calendar = super::dates::calendar();
    // Listening starts first, so that no signal can find the terminal taken and unguarded.
    let stop = stop_signal()?;
    let mut terminal = Terminal::enter(Theme::named(theme)?)?;
    tokio::select! {
        result = app::run(desk, query, calendar, &mut terminal, EventStream::new()) => result,
        () = stop => Ok(()),
    }
}

#[cfg(unix)]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let kinds = [SignalKind::terminate(), SignalKind::interrupt(), SignalKind::hangup(), SignalKind::quit()];
    let mut signals = kinds.into_iter().map(signal).collect::<io::Result<Vec<_>>>()?;
    Ok(std::future::poll_fn(move |context| {
        if signals.iter_mut().any(|signal| signal.poll_recv(context).is_ready()) {
            std::task::Poll::Ready(())
        } else {
            std::task::Poll::Pending
        }
    }))
}

#[cfg(not(unix))]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}
