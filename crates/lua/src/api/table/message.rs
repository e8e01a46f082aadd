//! Headers, trailers and bodies.

use super::{arg, class, method};
use crate::api::Kind::{Bytes, Integer, Text};
use crate::api::Type;

pub(super) const HEADER_MAP: Type = class(
    "header map",
    "HeaderMapWrapper",
    "Headers or trailers. Names ignore case. None can be changed until a `pairs` loop has run to its end.",
)
.iterated_by("header iterator")
.with(&[
    method("get", "The header's values, joined by commas.").takes(&[arg("name", Bytes)]).gives(&["string?"]),
    method("getAtIndex", "One of its values, counted from 0.")
        .takes(&[arg("name", Bytes), arg("index", Integer)])
        .gives(&["string?"]),
    method("getNumValues", "How many values it has.").takes(&[arg("name", Bytes)]).gives(&["integer"]),
    method(
        "add",
        "Adds a value. Headers that Envoy itself knows keep one value, and join the new one to it.",
    )
    .takes(&[arg("name", Text), arg("value", Text)]),
    method("replace", "Makes this the only value.").takes(&[arg("name", Text), arg("value", Text)]),
    method("remove", "Removes all of its values.").takes(&[arg("name", Text)]),
    method(
        "setHttp1ReasonPhrase",
        "Sets the text after an HTTP/1 status, on listeners that keep the case of headers.",
    )
    .takes(&[arg("phrase", Bytes)]),
]);

pub(super) const BUFFER: Type = class("buffer", "BufferWrapper", "A body, or a chunk of one.").with(&[
    method("length", "Its size in bytes.").gives(&["integer"]),
    method("getBytes", "A part of it, counted from 0. Throws if that passes the end.")
        .takes(&[arg("index", Integer), arg("length", Integer)])
        .gives(&["string"]),
    method("setBytes", "Replaces it, sets `content-length`, and gives the new size.")
        .takes(&[arg("bytes", Bytes)])
        .gives(&["integer"]),
]);
