//! Writing the responses of either variant around bodies that are already encoded.

use std::iter;
use std::sync::Arc;

use bytes::{BufMut, Bytes};

use super::FRAME_HEADER_BYTES;
use crate::protocol::{Response, Variant};
use crate::{Resource, Version};

/// Small resources are gathered into chunks of about this size. Larger ones are not copied at all.
const CHUNK_BYTES: usize = 16 << 10;

// Field numbers, from envoy/service/discovery/v3/discovery.proto and google/protobuf/any.proto.
const RESPONSE_VERSION: u8 = 1;
const RESPONSE_RESOURCES: u8 = 2;
const RESPONSE_TYPE_URL: u8 = 4;
const RESPONSE_NONCE: u8 = 5;
const RESPONSE_REMOVED: u8 = 6;
const RESOURCE_VERSION: u8 = 1;
const RESOURCE_CONTENT: u8 = 2;
const RESOURCE_NAME: u8 = 3;
const ANY_TYPE_URL: u8 = 1;
const ANY_VALUE: u8 = 2;

/// One gRPC message, in chunks that are made only as the connection takes them.
pub(crate) fn encode(variant: Variant, response: Response) -> impl Iterator<Item = Bytes> + Send {
    let mut head = vec![0; FRAME_HEADER_BYTES];
    if variant == Variant::StateOfTheWorld {
        put_text(&mut head, RESPONSE_VERSION, &Version::of_all(&response.resources).to_string());
    }
    put_text(&mut head, RESPONSE_TYPE_URL, response.r#type.type_url());
    put_text(&mut head, RESPONSE_NONCE, &response.nonce.to_string());
    response.removed.iter().for_each(|name| put_text(&mut head, RESPONSE_REMOVED, name));

    let entries: usize = response.resources.iter().map(|it| field_length(entry_length(variant, it))).sum();
    let length = u32::try_from(head.len() - FRAME_HEADER_BYTES + entries).unwrap_or(u32::MAX);
    head[1..FRAME_HEADER_BYTES].copy_from_slice(&length.to_be_bytes());

    let mut resources = response.resources.into_iter();
    let mut chunk = head;
    let mut large_body = Vec::new().into_iter();
    iter::from_fn(move || {
        large_body.next().or_else(|| {
            large_body = fill(&mut chunk, variant, &mut resources).into_iter();
            (!chunk.is_empty()).then(|| std::mem::take(&mut chunk).into())
        })
    })
}

/// Adds resources to `chunk` until it is full, or up to a large body, whose parts it returns.
fn fill(chunk: &mut Vec<u8>, variant: Variant, resources: impl Iterator<Item = Arc<Resource>>) -> Vec<Bytes> {
    for resource in resources {
        put_header(chunk, RESPONSE_RESOURCES, entry_length(variant, &resource));
        if variant == Variant::Delta {
            put_text(chunk, RESOURCE_NAME, &resource.name);
            put_text(chunk, RESOURCE_VERSION, &resource.version.to_string());
            put_header(chunk, RESOURCE_CONTENT, any_length(&resource));
        }
        put_text(chunk, ANY_TYPE_URL, resource.r#type.type_url());
        put_header(chunk, ANY_VALUE, resource.body.size());
        if resource.body.size() > CHUNK_BYTES {
            return resource.body.parts().to_vec();
        }
        resource.body.parts().iter().for_each(|part| chunk.put_slice(part));
        if chunk.len() >= CHUNK_BYTES {
            break;
        }
    }
    Vec::new()
}

fn entry_length(variant: Variant, resource: &Resource) -> usize {
    match variant {
        Variant::Delta => {
            [resource.name.len(), Version::DIGITS, any_length(resource)].map(field_length).iter().sum()
        }
        Variant::StateOfTheWorld => any_length(resource),
    }
}

fn any_length(resource: &Resource) -> usize {
    field_length(resource.r#type.type_url().len()) + field_length(resource.body.size())
}

fn field_length(content: usize) -> usize {
    1 + prost::length_delimiter_len(content) + content
}

fn put_header(out: &mut Vec<u8>, field: u8, content: usize) {
    const LENGTH_DELIMITED: u8 = 2;
    out.put_u8(field << 3 | LENGTH_DELIMITED);
    prost::encoding::encode_varint(content as u64, out);
}

fn put_text(out: &mut Vec<u8>, field: u8, text: &str) {
    put_header(out, field, text.len());
    out.put_slice(text.as_bytes());
}
