//! The bytes of a resource.

use std::sync::Arc;

use bytes::Bytes;

/// An encoded message. A large one may be in parts, so that its versions share those that they have in common.
#[derive(Clone)]
pub struct Body(Parts);

#[derive(Clone)]
enum Parts {
    One(Bytes),
    Many(Arc<[Bytes]>),
}

impl Body {
    pub fn size(&self) -> usize {
        self.parts().iter().map(Bytes::len).sum()
    }

    pub fn parts(&self) -> &[Bytes] {
        match &self.0 {
            Parts::One(only) => std::slice::from_ref(only),
            Parts::Many(parts) => parts,
        }
    }

    pub fn to_vec(&self) -> Vec<u8> {
        self.parts().concat()
    }
}

impl From<Vec<u8>> for Body {
    fn from(bytes: Vec<u8>) -> Self {
        Self(Parts::One(bytes.into()))
    }
}

impl FromIterator<Bytes> for Body {
    fn from_iter<I: IntoIterator<Item = Bytes>>(parts: I) -> Self {
        Self(Parts::Many(parts.into_iter().collect()))
    }
}

/// Where it is cut makes no difference.
impl PartialEq for Body {
    fn eq(&self, other: &Self) -> bool {
        self.parts().iter().flatten().eq(other.parts().iter().flatten())
    }
}

impl Eq for Body {}
