//! Reading and loading code objects, and fitting launches to them.

use libtest_mimic::Trial;
use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use waveloom_gcn_isa::{Chip, decode};
use waveloom_launch::Launch;
use waveloom_sim::{CodeObject, Options, run};

use crate::{tools, trial};

/// Stores what it finds in its arguments, the dispatch packet, the hidden arguments and a global.
const MODULE: &str = "
@shared = internal addrspace(3) global [5 x i32] poison
@counter = addrspace(1) global i32 41
define amdgpu_kernel void @k(ptr addrspace(1) %out, <3 x i16> %vector, ptr addrspace(3) %local) #0 {
  store volatile i32 0, ptr addrspace(3) @shared
  store volatile i32 0, ptr addrspace(3) %local
  %packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %sizes = getelementptr i8, ptr addrspace(4) %packet, i64 12
  %from_packet = load <4 x i32>, ptr addrspace(4) %sizes, align 4
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %counts = getelementptr i8, ptr addrspace(4) %hidden, i64 4
  %groups_y = load i32, ptr addrspace(4) %counts
  %last = extractelement <3 x i16> %vector, i32 2
  %wide = zext i16 %last to i32
  %address = ptrtoint ptr addrspace(3) %local to i32
  %count = atomicrmw or ptr addrspace(1) @counter, i32 2 monotonic
  %both = or i32 %count, 2
  %a = insertelement <4 x i32> poison, i32 %groups_y, i32 0
  %b = insertelement <4 x i32> %a, i32 %wide, i32 1
  %c = insertelement <4 x i32> %b, i32 %address, i32 2
  %d = insertelement <4 x i32> %c, i32 %both, i32 3
  %second = getelementptr i8, ptr addrspace(1) %out, i64 16
  store <4 x i32> %from_packet, ptr addrspace(1) %out
  store <4 x i32> %d, ptr addrspace(1) %second
  ret void
}
attributes #0 = { \"amdgpu-flat-work-group-size\"=\"1,64\" }";

const LAUNCH: &str = r#"{"kernel": "k", "grid": [1, 3, 1], "block": [4, 2, 1], "args": [
  {"type": "u32", "count": 8, "expect": [4, 6, 1, 0, 3, 9, 32, 43]},
  {"type": "i16", "value": [7, 8, 9]}, {"local_bytes": 4}]}"#;

pub fn trials() -> Vec<Trial> {
    vec![
        trial("objects::read_alike_before_and_after_linking", read_alike_before_and_after_linking),
        trial("objects::pass_arguments", pass_arguments),
        trial("objects::load_device_variables", load_device_variables),
        trial("objects::refuse_misfits", refuse_misfits),
        trial("objects::survive_damage", survive_damage),
        trial("objects::survive_any_instruction", survive_any_instruction),
    ]
}

fn outcome(object: &CodeObject, launch: &str) -> Result<usize, String> {
    let launch = Launch::parse(launch).unwrap();
    let mut bindings = launch.bind();
    run(object, &launch, &mut bindings, &Options { step_limit: 1000, ..Options::default() })
        .map_err(|error| error.to_string())?;
    launch.check(&bindings).map_err(|error| error.to_string())
}

fn read_alike_before_and_after_linking() {
    let bytes = tools::llc("define amdgpu_kernel void @empty(i32 %unused) { ret void }", &[]);
    let [relocatable, linked] = [&bytes, &tools::link(&bytes)].map(|bytes| CodeObject::parse(bytes).unwrap());
    assert_eq!(relocatable.kernels[0].metadata, linked.kernels[0].metadata);
    for object in [&relocatable, &linked] {
        let kernel = object.kernel("empty").unwrap();
        // The code is one s_endpgm.
        assert_eq!((kernel.code_size, object.code_size(), kernel.metadata.arguments[0].size), (4, 4, 4));
        assert_eq!(object.chip().unwrap().name, "gfx942");
    }
    assert!(outcome(&relocatable, LAUNCH).unwrap_err().contains("relocatable"));
}

fn pass_arguments() {
    assert_eq!(outcome(&tools::compile(MODULE, &[]), LAUNCH), Ok(8));
}

/// Pointers in data need both kinds of relocation, and the zeroed variable lies in `.bss`.
fn load_device_variables() {
    let module = "
        @hidden = internal addrspace(1) global i32 5
        @visible = addrspace(1) global i32 30
        @zeroed = protected addrspace(1) global [300 x i32] zeroinitializer
        @table = protected addrspace(1) externally_initialized global [2 x ptr addrspace(1)] [ptr addrspace(1) @hidden, ptr addrspace(1) @visible]
        define amdgpu_kernel void @k(ptr addrspace(1) %out) {
          %lane = call i32 @llvm.amdgcn.workitem.id.x()
          %entry = getelementptr ptr addrspace(1), ptr addrspace(1) @table, i32 %lane
          %pointer = load ptr addrspace(1), ptr addrspace(1) %entry
          %value = load i32, ptr addrspace(1) %pointer
          %last = getelementptr i32, ptr addrspace(1) @zeroed, i32 299
          %before = atomicrmw add ptr addrspace(1) %last, i32 %value monotonic
          %sum = load volatile i32, ptr addrspace(1) %last
          store i32 %sum, ptr addrspace(1) %out
          ret void
        }";
    let (_, bindings) = tools::run_on(&tools::compile(module, &[]), [1, 2], vec![0; 4]).unwrap();
    assert_eq!(bindings.contents(0), [35, 0, 0, 0]);
}

fn refuse_misfits() {
    let object = tools::compile(MODULE, &[]);
    for (from, to, expected) in [
        (r#""k""#, r#""j""#, r#"the code object has no kernel "j"; it has ["k"]"#),
        ("[4, 2, 1]", "[65, 1, 1]", "it allows 64 work-items in a group, not 65"),
        (r#", {"local_bytes": 4}"#, "", "it takes 3 arguments, but the launch gives 2"),
        ("[7, 8, 9]", "7", "argument 1 is a value of 8 bytes, but the launch gives a value of 2 bytes"),
        (
            r#""local_bytes""#,
            r#""type": "u8", "count""#,
            "argument 2 is local memory, but the launch gives a buffer",
        ),
        (": 4}", ": 65536}", "it needs 65568 bytes of LDS, and the limit is 65536"),
    ] {
        let error = outcome(&object, &LAUNCH.replace(from, to)).unwrap_err();
        assert!(error.ends_with(expected), "{error}");
    }
}

/// A damaged file may be refused, fault or run, but nothing may panic or hang.
fn survive_damage() {
    let bytes = tools::link(&tools::llc(MODULE, &[]));
    assert!((0..bytes.len()).step_by(7).all(|length| CodeObject::parse(&bytes[..length]).is_err()));
    let mut random = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    let mut refused = 0;
    for _ in 0..3000 {
        let mut damaged = bytes.clone();
        for _ in 0..4 {
            damaged[random.random_range(0..bytes.len())] = random.random();
        }
        refused +=
            usize::from(!CodeObject::parse(&damaged).is_ok_and(|object| outcome(&object, LAUNCH).is_ok()));
    }
    assert!(refused > 300, "{refused}");
}

/// Whatever decodes must execute or fault.
fn survive_any_instruction() {
    const S_NOP: u32 = 0xbf80_0000;
    const HOLE: u64 = 0xfeed_face_feed_face;
    let mut bytes = tools::assemble_to_bytes(
        &format!("v_mov_b32 v1, 0; v_mov_b64 v[2:3], s[4:5]; s_nop 7; .quad {HOLE}"),
        "gfx942",
    );
    let hole = bytes.windows(8).position(|window| window == HOLE.to_le_bytes()).unwrap();
    let mut random = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    let (mut tried, mut executed) = (0, 0);
    while tried < 10_000 {
        // Sparse bits make for small register numbers and few modifiers. The opcode's stay dense.
        let sparse = random.random::<u64>() & random.random::<u64>() & random.random::<u64>();
        let word = (sparse | random.random::<u64>() & [0xffff_0000, 0xfe00_fe00][tried % 2]).to_le_bytes();
        let Ok(inst) = decode(&word, &Chip::GFX942) else { continue };
        bytes[hole..][..8].copy_from_slice([S_NOP; 2].map(u32::to_le_bytes).as_flattened());
        bytes[hole..][..inst.size() as usize].copy_from_slice(&word[..inst.size() as usize]);
        let mut object = CodeObject::parse(&bytes).unwrap();
        // Allocate every register.
        object.kernels[0].descriptor.rsrc1 |= 0x3ff;
        object.kernels[0].descriptor.rsrc3 |= 63;
        tried += 1;
        executed += usize::from(tools::run_on(&object, [1, 64], vec![0; 256]).is_ok());
    }
    assert!(executed > tried / 2, "{executed}");
}
