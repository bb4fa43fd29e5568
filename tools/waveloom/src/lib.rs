//! An MLIR-style compiler framework, and a GPU compiler built on it.
