//! `proptest` strategies for the inputs of [`step`](super::step()).
