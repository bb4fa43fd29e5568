//! Launch files and the memory that a launch runs on.
