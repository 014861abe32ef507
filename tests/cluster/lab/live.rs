//! The real controllers, with stand-ins for the kubelet and the metrics API that they depend on.

use std::ops::Deref;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use serde_json::json;

use super::api::{Api, HARNESS_USER};
use super::metrics::MetricsApi;
use super::objects::running_status;
use super::process::Process;
use super::{Cluster, Release};

/// An annotation. A pod that has it gets this status, in JSON, and does not become ready.
pub const POD_STATUS: &str = "lab.test/status";

/// A control plane that scales: pods appear and become ready, and HPAs follow their load.
pub struct LiveCluster {
    controllers: Option<Controllers>,
    _kubelet: Kubelet,
    pub metrics: MetricsApi,
    cluster: Cluster,
}

impl LiveCluster {
    pub fn start(release: Release) -> Self {
        Self::start_with(release, &[])
    }

    /// `flags` go to the API server.
    pub fn start_with(release: Release, flags: &[&str]) -> Self {
        let cluster = Cluster::start(release, flags);
        let metrics = MetricsApi::start(&cluster);
        let mut live = Self { controllers: None, _kubelet: Kubelet::start(cluster.api.clone()), metrics, cluster };
        live.start_controllers();
        live
    }

    pub fn stop_controllers(&mut self) {
        self.controllers = None;
    }

    pub fn start_controllers(&mut self) {
        let flags = [
            "--controllers=horizontalpodautoscaling,deployment,replicaset,statefulset",
            // A fast clock: seconds, where a real cluster takes minutes.
            "--horizontal-pod-autoscaler-sync-period=1s",
            "--horizontal-pod-autoscaler-downscale-stabilization=2s",
        ];
        self.controllers = Some(Controllers::start(&self.cluster, &flags));
    }
}

impl Deref for LiveCluster {
    type Target = Cluster;

    fn deref(&self) -> &Cluster {
        &self.cluster
    }
}

/// kube-controller-manager, until dropped.
pub struct Controllers {
    _process: Process,
}

impl Controllers {
    pub fn start(cluster: &Cluster, extra_flags: &[&str]) -> Self {
        cluster.write("kubeconfig", cluster.kubeconfig(HARNESS_USER).render());
        let kubeconfig = format!("--kubeconfig={}", cluster.file("kubeconfig").display());
        let mut flags = vec![
            &kubeconfig,
            "--leader-elect=false",
            "--secure-port=0",
            "--kube-api-qps=200",
            "--kube-api-burst=400",
            "--horizontal-pod-autoscaler-cpu-initialization-period=0s",
            "--horizontal-pod-autoscaler-initial-readiness-delay=0s",
        ];
        if cluster.release <= Release::V1_23 {
            flags.push("--port=0");
        }
        let flags: Vec<_> = flags.iter().chain(extra_flags).map(|&flag| flag.to_owned()).collect();
        let program = cluster.release.program("kube-controller-manager");
        Self { _process: Process::spawn(&program, &flags, cluster.file("kube-controller-manager.log")) }
    }
}

/// Reports every new pod as running and ready, until dropped.
struct Kubelet {
    _stop: mpsc::Sender<()>,
}

impl Kubelet {
    fn start(api: Api) -> Self {
        let (stop, stopped) = mpsc::channel();
        std::thread::spawn(move || {
            while stopped.recv_timeout(Duration::from_millis(200)) == Err(RecvTimeoutError::Timeout) {
                // A pod may be deleted under it. The next round picks up the rest.
                let _ = run_pending_pods(&api);
            }
        });
        Self { _stop: stop }
    }
}

fn run_pending_pods(api: &Api) -> Result<(), String> {
    let pods = api.try_send("GET", "/api/v1/pods?fieldSelector=status.phase%3DPending", None)?;
    for pod in pods["items"].as_array().into_iter().flatten().filter(|pod| pod["status"]["conditions"].is_null()) {
        let own = pod["metadata"]["annotations"][POD_STATUS].as_str();
        let status = own.map_or_else(running_status, |status| serde_json::from_str(status).expect("a status in JSON"));
        let [namespace, name] = ["namespace", "name"].map(|field| pod["metadata"][field].as_str().unwrap_or_default());
        let path = format!("/api/v1/namespaces/{namespace}/pods/{name}/status");
        api.try_send("PATCH", &path, Some(&json!({"status": status})))?;
    }
    Ok(())
}
