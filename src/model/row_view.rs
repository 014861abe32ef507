use itertools::Either;

use super::{Bounds, Finding, Key, Metric, PastRow, Row, State, TargetKey, Time, Tone, or_unknown};

/// What a table needs of a row, which may be live or from the past.
#[derive(Clone, Copy, Debug)]
pub enum RowView<'a> {
    Live(&'a Row),
    Past(&'a PastRow),
}

impl<'a> RowView<'a> {
    pub fn live(self) -> Option<&'a Row> {
        match self {
            Self::Live(row) => Some(row),
            Self::Past(_) => None,
        }
    }

    pub fn key(self) -> &'a Key {
        match self {
            Self::Live(row) => row.key(),
            Self::Past(row) => &row.key,
        }
    }

    pub fn target(self) -> Option<&'a TargetKey> {
        match self {
            Self::Live(row) => row.autoscaler.target.as_ref(),
            Self::Past(row) => row.target.as_ref(),
        }
    }

    /// See [`super::Autoscaler::target_label`].
    pub fn target_label(self) -> String {
        self.target().map_or_else(|| "-".to_owned(), TargetKey::to_string)
    }

    pub fn state(self) -> State {
        match self {
            Self::Live(row) => row.state,
            Self::Past(row) => row.state,
        }
    }

    pub fn bounds(self) -> Bounds {
        match self {
            Self::Live(row) => row.autoscaler.bounds(),
            Self::Past(row) => row.bounds,
        }
    }

    /// See [`super::Autoscaler::bounds_if_any`].
    pub fn bounds_if_any(self) -> Option<Bounds> {
        self.key().kind().has_bounds().then(|| self.bounds())
    }

    /// See [`super::Autoscaler::limits_label`]. The store keeps no limits that are quantities.
    pub fn limits_label(self) -> String {
        match self {
            Self::Live(row) => row.autoscaler.limits_label(),
            Self::Past(_) => self.bounds_if_any().map_or_else(|| "limits ?".to_owned(), |bounds| bounds.to_string()),
        }
    }

    pub fn requested(self) -> Option<u32> {
        match self {
            Self::Live(row) => row.requested(),
            Self::Past(row) => row.requested,
        }
    }

    pub fn ready(self) -> Option<u32> {
        match self {
            Self::Live(row) => row.ready(),
            Self::Past(row) => row.ready,
        }
    }

    /// See [`Row::count`].
    pub fn count(self) -> Option<u32> {
        match self {
            Self::Live(row) => row.count(),
            Self::Past(row) => row.requested,
        }
    }

    /// See [`Row::readiness`].
    pub fn readiness(self) -> String {
        match self {
            Self::Live(row) => row.readiness(),
            Self::Past(row) => format!("{}/{}", or_unknown(row.ready), or_unknown(row.requested)),
        }
    }

    pub fn metrics(self) -> impl Iterator<Item = &'a Metric> {
        match self {
            Self::Live(row) => Either::Left(row.metrics()),
            Self::Past(row) => Either::Right(row.metric.iter()),
        }
    }

    pub fn leading_metric(self) -> Option<&'a Metric> {
        match self {
            Self::Live(row) => row.autoscaler.leading_metric(),
            Self::Past(row) => row.metric.as_ref(),
        }
    }

    pub fn last_scaled(self) -> Option<Time> {
        self.live()?.autoscaler.status.last_scaled
    }

    /// The store keeps no findings, so a past row has none.
    pub fn findings(self) -> &'a [Finding] {
        self.live().map_or(&[], |row| &row.findings)
    }

    /// The gravest finding, if it is trouble that the state does not show.
    pub fn flag(self) -> Option<&'a Finding> {
        let row = self.live()?;
        if row.is_troubled() && !row.state.is_problem() { row.findings.first() } else { None }
    }

    pub fn tone(self) -> Tone {
        match self {
            Self::Live(row) => row.tone(),
            Self::Past(row) => row.state.tone(),
        }
    }
}
