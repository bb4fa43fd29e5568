//! Builds code objects with LLVM, and runs them.

use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;
use std::process::Command;

use waveloom_launch::{Argument, Bindings, Buffer, ElementType, Launch, Stats};
use waveloom_sim::{CodeObject, Options, RunError, run};

pub const ALL: [&str; 3] = ["llc-22", "llvm-mc-22", "ld.lld-22"];

/// Results are kept in the target directory, since the tools take far longer than the simulator.
fn convert(tool: &str, options: &[&str], input: &[u8]) -> Vec<u8> {
    let installed = fs::metadata(which::which(tool).unwrap()).unwrap().modified().unwrap();
    let key = BuildHasherDefault::<DefaultHasher>::default().hash_one((tool, installed, options, input));
    let kept = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{tool}-{key:016x}"));
    if let Ok(output) = fs::read(&kept) {
        return output;
    }
    let directory = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let (from, to) = (directory.path().join("in"), directory.path().join("out"));
    fs::write(&from, input).unwrap();
    let output = Command::new(tool).args(options).arg(from).arg("-o").arg(&to).output().unwrap();
    assert!(output.status.success(), "{tool}: {}", String::from_utf8_lossy(&output.stderr));
    fs::rename(to, &kept).unwrap();
    fs::read(kept).unwrap()
}

/// A relocatable object.
pub fn llc(ir: &str, options: &[&str]) -> Vec<u8> {
    let chip =
        if options.iter().any(|option| option.starts_with("-mcpu")) { None } else { Some("-mcpu=gfx942") };
    let options = [&["-mtriple=amdgcn-amd-amdhsa", "-filetype=obj"], chip.as_slice(), options].concat();
    // These attributes would silently override the options.
    let ir =
        ir.replace("\"target-cpu\"", "\"unused-cpu\"").replace("\"target-features\"", "\"unused-features\"");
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
/// `target` is a chip with its features, as in `gfx942:xnack-`. On the older chips s3 holds the wave's scratch offset.
pub fn assemble_to_bytes(body: &str, target: &str) -> Vec<u8> {
    let chip = target.split(':').next().unwrap();
    let (scratch, accumulation) = match chip {
        "gfx942" => ("enable_private_segment", ".amdhsa_accum_offset 16"),
        "gfx90a" => ("system_sgpr_private_segment_wavefront_offset", ".amdhsa_accum_offset 16"),
        _ => ("system_sgpr_private_segment_wavefront_offset", ""),
    };
    let body = body.replace(';', "\n");
    let text = format!(
        r#"
.amdgcn_target "amdgcn-amd-amdhsa--{target}"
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
.amdhsa_{scratch} 1
.amdhsa_float_denorm_mode_32 3
.amdhsa_next_free_sgpr 26
.amdhsa_next_free_vgpr 24
{accumulation}
.end_amdhsa_kernel
.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.target: amdgcn-amd-amdhsa--{target}
amdhsa.kernels:
  - {{.name: k, .symbol: k.kd, .kernarg_segment_size: 8, .kernarg_segment_align: 8, .wavefront_size: 64,
     .group_segment_fixed_size: 256, .private_segment_fixed_size: 16, .sgpr_count: 32, .vgpr_count: 24,
     .max_flat_workgroup_size: 256, .args: [{{.offset: 0, .size: 8, .value_kind: global_buffer}}]}}
.end_amdgpu_metadata
"#
    );
    let options = ["-triple=amdgcn-amd-amdhsa", &format!("-mcpu={chip}"), "-filetype=obj"];
    let attributes =
        format!("-mattr={}", target.split(':').skip(1).map(as_attribute).collect::<Vec<_>>().join(","));
    let object = convert("llvm-mc-22", &[&options[..], &[&attributes]].concat(), text.as_bytes());
    link(&object)
}

pub fn assemble(body: &str, target: &str) -> CodeObject {
    CodeObject::parse(&assemble_to_bytes(body, target)).unwrap()
}

/// `xnack-` as `-xnack`.
fn as_attribute(feature: &str) -> String {
    let (name, sign) = feature.split_at(feature.len() - 1);
    format!("{sign}{name}")
}

/// Runs a kernel `k` whose only argument is a buffer with these contents.
pub fn run_on(object: &CodeObject, shape: [u32; 2], bytes: Vec<u8>) -> Result<(Stats, Bindings), RunError> {
    run_with(object, shape, bytes, Options { step_limit: 100_000, ..Options::default() })
}

pub fn run_with(
    object: &CodeObject,
    [groups, block]: [u32; 2],
    bytes: Vec<u8>,
    options: Options,
) -> Result<(Stats, Bindings), RunError> {
    let arguments = vec![Argument::Buffer(Buffer { element: ElementType::U8, bytes, expectation: None })];
    let launch = Launch { kernel: "k".to_owned(), grid: [groups, 1, 1], block: [block, 1, 1], arguments };
    let mut bindings = launch.bind();
    run(object, &launch, &mut bindings, &options).map(|stats| (stats, bindings))
}
