//! Builds code objects with LLVM, and runs them.

use std::fs;
use std::process::Command;

use waveloom_launch::{Argument, Bindings, Buffer, ElementType, Launch, Stats};
use waveloom_sim::{CodeObject, Options, RunError, run};

pub const ALL: [&str; 3] = ["llc-22", "llvm-mc-22", "ld.lld-22"];

fn convert(tool: &str, options: &[&str], input: &[u8]) -> Vec<u8> {
    let directory = tempfile::tempdir().unwrap();
    let (from, to) = (directory.path().join("in"), directory.path().join("out"));
    fs::write(&from, input).unwrap();
    let output = Command::new(tool).args(options).arg(from).arg("-o").arg(&to).output().unwrap();
    assert!(output.status.success(), "{tool}: {}", String::from_utf8_lossy(&output.stderr));
    fs::read(to).unwrap()
}

/// A relocatable object.
pub fn llc(ir: &str, options: &[&str]) -> Vec<u8> {
    let options = [&["-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-filetype=obj"], options].concat();
    convert("llc-22", &options, ir.as_bytes())
}

pub fn link(object: &[u8]) -> Vec<u8> {
    convert("ld.lld-22", &["-shared"], object)
}

pub fn compile(ir: &str, options: &[&str]) -> CodeObject {
    CodeObject::parse(&link(&llc(ir, options))).unwrap()
}

/// A kernel `k` of one buffer, whose address `body` finds in s[4:5]. Statements are separated by `;`.
/// It has 26 SGPRs, 16 VGPRs, 8 AGPRs, 256 bytes of LDS and 16 of scratch, and its group's id in s2.
pub fn assemble_to_bytes(body: &str, features: &str) -> Vec<u8> {
    let body = body.replace(';', "\n");
    let text = format!(
        r#"
.amdgcn_target "amdgcn-amd-amdhsa--gfx942{features}"
.text
.globl k
.protected k
.p2align 8
.type k,@function
k:
s_load_dwordx2 s[4:5], s[0:1], 0
s_waitcnt lgkmcnt(0)
{body}
s_endpgm
.size k, . - k
.rodata
.p2align 6
.amdhsa_kernel k
.amdhsa_user_sgpr_kernarg_segment_ptr 1
.amdhsa_group_segment_fixed_size 256
.amdhsa_private_segment_fixed_size 16
.amdhsa_enable_private_segment 1
.amdhsa_float_denorm_mode_32 3
.amdhsa_next_free_sgpr 26
.amdhsa_next_free_vgpr 24
.amdhsa_accum_offset 16
.end_amdhsa_kernel
.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.target: amdgcn-amd-amdhsa--gfx942{features}
amdhsa.kernels:
  - {{.name: k, .symbol: k.kd, .kernarg_segment_size: 8, .kernarg_segment_align: 8, .wavefront_size: 64,
     .group_segment_fixed_size: 256, .private_segment_fixed_size: 16, .sgpr_count: 32, .vgpr_count: 24,
     .max_flat_workgroup_size: 256, .args: [{{.offset: 0, .size: 8, .value_kind: global_buffer}}]}}
.end_amdgpu_metadata
"#
    );
    let options = ["-triple=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-filetype=obj"];
    let attributes =
        format!("-mattr={}", features.split(':').skip(1).map(as_attribute).collect::<Vec<_>>().join(","));
    let object = convert("llvm-mc-22", &[&options[..], &[&attributes]].concat(), text.as_bytes());
    link(&object)
}

pub fn assemble(body: &str, features: &str) -> CodeObject {
    CodeObject::parse(&assemble_to_bytes(body, features)).unwrap()
}

/// `xnack-` as `-xnack`.
fn as_attribute(feature: &str) -> String {
    let (name, sign) = feature.split_at(feature.len() - 1);
    format!("{sign}{name}")
}

/// Runs a kernel `k` whose only argument is a buffer with these contents.
pub fn run_on(
    object: &CodeObject,
    [groups, block]: [u32; 2],
    bytes: Vec<u8>,
) -> Result<(Stats, Bindings), RunError> {
    let arguments = vec![Argument::Buffer(Buffer { element: ElementType::U8, bytes, expectation: None })];
    let launch = Launch { kernel: "k".to_owned(), grid: [groups, 1, 1], block: [block, 1, 1], arguments };
    let mut bindings = launch.bind();
    run(object, &launch, &mut bindings, &Options { step_limit: 100_000 }).map(|stats| (stats, bindings))
}
