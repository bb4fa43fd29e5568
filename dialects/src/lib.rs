//! The dialects that ship with Waveloom.
