//! How the screen is divided. It is arithmetic alone, so that what is loaded and what is drawn agree.

mod columns;
mod panels;

pub use columns::{Column, ColumnLayout, ColumnNeeds};
pub use panels::{
    FOOTER_LINES, Size, body_height, details_chart_height, has_chart_beside_why, inner_width, panels_height,
    table_lines,
};
