//! The store on a thread of its own, so that a slow disk never holds up a frame.

use std::{
    sync::{Arc, Mutex, mpsc},
    thread,
    time::Duration,
};

use anyhow::anyhow;
use tokio::sync::{OnceCell, oneshot};

use super::{Limits, Store, StoreMode};
use crate::{
    model::FaultKind,
    source::{ClusterId, Source},
};

const RETRY: Duration = Duration::from_secs(2);

type Waiting = (mpsc::Receiver<Job>, StoreMode, Limits);
type Job = Box<dyn FnOnce(&mut Store) + Send>;

/// Jobs run in the order in which they are given, so a read sees every write given before it.
#[derive(Clone)]
pub struct StoreHandle {
    jobs: mpsc::Sender<Job>,
    /// The thread's end of the queue, until the cluster has been identified.
    waiting: Arc<Mutex<Option<Waiting>>>,
    started: Arc<OnceCell<()>>,
}

impl StoreHandle {
    pub fn new(store_mode: StoreMode, limits: Limits) -> Self {
        let (jobs, queue) = mpsc::channel();
        Self { jobs, waiting: Arc::new(Some((queue, store_mode, limits)).into()), started: Arc::default() }
    }

    /// Opens the store, once the cluster has said who it is. If it cannot be asked, `patient`
    /// waits for it; otherwise its address has to do.
    pub async fn start(&self, source: &dyn Source, patient: bool) {
        let open = async || {
            let cluster = loop {
                match source.cluster_id().await {
                    Ok(cluster) => break cluster,
                    Err(fault) if patient && fault.kind != FaultKind::Garbled => tokio::time::sleep(RETRY).await,
                    Err(_) => break ClusterId { uid: None, address: source.identity().address.clone() },
                }
            };
            let Some((queue, store_mode, limits)) = self.waiting.lock().ok().and_then(|mut waiting| waiting.take())
            else {
                return;
            };
            thread::spawn(move || {
                Store::open(store_mode, cluster, limits)
                    .map(|mut store| queue.into_iter().for_each(|job| job(&mut store)))
            });
        };
        self.started.get_or_init(open).await;
    }

    pub fn is_started(&self) -> bool {
        self.started.initialized()
    }

    /// Queues a job at once. The future gives its result.
    pub fn ask<T, F>(&self, job: F) -> impl Future<Output = anyhow::Result<T>> + use<T, F>
    where
        T: Send + 'static,
        F: FnOnce(&mut Store) -> anyhow::Result<T> + Send + 'static,
    {
        let (answer, answered) = oneshot::channel();
        let _ = self.jobs.send(Box::new(move |store| drop(answer.send(job(store)))));
        async move { answered.await.unwrap_or_else(|_| Err(anyhow!("the history store could not be opened"))) }
    }
}
