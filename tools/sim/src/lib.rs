//! A wave-level simulator for AMDGPU code objects.
