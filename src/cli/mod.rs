//! Arguments, and one file per command.

mod args;
mod change;
mod check;
mod dashboard;
mod dates;
mod edits;
mod explain;
mod get;
mod output;

use std::{
    io::{self, Write},
    process::ExitCode,
    sync::Arc,
};

use anyhow::anyhow;
use chrono::Utc;
use clap::Parser;
use itertools::Itertools;

use args::{Arguments, Command};

use crate::{
    cluster::Cluster,
    config::Config,
    demo::Demo,
    edit::{Desk, Journal},
    fleet::{Fleet, Subject},
    model::{FaultKind, Key, Kind, Row, Text},
    source::{Name, Query, Source, snapshot},
};

/// The cluster was asked and the answer is no. It exits 1, where every other error exits 2.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Refused(String);

pub fn main() -> ExitCode {
    let arguments = Arguments::parse();
    // Lists decode beside the drawing. More threads than this would only wait on the server.
    let result = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(2)
        .enable_all()
        .build()
        .map_err(Into::into)
        .and_then(|runtime| {
            let result = runtime.block_on(run(arguments));
            runtime.shutdown_background();
            result
        });
    match result {
        Ok(()) => ExitCode::SUCCESS,
        // The reader, such as `head`, has all that it wants.
        Err(error)
            if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            warn(format!("{error:#}"));
            ExitCode::from(if error.is::<Refused>() { 1 } else { 2 })
        }
    }
}

async fn run(Arguments { command, theme, cluster: flags }: Arguments) -> anyhow::Result<()> {
    if let Some(Command::UpdateDates { from }) = &command {
        return dates::update(from).await;
    }
    let config = Config::load()?;
    let desk = if flags.demo {
        Desk { source: Arc::new(Demo::new(Utc::now(), flags.read_only)), journal: Journal::in_memory() }
    } else {
        Desk {
            source: Arc::new(Cluster::connect(&flags.options(), &config).await?),
            journal: Journal::in_state_folder(),
        }
    };
    match command {
        None => dashboard::run(desk, &flags, &theme).await,
        Some(Command::Get { name, output }) => get::run(&*desk.source, &flags, name, output).await,
        Some(Command::Explain { name }) => explain::run(&*desk.source, &flags, name).await,
        Some(Command::Check(check)) => check::run(&*desk.source, &flags, check).await,
        Some(Command::UpdateDates { .. }) => unreachable!("it needs no cluster, and has returned"),
        Some(Command::Set { name, min, max, consent }) => change::set(&desk, &flags, name, [min, max], consent).await,
        Some(Command::Undo { id, consent }) => change::undo(&desk, id, consent).await,
        Some(Command::Edits { output }) => edits::run(&desk, output).await,
    }
}

fn warn(message: impl Into<Text>) {
    let _ = writeln!(io::stderr(), "scaletop: {}", message.into());
}

/// Fails unless the autoscalers are all there. An add-on that the user may not read is only a notice.
fn require_autoscalers(fleet: &Fleet, kind: Option<Kind>) -> anyhow::Result<()> {
    let mut missing = fleet.missing().filter(|(feed, fault)| match feed.subject {
        Subject::Autoscalers(missing) => {
            kind.map_or(!(feed.is_add_on() && fault.kind == FaultKind::Forbidden), |kind| kind == missing)
        }
        Subject::Server | Subject::Targets(_) | Subject::Clues(_) => false,
    });
    missing.next().map_or(Ok(()), |(_, fault)| Err(fault.clone().into()))
}

/// Finds the one row that a name means. An HPA of KEDA's means its ScaledObject.
async fn find(source: &dyn Source, namespace: Text, name: Name) -> anyhow::Result<(Fleet, Row)> {
    let fleet = snapshot(source, Query::named(namespace.clone(), name.clone())).await;
    let kinds = Kind::ALL.into_iter().filter(|kind| name.kind.is_none_or(|wanted| wanted == *kind));
    let rows = kinds.filter_map(|kind| fleet.row_showing(&Key::new(kind, namespace.clone(), name.name.clone())));
    match &rows.unique_by(|row| row.key()).cloned().collect_vec()[..] {
        [row] => Ok((fleet, row.clone())),
        [] => {
            require_autoscalers(&fleet, name.kind)?;
            fleet.notices().for_each(warn);
            Err(Refused(format!("there is no autoscaler \"{}\" in namespace {namespace}", name.name)).into())
        }
        several => Err(anyhow!(
            "\"{}\" could be {}; say which",
            name.name,
            several.iter().map(|row| row.key().typed_name()).join(" or ")
        )),
    }
}
