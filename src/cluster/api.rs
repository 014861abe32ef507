//! The one door to the API server: every request gets a deadline, and every failure a cause.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use http::{HeaderMap, Method, Request, StatusCode, header};
use http_body_util::BodyExt;
use hyper::body::Bytes;
use serde::{Deserialize, de::DeserializeOwned};
use tokio::time::timeout;

use super::connect::{Credentials, Session};
use crate::{
    log,
    model::{Fault, FaultKind, Text},
    net::{
        faults::{garbled, no_answer, transport_fault},
        limits::{LONG_TIMEOUT, SHORT_TIMEOUT, check_size},
    },
};

/// How long to wait for a sign of life from the server.
#[derive(Clone, Copy, Debug)]
pub enum Timeout {
    /// For small reads, which a healthy server answers at once.
    Short,
    /// For whole lists, and for writes, which admission webhooks can hold up.
    Long,
    Exactly(Duration),
}

#[derive(Clone)]
pub struct Api {
    credentials: Arc<Credentials>,
    server: Text,
    request_timeout: Option<Duration>,
    read_only: bool,
    /// Whoever holds this is reading a whole list.
    pub(super) whole_lists: Arc<tokio::sync::Mutex<()>>,
}

/// A response that is read as it arrives.
pub struct Answer {
    pub status: StatusCode,
    pub headers: HeaderMap,
    body: kube::client::Body,
    server: Text,
    session: Session,
    wait: Duration,
}

/// The body of a refusal, and of a watch's `ERROR` event.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Refusal {
    code: u16,
    /// Prometheus calls it `error`.
    #[serde(alias = "error")]
    message: Text,
}

impl Api {
    pub fn new(
        credentials: Arc<Credentials>,
        server: Text,
        request_timeout: Option<Duration>,
        read_only: bool,
    ) -> Self {
        // Only messages use it, and the fault may be the proxy's.
        let server = credentials.proxy().map_or(server.clone(), |proxy| format!("{server} through {proxy}").into());
        Self { credentials, server, request_timeout, read_only, whole_lists: Arc::default() }
    }

    pub async fn log_in(&self) -> Result<(), Fault> {
        self.credentials.session().await.map(drop)
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T, Fault> {
        self.open(path, Timeout::Short).await?.json().await
    }

    pub async fn open(&self, path: &str, deadline: Timeout) -> Result<Answer, Fault> {
        self.send(Request::get(path), Vec::new(), deadline).await
    }

    /// Sends a request, and fails unless the server accepts it.
    pub async fn send(
        &self,
        request: http::request::Builder,
        body: Vec<u8>,
        deadline: Timeout,
    ) -> Result<Answer, Fault> {
        self.exchange(request, body, deadline).await?.accepted().await
    }

    pub async fn exchange(
        &self,
        request: http::request::Builder,
        body: Vec<u8>,
        deadline: Timeout,
    ) -> Result<Answer, Fault> {
        let request = request.body(body);
        let mut request = request.map_err(|error| Fault::new(FaultKind::Refused, error.to_string()))?;
        request.headers_mut().entry(header::ACCEPT).or_insert(header::HeaderValue::from_static("application/json"));
        if self.read_only && request.method() != Method::GET {
            return Err(Fault::new(FaultKind::Refused, "scaletop is in read-only mode"));
        }
        let wait = match deadline {
            Timeout::Short => self.request_timeout.unwrap_or(SHORT_TIMEOUT),
            Timeout::Long => self.request_timeout.unwrap_or(LONG_TIMEOUT),
            Timeout::Exactly(wait) => wait,
        };
        let attempt = async |client: &kube::Client| {
            let began = Instant::now();
            let sent = timeout(wait, client.send(request.clone().map(Into::into)))
                .await
                .map_err(|_| no_answer(&self.server, wait));
            let sent = sent.and_then(|sent| sent.map_err(|error| transport_fault(&self.server, &error)));
            let outcome = sent.as_ref().map(|response| response.status());
            log::request(request.method(), request.uri(), &self.server, outcome, began.elapsed());
            sent
        };
        let mut session = self.credentials.session().await?;
        let mut response = attempt(&session.client).await?;
        // A request that got a 401 was not carried out, so even a write may go again.
        if response.status() == StatusCode::UNAUTHORIZED
            && let Some(renewed) = self.credentials.after_rejection(&session).await?
        {
            response = attempt(&renewed.client).await?;
            session = renewed;
        }
        let (head, body) = response.into_parts();
        Ok(Answer { status: head.status, headers: head.headers, body, server: self.server.clone(), session, wait })
    }
}

impl Answer {
    pub async fn accepted(self) -> Result<Self, Fault> {
        let (status, server) = (self.status, self.server.clone());
        if status.is_success() {
            return Ok(self);
        }
        let session = self.session.clone();
        let refusal = self.json().await.ok().filter(|refusal: &Refusal| !refusal.message.is_empty());
        let message = refusal.map_or_else(|| format!("{server} answered {status}").into(), |refusal| refusal.message);
        let message = Text::from(session.redact(&message));
        Err(match status {
            StatusCode::UNAUTHORIZED => Fault::new(FaultKind::Login, format!("{server} refused the login: {message}")),
            status => Refusal { code: status.as_u16(), message }.into(),
        })
    }

    /// Changes how long the next pieces may take.
    pub fn wait_for(self, wait: Duration) -> Self {
        Self { wait, ..self }
    }

    /// The next piece of the body, or `None` at its end.
    pub async fn chunk(&mut self) -> Result<Option<Bytes>, Fault> {
        let frame = timeout(self.wait, self.body.frame()).await.map_err(|_| no_answer(&self.server, self.wait))?;
        let frame = frame.transpose().map_err(|error| transport_fault(&self.server, &error))?;
        Ok(frame.map(|frame| frame.into_data().unwrap_or_default()))
    }

    pub async fn json<T: DeserializeOwned>(mut self) -> Result<T, Fault> {
        let mut body = Vec::new();
        while let Some(chunk) = self.chunk().await? {
            body.extend_from_slice(&chunk);
            check_size(body.len())?;
        }
        serde_json::from_slice(&body).map_err(garbled)
    }
}

impl From<Refusal> for Fault {
    fn from(Refusal { code, message }: Refusal) -> Self {
        let kind = match code {
            300..=399 => FaultKind::Garbled,
            401 => FaultKind::Login,
            403 => FaultKind::Forbidden,
            404 => FaultKind::NotFound,
            410 => FaultKind::Expired,
            // A server restored from a backup is behind the version that a watch resumes from.
            _ if message.contains("Too large resource version") => FaultKind::Expired,
            429 | 500.. => FaultKind::Busy,
            _ => FaultKind::Refused,
        };
        Self { kind, message }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cluster::connect::Route;

    #[tokio::test]
    async fn read_only_lets_nothing_but_get_reach_the_network() {
        let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        server.set_nonblocking(true).unwrap();
        let url = format!("http://{}", server.local_addr().unwrap());
        let api = Api::new(Route::anonymous(serde_json::json!({"server": url})), url.into(), None, true);
        let send = async |method| {
            let sent = api
                .send(
                    Request::builder().method(method).uri("/"),
                    Vec::new(),
                    Timeout::Exactly(Duration::from_millis(500)),
                )
                .await;
            (sent.err().unwrap().kind, server.accept().is_ok())
        };
        for method in [Method::POST, Method::PUT, Method::PATCH, Method::DELETE] {
            assert_eq!(send(method).await, (FaultKind::Refused, false));
        }
        assert_eq!(send(Method::GET).await, (FaultKind::NoAnswer, true));
    }
}
