//! The real controllers, with stand-ins for the kubelet and the metrics API that they depend on.

use std::ops::Deref;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use serde_json::json;

use super::api::{Api, HARNESS_USER};
use super::metrics::MetricsApi;
use super::process::Process;
use super::{Cluster, Release};

/// A control plane that scales: pods appear and become ready, and HPAs follow their load.
pub struct LiveCluster {
    _controllers: Process,
    _kubelet: Kubelet,
    pub metrics: MetricsApi,
    cluster: Cluster,
}

impl LiveCluster {
    pub fn start(release: Release) -> Self {
        let cluster = Cluster::start(release, &[]);
        let metrics = MetricsApi::start(&cluster);
        Self {
            _controllers: start_controllers(&cluster),
            _kubelet: Kubelet::start(cluster.api.clone()),
            metrics,
            cluster,
        }
    }
}

impl Deref for LiveCluster {
    type Target = Cluster;

    fn deref(&self) -> &Cluster {
        &self.cluster
    }
}

fn start_controllers(cluster: &Cluster) -> Process {
    cluster.write("kubeconfig", cluster.kubeconfig(HARNESS_USER).render());
    let kubeconfig = format!("--kubeconfig={}", cluster.file("kubeconfig").display());
    let mut flags = vec![
        &kubeconfig,
        "--controllers=horizontalpodautoscaling,deployment,replicaset",
        "--leader-elect=false",
        "--secure-port=0",
        "--kube-api-qps=200",
        "--kube-api-burst=400",
        // A fast clock: seconds, where a real cluster takes minutes.
        "--horizontal-pod-autoscaler-sync-period=1s",
        "--horizontal-pod-autoscaler-downscale-stabilization=2s",
        "--horizontal-pod-autoscaler-cpu-initialization-period=0s",
        "--horizontal-pod-autoscaler-initial-readiness-delay=0s",
    ];
    if cluster.release <= Release::V1_23 {
        flags.push("--port=0");
    }
    let flags: Vec<_> = flags.into_iter().map(String::from).collect();
    let program = cluster.release.program("kube-controller-manager");
    Process::spawn(&program, &flags, cluster.file("kube-controller-manager.log"))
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
    // The HPA controller distrusts CPU samples from pods that have only just become ready.
    const LONG_AGO: &str = "2020-01-01T00:00:00Z";
    let running = json!({"status": {
        "phase": "Running",
        "startTime": LONG_AGO,
        "conditions": [{"type": "Ready", "status": "True", "lastTransitionTime": LONG_AGO}],
    }});
    let pods = api.try_send("GET", "/api/v1/pods?fieldSelector=status.phase%3DPending", None)?;
    for pod in pods["items"].as_array().into_iter().flatten() {
        let [namespace, name] = ["namespace", "name"].map(|field| pod["metadata"][field].as_str().unwrap_or_default());
        let path = format!("/api/v1/namespaces/{namespace}/pods/{name}/status");
        api.try_send("PATCH", &path, Some(&running))?;
    }
    Ok(())
}
