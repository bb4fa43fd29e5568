//! Each fault, from a few instructions, beside the nearest program that must not fault.

use libtest_mimic::Trial;
use waveloom_launch::Stats;
use waveloom_sim::FaultKind::{self, *};
use waveloom_sim::{Fault, RunError};

use crate::{tools, trial};

/// `{faulting|clean}` marks where the two programs differ. v1 is 0, and the buffer has 512 bytes.
#[rustfmt::skip]
const CASES: &[(&str, FaultKind, &str)] = &[
    ("global_end", OutOfBounds, "global_load_dword v2, v1, s[4:5] offset:{509|508}"),
    ("global_start", OutOfBounds, "global_store_byte v1, v1, s[4:5] offset:{-1|0}"),
    ("dropped_carry", OutOfBounds, "s_add_u32 s4, s4, 256; {|s_addc_u32 s5, s5, 0}; s_load_dword s6, s[4:5], 0"),
    ("inactive_lanes", OutOfBounds, "v_mov_b64 v[4:5], 0; s_mov_b64 exec, {1|0}; global_load_dword v2, v[4:5], off"),
    ("scalar_with_no_lanes", OutOfBounds, "s_mov_b64 exec, 0; s_load_dword s6, s[4:5], {512|508}"),
    ("lds", OutOfBounds, "ds_read2_b32 v[2:3], v1 offset1:{64|63}"),
    ("scratch", OutOfBounds, "scratch_store_dword v1, v1, off offset:{16|12}"),
    ("scratch_negative_offset", OutOfBounds, "s_mov_b32 s6, 8; scratch_load_dword v2, off, s6 offset:{-4|4}"),
    ("flat_lds", OutOfBounds, "v_mov_b64 v[2:3], src_shared_base; flat_store_dword v[2:3], v1 offset:{256|252}"),
    ("flat_scratch", OutOfBounds, "v_mov_b64 v[2:3], src_private_base; flat_store_dword v[2:3], v1 offset:{16|12}"),
    ("jump", OutOfBounds, "{|s_getpc_b64 s[4:5]; s_add_u32 s4, s4, 8}; s_setpc_b64 s[4:5]"),
    ("kernarg", ReadOnly, "global_store_dword v1, v1, {s[0:1]|s[4:5]}"),
    ("code", ReadOnly, "{s_getpc_b64 s[4:5]|}; global_store_dword v1, v1, s[4:5]"),
    ("vgpr", Unallocated, "v_mov_b32 {v16|v15}, 0"),
    ("agpr", Unallocated, "v_accvgpr_write_b32 {a8|a7}, 0"),
    ("sgpr", Unallocated, "s_mov_b32 {s26|s25}, 0"),
    ("indexed_vgpr", Unallocated, "s_set_gpr_idx_on {14|13}, gpr_idx(DST); v_mov_b32 v2, 0; s_set_gpr_idx_off"),
    // v_mov_b64 v[3:4], 0 and s_mov_b64 s[7:8], 0, which the assembler refuses.
    ("vector_tuple", Misaligned, ".long {0x7e067080|0x7e047080}"),
    ("scalar_tuple", Misaligned, ".long {0xbe870180|0xbe860180}"),
    ("atomic", Misaligned, "ds_add_u32 v1, v1 offset:{2|4}"),
    ("scalar_load", Misaligned, "s_load_dword s6, s[4:5], {2|4}"),
    ("unknown", Undecodable, "{.long 0xffffffff|}"),
    ("rounding", Unsupported, "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), {1|0}"),
    ("trap", Trap, "{s_trap 2|}"),
    ("endless", StepLimit, "again: s_cmp_eq_u32 0, {0|1}; s_cbranch_scc1 again"),

    ("read", MissingWait, "global_load_dword v2, v1, s[4:5]; {|s_waitcnt vmcnt(0)}; v_mov_b32 v3, v2"),
    ("write", MissingWait, "ds_read_b32 v2, v1; s_waitcnt {vmcnt|lgkmcnt}(0); v_mov_b32 v2, 0"),
    ("stores_count", MissingWait, "global_load_dword v2, v1, s[4:5]; s_nop 0; global_store_dword v1, v1, s[4:5]; s_waitcnt vmcnt({2|1}); v_mov_b32 v3, v2"),
    ("scalar_order", MissingWait, "s_load_dword s6, s[4:5], 0; s_load_dword s7, s[4:5], 4; s_waitcnt lgkmcnt({1|0}); s_mov_b32 s8, s6"),
    ("lds_behind_scalar", MissingWait, "ds_read_b32 v2, v1; {s_load_dword s6, s[4:5], 0|ds_read_b32 v3, v1}; s_waitcnt lgkmcnt(1); v_mov_b32 v4, v2"),
    ("flat", MissingWait, "v_mov_b64 v[2:3], s[4:5]; flat_load_dword v4, v[2:3]; s_waitcnt vmcnt(0) {|lgkmcnt(0)}; v_mov_b32 v5, v4"),
    ("two_loads", MissingWait, "{ds_read_b32 v2, v1|global_load_dword v2, v1, s[4:5]}; global_load_dword v2, v1, s[4:5]"),
    ("global_after_flat", MissingWait, "v_mov_b64 v[2:3], s[4:5]; flat_load_dword v4, v[2:3]; s_waitcnt {vmcnt|lgkmcnt}(0); global_load_dword v4, v1, s[4:5]"),
    ("lds_after_flat", MissingWait, "v_mov_b64 v[2:3], s[4:5]; flat_load_dword v4, v[2:3]; s_waitcnt {lgkmcnt|vmcnt}(0); ds_read_b32 v4, v1"),
    ("barrier_is_no_wait", MissingWait, "ds_read_b32 v2, v1; {s_barrier|s_waitcnt 0}; v_mov_b32 v3, v2"),

    ("sgpr_to_memory", Hazard, "v_mov_b32 v2, s4; s_nop 0; v_readfirstlane_b32 s4, v2; s_nop {3|4}; global_load_dword v2, v1, s[4:5]"),
    ("exec_to_memory", Hazard, "v_cmpx_eq_u32 vcc, 0, v1; s_nop {3|4}; global_load_dword v2, v1, s[4:5]"),
    ("lane_select", Hazard, "v_readfirstlane_b32 s6, v0; s_nop {2|3}; v_readlane_b32 s7, v0, s6"),
    ("div_fmas", Hazard, "v_cmp_eq_u32 vcc, 0, v1; s_nop {2|3}; v_div_fmas_f32 v2, v1, v1, v1"),
    ("mask_to_select", Hazard, "v_cmp_eq_u32 vcc, 0, v1; s_nop {0|1}; v_cndmask_b32 v2, v1, v1, vcc"),
    ("across_a_branch", Hazard, "v_cmp_eq_u32 vcc, 0, v1; s_branch on; s_nop 7; on: {|s_nop 0}; v_mov_b32 v2, vcc_hi"),
    ("exec_to_lane_access", Hazard, "v_cmpx_eq_u32 vcc, 0, v1; s_nop {2|3}; v_readfirstlane_b32 s6, v0"),
    ("exec_to_dpp", Hazard, "v_cmpx_eq_u32 vcc, 0, v1; s_nop {3|4}; v_mov_b32_dpp v2, v0 row_shr:1"),
    ("vgpr_to_dpp", Hazard, "v_mov_b32 v2, 0; s_nop {0|1}; v_mov_b32_dpp v3, v2 row_shr:1"),
    ("vgpr_to_readlane", Hazard, "v_mov_b32 v2, 0; {|s_nop 0}; v_readlane_b32 s6, v2, 0"),
    ("transcendental", Hazard, "v_rcp_f32 v2, v1; {v_floor_f32|v_sqrt_f32} v3, v2"),
    ("valu_to_matrix", Hazard, "v_mov_b32 v1, 0; s_nop {0|1}; v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[0:1], 0"),
    ("exec_to_matrix", Hazard, "v_cmpx_eq_u32 vcc, 0, v1; s_nop {2|3}; v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[0:1], 0"),
    ("matrix_result", Hazard, "s_nop 1; v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[0:1], 0; s_nop {5|6}; v_accvgpr_read_b32 v2, a3"),
    ("matrix_addend", Hazard, "s_nop 1; v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[0:1], a[4:7]; s_nop {1|2}; v_accvgpr_write_b32 a4, 0"),
    ("matrix_chain", Hazard, "s_nop 1; v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[0:1], 0; v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[0:1], {a[2:5]|a[0:3]}"),
    ("matrix_store", Hazard, "s_nop 1; v_mfma_f64_16x16x4_f64 a[0:7], v[0:1], v[0:1], 0; s_nop 7; s_nop 7; s_nop {0|1}; ds_write_b32 v1, a7"),
    ("matrix_broadcast", Unsupported, "s_nop 1; v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[0:1], 0 cbsz:{1|0}"),
    ("sdwa", Hazard, "v_mov_b32_sdwa v2, v1 dst_sel:{WORD_1|DWORD}; v_mov_b32 v3, v2"),
    ("op_sel", Hazard, "v_add_i16 v2, v1, v1 op_sel:[0,0,{1|0}]; v_mov_b32 v3, v2"),
    ("packed", Hazard, "v_pk_add_u16 v2, v1, v1; {|s_nop 0}; v_mov_b32 v3, v2"),
    ("wide_store", Hazard, "global_store_dwordx3 v1, v[2:4], s[4:5]; s_nop {0|1}; v_mov_b32 v4, 0"),
    ("dot", Hazard, "v_dot4_u32_u8 v2, v1, v1, v1; {v_dot4_i32_i8|v_dot4_u32_u8} v2, v1, v1, v2"),
    ("m0", Hazard, "s_mov_b32 m0, 0; {|s_nop 0}; s_movrels_b32 s6, s7"),
    ("setreg", Hazard, "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 0; s_nop {0|1}; s_getreg_b32 s6, hwreg(HW_REG_MODE)"),

    ("vector", BrokenClause, "global_load_dword v2, v1, s[4:5]; {|s_nop 0}; global_load_dword v1, v1, s[4:5]"),
    ("scalar", BrokenClause, "s_load_dword s6, s[4:5], 0; s_load_dword {s4|s7}, s[0:1], 0"),
    ("swapped", StaleScalarLoad, "global_atomic_{swap v1, v2|cmpswap v1, v[2:3]}, s[4:5]; s_waitcnt 0; s_load_dword s6, s[4:5], 0"),
    ("another_chips", WrongChip, "{.long 0x2c040301|v_fmac_f32 v2, v1, v1}"),

    ("vgpr_address", Undefined, "v_and_b32 v2, {4|0}, v9; global_load_dword v2, v2, s[4:5]"),
    ("sgpr_address", Undefined, "s_and_b32 s6, s9, {4|0}; s_load_dword s6, s[4:5], s6"),
    ("in_some_lanes", Undefined, "s_mov_b64 exec, 3; v_mov_b32 v2, 0; s_mov_b64 exec, {7|2}; v_and_b32 v2, 4, v2; ds_read_b32 v3, v2"),
    ("branch", Undefined, "s_cmp_eq_u32 {s9|s2}, 0; s_cbranch_scc1 on; s_nop 0; on:"),
    ("exec", Undefined, "v_cmp_eq_u32 vcc, 0, {v9|v0}; s_and_saveexec_b64 s[6:7], vcc"),
    ("mask_bits", Undefined, "s_andn2_b64 s[6:7], s[6:7], {1|exec}; s_and_b64 exec, exec, s[6:7]"),
    ("unused_high_half", Undefined, "v_mov_b32 v2, 0; v_mad_u64_u32 v[2:3], vcc, v1, v1, v[2:3]; v_and_b32 v4, 4, {v3|v2}; ds_read_b32 v4, v4"),
    ("spilled_sgpr", Undefined, "v_writelane_b32 v9, 0, 1; s_nop 0; v_readlane_b32 s6, v9, {2|1}; s_and_b32 s6, s6, 4; s_load_dword s6, s[4:5], s6"),
    ("lds_byte", Undefined, "ds_write_b8 v1, v1; ds_read_{u16|u8} v2, v1; s_waitcnt 0; v_cmpx_eq_u32 vcc, 0, v2"),
    ("through_scratch", Undefined, "scratch_store_dword off, {v9|v1}, off; s_nop 0; scratch_load_dword v2, off, off; s_waitcnt 0; v_cmpx_eq_u32 vcc, 0, v2"),
    ("through_global", Undefined, "global_store_dword v1, {v9|v1}, s[4:5]; global_load_dword v2, v1, s[4:5]; s_waitcnt 0; v_cmpx_eq_u32 vcc, 0, v2"),
    ("other_half_with_sramecc", Undefined, "v_mov_b32 v2, 0; global_load_{short_d16|ushort} v2, v1, s[4:5]; s_waitcnt 0; v_cmpx_eq_u32 vcc, 0, v2"),

    ("two_stores", Race, "ds_write_b32 v1, {v0|v1}"),
    ("bytes_of_one_dword", Race, "v_lshrrev_b32 v2, {7|6}, v0; ds_write_b8 v2, v0"),
    ("store_then_load", Race, "v_xor_b32 v2, 64, v0; ds_write_b8 v0, v0; s_waitcnt 0; {|s_barrier}; ds_read_u8 v3, v2"),
    ("load_then_store", Race, "v_xor_b32 v2, 64, v0; ds_read_u8 v3, v2; s_waitcnt 0; {|s_barrier}; ds_write_b8 v0, v0"),
    ("store_in_flight", Race, "v_xor_b32 v2, 64, v0; ds_write_b8 v0, v0; {|s_waitcnt lgkmcnt(0)}; s_barrier; ds_read_u8 v3, v2"),
    ("store_and_atomic", Race, "ds_write_b32 v1, v1; s_waitcnt 0; {|s_barrier}; ds_add_u32 v1, v0"),

    ("stored", StaleScalarLoad, "global_store_byte v1, v1, s[4:5] offset:7; s_waitcnt 0; s_load_dword s6, s[4:5], {4|8}"),
];

/// As `CASES`, for other targets. The kernel's own scratch descriptor is completed by `SCRATCH`.
#[rustfmt::skip]
const OTHER_TARGETS: &[(&str, &str, FaultKind, &str)] = &[
    // v_mov_b64 v[2:3], 0 and v_accvgpr_mov_b32 a0, a0.
    ("gfx90a", "wide_move", WrongChip, "{.long 0x7e047080|}"),
    ("gfx906", "agprs", WrongChip, "{.long 0x7e00a500|}"),
    ("gfx906", "vgpr", Unallocated, "v_mov_b32 {v24|v23}, 0"),
    ("gfx906:xnack-", "vcc_on_top", Unallocated, "s_mov_b32 {s30|s29}, 0; s_mov_b64 vcc, 0"),
    ("gfx90a", "flat_scratch_on_top", Unallocated, "s_mov_b32 {s26|s25}, 0; s_mov_b32 flat_scratch_lo, 0"),
    ("gfx90a", "wave_offset", OutOfBounds, "SCRATCH; {|s_add_u32 s8, s8, s3; s_addc_u32 s9, s9, 0}; buffer_store_dword v1, off, s[8:11], 0"),
    ("gfx906", "stack_pointer", OutOfBounds, "SCRATCH; s_add_u32 s8, s8, s3; s_addc_u32 s9, s9, 0; s_movk_i32 s6, {1024|768}; buffer_store_dword v1, off, s[8:11], s6"),
    ("gfx906", "flat_scratch", OutOfBounds, "SCRATCH; {|s_add_u32 flat_scratch_lo, s8, s3; s_addc_u32 flat_scratch_hi, 0x7f00, 0}; s_mov_b64 s[6:7], src_private_base; v_mov_b32 v2, 0; v_mov_b32 v3, s7; flat_store_dword v[2:3], v1"),
    ("gfx906", "wide_store", Hazard, "global_store_dwordx3 v1, v[2:4], s[4:5]; {|s_nop 0}; v_mov_b32 v4, 0"),
    ("gfx906", "div_fmas", Hazard, "v_cmp_eq_u32 vcc, 0, v1; {v_div_fmas_f32 v2, v1, v1, v1|v_cndmask_b32 v2, v1, v1, vcc}"),
    ("gfx90a", "shift_amount", Hazard, "v_lshlrev_b64 v[2:3], {v15|v14}, v[0:1]"),
    ("gfx90a", "dot", Hazard, "v_dot4_u32_u8 v2, v1, v1, v1; s_nop {1|2}; v_mov_b32 v3, v2"),
];

const SCRATCH: &str =
    "s_mov_b32 s8, 0xfffffc00; s_mov_b32 s9, 0x80007f00; s_mov_b32 s10, -1; s_mov_b32 s11, 0xe00000";

pub fn trials() -> Vec<Trial> {
    let cases = CASES.iter().map(|&(name, kind, program)| ("gfx942", name, kind, program));
    let cases = cases.chain(OTHER_TARGETS.iter().copied()).map(|(target, name, kind, program)| {
        trial(format!("faults::{kind:?}::{name} on {target}"), move || {
            let program = program.replace("SCRATCH", SCRATCH);
            let (before, rest) = program.split_once('{').unwrap();
            let (choices, after) = rest.split_once('}').unwrap();
            let (faulting, clean) = choices.split_once('|').unwrap();
            let fault = outcome(&format!("{before}{faulting}{after}"), target).unwrap_err();
            assert_eq!(fault.kind, kind, "{fault}");
            outcome(&format!("{before}{clean}{after}"), target).unwrap();
        })
    });
    let others = [
        trial("faults::say_where", say_where),
        trial("faults::name_the_earlier_instruction", name_the_earlier_instruction),
        trial("faults::need_their_feature", need_their_feature),
    ];
    cases.chain(others).collect()
}

/// Runs two groups of two waves.
fn outcome(body: &str, target: &str) -> Result<Stats, Box<Fault>> {
    match tools::run_on(&tools::assemble(&format!("v_mov_b32 v1, 0; {body}"), target), [2, 128], vec![0; 512])
    {
        Ok((stats, _)) => Ok(stats),
        Err(RunError::Fault(fault)) => Err(fault),
        Err(refusal) => panic!("{refusal}"),
    }
}

fn say_where() {
    let fault =
        outcome("v_lshlrev_b32 v2, s2, v0; ds_write_b8 v2, v1 offset:100", "gfx942").unwrap_err().to_string();
    let (first, second) = fault.split_once('\n').unwrap();
    assert_eq!(
        first,
        "fault in kernel \"k\", group [1, 0, 0], wave 1, lane 14 (work-item [78, 0, 0]): 1-byte access at LDS \
         address 0x100 is out of bounds: the group has 256 bytes"
    );
    assert!(second.ends_with("(k+0x14): ds_write_b8 v2, v1 offset:100"), "{second}");
}

fn name_the_earlier_instruction() {
    let fault = outcome("ds_read_b32 v2, v1; ds_read_b32 v3, v1; v_not_b32 v4, v2", "gfx942").unwrap_err();
    assert_eq!(
        fault.message,
        "v2 is read while a load to it may be outstanding: this needs s_waitcnt lgkmcnt(1)"
    );
    assert!(fault.earlier.unwrap().ends_with("(k+0x10): ds_read_b32 v2, v1"));
}

fn need_their_feature() {
    let half = "v_mov_b32 v2, 0; global_load_short_d16 v2, v1, s[4:5]; s_waitcnt 0; v_cmpx_eq_u32 vcc, 0, v2";
    assert_eq!(outcome(half, "gfx906:sramecc+").unwrap_err().kind, Undefined);
    outcome(half, "gfx906:sramecc-").unwrap();

    let clause = "global_load_dword v2, v1, s[4:5]; global_load_dword v1, v1, s[4:5]";
    assert_eq!(outcome(clause, "gfx942:xnack+").unwrap_err().kind, BrokenClause);
    outcome(clause, "gfx942:xnack-").unwrap();
}
