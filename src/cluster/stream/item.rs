//! One object of a list or a watch.

use crate::{
    model::Text,
    wire::{Head, Parsed},
};

/// Decodes the object at the start of some JSON.
pub type Decode<'a, W> = &'a dyn Fn(&[u8]) -> serde_json::Result<Parsed<W>>;

pub type Item<W> = Result<W, Undecodable>;

/// An object that does not have the shape of its kind.
#[derive(Debug)]
pub struct Undecodable {
    pub head: Head,
    pub cause: Text,
}

impl Undecodable {
    pub fn new(head: Head, error: &serde_json::Error) -> Self {
        // A position in a stream that the user never sees explains nothing.
        let position = format!(" at line {} column {}", error.line(), error.column());
        Self { head, cause: error.to_string().trim_end_matches(&position).into() }
    }
}
