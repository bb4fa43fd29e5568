//! The front end for op declarations and rewrite rules.
