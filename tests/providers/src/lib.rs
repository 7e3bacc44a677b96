//! Tests of the push adapters against the sandbox, over TLS on loopback. They are in `tests/`.
