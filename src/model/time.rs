use chrono::{DateTime, TimeDelta, Utc};

pub type Time = DateTime<Utc>;

/// Seconds in each unit, with the value from which the next unit takes over.
const UNITS: [(i64, i64, &str); 4] = [(1, 60, "s"), (60, 120, "m"), (3600, 48, "h"), (86_400, i64::MAX, "d")];

/// How long ago `since` was (`12m`), and the moment at which that wording changes.
///
/// A server whose clock runs ahead of ours gives `0s`, never a negative age.
pub fn age(since: Time, now: Time) -> (String, Time) {
    let seconds = (now - since).num_seconds().max(0);
    let (size, _, suffix) = UNITS.into_iter().find(|(size, limit, _)| seconds / size < *limit).unwrap_or(UNITS[3]);
    let count = seconds / size;
    (format!("{count}{suffix}"), since + TimeDelta::seconds((count + 1) * size))
}

/// An exact length of time, such as `15s`, `5m` or `1h30m`.
pub fn span(seconds: u32) -> String {
    let parts = [(seconds / 3600, "h"), (seconds / 60 % 60, "m"), (seconds % 60, "s")];
    let text: String =
        parts.iter().filter(|(count, _)| *count > 0).map(|(count, unit)| format!("{count}{unit}")).collect();
    if text.is_empty() { "0s".to_owned() } else { text }
}

/// A length of time in its two largest units, such as `3h10m` or `2d`.
pub fn rough(length: TimeDelta) -> String {
    let seconds = length.num_seconds().max(0);
    match seconds {
        ..60 => span(seconds as u32),
        60..172_800 => span((seconds / 60 * 60) as u32),
        _ if seconds % 86_400 < 3600 => format!("{}d", seconds / 86_400),
        _ => format!("{}d{}h", seconds / 86_400, seconds % 86_400 / 3600),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_age_reads_the_same_until_the_moment_it_names() {
        let since = Time::UNIX_EPOCH;
        for (seconds, expected) in [(0, "0s"), (59, "59s"), (60, "1m"), (7199, "119m"), (7200, "2h"), (172_800, "2d")] {
            let (text, changes) = age(since, since + TimeDelta::seconds(seconds));
            assert_eq!(text, expected);
            assert_eq!(age(since, changes - TimeDelta::milliseconds(1)).0, expected);
            assert_ne!(age(since, changes).0, expected);
        }
        assert_eq!(age(since + TimeDelta::hours(1), since).0, "0s");
    }

    #[test]
    fn spans_are_exact() {
        assert_eq!([0, 15, 300, 5401].map(span), ["0s", "15s", "5m", "1h30m1s"]);
    }
}
