//! The IR, its text, analyses, rewriting and the pass manager.
