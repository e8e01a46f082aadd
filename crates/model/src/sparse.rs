//! Large fields that few rules use.

use std::hash::{Hash, Hasher};
use std::ops::Deref;

/// A type that nearly always has one value.
pub trait Usual: PartialEq + 'static {
    const USUAL: &Self;
}

/// Reads and hashes as a `T`, but takes one word while it has the usual value.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sparse<T>(Option<Box<T>>);

impl<T: Usual + Clone> Sparse<T> {
    pub fn edit(&mut self, edit: impl FnOnce(&mut T)) {
        let mut value = T::clone(self);
        edit(&mut value);
        *self = value.into();
    }
}

impl<T: Usual> From<T> for Sparse<T> {
    fn from(value: T) -> Self {
        Self((value != *T::USUAL).then(|| Box::new(value)))
    }
}

impl<T: Usual> Deref for Sparse<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.as_deref().unwrap_or(T::USUAL)
    }
}

impl<T: Usual + Hash> Hash for Sparse<T> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        T::hash(self, hasher);
    }
}
