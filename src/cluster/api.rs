//! Every request to the API server goes through here, so that each has a timeout and each failure a cause.

use std::{sync::Arc, time::Duration};

use http::{HeaderMap, HeaderValue, Method, Request, Response, StatusCode, header};
use http_body_util::BodyExt;
use hyper::body::Bytes;
use kube::client::Body;
use serde::de::DeserializeOwned;
use tokio::time::{Instant, timeout};

use super::{
    connect::{Credentials, Session},
    status::Status,
};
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
    /// How messages name the server.
    server: Text,
    request_timeout: Option<Duration>,
    read_only: bool,
    /// Whoever holds this is reading a whole list.
    pub(super) whole_lists: Arc<tokio::sync::Mutex<()>>,
}

/// A response that is read as it arrives.
pub struct Answer {
    status: StatusCode,
    pub headers: HeaderMap,
    body: Body,
    server: Text,
    session: Session,
    /// How long each piece of the body may take.
    timeout: Duration,
}

impl Api {
    pub fn new(
        credentials: Arc<Credentials>,
        server: Text,
        request_timeout: Option<Duration>,
        read_only: bool,
    ) -> Self {
        // A failure may be the proxy's, so messages name that too.
        let server = match credentials.proxy() {
            Some(proxy) => format!("{server} through {proxy}").into(),
            None => server,
        };
        Self { credentials, server, request_timeout, read_only, whole_lists: Arc::default() }
    }

    pub async fn log_in(&self) -> Result<(), Fault> {
        self.credentials.session().await?;
        Ok(())
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T, Fault> {
        self.open(path, Timeout::Short).await?.json().await
    }

    pub async fn open(&self, path: &str, limit: Timeout) -> Result<Answer, Fault> {
        self.send(Request::get(path), Vec::new(), limit).await
    }

    /// Sends a request, and fails unless the server accepts it.
    pub async fn send(&self, request: http::request::Builder, body: Vec<u8>, limit: Timeout) -> Result<Answer, Fault> {
        let mut request = request.body(body).map_err(|error| Fault::new(FaultKind::Refused, error.to_string()))?;
        request.headers_mut().entry(header::ACCEPT).or_insert(HeaderValue::from_static("application/json"));
        if self.read_only && request.method() != Method::GET {
            return Err(Fault::new(FaultKind::Refused, "scaletop is in read-only mode"));
        }
        let timeout = match limit {
            Timeout::Short => self.request_timeout.unwrap_or(SHORT_TIMEOUT),
            Timeout::Long => self.request_timeout.unwrap_or(LONG_TIMEOUT),
            Timeout::Exactly(timeout) => timeout,
        };

        let mut session = self.credentials.session().await?;
        let mut response = self.send_once(&session, &request, timeout).await?;
        // A request that got a 401 was not carried out, so even a write may go again.
        if response.status() == StatusCode::UNAUTHORIZED
            && let Some(renewed) = self.credentials.after_rejection(&session).await?
        {
            session = renewed;
            response = self.send_once(&session, &request, timeout).await?;
        }

        let (head, body) = response.into_parts();
        let server = self.server.clone();
        let answer = Answer { status: head.status, headers: head.headers, body, server, session, timeout };
        if answer.status.is_success() { Ok(answer) } else { Err(answer.into_fault().await) }
    }

    async fn send_once(
        &self,
        session: &Session,
        request: &Request<Vec<u8>>,
        limit: Duration,
    ) -> Result<Response<Body>, Fault> {
        let began = Instant::now();
        let sent = match timeout(limit, session.client.send(request.clone().map(Body::from))).await {
            Ok(Ok(response)) => Ok(response),
            Ok(Err(error)) => Err(transport_fault(&self.server, &error)),
            Err(_) => Err(no_answer(&self.server, limit)),
        };
        let outcome = sent.as_ref().map(Response::status);
        log::request(request.method(), request.uri(), &self.server, outcome, began.elapsed());
        sent
    }
}

impl Answer {
    /// Changes how long the next pieces may take.
    pub fn with_timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// The next piece of the body, or `None` at its end.
    pub async fn chunk(&mut self) -> Result<Option<Bytes>, Fault> {
        match timeout(self.timeout, self.body.frame()).await {
            Ok(Some(Ok(frame))) => Ok(Some(frame.into_data().unwrap_or_default())),
            Ok(Some(Err(error))) => Err(transport_fault(&self.server, &error)),
            Ok(None) => Ok(None),
            Err(_) => Err(no_answer(&self.server, self.timeout)),
        }
    }

    pub async fn json<T: DeserializeOwned>(mut self) -> Result<T, Fault> {
        let mut body = Vec::new();
        while let Some(chunk) = self.chunk().await? {
            body.extend_from_slice(&chunk);
            check_size(body.len())?;
        }
        serde_json::from_slice(&body).map_err(garbled)
    }

    /// The fault that an answer other than a success stands for, in the server's words if it gave any.
    async fn into_fault(self) -> Fault {
        let code = self.status;
        let server = self.server.clone();
        let session = self.session.clone();
        let status: Status = self.json().await.unwrap_or_default();
        let mut message = if status.message.is_empty() {
            format!("{server} answered {code}")
        } else {
            session.redact(&status.message)
        };
        if code == StatusCode::UNAUTHORIZED {
            message = format!("{server} refused the login: {message}");
        }
        Status { code: code.as_u16(), message: message.into(), ..status }.into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cluster::tests::server::connect;

    #[tokio::test(start_paused = true)]
    async fn read_only_lets_nothing_but_get_reach_the_network() {
        let (cluster, mut server) = connect();
        let api = Api { read_only: true, ..cluster.api };
        let send = async |method: Method| {
            let request = Request::builder().uri(format!("/{method}")).method(method);
            api.send(request, Vec::new(), Timeout::Short).await.err().unwrap().kind
        };
        for method in [Method::POST, Method::PUT, Method::PATCH, Method::DELETE] {
            assert_eq!(send(method).await, FaultKind::Refused);
        }
        assert_eq!(send(Method::GET).await, FaultKind::NoAnswer);
        assert_eq!(server.request().await.target, "/GET");
    }
}
