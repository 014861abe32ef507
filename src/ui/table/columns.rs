//! Which columns fit, and how wide each is.

use crate::app::listing::{SortBy, Widest};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Column {
    Context,
    Namespace,
    Name,
    State,
    Min,
    Range,
    Max,
    Ready,
    Metrics,
    Trend,
    Scaled,
    Target,
}

use Column::*;

const ALL: [Column; 12] = [Context, Namespace, Name, State, Min, Range, Max, Ready, Metrics, Trend, Scaled, Target];

impl Column {
    pub fn heading(self) -> &'static str {
        [
            "CONTEXT",
            "NAMESPACE",
            "NAME",
            "STATE",
            "MIN",
            "RANGE",
            "MAX",
            "READY",
            "METRICS",
            "LAST 1H",
            "SCALED",
            "TARGET",
        ][self as usize]
    }

    pub fn sorts_by(self) -> Option<SortBy> {
        match self {
            Namespace => Some(SortBy::Namespace),
            Name => Some(SortBy::Name),
            State => Some(SortBy::State),
            Range => Some(SortBy::Fullness),
            Ready => Some(SortBy::Replicas),
            Metrics => Some(SortBy::Metrics),
            Scaled => Some(SortBy::Scaled),
            Context | Min | Max | Trend | Target => None,
        }
    }

    pub fn is_number(self) -> bool {
        matches!(self, Min | Max | Ready | Scaled)
    }
}

/// The widths that the contents ask for.
pub struct Needs {
    /// 0 where there is only one.
    pub context: usize,
    pub names: Widest,
    /// Min, max and ready.
    pub numbers: [usize; 3],
    pub metrics: usize,
    /// Some states have a finding's name beside them.
    pub findings: bool,
    pub one_namespace: bool,
}

pub struct Layout {
    widths: [usize; ALL.len()],
    gap: usize,
    spare: usize,
}

impl Layout {
    /// Hands out the width in order of what matters in an incident. Numbers get all they need or,
    /// in a terminal too narrow even for that, are left out; they are never cut.
    pub fn new(width: usize, needs: &Needs) -> Self {
        let Needs {
            context,
            names: Widest { namespace, name },
            numbers: [min, max, ready],
            metrics,
            findings,
            one_namespace,
        } = *needs;
        // One column has no gap before it.
        let mut layout = Self { widths: [0; ALL.len()], gap: 1, spare: width + 1 };
        layout.add(&[
            (Name, name.clamp(4, 8)),
            (Min, min.max(3)),
            (Max, max.max(3)),
            (State, 14),
            (Ready, ready.max(5)),
        ]);
        layout.add(if context > 0 { &[(Context, 7)] } else { &[] });
        layout.grow(&[(Name, name.min(14)), (Context, context.min(10))]);
        layout.add(if one_namespace { &[(Metrics, 12)] } else { &[(Namespace, 9), (Metrics, 12)] });
        layout.grow(&[(Metrics, 15)]);
        layout.grow(&[(Name, name.min(24)), (Context, context.min(20)), (Namespace, namespace.min(14))]);
        layout.add(&[(Range, 5), (Trend, 8), (Scaled, 6), (Namespace, 9)]);
        layout.grow(&[
            (State, 17),
            (Name, name.min(44)),
            (Namespace, namespace.min(22)),
            (Range, 10),
            (Trend, 12),
            (Metrics, metrics.min(24)),
        ]);
        layout.widen_gaps();
        layout.grow(&[(State, if findings { 28 } else { 0 })]);
        layout.grow(&[
            (Metrics, metrics.min(56)),
            (Name, name),
            (Context, context),
            (Namespace, namespace),
            (Range, 16),
            (Trend, 24),
            (Metrics, metrics),
        ]);
        layout.add(&[(Target, name.min(32) + 12)]);
        layout.grow(&[(Range, 30), (Trend, 60), (Target, name + 24), (Metrics, usize::MAX)]);
        layout
    }

    /// Each column that is shown, with where it starts and its width.
    pub fn columns(&self) -> impl Iterator<Item = (Column, u16, u16)> {
        ALL.into_iter().zip(self.widths).filter(|(_, width)| *width > 0).scan(0, |next, (column, width)| {
            let start = std::mem::replace(next, *next + width + self.gap);
            Some((column, start as u16, width as u16))
        })
    }

    fn add(&mut self, columns: &[(Column, usize)]) {
        for (column, width) in columns {
            if self.widths[*column as usize] == 0 && width + self.gap <= self.spare {
                self.widths[*column as usize] = *width;
                self.spare -= width + self.gap;
            }
        }
    }

    fn grow(&mut self, columns: &[(Column, usize)]) {
        for (column, wanted) in columns {
            let width = &mut self.widths[*column as usize];
            let more = if *width == 0 { 0 } else { wanted.saturating_sub(*width).min(self.spare) };
            *width += more;
            self.spare -= more;
        }
    }

    fn widen_gaps(&mut self) {
        if let Some(spare) = self.spare.checked_sub(self.columns().count().saturating_sub(1)) {
            (self.gap, self.spare) = (2, spare);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_fit_and_numbers_are_whole_at_every_width() {
        let mut random = fastrand::Rng::with_seed(5);
        for width in 0..400 {
            let names = Widest { namespace: random.usize(1..64), name: random.usize(1..254) };
            let needs = Needs {
                context: random.usize(..40),
                names,
                numbers: [0; 3].map(|_| random.usize(1..22)),
                metrics: random.usize(..200),
                findings: random.bool(),
                one_namespace: random.bool(),
            };
            for (column, start, own) in Layout::new(width, &needs).columns() {
                assert!(usize::from(start + own) <= width, "{column:?} at {width}");
                let need = [Min, Max, Ready]
                    .iter()
                    .position(|number| *number == column)
                    .map_or(0, |index| needs.numbers[index]);
                assert!(usize::from(own) >= need.max(column.heading().len()), "{column:?} at {width}");
            }
        }
    }
}
