//! The `import` crate of standoff.
