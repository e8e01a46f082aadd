//! What a script can be given. Everything here is something that Envoy can produce.

use std::collections::{BTreeMap, BTreeSet};

use portico_model::Str;

use super::values;
use crate::exchange::{Message, Tls};

/// One of the messages that a script reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Part {
    Request,
    /// To the script's first `httpCall` that waits, its second, and so on from 1.
    Reply(u8),
    Response,
}

/// A text that a peer chooses.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Field {
    Header(Part, Str),
    Trailer(Part, Str),
    Body(Part),
    /// Of the client's certificate, by the method that gives it.
    Certificate(Str),
    Protocol,
    /// The client's, with its port.
    Address,
}

/// Something about the exchange that a script has asked for.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Input {
    Field(Field),
    Tls,
    Call(u8),
    Chance,
}

impl Input {
    /// From a line that `sim.ask` wrote, such as `header request x-user`.
    pub(super) fn parse(line: &str) -> Option<Self> {
        let mut words = line.split(' ');
        let (kind, part, name) = (words.next()?, words.next()?, Str::from(words.next()?));
        let part = match part {
            "request" => Some(Part::Request),
            "response" => Some(Part::Response),
            number => number.parse().ok().map(Part::Reply),
        };
        Some(match (kind, part) {
            ("header", Some(part)) => Self::Field(Field::Header(part, name)),
            ("trailer", Some(part)) => Self::Field(Field::Trailer(part, name)),
            ("body", Some(part)) => Self::Field(Field::Body(part)),
            ("certificate", _) => Self::Field(Field::Certificate(name)),
            ("call", Some(Part::Reply(number))) => Self::Call(number),
            ("protocol", _) => Self::Field(Field::Protocol),
            ("address", _) => Self::Field(Field::Address),
            ("chance", _) => Self::Chance,
            ("tls", _) => Self::Tls,
            _ => return None,
        })
    }
}

/// One way in which a scenario differs from another.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Change {
    /// `None` leaves the field out, or as it usually is.
    Set(Field, Option<Str>),
    /// Sends the body in chunks with trailers, or not.
    Chunk(Part, bool),
    Tls(Tls),
    FailCall(u8, bool),
    Chance(Option<bool>),
    /// Sends it all a second time, to the same instance of the script.
    Repeat(bool),
}

/// The default is a plain `GET /` with no optional header, and an empty 200 in reply.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Scenario {
    pub texts: BTreeMap<Field, Str>,
    pub chunked: BTreeSet<Part>,
    pub tls: Tls,
    pub failed_calls: BTreeSet<u8>,
    /// Whether `math.random` starts with its highest results, or with its lowest.
    pub chance: Option<bool>,
    pub repeats: bool,
}

impl Scenario {
    pub(super) fn with(&self, changes: &[Change]) -> Self {
        fn include<T: Ord>(set: &mut BTreeSet<T>, item: T, is_in: bool) {
            let _ = if is_in { set.insert(item) } else { set.remove(&item) };
        }
        let mut changed = self.clone();
        for change in changes.iter().cloned() {
            match change {
                Change::Set(field, Some(text)) => drop(changed.texts.insert(field, text)),
                Change::Set(field, None) => drop(changed.texts.remove(&field)),
                Change::Chunk(part, is_in) => include(&mut changed.chunked, part, is_in),
                Change::Tls(tls) => changed.tls = tls,
                Change::FailCall(number, is_in) => include(&mut changed.failed_calls, number, is_in),
                Change::Chance(chance) => changed.chance = chance,
                Change::Repeat(repeats) => changed.repeats = repeats,
            }
        }
        changed
    }

    /// Each takes it one step back towards the default.
    pub(super) fn simplifications(&self) -> Vec<Change> {
        let texts = self.texts.keys().map(|field| Change::Set(field.clone(), None));
        let chunked = self.chunked.iter().map(|&part| Change::Chunk(part, false));
        let calls = self.failed_calls.iter().map(|&number| Change::FailCall(number, false));
        let tls = (self.tls != Tls::None).then_some(Change::Tls(Tls::None));
        texts
            .chain(chunked)
            .chain(calls)
            .chain(tls)
            .chain(self.chance.map(|_| Change::Chance(None)))
            .chain(self.repeats.then_some(Change::Repeat(false)))
            .collect()
    }

    /// A body that is only announced stands for a long one, as long as the script does not ask for it.
    pub(super) fn is_possible(&self, asked: &[Input]) -> bool {
        asked.iter().all(|input| match input {
            Input::Field(Field::Body(part)) => {
                self.announced_length(*part).is_none() || self.padding(*part).is_some()
            }
            _ => true,
        })
    }

    fn announced_length(&self, part: Part) -> Option<&Str> {
        self.texts.get(&Field::Header(part, "content-length".into()))
    }

    /// How many spaces follow the body, to give it the announced length in a buffer.
    pub(super) fn padding(&self, part: Part) -> Option<usize> {
        let length: usize = self.announced_length(part)?.parse().ok()?;
        let is_buffered = length <= values::BUFFER_BYTES && !matches!(part, Part::Reply(_));
        length.checked_sub(self.body(part).len()).filter(|_| is_buffered)
    }

    pub(super) fn body(&self, part: Part) -> &str {
        let has_one = matches!(part, Part::Reply(_))
            || self.chunked.contains(&part)
            || self.announced_length(part).is_some();
        self.texts.get(&Field::Body(part)).map_or(if has_one { values::JSON } else { "" }, Str::as_str)
    }

    /// As the script finds it, also where the scenario does not choose it.
    pub(super) fn text(&self, field: &Field) -> Option<Str> {
        match field {
            Field::Header(part, name) => self.headers(*part).remove(name.as_str()),
            Field::Body(part) => Some(self.body(*part).into()).filter(|body: &Str| !body.is_empty()),
            Field::Trailer(..) | Field::Certificate(_) => self.texts.get(field).cloned(),
            Field::Protocol => self.texts.get(field).cloned().or(Some(Str::new_static(values::PROTOCOL))),
            Field::Address => self.texts.get(field).cloned().or(Some(Str::new_static(values::ADDRESS))),
        }
    }

    fn headers(&self, part: Part) -> BTreeMap<&str, Str> {
        let length = self.body(part).len();
        let usual = values::always_present(part).iter();
        let mut all: BTreeMap<_, _> = usual.map(|&(name, value)| (name, Str::new_static(value))).collect();
        if part == Part::Request {
            let scheme = Str::new_static(if self.tls == Tls::None { "http" } else { "https" });
            let method = Str::new_static(if length == 0 { "GET" } else { "POST" });
            all.extend([(":method", method), (":scheme", scheme.clone()), ("x-forwarded-proto", scheme)]);
            if let Some((address, _)) = self.texts.get(&Field::Address).and_then(|it| it.split_once(':')) {
                all.extend(
                    ["x-envoy-external-address", "x-forwarded-for"].map(|name| (name, address.into())),
                );
            }
        }
        if self.texts.contains_key(&Field::Header(part, "upgrade".into())) {
            all.insert("connection", "upgrade".into());
        }
        if !self.chunked.contains(&part) && (length > 0 || part != Part::Request) {
            all.insert("content-length", length.to_string().into());
        }
        all.extend(self.texts.iter().filter_map(|(field, text)| match field {
            Field::Header(owner, name) if *owner == part => Some((name.as_str(), text.clone())),
            _ => None,
        }));
        all
    }

    pub(super) fn message(&self, part: Part) -> Message {
        let headers =
            self.headers(part).into_iter().map(|(name, value)| (name.into(), value.into())).collect();
        let (body, is_chunked) = (self.body(part), self.chunked.contains(&part));
        let (head, tail) =
            body.split_at(if is_chunked { body.floor_char_boundary(body.len() / 2) } else { 0 });
        let chunks = [head, tail].into_iter().filter(|chunk| !chunk.is_empty()).map(String::from).collect();
        let chosen = self.texts.iter().filter_map(|(field, text)| match field {
            Field::Trailer(owner, name) if *owner == part => Some((name.to_string(), text.to_string())),
            _ => None,
        });
        let trailers = is_chunked.then(|| chosen.chain([("x-sample".into(), "0".into())]).collect());
        Message { headers, chunks, trailers }
    }
}
