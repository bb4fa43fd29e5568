//! The cycle model against figures worked out by hand from `docs/simulator.md`.

use libtest_mimic::Trial;
use waveloom_launch::Stats;

use crate::{tools, trial};

/// What one wave takes for a memory instruction and the wait for it, with each lane's address `stride` bytes on.
#[rustfmt::skip]
const ACCESSES: &[(&str, u32, u64)] = &[
    ("global_load_dword v2, v1, s[4:5]", 0, 4 + 320),
    ("global_load_dword v2, v1, s[4:5]", 4, 2 * 4 + 320),
    ("global_load_dwordx4 v[2:5], v1, s[4:5]", 16, 2 * 16 + 320),
    ("global_load_dword v2, v1, s[4:5]", 64, 2 * 64 + 320),
    ("global_atomic_add v1, v1, s[4:5]", 0, 2 * 64 + 320),
    ("scratch_store_dwordx2 v1, v[0:1], off", 0, 2 * 8 + 320),
    ("ds_read_b32 v2, v1", 0, 2 + 20),
    ("ds_read_b32 v2, v1", 4, 2 + 20),
    ("ds_read_b32 v2, v1", 8, 4 + 20),
    ("ds_read_b32 v2, v1", 128, 64 + 20),
    ("ds_read_b32 v2, v1", 132, 2 + 20),
    ("ds_read_b128 v[2:5], v1", 16, 8 + 20),
    ("ds_write_b32 v1, v1", 4, 8 + 20),
    ("ds_write_b128 v1, v[2:5]", 16, 20 + 20),
    ("ds_add_u32 v1, v1", 0, 64 + 6 + 20),
];

pub fn trials() -> Vec<Trial> {
    let accesses = ACCESSES.iter().map(|&(access, stride, cycles)| {
        trial(format!("timing::{access} with stride {stride}"), move || {
            let [with, without] = [access, ""].map(|access| {
                stats(&format!("v_mul_u32_u24 v1, {stride}, v0; {access}; s_waitcnt 0"), [1, 64], 16384)
            });
            assert_eq!(with.cycles - without.cycles, cycles);
        })
    });
    let others = [
        trial("timing::one_wave", one_wave),
        trial("timing::the_matrix_core_works_beside_the_wave", the_matrix_core_works_beside_the_wave),
        trial("timing::a_barrier_waits_for_the_last_wave", a_barrier_waits_for_the_last_wave),
        trial("timing::resident_waves_hide_latency", resident_waves_hide_latency),
        trial("timing::resident_waves_share_the_alus", resident_waves_share_the_alus),
    ];
    accesses.chain(others).collect()
}

fn stats(body: &str, shape: [u32; 2], lds_bytes: u32) -> Stats {
    let mut object = tools::assemble(body, "gfx942");
    object.kernels[0].descriptor.lds_bytes = lds_bytes;
    tools::run_on(&object, shape, vec![0; 4096]).unwrap().0
}

const LOAD: &str =
    "v_mov_b32 v1, 0; global_load_dword v2, v1, s[4:5]; v_rcp_f32 v3, v1; s_waitcnt vmcnt(0); s_branch 0";

fn one_wave() {
    // The scalar load 20, its wait 4, the move 4, the load 324 (which hides v_rcp), its wait 4, the branch 32, the end 4.
    assert_eq!(stats(LOAD, [1, 64], 0), Stats { cycles: 392, instructions: 8, branches: 1 });
}

/// Each multiply takes 8 passes of 4 cycles, which hide the move after it.
fn the_matrix_core_works_beside_the_wave() {
    let cycles = |count| {
        stats(
            &format!(".rept {count}; v_mfma_f32_16x16x4_f32 a[0:3], v0, v0, a[0:3]; v_mov_b32 v1, 0; .endr"),
            [1, 64],
            0,
        )
        .cycles
    };
    assert_eq!(cycles(11) - cycles(1), 10 * 32);
}

/// One wave is slow before the barrier and the other after it, so their delays add up.
fn a_barrier_waits_for_the_last_wave() {
    let delay = |test| {
        format!("s_cmp_{test}_u32 s6, 0; s_cbranch_scc1 past_{test}; .rept 100; s_nop 7; .endr; past_{test}:")
    };
    let cycles = |between| {
        stats(
            &format!("v_readfirstlane_b32 s6, v0; {}; {between}; {}", delay("eq"), delay("lg")),
            [1, 128],
            0,
        )
        .cycles
    };
    assert_eq!(cycles("s_barrier") - cycles("s_nop 0"), 100 * 32);
}

fn resident_waves_hide_latency() {
    let [one, four, all] = [65536, 16384, 0].map(|lds_bytes| stats(LOAD, [320, 64], lds_bytes).cycles);
    assert_eq!(one, 320 * 392);
    assert!((one / 4..one / 4 * 101 / 100).contains(&four), "{four}");
    assert!((one / 32..one / 28).contains(&all), "{all}");
}

/// However many waves there are, the four SIMDs take four cycles for each instruction.
fn resident_waves_share_the_alus() {
    let cycles = stats(".rept 1000; v_mov_b32 v1, 0; .endr", [64, 64], 0).cycles;
    assert!((64_000..64_500).contains(&cycles), "{cycles}");
}
