//! The words for the statistics under a chart.

use crate::{
    history::statistics::Statistics,
    model::{or_unknown, plural, rough},
};

pub fn describe_statistics(statistics: &Statistics) -> Vec<String> {
    // Neither end of the scale is reached by rounding.
    let share = match statistics.observed * 100.0 {
        0.0 => return vec!["nothing observed".to_owned()],
        ..1.0 => "under 1".to_owned(),
        percent => ((percent + 1e-6) as u32).to_string(),
    };
    vec![
        format!("peak {}", or_unknown(statistics.peak)),
        format!("{} at max", rough(statistics.at_max)),
        format!("{} at min", rough(statistics.at_min)),
        plural(statistics.rescales, "rescale"),
        format!("{:.1} replica-hours", statistics.replica_hours),
        format!("{share}% observed"),
    ]
}

#[cfg(test)]
mod tests {
    use chrono::TimeDelta;

    use super::*;

    #[test]
    fn each_figure_is_named() {
        let statistics = Statistics {
            peak: Some(8),
            at_max: TimeDelta::hours(2),
            at_min: TimeDelta::hours(10),
            rescales: 1,
            replica_hours: 60.0,
            observed: 0.75,
        };
        assert_eq!(
            describe_statistics(&statistics),
            ["peak 8", "2h at max", "10h at min", "1 rescale", "60.0 replica-hours", "75% observed"]
        );
    }
}
