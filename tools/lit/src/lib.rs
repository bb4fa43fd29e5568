//! The lit test driver and FileCheck.
