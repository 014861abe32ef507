//! Where a server's version stands in its distribution's support calendar.

use std::{fmt, sync::LazyLock};

use chrono::NaiveDate;
use serde::Deserialize;

use crate::model::{Distribution, Minor, Server, Tone};

/// How long before standard support ends the header starts to warn.
const NOTICE_DAYS: i64 = 90;

#[derive(Debug, PartialEq, Deserialize)]
struct Release {
    distribution: Distribution,
    release: Minor,
    kubernetes: Option<Minor>,
    standard_ends: NaiveDate,
    extended_ends: Option<NaiveDate>,
    approximate: bool,
}

static RELEASES: LazyLock<Vec<Release>> = LazyLock::new(|| {
    let table = csv::Reader::from_reader(include_str!("../../assets/support.csv").as_bytes());
    table.into_deserialize().collect::<Result<_, _>>().expect("the built-in support table is tested")
});

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Supported,
    Ending,
    Extended,
    Ended,
    Unknown,
}

#[derive(Debug, PartialEq)]
pub struct Support {
    pub phase: Phase,
    release: Option<&'static Release>,
}

impl Support {
    pub fn of(server: &Server, today: NaiveDate) -> Self {
        let release = find(server);
        let phase = release.map_or(Phase::Unknown, |release| match (release.standard_ends - today).num_days() {
            days if days > NOTICE_DAYS => Phase::Supported,
            0.. => Phase::Ending,
            _ if release.extended_ends.is_some_and(|end| end >= today) => Phase::Extended,
            _ => Phase::Ended,
        });
        Self { phase, release }
    }

    pub fn tone(&self) -> Tone {
        match self.phase {
            Phase::Supported | Phase::Unknown => Tone::Quiet,
            Phase::Ending | Phase::Extended | Phase::Ended => Tone::Warning,
        }
    }
}

fn find(server: &Server) -> Option<&'static Release> {
    let calendar = match server.distribution {
        Distribution::K3s | Distribution::Rke2 => Distribution::Kubernetes,
        own => own,
    };
    let mut releases = RELEASES.iter().filter(|release| release.distribution == calendar);
    match server.release.as_deref().and_then(Minor::of) {
        Some(own) => releases.find(|release| release.release == own),
        None => {
            let kubernetes = Minor::of(&server.version)?;
            releases.find(|release| release.kubernetes == Some(kubernetes))
        }
    }
}

impl fmt::Display for Support {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(release) = self.release else { return formatter.write_str("support ends ?") };
        let words = match self.phase {
            Phase::Supported | Phase::Unknown => "supported until",
            Phase::Ending => "▲ support ends",
            Phase::Extended => "▲ standard support ended",
            Phase::Ended => "▲ support ended",
        };
        let about = if release.approximate { "~" } else { "" };
        write!(formatter, "{words} {about}{}", release.standard_ends)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn header(distribution: Distribution, version: &str, release: Option<&str>, today: &str) -> String {
        let server = Server { distribution, version: version.into(), release: release.map(Into::into) };
        Support::of(&server, today.parse().unwrap()).to_string()
    }

    #[test]
    fn the_warning_starts_ninety_days_ahead_and_the_last_day_is_still_supported() {
        let on = |today| header(Distribution::Kubernetes, "1.34.3", None, today);
        assert_eq!(on("2026-07-28"), "supported until 2026-10-27");
        assert_eq!(on("2026-07-29"), "▲ support ends 2026-10-27");
        assert_eq!(on("2026-10-27"), "▲ support ends 2026-10-27");
        assert_eq!(on("2026-10-28"), "▲ support ended 2026-10-27");
    }

    #[test]
    fn each_distribution_has_its_own_dates() {
        let of = |distribution, version, release| header(distribution, version, release, "2027-01-02");
        assert_eq!(of(Distribution::Eks, "1.34.1", None), "▲ standard support ended 2026-12-02");
        assert_eq!(of(Distribution::Gke, "1.34.1", None), "▲ support ended ~2026-10-01");
        assert_eq!(of(Distribution::K3s, "1.36.0", None), "supported until 2027-06-28");
        assert_eq!(of(Distribution::OpenShift, "1.34.2", Some("4.21.5")), "supported until 2027-08-03");
        assert_eq!(of(Distribution::OpenShift, "1.34.2", None), "supported until 2027-08-03");
    }

    #[test]
    fn a_version_newer_than_the_table_is_unknown() {
        assert_eq!(header(Distribution::Kubernetes, "1.99.0", None, "2040-01-01"), "support ends ?");
        assert_eq!(header(Distribution::Kubernetes, "nightly", None, "2040-01-01"), "support ends ?");
    }
}
