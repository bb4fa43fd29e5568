//! Passes on the cfg level.
