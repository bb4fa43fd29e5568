//! Tests on input that is made here: small kernels whose results Rust computes too, and damaged files.

#[path = "../common/mod.rs"]
mod common;
mod damaged;
mod intrinsics;
mod memory;

use serde_json::json;
use waveloom_core::text;

/// Runs `@k(ptr addrspace(1) %in, ptr addrspace(1) %out)` on one work-item, and checks the bytes of `%out`.
/// Returns the module as the passes leave it.
#[track_caller]
fn check_kernel(body: &str, input: &[u8], expected: &[Option<u8>]) -> String {
    let source = format!(
        "define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {{\n{body}\nret void\n}}"
    );
    let context = common::context();
    let modules = common::import_and_transform(&context, "input", &source)
        .unwrap_or_else(|error| panic!("{error}\n{source}"));
    let launch = json!({"kernel": "k", "grid": [1, 1, 1], "block": [1, 1, 1], "args": [
        {"type": "u8", "buffer": input},
        {"type": "u8", "count": expected.len(), "expect": expected},
    ]});
    for (module, stage) in modules.iter().zip(["as imported", "after the passes"]) {
        if let Err(error) = common::check_launch(&context, module, &launch.to_string()) {
            panic!("{stage}: {error}\n{source}\ninput: {input:?}");
        }
    }
    text::print(&context, &modules[1], Default::default())
}

fn known(bytes: &[u8]) -> Vec<Option<u8>> {
    bytes.iter().copied().map(Some).collect()
}
