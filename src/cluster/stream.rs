//! Decodes lists and watches while their bytes arrive, one object at a time.
//!
//! Only the object being read is ever held as JSON, and one that will not decode spoils no other.

use std::fmt;

use serde::{
    Deserialize,
    de::{DeserializeOwned, IgnoredAny},
};

use serde_json::value::RawValue;

use super::api::Refusal;
use crate::{
    model::{Fault, FaultKind, Text},
    wire::{Head, Headed, Parsed, parse},
};

/// The most JSON that one object may take. An API server refuses objects of a tenth of this.
const OBJECT_LIMIT: usize = 32 << 20;

/// Decodes the object at the start of some JSON.
pub type Decode<'a, W> = &'a dyn Fn(&[u8]) -> serde_json::Result<Parsed<W>>;

pub type Item<W> = Result<W, Undecodable>;

/// An object that does not have the shape of its kind.
#[derive(Debug)]
pub struct Undecodable {
    pub head: Head,
    pub cause: Text,
}

pub struct ListDecoder {
    pending: Vec<u8>,
    /// Bytes are decoded this many at a time, since each pass reads its last, unfinished object in vain.
    batch: usize,
    /// An object that was cut short is tried again at twice the size, which keeps the work linear.
    retry_at: usize,
    place: Place,
    head: Option<Head>,
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Start,
    Fields,
    Items,
    End,
}

enum Stop {
    NeedMore,
    Invalid(String),
}

impl ListDecoder {
    pub fn new(batch: usize) -> Self {
        Self { pending: Vec::new(), batch, retry_at: 0, place: Place::Start, head: None }
    }

    /// Takes the next piece of the body, or `None` at its end, and returns the objects it completes.
    pub fn push<W>(&mut self, chunk: Option<&[u8]>, decode: Decode<W>) -> Result<Vec<Item<W>>, Fault> {
        let mut items = Vec::new();
        self.pending.extend_from_slice(chunk.unwrap_or_default());
        if chunk.is_some() && self.pending.len() < self.retry_at {
            return Ok(items);
        }
        let mut pending = std::mem::take(&mut self.pending);
        let mut rest = &pending[..];
        loop {
            match self.step(rest, decode, &mut items) {
                Ok(after) => rest = after,
                Err(Stop::NeedMore) => break,
                Err(Stop::Invalid(cause)) => return Err(garbled(cause)),
            }
        }
        check_size(rest.len())?;
        self.retry_at = (2 * rest.len()).clamp(self.batch, OBJECT_LIMIT + 1);
        pending.drain(..pending.len() - rest.len());
        self.pending = pending;
        Ok(items)
    }

    /// The list's own metadata, once all of the list has been pushed.
    pub fn finish(&mut self) -> Result<Head, Fault> {
        match (self.place, self.head.take()) {
            (Place::End, Some(head)) => Ok(head),
            (Place::End | Place::Start, _) => Err(garbled("it is not a list")),
            _ => Err(Fault::new(FaultKind::NoAnswer, "the server's list was cut short")),
        }
    }

    /// Reads one bracket, field or object, and returns what follows it.
    fn step<'a, W>(&mut self, input: &'a [u8], decode: Decode<W>, items: &mut Vec<Item<W>>) -> Result<&'a [u8], Stop> {
        let (byte, after) = token(input)?;
        self.place = match (self.place, byte) {
            (Place::Start, b'{') | (Place::Items, b']') => Place::Fields,
            (Place::Fields, b'}') => Place::End,
            (Place::Fields | Place::Items, b',') => self.place,
            (Place::Fields, _) => return self.field(input),
            (Place::Items, _) => {
                let (item, after) = item(input, decode)?;
                items.push(item);
                return Ok(after);
            }
            (Place::Start | Place::End, _) => return Err(Stop::Invalid("it is not a list".to_owned())),
        };
        Ok(after)
    }

    fn field<'a>(&mut self, input: &'a [u8]) -> Result<&'a [u8], Stop> {
        let (name, after) = value::<String>(input)?;
        let (_colon, input) = token(after)?;
        match (name.as_str(), token(input)?) {
            ("items", (b'[', after)) => {
                self.place = Place::Items;
                Ok(after)
            }
            ("metadata", _) => {
                let (head, after) = value(input)?;
                self.head = Some(head);
                Ok(after)
            }
            _ => Ok(value::<IgnoredAny>(input)?.1),
        }
    }
}

fn token(input: &[u8]) -> Result<(u8, &[u8]), Stop> {
    input.trim_ascii_start().split_first().map(|(byte, after)| (*byte, after)).ok_or(Stop::NeedMore)
}

fn value<T: DeserializeOwned>(input: &[u8]) -> Result<(T, &[u8]), Stop> {
    take(input, &parse)
}

/// The value at the start of `input`, and what follows it.
fn take<'a, T>(input: &'a [u8], decode: Decode<T>) -> Result<(T, &'a [u8]), Stop> {
    match decode(input) {
        Ok(Parsed { value, length }) => Ok((value, &input[length..])),
        Err(error) if error.is_eof() => Err(Stop::NeedMore),
        // serde_json calls a skipped number invalid when the input ends inside it.
        Err(error) if error.is_syntax() && input.last().is_some_and(|last| b"+-.eE".contains(last)) => {
            Err(Stop::NeedMore)
        }
        Err(error) => Err(Stop::Invalid(error.to_string())),
    }
}

fn item<'a, W>(input: &'a [u8], decode: Decode<W>) -> Result<(Item<W>, &'a [u8]), Stop> {
    match take(input, decode) {
        Ok((object, after)) => Ok((Ok(object), after)),
        Err(Stop::NeedMore) => Err(Stop::NeedMore),
        Err(Stop::Invalid(cause)) => {
            let (_, after) = value::<IgnoredAny>(input)?;
            let head = value::<Headed>(input).map(|(object, _)| object.metadata).unwrap_or_default();
            Ok((Err(Undecodable::new(head, &cause)), after))
        }
    }
}

impl Undecodable {
    fn new(head: Head, cause: &str) -> Self {
        // A position in a stream that the user never sees explains nothing.
        Self { head, cause: cause.rsplit_once(" at line ").map_or(cause, |(cause, _)| cause).into() }
    }
}

pub enum WatchEvent<W> {
    Present(Item<W>),
    Gone(Head),
    Bookmark,
}

#[derive(Default)]
pub struct WatchDecoder {
    pending: Vec<u8>,
    /// Where the next line begins, and how far it is known to have no end.
    start: usize,
    searched: usize,
}

impl WatchDecoder {
    pub fn push(&mut self, chunk: &[u8]) -> Result<(), Fault> {
        self.pending.drain(..self.start);
        self.searched -= std::mem::take(&mut self.start);
        self.pending.extend_from_slice(chunk);
        check_size(self.pending.len())
    }

    /// The next whole event, with the version to resume from after it.
    pub fn next<W>(&mut self, decode: Decode<W>) -> Result<Option<(WatchEvent<W>, Text)>, Fault> {
        #[derive(Deserialize)]
        struct Line<'a> {
            r#type: &'a str,
            #[serde(borrow)]
            object: &'a RawValue,
        }

        let Some(length) = memchr::memchr(b'\n', &self.pending[self.searched..]) else {
            self.searched = self.pending.len();
            return Ok(None);
        };
        self.searched += length + 1;
        let line = &self.pending[std::mem::replace(&mut self.start, self.searched)..self.searched];
        let Line { r#type, object } = serde_json::from_slice(line).map_err(garbled)?;
        let object = object.get().as_bytes();
        let Headed { metadata: head } = serde_json::from_slice(object).map_err(garbled)?;
        let version = head.resource_version.clone();
        let event = match r#type {
            "ERROR" => return Err(serde_json::from_slice::<Refusal>(object).map_or_else(garbled, Fault::from)),
            "DELETED" => WatchEvent::Gone(head),
            "BOOKMARK" => WatchEvent::Bookmark,
            _ => WatchEvent::Present(match decode(object) {
                Ok(parsed) => Ok(parsed.value),
                Err(error) => Err(Undecodable::new(head, &error.to_string())),
            }),
        };
        Ok(Some((event, version)))
    }
}

pub fn garbled(cause: impl fmt::Display) -> Fault {
    Fault::new(FaultKind::Garbled, format!("cannot read the server's answer: {cause}"))
}

pub fn check_size(bytes: usize) -> Result<(), Fault> {
    if bytes > OBJECT_LIMIT {
        Err(garbled(format_args!("an object is larger than {} MiB", OBJECT_LIMIT >> 20)))
    } else {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, Deserialize)]
    struct Numbered {
        number: f64,
    }

    const LIST: &str = r#"{"apiVersion": "v1", "items": [
        {"metadata": {"name": "a"}, "note": "]},\" é\u00e9", "number": -1.5e3},
        {"number": "two", "metadata": {"name": "b"}},
        {"metadata": {"name": "c"}, "number": 300, "more": [null, true, -2.5e-1]}
    ], "kind": "List", "metadata": {"resourceVersion": "42"}}
    "#;

    fn describe(item: Item<Numbered>) -> String {
        item.map_or_else(
            |undecodable| format!("{}: {}", undecodable.head.name, undecodable.cause),
            |object| object.number.to_string(),
        )
    }

    fn decode<'a>(chunks: impl IntoIterator<Item = &'a [u8]>) -> Result<(Vec<String>, Text), Fault> {
        let mut decoder = ListDecoder::new(0);
        let mut items = Vec::new();
        for chunk in chunks.into_iter().map(Some).chain([None]) {
            items.extend(decoder.push(chunk, &parse)?.into_iter().map(describe));
        }
        Ok((items, decoder.finish()?.resource_version))
    }

    #[test]
    fn a_list_reads_the_same_wherever_it_is_cut_and_an_odd_object_hides_no_other() {
        let expected = ["-1500", "b: invalid type: string \"two\", expected f64", "300"].map(String::from).to_vec();
        for cut in 1..LIST.len() {
            let (first, second) = LIST.as_bytes().split_at(cut);
            assert_eq!(decode([first, second]), Ok((expected.clone(), "42".into())), "cut at {cut}");
            assert_eq!(decode(LIST.as_bytes().chunks(cut)), Ok((expected.clone(), "42".into())), "chunks of {cut}");
        }
    }

    #[test]
    fn a_list_that_stops_early_is_never_taken_as_whole() {
        for length in 0..LIST.trim_end().len() {
            assert!(decode([&LIST.as_bytes()[..length]]).is_err(), "{length}");
        }
        for other in ["<html>", "{}", "[]"] {
            assert_eq!(decode([other.as_bytes()]).unwrap_err().kind, FaultKind::Garbled, "{other}");
        }
        assert_eq!(decode([&br#"{"metadata":{},"items":null}"#[..]]).unwrap().0.len(), 0);
    }

    #[test]
    fn an_endless_object_is_refused() {
        let filler = vec![b' '; 1 << 20];
        let chunks = [&br#"{"items":[{"note":"#[..]].into_iter().chain(std::iter::repeat_n(&filler[..], 40));
        assert!(decode(chunks).unwrap_err().message.ends_with("larger than 32 MiB"));
    }

    #[test]
    fn a_watch_reads_the_same_wherever_it_is_cut() {
        let watch = concat!(
            r#"{"type":"ADDED","object":{"metadata":{"name":"a","resourceVersion":"1"},"number":1}}"#,
            "\n",
            r#"{"type":"MODIFIED","object":{"metadata":{"name":"a","resourceVersion":"2"}}}"#,
            "\n",
            r#"{"type":"BOOKMARK","object":{"metadata":{"resourceVersion":"3"}}}"#,
            "\n",
            r#"{"type":"DELETED","object":{"metadata":{"name":"a","resourceVersion":"4"}}}"#,
            "\n",
            r#"{"type":"ERROR","object":{"code":410,"message":"too old"}}"#,
            "\n",
        );
        for size in 1..watch.len() {
            let (mut decoder, mut seen) = (WatchDecoder::default(), Vec::new());
            for chunk in watch.as_bytes().chunks(size) {
                decoder.push(chunk).unwrap();
                while let Some(event) = decoder.next(&parse::<Numbered>).transpose() {
                    seen.push(match event {
                        Ok((WatchEvent::Present(item), version)) => format!("{version} {}", describe(item)),
                        Ok((WatchEvent::Gone(head), version)) => format!("{version} -{}", head.name),
                        Ok((WatchEvent::Bookmark, version)) => version.to_string(),
                        Err(fault) => format!("{:?}", fault.kind),
                    });
                }
            }
            assert_eq!(seen, ["1 1", "2 a: missing field `number`", "3", "4 -a", "Expired"]);
        }
    }
}
