//! The definitions of Portico's own kinds, generated from their types.
