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
    ("inactive_lanes", OutOfBounds, "s_mov_b64 exec, {1|0}; global_load_dword v2, v[4:5], off"),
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
    ("stored", StaleScalarLoad, "global_store_byte v1, v1, s[4:5] offset:7; s_waitcnt 0; s_load_dword s6, s[4:5], {4|8}"),
];

pub fn trials() -> Vec<Trial> {
    let cases = CASES.iter().map(|&(name, kind, program)| {
        trial(format!("faults::{kind:?}::{name}"), move || {
            let (before, rest) = program.split_once('{').unwrap();
            let (choices, after) = rest.split_once('}').unwrap();
            let (faulting, clean) = choices.split_once('|').unwrap();
            let fault = outcome(&format!("{before}{faulting}{after}"), "gfx942").unwrap_err();
            assert_eq!(fault.kind, kind, "{fault}");
            outcome(&format!("{before}{clean}{after}"), "gfx942").unwrap();
        })
    });
    let others = [
        trial("faults::say_where", say_where),
        trial("faults::name_the_earlier_instruction", name_the_earlier_instruction),
        trial("faults::clauses_need_xnack", clauses_need_xnack),
        trial("stats::follow_the_model", stats_follow_the_model),
        trial("waves::take_turns", waves_take_turns),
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

fn clauses_need_xnack() {
    let clause = "global_load_dword v2, v1, s[4:5]; global_load_dword v1, v1, s[4:5]";
    assert_eq!(outcome(clause, "gfx942:xnack+").unwrap_err().kind, BrokenClause);
    outcome(clause, "gfx942:xnack-").unwrap();
}

fn stats_follow_the_model() {
    let stats = outcome(
        "global_load_dword v2, v1, s[4:5]; v_rcp_f32 v3, v1; s_waitcnt vmcnt(0); s_branch 0",
        "gfx942",
    )
    .unwrap();
    // In slots: the scalar load 5, its wait 1, the move 1, the load 80 (which hides v_rcp), its wait 1, the
    // branch 8 and the end 1.
    assert_eq!(stats, Stats { cycles: 4 * 97 * 4, instructions: 4 * 8, branches: 4 });
}

/// The first wave spins until the second has stored.
fn waves_take_turns() {
    let body =
        "v_readfirstlane_b32 s6, v0; s_cmp_eq_u32 s6, 0; s_cbranch_scc1 spin; ds_write_b32 v1, v1; s_endpgm;
        spin: ds_read_b32 v2, v1; s_waitcnt 0; v_cmp_ne_u32 vcc, 0, v2; s_cbranch_vccnz spin; s_barrier";
    assert!(outcome(body, "gfx942").unwrap().branches > 4);
}
