//! Arguments, and one file per command.

mod args;
mod change;
mod check;
mod config_file;
mod connect;
mod dashboard;
mod dates;
mod edits;
mod explain;
mod flags;
mod get;
mod history;
mod manual;
mod namespaces;
mod output;
mod progress;
mod record;
mod results;
mod signals;
mod stdout;

use std::{
    io::{self, IsTerminal, Write},
    process::ExitCode,
};

use anyhow::{Context, anyhow, ensure};
use futures::future::join_all;
use itertools::Itertools;
use tokio::runtime::{Builder, Runtime};

use args::{Arguments, Command, SharedFlags};
use config_file::ConfigFile;
use connect::Connector;
pub use flags::command;
use namespaces::Search;
use stdout::OutputLost;

use crate::{
    app::Connection,
    cluster::finish_logins,
    fleet::{Fleet, Subject},
    log,
    model::{FaultKind, Key, Kind, Row, Text},
    redact,
    source::{Name, Query, Source, snapshot},
};

/// The cluster was asked and the answer is no. It exits 1, where every other error exits 2.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Refused(String);

pub fn main() -> ExitCode {
    let result = match parse_arguments() {
        Ok(arguments) => run_to_end(arguments),
        Err(error) if error.use_stderr() => error.exit(),
        // The help and the version are errors to clap.
        Err(help) => {
            stdout::note(help.print());
            Ok(())
        }
    };
    let mut status = 0;
    if let Err(error) = &result {
        warn(format!("{error:#}"));
        status = if error.is::<Refused>() { 1 } else { 2 };
    }
    if let Err(lost) = stdout::all_written() {
        if !result.is_err_and(|error| error.is::<OutputLost>()) {
            warn(lost.to_string());
        }
        status = 2;
    }
    ExitCode::from(status)
}

fn run_to_end(arguments: Arguments) -> anyhow::Result<()> {
    let runtime = runtime(&arguments)?;
    let result = runtime.block_on(run(arguments));
    runtime.block_on(finish_logins());
    runtime.shutdown_background();
    result
}

/// clap's error quotes the argument at fault, so the error that is shown comes from arguments with passwords masked.
fn parse_arguments() -> Result<Arguments, clap::Error> {
    flags::parse(std::env::args_os().collect()).map_err(|error| {
        let masked = std::env::args_os().map(|argument| redact::argument(&argument.to_string_lossy()).into());
        flags::parse(masked.collect()).err().unwrap_or_else(|| clap::Error::new(error.kind()))
    })
}

fn runtime(arguments: &Arguments) -> io::Result<Runtime> {
    match arguments.command {
        // Handing each change from thread to thread would cost more than the change itself.
        None | Some(Command::Record) => Builder::new_current_thread().enable_all().build(),
        // These decode two lists side by side, and must hear a signal while they wait at a prompt.
        Some(_) => Builder::new_multi_thread().worker_threads(2).enable_all().build(),
    }
}

async fn run(Arguments { command, flags }: Arguments) -> anyhow::Result<()> {
    let SharedFlags { log_file, dashboard, mut cluster, history } = flags;
    if let Some(path) = log_file {
        log::open(&path).with_context(|| format!("cannot write the log {}", path.display()))?;
    }
    #[cfg(unix)]
    if !matches!(command, None | Some(Command::Record)) {
        signals::before_dying(finish_logins())?;
    }
    cluster.read_only |= dashboard.kiosk;
    let attended = io::stdin().is_terminal() && !dashboard.kiosk && !matches!(command, Some(Command::Record));
    let connector = || Connector::new(cluster, history, ConfigFile::load()?, attended);
    match command {
        None => dashboard::run(connector()?, dashboard).await,
        Some(Command::Get { name, output }) => get::run(&connector()?, name, output).await,
        Some(Command::Explain { name }) => explain::run(&connector()?, name).await,
        Some(Command::Check(flags)) => check::run(&connector()?, flags).await,
        Some(Command::History { name, since, output }) => history::run(connector()?, name, since, output).await,
        Some(Command::Record) => record::run(&connector()?).await,
        Some(Command::Set { name, min, max, consent }) => change::set(&connector()?, name, [min, max], consent).await,
        Some(Command::Undo { id, consent }) => change::undo(&connector()?, id, consent).await,
        Some(Command::Edits { output }) => edits::run(&connector()?, output).await,
        Some(Command::UpdateDates { from }) => dates::update(&from).await,
        Some(Command::Completion { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut flags::command(), "scaletop", &mut script);
            Ok(stdout::buffered(|out| out.write_all(&script))?)
        }
        Some(Command::Man) => Ok(stdout::buffered(|out| manual::print(out))?),
    }
}

/// Asks every chosen cluster at once. Those that answered come back with the error, if any, that
/// the command must end with once it has printed them.
async fn ask_all<'a, T>(
    connections: &'a [Connection],
    ask: impl AsyncFn(&'a Connection) -> anyhow::Result<T>,
) -> anyhow::Result<(Vec<T>, anyhow::Result<()>)> {
    // A lone login may prompt, and the note must not be written over its question.
    if let [only] = connections {
        only.patcher.source.log_in().await?;
    }
    let answers = progress::while_waiting(join_all(connections.iter().map(|connection| ask(connection)))).await;
    if connections.len() == 1 {
        return Ok((answers.into_iter().try_collect()?, Ok(())));
    }
    let named = answers
        .into_iter()
        .zip(connections)
        .map(|(answer, connection)| answer.map_err(|error| (&connection.patcher.source.identity().context, error)));
    let (answered, failed): (Vec<_>, Vec<_>) = named.partition_result();
    failed.iter().for_each(|(context, error)| warn(format!("{context}: {error:#}")));
    let names = failed.iter().map(|(context, _)| context).join(", ");
    Ok((
        answered,
        if failed.is_empty() {
            Ok(())
        } else {
            Err(anyhow!("could not ask {} of {} contexts: {names}", failed.len(), connections.len()))
        },
    ))
}

fn warn(message: impl Into<Text>) {
    let message = redact::urls_in(&message.into());
    log::write(|| message.to_string());
    let _ = writeln!(io::stderr(), "scaletop: {message}");
}

/// Fails unless the autoscalers are all there. An add-on that the user may not read is only a notice.
fn require_autoscalers(fleet: &Fleet, kind: Option<Kind>) -> anyhow::Result<()> {
    let mut missing = fleet.missing().filter(|(feed, fault)| match feed.subject {
        Subject::Autoscalers(missing) => {
            kind.map_or(!(feed.is_add_on() && fault.kind == FaultKind::Forbidden), |kind| kind == missing)
        }
        Subject::Server | Subject::Targets(_) | Subject::Related(_) => false,
    });
    missing.next().map_or(Ok(()), |(_, fault)| Err(fault.clone().into()))
}

/// Finds the one row that a name means. An HPA of KEDA's means its ScaledObject.
async fn find(source: &dyn Source, namespace: Text, name: Name) -> anyhow::Result<(Fleet, Row)> {
    source.log_in().await?;
    let fleet = progress::while_waiting(snapshot(source, Query::named(namespace.clone(), name.clone()))).await;
    let kinds = Kind::ALL.into_iter().filter(|kind| name.kind.is_none_or(|wanted| wanted == *kind));
    let rows = kinds.filter_map(|kind| fleet.row_showing(&Key::new(kind, namespace.clone(), name.name.clone())));
    match &rows.unique_by(|row| row.key()).cloned().collect_vec()[..] {
        [row] => Ok((fleet, row.clone())),
        [] => {
            require_autoscalers(&fleet, name.kind)?;
            fleet.notices().for_each(warn);
            namespaces::require(&[Search::of_fleet(source, &fleet)]).await?;
            let what = name.kind.map_or("autoscaler", Kind::name);
            let unread = fleet.missing().any(|(feed, _)| name.kind.is_none() && feed.is_add_on());
            ensure!(
                !unread,
                "\"{}\" is not among the autoscalers that can be read in namespace {namespace}",
                name.name
            );
            Err(Refused(format!("there is no {what} \"{}\" in namespace {namespace}", name.name)).into())
        }
        several => Err(anyhow!(
            "\"{}\" could be {}; say which",
            name.name,
            several.iter().map(|row| row.key().typed_name()).join(" or ")
        )),
    }
}
