//! The importer for textual LLVM IR.
