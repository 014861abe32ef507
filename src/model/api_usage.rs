//! Which deprecated APIs a server has seen requested.

use std::fmt;

use super::{Minor, Text, plural};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ApiUsage {
    pub uses: Vec<ApiUse>,
    /// The versions that the server serves. Within a group, the preferred one comes first.
    pub served: Vec<Text>,
    /// The sources that could not be asked, and why.
    pub not_checked: Vec<Text>,
}

/// A deprecated API that something has really requested.
#[derive(Clone, Debug, PartialEq)]
pub struct ApiUse {
    pub api_version: Text,
    pub resource: Text,
    pub removed: Option<Minor>,
    pub witness: Witness,
}

/// Who saw the requests, and what they know of the caller.
#[derive(Clone, Debug, PartialEq)]
pub enum Witness {
    /// The API server's gauge, which names no client.
    Gauge {
        /// It was only listed, watched or deleted, which the control plane does to every resource.
        only_listed: bool,
    },
    /// OpenShift's APIRequestCounts, without the requests of scaletop and of the control plane.
    Counts { requests: u64, callers: Vec<Text> },
}

impl fmt::Display for Witness {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Gauge { .. } => formatter.write_str("as one API server has seen since it started"),
            Self::Counts { requests, callers } => {
                write!(formatter, "{} in 24 hours", plural(*requests, "time"))?;
                callers.iter().try_for_each(|caller| write!(formatter, ", by {caller}"))
            }
        }
    }
}
