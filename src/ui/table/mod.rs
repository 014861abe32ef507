//! The table of autoscalers. Only the rows in view are formatted.

pub mod cells;
mod columns;

use ratatui::{
    layout::{Margin, Rect},
    style::{Style, Stylize},
    text::{Line, Span},
};

use super::{canvas::Canvas, text};
use crate::{
    app::{
        ClusterState, Coverage,
        editor::Stage,
        keys::Action,
        listing::{RowId, Sort},
        messages::ClickTarget,
    },
    edit::EditStatus,
    fleet::Link,
    model::{Note, Particulars, Row, Scope, State, Tone},
};
use columns::{Column, Layout, Needs};

/// A row in view, with the remarks that stand under it.
struct Entry<'a> {
    id: &'a RowId,
    row: &'a Row,
    remarks: Vec<Line<'static>>,
}

pub fn draw(canvas: &mut Canvas, area: Rect) {
    let title = title(canvas, area.width);
    let inner = canvas.panel(area, title);
    if inner.height < 2 {
        return;
    }
    let body = Rect { y: inner.y + 1, height: inner.height - 1, ..inner };
    let listing = &canvas.app.listing;
    let entries = in_view(canvas, body);
    let layout = Layout::new(inner.width.into(), &needs(canvas, &entries));
    headings(canvas, inner, &layout);
    canvas.frame.page = body.height.into();
    if entries.is_empty() {
        let (tone, reason) = why_empty(canvas);
        return canvas.lines(
            body,
            [Line::default()].into_iter().chain(text::wrap(&reason, canvas.theme.tone(tone), body.width)),
        );
    }
    if entries.len() < listing.listed() {
        canvas.footnote(area, format!("row {} of {}", listing.selected_index() + 1, listing.listed()));
    }

    let mut lines = body.rows();
    for Entry { id, row, remarks } in entries {
        let Some(line) = lines.next() else { break };
        draw_row(canvas, line, id, row, &layout);
        remarks
            .into_iter()
            .zip(lines.by_ref())
            .for_each(|(remark, line)| canvas.line(line.inner(Margin::new(1, 0)), 0, remark));
    }
}

fn title(canvas: &Canvas, width: u16) -> Line<'static> {
    let (app, listing) = (canvas.app, &canvas.app.listing);
    let filter = listing.filter().text();
    let is_live =
        || app.clusters.iter().any(|cluster| matches!(cluster.fleet().link(), Link::Live | Link::Stale { .. }));
    let is_known = app.past_coverage().map_or_else(is_live, |coverage| coverage == Coverage::Whole);
    let is_glimpse = app.past_coverage() == Some(Coverage::VisibleRows);
    let count = match (is_known, filter.is_empty()) {
        _ if is_glimpse => "loading".to_owned(),
        (false, _) if listing.total() == 0 => "?".to_owned(),
        (_, true) => listing.total().to_string(),
        (_, false) => format!("{} of {}", listing.listed(), listing.total()),
    };
    let mut line = Line::from(canvas.title("Autoscalers"));
    let parts = [
        Some(canvas.span(Tone::Plain, listing.scope().to_string())),
        app.settings.labels.as_ref().map(|labels| canvas.span(Tone::Plain, format!("-l {labels}"))),
        Some(canvas.span(Tone::Plain, count).bold()),
        (app.past_coverage() == Some(Coverage::Partial) && listing.total() > 0)
            .then(|| canvas.span(Tone::Warning, "partly observed")),
        (!filter.is_empty()).then(|| canvas.span(Tone::Active, format!("/{filter}"))),
        listing.is_frozen().then(|| canvas.span(Tone::Active, "order frozen")),
        (!app.marks.is_empty()).then(|| canvas.span(Tone::Active, format!("{} marked", app.marks.len()))),
    ];
    line.extend(parts.into_iter().flatten().flat_map(|part| [canvas.span(Tone::Quiet, " · "), part]));

    // The problems by name if they all fit, and otherwise as one count.
    let states = State::ALL
        .into_iter()
        .filter(|state| state.is_problem())
        .map(|state| (listing.count(state), state.name(), state.tone()));
    let problems: Vec<_> = states
        .chain([(listing.flagged(), "flagged", Tone::Warning)])
        .filter(|(count, ..)| *count > 0 && !is_glimpse)
        .collect();
    let Some(worst) = problems.iter().map(|(.., tone)| *tone).max() else { return line };
    line.push_span(Span::raw(" ── ").fg(canvas.theme.faint));
    let named = problems.iter().map(|(count, name, tone)| canvas.span(*tone, format!("{count} {name}")));
    let named = Line::from_iter(itertools::intersperse(named, canvas.span(Tone::Quiet, " · ")));
    if line.width() + named.width() + 4 <= width.into() {
        line.extend(named);
    } else {
        line.push_span(
            canvas.span(worst, format!("{} in trouble", problems.iter().map(|(count, ..)| count).sum::<usize>())),
        );
    }
    line
}

/// Scrolls as little as keeps the selected row and its remarks in view.
fn in_view<'a>(canvas: &mut Canvas<'a>, body: Rect) -> Vec<Entry<'a>> {
    let app = canvas.app;
    let (height, selected) = (usize::from(body.height), app.listing.selected_index());
    let entry = |index| {
        let id = app.listing.id_at(index)?;
        let row = app.row(id)?;
        let notes = remarks(canvas, &app.clusters[id.cluster], row, index == selected);
        Some(Entry {
            id,
            row,
            remarks: notes.iter().flat_map(|note| canvas.note(note, body.width.saturating_sub(2))).collect(),
        })
    };
    // The first index from which everything up to `last` fits.
    let top_for = |last: usize| {
        let heights = (0..=last).rev().map(|index| (index, 1 + entry(index).map_or(0, |entry| entry.remarks.len())));
        let mut used = 0;
        let fitting = heights.take_while(|(_, own)| {
            used += own;
            used <= height
        });
        fitting.last().map_or(last, |(index, _)| index)
    };
    let offset =
        app.frame.offset.min(top_for(app.listing.listed().saturating_sub(1))).clamp(top_for(selected), selected);
    let entries = (offset..offset + height).filter_map(entry).collect();
    canvas.frame.offset = offset;
    entries
}

fn remarks(canvas: &Canvas, cluster: &ClusterState, row: &Row, selected: bool) -> Vec<Note> {
    let mut notes = Vec::new();
    if let Some(editor) = canvas.app.editor().filter(|editor| selected && editor.texts(row.key()).is_some()) {
        notes.extend(match (&editor.stage, editor.subjects().len()) {
            (Stage::Typing(Some(reason)) | Stage::Forbidden(reason), _) => Some(Note::new(Tone::Critical, reason)),
            (Stage::Typing(None), count @ 2..) => Some(Note::new(
                Tone::Active,
                format!("Editing {count} marked rows. +2 or -1 moves each from its own value."),
            )),
            (Stage::Checking, _) => Some(Note::new(Tone::Active, "Checking with the server…")),
            _ => None,
        });
    }
    if let Some((entry, edit_status @ EditStatus::Reverted(_))) = cluster.last_edit(row)
        && canvas.now - entry.time < chrono::TimeDelta::days(1)
    {
        notes.push(Note::new(Tone::Warning, format!("Your edit ({}) was {edit_status}.", entry.change())));
    }
    if let Particulars::MachineAutoscaler { previous_target: Some(previous) } = &row.autoscaler.particulars {
        notes.push(Note::new(
            Tone::Warning,
            format!("Its lastTargetRef is still {previous}, not {}.", row.autoscaler.target),
        ));
    }
    notes
}

fn needs(canvas: &mut Canvas, entries: &[Entry]) -> Needs {
    let (listing, clusters) = (&canvas.app.listing, &canvas.app.clusters);
    let mut widest = |column| {
        let width = |entry: &Entry| {
            canvas.cluster = entry.id.cluster;
            cells::cell(canvas, entry.row, column, 0).width()
        };
        entries.iter().map(width).max().unwrap_or(0)
    };
    Needs {
        context: clusters
            .iter()
            .filter(|_| clusters.len() > 1)
            .map(|cluster| Span::raw(cluster.identity.context.as_str()).width())
            .max()
            .unwrap_or(0),
        names: listing.widest(),
        numbers: [Column::Min, Column::Max, Column::Ready].map(&mut widest),
        // In coarse steps, or every new reading would shift the columns.
        metrics: entries.iter().map(|entry| cells::metrics_width(entry.row)).max().unwrap_or(0).next_multiple_of(8),
        findings: listing.flagged() > 0,
        one_namespace: matches!(listing.scope(), Scope::Only(namespaces) if namespaces.len() == 1),
    }
}

fn headings(canvas: &mut Canvas, inner: Rect, layout: &Layout) {
    let sort = canvas.app.listing.sort();
    for (column, start, width) in layout.columns() {
        let area = Rect { x: inner.x + start, width, height: 1, ..inner };
        let sorted = column.sorts_by() == Some(sort.by);
        let heading = if sorted { canvas.title(column.heading()) } else { canvas.span(Tone::Quiet, column.heading()) };
        let end = draw_cell(canvas, area, column, heading.into());
        if sorted && sort != Sort::default() {
            canvas.line(Rect { x: end, width: 1, ..area }, 0, canvas.title(if sort.reversed { "↑" } else { "↓" }));
        }
        if let Some(by) = column.sorts_by() {
            canvas.clickable(area, ClickTarget::Action(Action::Sort(by)));
        }
    }
}

fn draw_row(canvas: &mut Canvas, line: Rect, id: &RowId, row: &Row, layout: &Layout) {
    let app = canvas.app;
    canvas.cluster = id.cluster;
    let selected = app.listing.selected() == Some(id);
    canvas.list_item(line, ClickTarget::Row(id.clone()), selected);
    let marked = app.marks.contains(id);
    if marked {
        canvas.line(line.outer(Margin::new(1, 0)), 0, canvas.span(Tone::Active, if selected { "▶" } else { "▸" }));
    }
    for (column, start, width) in layout.columns() {
        let mut cell = cells::cell(canvas, row, column, width.into());
        if column == Column::Name {
            cell.style = if marked { canvas.theme.tone(Tone::Active) } else { Style::new() };
            cell = if selected || marked { cell.bold() } else { cell };
        }
        draw_cell(canvas, Rect { x: line.x + start, width, ..line }, column, cell);
    }
}

/// Returns the column at which the text ends.
fn draw_cell(canvas: &mut Canvas, area: Rect, column: Column, cell: Line<'static>) -> u16 {
    let used = (cell.width() as u16).min(area.width);
    let indent = if column.is_number() { area.width - used } else { 0 };
    canvas.line(Rect { x: area.x + indent, width: area.width - indent, ..area }, 0, cell);
    area.x + indent + used
}

pub fn why_empty(canvas: &Canvas) -> (Tone, String) {
    let (app, scope) = (canvas.app, canvas.app.listing.scope());
    let labelled = app.settings.labels.as_ref().map(|labels| format!(" with the labels {labels}")).unwrap_or_default();
    let cluster = &app.clusters[0];
    match cluster.fleet().link() {
        _ if app.moment.is_some() && app.listing.total() == 0 => {
            (Tone::Plain, "Nobody was watching at this time. ] moves on, and esc returns to now.".to_owned())
        }
        Link::Failed(fault) if app.clusters.len() == 1 => (Tone::Critical, fault.to_string()),
        _ if app.listing.total() > 0 => {
            (Tone::Plain, format!("Nothing matches /{}. esc clears the filter.", app.listing.filter().text()))
        }
        _ if app.is_loading() => (
            Tone::Quiet,
            format!("Asking {}…", if app.clusters.len() == 1 { &cluster.identity.server } else { "the clusters" }),
        ),
        _ if !app.clusters.iter().all(|cluster| cluster.fleet().is_whole()) => {
            (Tone::Plain, format!("None could be shown in {scope}; the warning above says why."))
        }
        _ if *scope == Scope::All => {
            (Tone::Plain, format!("There are no autoscalers{labelled}. New ones appear as they are made."))
        }
        _ => (Tone::Plain, format!("No autoscalers{labelled} in {scope}. n chooses another, and 0 shows all.")),
    }
}
