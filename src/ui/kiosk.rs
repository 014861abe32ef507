//! The wall screen: totals, and a grid of charts whose pages turn by themselves.

use itertools::Itertools;
use ratatui::{
    layout::{Constraint, Layout, Margin, Rect},
    style::{Style, Stylize},
    text::Line,
};

use super::{
    big,
    canvas::Canvas,
    chart::{Plot, RightEdge},
    table, text,
};
use crate::{
    app::{PAGE_TIME, RANGES, listing::RowId, messages::ClickTarget},
    fleet::Link,
    model::{State, Tone, or_unknown},
};

/// The least that a tile takes.
const TILE: (u16, u16) = (38, 10);

pub fn draw(canvas: &mut Canvas, area: Rect) {
    let band = if area.height >= 2 * TILE.1 + 4 { 4 } else { 1 };
    let [above, grid] = Layout::vertical([Constraint::Length(band), Constraint::Fill(1)]).areas(area);
    let listing = &canvas.app.listing;
    if listing.listed() == 0 {
        let (tone, reason) = table::why_empty(canvas);
        canvas
            .lines(grid.inner(Margin::new(1, 1)), text::wrap(&reason, canvas.theme.tone(tone).bold(), grid.width - 2));
    } else {
        tiles(canvas, grid);
    }
    if !banner(canvas, above) {
        totals(canvas, above.inner(Margin::new(1, 0)));
    }
}

/// Covers the totals if any cluster's data is not current. Returns whether it did.
fn banner(canvas: &mut Canvas, area: Rect) -> bool {
    let mut troubles = Vec::new();
    for cluster in &canvas.app.clusters {
        match cluster.fleet().link() {
            Link::Stale { since, .. } => {
                troubles.push(format!("{} is stale: its data is {} old", cluster.identity.context, canvas.age(since)))
            }
            Link::Failed(_) => troubles.push(format!("{} has no data", cluster.identity.context)),
            Link::Live | Link::Loading => {}
        }
    }
    if troubles.is_empty() {
        return false;
    }
    let style = canvas.theme.tone(Tone::Critical).bold().reversed();
    canvas.buffer.set_style(area, style);
    let mut inner = area.inner(Margin::new(2, 0));
    if area.height > 3 && area.width >= 60 {
        canvas.lines(Rect { y: inner.y + 1, height: 3, ..inner }, big::lines("STALE").map(Line::from));
        inner = Rect { x: inner.x + 22, y: inner.y + 1, width: inner.width - 22, height: 3 };
    }
    canvas.lines(inner, text::wrap(&format!("✕ STALE · {}", troubles.join(" · ")), Style::new(), inner.width));
    true
}

fn totals(canvas: &mut Canvas, area: Rect) {
    let (app, listing) = (canvas.app, &canvas.app.listing);
    let counts = || app.clusters.iter().flat_map(|cluster| cluster.fleet().rows()).map(|row| row.count());
    let about = if counts().any(|count| count.is_none()) { "~" } else { "" };
    let sum = counts().flatten().map(u64::from).sum::<u64>();
    let replicas = or_unknown((sum > 0 || about.is_empty()).then(|| format!("{about}{sum}")));
    let scaling = listing.count(State::ScalingUp) + listing.count(State::ScalingDown);
    let figures = [
        ("in trouble", listing.troubled().to_string(), if listing.troubled() > 0 { Tone::Warning } else { Tone::Good }),
        (if listing.total() == 1 { "autoscaler" } else { "autoscalers" }, listing.total().to_string(), Tone::Plain),
        ("replicas", replicas, Tone::Plain),
        ("scaling", scaling.to_string(), Tone::Active),
    ];
    let columns: [Rect; 4] = Layout::horizontal([Constraint::Fill(1); 4]).areas(area);
    for ((name, figure, tone), column) in figures.into_iter().zip(columns) {
        let figure = if app.is_loading() && listing.total() == 0 { "?".to_owned() } else { figure };
        let large = (area.height > 3 && figure.len() * 4 <= column.width.into()).then(|| big::lines(&figure));
        let lines = large.into_iter().flatten().chain([format!("{figure} {name}")]);
        canvas.lines(column, lines.map(|line| canvas.span(tone, line).bold().into()).collect_vec());
    }
}

/// The troubled rows keep up to half of every page. The rest take turns in what is left.
fn tiles(canvas: &mut Canvas, area: Rect) {
    let (app, listing) = (canvas.app, &canvas.app.listing);
    let count = listing.listed();
    let (mut across, mut down) = (
        usize::from(area.width / TILE.0).max(1),
        usize::from(area.height / TILE.1.max(area.height / 3).min(14)).max(1),
    );
    // A small fleet gets larger tiles.
    while count <= (across - 1) * down || count <= across * (down - 1) {
        if count <= (across - 1) * down && (across > down || count > across * (down - 1)) {
            across -= 1
        } else {
            down -= 1
        }
    }
    let pinned = listing.troubled().min(across * down / 2).min(count);
    let turning = across * down - pinned;
    let pages = (count - pinned).div_ceil(turning).max(1);
    let turns = (canvas.now - app.first_page).num_milliseconds().div_euclid(PAGE_TIME.num_milliseconds());
    let page = turns.rem_euclid(pages as i64) as usize;
    // The totals have no rows of their own to wake them.
    canvas.expire(app.first_page + PAGE_TIME * (turns as i32 + 1));

    let lines = Layout::vertical(vec![Constraint::Fill(1); down]).split(area);
    let cells =
        lines.iter().flat_map(|line| Layout::horizontal(vec![Constraint::Fill(1); across]).split(*line).to_vec());
    for (index, cell) in (0..pinned).chain(pinned + page * turning..count).zip(cells.collect_vec()) {
        listing.id_at(index).into_iter().for_each(|id| tile(canvas, cell, id));
    }
    if pages > 1 {
        canvas.footnote(area, format!("page {} of {pages}", page + 1));
    }
}

fn tile(canvas: &mut Canvas, area: Rect, id: &RowId) {
    let Some(row) = canvas.app.row(id) else { return };
    canvas.cluster = id.cluster;
    canvas.clickable(area, ClickTarget::Row(id.clone()));
    let is_current = matches!(canvas.cluster().fleet().link(), Link::Live | Link::Loading);
    let tone = if is_current { row.tone() } else { Tone::Quiet };
    let context =
        if canvas.app.clusters.len() > 1 { format!("{} ", canvas.cluster().identity.context) } else { String::new() };
    let title = canvas
        .span(
            tone.max(Tone::Plain),
            text::elide(&(context + &id.key.path()), usize::from(area.width).saturating_sub(4)),
        )
        .bold();
    let inner = canvas.panel_in(
        if tone >= Tone::Warning { canvas.theme.tone(tone) } else { Style::new().fg(canvas.theme.faint) },
        area,
        title,
    );
    let [above, chart] = Layout::vertical([Constraint::Length(3), Constraint::Fill(1)]).areas(inner);

    let count = or_unknown(row.count());
    let width = if count.len() > 4 { 0 } else { count.len() as u16 * 4 + 1 };
    let [figure, words] = Layout::horizontal([Constraint::Length(width), Constraint::Fill(1)]).areas(above);
    canvas.lines(
        figure,
        big::lines(&count)
            .into_iter()
            .filter(|_| width > 0)
            .map(|line| canvas.span(if tone >= Tone::Warning { tone } else { Tone::Plain }, line).into())
            .collect_vec(),
    );
    let state = table::cells::state(canvas, row, words.width.into());
    canvas.lines(
        words,
        [
            state,
            format!("{} ready", row.readiness()).into(),
            canvas.span(Tone::Quiet, row.autoscaler.bounds().to_string()).into(),
        ],
    );

    let (moment, length, theme, zone) = (canvas.now, RANGES[1], canvas.theme, canvas.zone);
    if let Some(series) = canvas.history(&id.key, length) {
        let plot = Plot {
            series,
            moment,
            length,
            edge: RightEdge::Live,
            bounds: Some(row.autoscaler.bounds()),
            tone,
            edits: &[],
            cursor: None,
            theme,
            zone,
        };
        plot.draw(canvas.buffer, chart).into_iter().for_each(|window| canvas.expire(window.end));
    }
}
