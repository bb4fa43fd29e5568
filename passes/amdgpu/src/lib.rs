//! The AMDGPU back end.
