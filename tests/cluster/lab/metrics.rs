//! A stand-in for metrics-server: an app's pods share the CPU load that a test gives the app.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::api::Api;
use super::listener::Listener;
use super::objects::now;
use super::{Cluster, Namespace, eventually};

const GROUP_VERSION: &str = "metrics.k8s.io/v1beta1";

/// Total millicores, by namespace and `app` label.
type Loads = Mutex<HashMap<(String, String), usize>>;

pub struct MetricsApi {
    loads: Arc<Loads>,
    _listener: Listener,
}

impl MetricsApi {
    pub(super) fn start(cluster: &Cluster) -> Self {
        let loads = Arc::new(Loads::default());
        let server =
            Server { api: cluster.api.clone(), tls: cluster.certificates.server_config(), loads: loads.clone() };
        let listener = Listener::start(move |stream| {
            // The API server retries what fails, and a test that needs the answer will say so.
            let _ = server.serve(stream);
        });
        register(&cluster.api, listener.port);
        Self { loads, _listener: listener }
    }

    /// Sets the CPU that an app's pods use between them. With `None` they have no metrics.
    pub fn set_load(&self, namespace: &Namespace, app: &str, millicores: Option<usize>) {
        let key = (namespace.name.clone(), app.to_owned());
        let mut loads = self.loads.lock().expect("no holder panics");
        match millicores {
            Some(load) => loads.insert(key, load),
            None => loads.remove(&key),
        };
    }
}

fn register(api: &Api, port: u16) {
    // Only an ExternalName service can lead the API server to a loopback address.
    let service = json!({
        "metadata": {"name": "metrics"},
        "spec": {"type": "ExternalName", "externalName": "localhost"},
    });
    api.send("POST", "/api/v1/namespaces/default/services", Some(&service));
    let registration = json!({
        "metadata": {"name": "v1beta1.metrics.k8s.io"},
        "spec": {
            "group": "metrics.k8s.io", "version": "v1beta1",
            "groupPriorityMinimum": 100, "versionPriority": 100,
            "service": {"namespace": "default", "name": "metrics", "port": port},
            "insecureSkipTLSVerify": true,
        },
    });
    api.send("POST", "/apis/apiregistration.k8s.io/v1/apiservices", Some(&registration));
    eventually("the metrics API to be served", || api.try_send("GET", &format!("/apis/{GROUP_VERSION}"), None));
}

struct Server {
    api: Api,
    tls: Arc<rustls::ServerConfig>,
    loads: Arc<Loads>,
}

impl Server {
    /// Answers one GET, and closes the connection.
    fn serve(&self, stream: TcpStream) -> anyhow::Result<()> {
        let connection = rustls::ServerConnection::new(self.tls.clone())?;
        let mut stream = rustls::StreamOwned::new(connection, stream);
        let head: Vec<String> =
            BufReader::new(&mut stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        let target = head.first().and_then(|line| line.split(' ').nth(1));
        let (status, body) = match target.and_then(|target| self.answer(target)) {
            Some(body) => ("200 OK", body.to_string()),
            None => ("404 Not Found", String::new()),
        };
        let reply = format!(
            "HTTP/1.1 {status}\r\nContent-Type: application/json\r\nContent-Length: {}\r\n\
             Connection: close\r\n\r\n{body}",
            body.len()
        );
        stream.write_all(reply.as_bytes())?;
        stream.conn.send_close_notify();
        Ok(stream.flush()?)
    }

    fn answer(&self, target: &str) -> Option<Value> {
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let path = path.strip_prefix("/apis/")?.strip_prefix(GROUP_VERSION)?;
        if path.is_empty() {
            return Some(json!({
                "apiVersion": "v1", "kind": "APIResourceList", "groupVersion": GROUP_VERSION,
                "resources": [
                    {"name": "pods", "kind": "PodMetrics", "namespaced": true, "verbs": ["list"]},
                ],
            }));
        }
        let namespace = path.strip_prefix("/namespaces/")?.strip_suffix("/pods")?;
        // The query is a label selector, which the real API applies to the real pods.
        let pods = self.api.try_send("GET", &format!("/api/v1{path}?{query}"), None);
        let items = self.samples(namespace, pods.ok()?["items"].as_array()?);
        Some(json!({"apiVersion": GROUP_VERSION, "kind": "PodMetricsList", "items": items}))
    }

    fn samples(&self, namespace: &str, pods: &[Value]) -> Vec<Value> {
        let loads = self.loads.lock().expect("no holder panics");
        let sample = |pod: &Value| {
            let app = app_of(pod)?;
            let load = loads.get(&(namespace.to_owned(), app.to_owned()))?;
            let share = load / pods.iter().filter(|pod| app_of(pod) == Some(app)).count();
            Some(json!({
                "metadata": {"namespace": namespace, "name": pod["metadata"]["name"]},
                "timestamp": now(),
                "window": "15s",
                "containers": [{"name": "app", "usage": {"cpu": format!("{share}m")}}],
            }))
        };
        pods.iter().filter_map(sample).collect()
    }
}

fn app_of(pod: &Value) -> Option<&str> {
    pod["metadata"]["labels"]["app"].as_str()
}
