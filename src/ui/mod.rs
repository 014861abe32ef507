//! Draws the app's state, one file per panel.
//!
//! ```text
//!  header                     context, version, support, connection
//!  notices                    only when something is stale or missing
//! ╭ table ───────────────╮    or a page: details, YAML, help, edits
//! ╰──────────────────────╯
//! ╭ chart ─────╮╭ why ───╮    or the review of an edit
//! ╰────────────╯╰────────╯
//!  footer                     hints, the filter, or a message
//! ```

mod ascii;
mod background;
mod big;
mod canvas;
mod chart;
mod depth;
mod details;
mod edits;
mod footer;
mod header;
mod help;
mod kiosk;
mod list;
mod page;
mod picker;
mod review;
mod table;
mod terminal;
mod text;
mod theme;
mod timeline;
mod versions;
mod why;
mod yaml;

use chrono::{DateTime, FixedOffset};
use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout, Rect},
    style::Style,
};

use canvas::Canvas;
pub use chart::{Plot, RightEdge, describe_statistics};
pub use depth::Depth;
pub use terminal::Terminal;
pub use theme::{Colours, Theme, Themes};

use crate::{
    app::{App, ViewKind, messages::FrameInfo},
    model::{Row, Tone},
};

const SMALLEST: (u16, u16) = (40, 10);
/// The table's borders, its headings and a few rows.
const TABLE_LINES: u16 = 8;
const CHART_LINES: u16 = 8;

pub fn draw(buffer: &mut Buffer, app: &App, theme: &Theme, now: DateTime<FixedOffset>) -> FrameInfo {
    let area = buffer.area;
    buffer.set_style(area, Style::new().fg(theme.text).bg(theme.background));
    let frame = FrameInfo { offset: app.frame.offset, ..FrameInfo::default() };
    let mut canvas = Canvas { buffer, app, cluster: app.focus(), theme, now: now.to_utc(), zone: *now.offset(), frame };
    if area.width < SMALLEST.0 || area.height < SMALLEST.1 {
        let message = format!("scaletop needs {}×{}; this is {}×{}.", SMALLEST.0, SMALLEST.1, area.width, area.height);
        canvas.lines(area, text::wrap(&message, theme.tone(Tone::Warning), area.width));
        return canvas.frame;
    }

    let rest = header::draw(&mut canvas, area);
    if app.settings.kiosk {
        kiosk::draw(&mut canvas, rest);
        return canvas.frame;
    }
    let [body, footer] = Layout::vertical([Constraint::Fill(1), Constraint::Length(1)]).areas(rest);
    match app.view() {
        Some(ViewKind::Details) => details::draw(&mut canvas, body),
        Some(ViewKind::Yaml) => yaml::draw(&mut canvas, body),
        Some(ViewKind::Help) => help::draw(&mut canvas, body),
        Some(ViewKind::Versions) => versions::draw(&mut canvas, body),
        Some(ViewKind::Chart(id)) => chart::draw_full(&mut canvas, body, id),
        Some(ViewKind::Timeline) => timeline::draw(&mut canvas, body),
        Some(ViewKind::Edits) => edits::draw(&mut canvas, body),
        Some(ViewKind::Edit(editor)) if review::has_panel(&canvas, editor) => {
            let above = review::draw(&mut canvas, body, editor);
            // The keys now scroll the review, not the table.
            let page = canvas.frame.page;
            table::draw(&mut canvas, above);
            canvas.frame.page = page;
        }
        Some(ViewKind::Picker(choices)) => {
            overview(&mut canvas, body);
            picker::draw(&mut canvas, body, choices);
        }
        None | Some(ViewKind::Filter(_) | ViewKind::Edit(_)) => overview(&mut canvas, body),
    }
    footer::draw(&mut canvas, footer);
    canvas.frame
}

/// The table, and under it the selected row. The chart takes the lines that a short table leaves.
fn overview(canvas: &mut Canvas, area: Rect) {
    let Some(row) = canvas.app.selected().filter(|_| area.height >= TABLE_LINES + CHART_LINES) else {
        return table::draw(canvas, area);
    };
    let wanted = u16::try_from(canvas.app.listing.total()).unwrap_or(u16::MAX).saturating_add(5).max(TABLE_LINES);
    let least = (area.height * 3 / 10).max(CHART_LINES);
    let below = area.height.saturating_sub(wanted).clamp(least, (area.height * 3 / 5).max(least));
    let [above, below] = Layout::vertical([Constraint::Fill(1), Constraint::Length(below)]).areas(area);
    table::draw(canvas, above);
    canvas.cluster = canvas.app.listing.selected().map_or(0, |id| id.cluster);
    selected(canvas, below, row);
}

fn selected(canvas: &mut Canvas, area: Rect, row: &Row) {
    if area.width < 70 {
        return why::draw(canvas, area, row);
    }
    let [chart, why] =
        Layout::horizontal([Constraint::Fill(1), Constraint::Length((area.width * 2 / 5).clamp(36, 80))]).areas(area);
    chart::draw(canvas, chart, row);
    why::draw(canvas, why, row);
}
