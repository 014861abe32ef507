//! Says why a request got no usable answer. `server` is how the message names the other end.

use std::{error::Error, fmt::Display, io, iter, time::Duration};

use crate::model::{Fault, FaultKind};

type Cause = dyn Error + 'static;

pub fn garbled(cause: impl Display) -> Fault {
    Fault::new(FaultKind::Garbled, format!("cannot read the server's answer: {cause}"))
}

pub fn no_answer(server: &str, waited: Duration) -> Fault {
    Fault::new(FaultKind::NoAnswer, format!("no answer from {server} in {}", humantime::format_duration(waited)))
}

/// Quotes only the innermost cause, since the outer ones say little and may repeat the URL.
pub fn transport_fault(server: &str, error: &Cause) -> Fault {
    let cause = causes(error).last().unwrap_or(error);
    if let Some(untrusted @ rustls::Error::InvalidCertificate(_)) = find(error) {
        return Fault::new(FaultKind::Untrusted, format!("cannot trust {server}: {untrusted}"));
    }
    let was_connecting = find(error).is_some_and(hyper_util::client::legacy::Error::is_connect);
    let cause = if has_io_error(error, io::ErrorKind::TimedOut) || cause.is::<tokio::time::error::Elapsed>() {
        "timed out".to_owned()
    } else if was_connecting && has_io_error(error, io::ErrorKind::UnexpectedEof) {
        "it hung up before the TLS handshake was done".to_owned()
    } else {
        without_error_number(cause)
    };
    if was_connecting {
        Fault::new(FaultKind::Unreachable, format!("cannot connect to {server}: {cause}"))
    } else {
        Fault::new(FaultKind::NoAnswer, format!("lost the connection to {server}: {cause}"))
    }
}

/// The error and all that it wraps, outermost first.
fn causes(error: &Cause) -> impl Iterator<Item = &Cause> {
    iter::successors(Some(error), |error| match error.downcast_ref::<io::Error>() {
        // The `source` of an I/O error skips the error that it wraps.
        Some(error) => error.get_ref().map(|inner| inner as &Cause),
        None => (*error).source(),
    })
}

fn find<T: Error + 'static>(error: &Cause) -> Option<&T> {
    causes(error).find_map(|cause| cause.downcast_ref())
}

fn has_io_error(error: &Cause, kind: io::ErrorKind) -> bool {
    causes(error).filter_map(|cause| cause.downcast_ref::<io::Error>()).any(|cause| cause.kind() == kind)
}

fn without_error_number(cause: &Cause) -> String {
    let message = cause.to_string();
    match cause.downcast_ref().and_then(io::Error::raw_os_error) {
        Some(number) => message.replace(&format!(" (os error {number})"), ""),
        None => message,
    }
}
