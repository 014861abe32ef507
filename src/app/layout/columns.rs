//! Which columns fit, and how wide each is.

use unicode_width::UnicodeWidthStr;

use crate::{
    app::listing::{Listing, RowSource, Widest},
    model::{Scope, SortBy},
};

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
        match self {
            Context => "CONTEXT",
            Namespace => "NAMESPACE",
            Name => "NAME",
            State => "STATE",
            Min => "MIN",
            Range => "RANGE",
            Max => "MAX",
            Ready => "READY",
            Metrics => "METRICS",
            Trend => "LAST 1H",
            Scaled => "SCALED",
            Target => "TARGET",
        }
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
pub struct ColumnNeeds {
    /// 0 where there is only one.
    pub context: usize,
    pub names: Widest,
    pub min: usize,
    pub max: usize,
    pub ready: usize,
    pub metrics: usize,
    /// Some states have a finding's name beside them.
    pub findings: bool,
    pub one_namespace: bool,
}

impl ColumnNeeds {
    /// What is known without formatting a row. The numbers and the metrics ask for nothing yet.
    pub fn of(listing: &Listing, clusters: &[impl RowSource]) -> Self {
        let widest_context = clusters.iter().map(|cluster| cluster.name().width()).max().unwrap_or(0);
        Self {
            context: if clusters.len() > 1 { widest_context } else { 0 },
            names: listing.widest(),
            min: 0,
            max: 0,
            ready: 0,
            metrics: 0,
            findings: listing.totals().flagged() > 0,
            one_namespace: matches!(listing.scope(), Scope::Only(namespaces) if namespaces.len() == 1),
        }
    }
}

pub struct ColumnLayout {
    widths: [usize; ALL.len()],
    gap: usize,
    spare: usize,
}

impl ColumnLayout {
    /// Hands out the width in order of what matters in an incident. Numbers get all they need or,
    /// in a terminal too narrow even for that, are left out; they are never cut.
    pub fn new(width: usize, needs: &ColumnNeeds) -> Self {
        let ColumnNeeds {
            context,
            names: Widest { namespace, name },
            min,
            max,
            ready,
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
        if context > 0 {
            layout.add(&[(Context, 7)]);
        }
        layout.grow(&[(Name, name.min(14)), (Context, context.min(10))]);
        if !one_namespace {
            layout.add(&[(Namespace, 9)]);
        }
        layout.add(&[(Metrics, 12)]);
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
        if findings {
            layout.grow(&[(State, 28)]);
        }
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

    pub fn has(&self, column: Column) -> bool {
        self.widths[column as usize] > 0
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
            self.gap = 2;
            self.spare = spare;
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
            let needs = ColumnNeeds {
                context: random.usize(..40),
                names,
                min: random.usize(1..22),
                max: random.usize(1..22),
                ready: random.usize(1..22),
                metrics: random.usize(..200),
                findings: random.bool(),
                one_namespace: random.bool(),
            };
            for (column, start, own) in ColumnLayout::new(width, &needs).columns() {
                assert!(usize::from(start + own) <= width, "{column:?} at {width}");
                let need = match column {
                    Min => needs.min,
                    Max => needs.max,
                    Ready => needs.ready,
                    _ => 0,
                };
                assert!(usize::from(own) >= need.max(column.heading().len()), "{column:?} at {width}");
            }
        }
    }
}
