//! Instructions and modifiers that llc's code for the suites does not use, with the results that the manual gives.

use libtest_mimic::Trial;
use waveloom_launch::ElementType;

use crate::{tools, trial};

/// v0 is the lane, v1 is 0x80017ffe, v2 is 0x12345678, and v3 is -1 until a case leaves its result there.
const SET_UP: &str =
    "v_mov_b32 v1, 0x80017ffe; v_mov_b32 v2, 0x12345678; v_mov_b32 v3, -1; s_mov_b32 s8, 0x80017ffe; s_nop 1";

type Case = (&'static str, fn(u32) -> u32);

#[rustfmt::skip]
const VECTOR: &[Case] = &[
    ("v_mov_b32_dpp v3, v0 quad_perm:[1,0,3,2]", |lane| lane ^ 1),
    ("v_mov_b32_dpp v3, v0 row_shl:3", |lane| if lane % 16 < 13 { lane + 3 } else { !0 }),
    ("v_add_u32_dpp v3, v0, v0 row_shr:1 bound_ctrl:1", |lane| if lane % 16 > 0 { 2 * lane - 1 } else { lane }),
    ("v_mov_b32_dpp v3, v0 row_ror:1 bank_mask:1", |lane| match lane % 16 { 0 => lane + 15, 1..4 => lane - 1, _ => !0 }),
    ("v_mov_b32_dpp v3, v0 row_bcast:15 row_mask:0xa", |lane| [!0, 15, !0, 47][lane as usize / 16]),
    ("v_mov_b32_dpp v3, v0 wave_ror:1", |lane| (lane + 63) % 64),
    ("v_mov_b32_dpp v3, v0 row_half_mirror", |lane| lane / 8 * 8 + 7 - lane % 8),
    ("ds_swizzle_b32 v3, v0 offset:swizzle(SWAP, 4)", |lane| lane ^ 4),
    ("v_lshlrev_b32 v4, 2, v0; ds_bpermute_b32 v3, v4, v0 offset:8", |lane| (lane + 2) % 64),
    ("v_lshlrev_b32 v4, 2, v0; ds_permute_b32 v3, v4, v0 offset:8", |lane| (lane + 62) % 64),
    ("s_mov_b64 exec, 0; v_writelane_b32 v3, 7, 5", |lane| if lane == 5 { 7 } else { !0 }),
    ("s_mov_b64 exec, 5; v_swap_b32 v3, v2", |lane| if lane == 0 || lane == 2 { 0x1234_5678 } else { !0 }),
    ("s_mov_b64 exec, 6; v_cmp_eq_u32 vcc, v0, v0; s_mov_b64 exec, -1; s_nop 0; v_mov_b32 v3, vcc_lo", |_| 6),
    ("v_mbcnt_lo_u32_b32 v3, -1, 0; v_mbcnt_hi_u32_b32 v3, -1, v3", |lane| lane),
    ("s_set_gpr_idx_on 2, gpr_idx(SRC0); v_mov_b32 v3, v0; s_set_gpr_idx_off", |_| 0x1234_5678),
    ("v_accvgpr_write_b32 a1, v0; v_accvgpr_mov_b32 a2, a1; v_accvgpr_read_b32 v3, a2", |lane| lane),

    ("v_mov_b32_sdwa v3, sext(v1) src0_sel:BYTE_3", |_| 0xffff_ff80),
    ("v_mov_b32_sdwa v3, v2 dst_sel:BYTE_1 dst_unused:UNUSED_PRESERVE src0_sel:BYTE_2", |_| 0xffff_34ff),
    ("v_mov_b32_sdwa v3, v1 dst_sel:BYTE_2 dst_unused:UNUSED_SEXT", |_| 0xfffe_0000),
    ("v_mov_b32 v4, 0x3c000000; v_ldexp_f16_sdwa v3, v4, sext(v1) dst_unused:UNUSED_PAD src0_sel:WORD_1 src1_sel:BYTE_0", |_| 0x3400),
    ("v_add_u16 v3, 1, v2", |_| 0x5679),
    ("v_mad_u16 v3, v2, 2, 1 op_sel:[1,0,0,0]", |_| 0xffff_2469),
    ("v_mad_legacy_u16 v3, v2, 4, 1", |_| 0x59e1),
    ("v_mad_legacy_i16 v3, v2, -2, 1 clamp", |_| 0x8000),
    ("v_mad_legacy_f16 v3, 2.0, -2.0, 1.0", |_| 0xc200),
    ("v_fma_legacy_f16 v3, 2.0, -2.0, 1.0", |_| 0xc200),
    ("v_div_fixup_legacy_f16 v3, 0.5, -2.0, 1.0", |_| 0xb800),
    ("v_add_i16 v3, v1, v2 op_sel:[0,0,1] clamp", |_| 0x7fff_ffff),
    ("v_pk_sub_i16 v3, v1, 2 op_sel_hi:[1,0] clamp", |_| 0x8000_7ffc),
    ("v_mov_b32 v4, 0x40003c00; v_pk_add_f16 v3, v4, v4 op_sel:[1,0] neg_hi:[1,0]", |_| 0x0000_4200),
    ("v_pk_mov_b32 v[2:3], v[0:1], v[0:1] op_sel:[1,0]", |lane| lane),
    ("v_mov_b32 v4, 0x40003c00; v_fma_mix_f32 v3, v4, -v4, 0.5 op_sel:[1,0,0] op_sel_hi:[1,1,0]", |_| (-1.5f32).to_bits()),

    ("v_sub_u32 v3, 9, v0 clamp", |lane| 9u32.saturating_sub(lane)),
    ("v_mul_hi_i32_i24 v3, -2, v2", |_| !0),
    ("v_bfe_i32 v3, v1, 28, 8", |_| -8i32 as u32),
    ("v_bfm_b32 v3, 3, v0", |lane| 7 << (lane % 32)),
    ("v_alignbyte_b32 v3, v1, v2, 5", |_| 0xfe12_3456),
    ("v_ffbh_i32 v3, v0", |lane| if lane == 0 { !0 } else { lane.leading_zeros() }),
    ("v_lshrrev_b64 v[2:3], v0, v[2:3]", |lane| u32::MAX.unbounded_shr(lane)),
    ("s_mov_b32 s6, 0x0c0b0a04; v_perm_b32 v3, v1, v2, s6", |_| 0x00ff_00fe),
    ("v_sad_u8 v3, v1, v2, 1", |_| 0x6e + 0x33 + 0x29 + 0x86 + 1),
    ("v_dot4_i32_i8 v3, v1, v2, 1", |_| (-128 * 0x12 + 0x34 + 127 * 0x56 - 2 * 0x78 + 1) as u32),
    ("v_cvt_pk_i16_i32 v3, v0, v1", |lane| 0x8000_0000 | lane),

    ("v_cvt_u32_f32 v3, -1.0", |_| 0),
    ("v_cvt_f32_u32 v4, v0; v_mul_f32_e64 v3, -v4, -0.5 clamp", |lane| (lane as f32 / 2.0).min(1.0).to_bits()),
    ("v_mul_f32_e64 v3, 1.0, 2.0 mul:2", |_| 2f32.to_bits()),
    ("v_mov_b32 v4, 0x7f800000; v_sub_f32 v3, v4, v4", |_| 0x7fc0_0000),
    ("v_mov_b32 v4, 0x7f800001; v_max_f32 v3, 1.0, v4", |_| 0x7fc0_0001),
    ("v_fract_f32 v3, v1", |_| 0x3f7f_ffff),
    ("v_cos_f32 v3, 0.5", |_| (-1f32).to_bits()),
    ("v_mov_b32 v4, 0x7f000000; v_cvt_pkrtz_f16_f32 v3, -2.0, v4", |_| 0x7bff_c000),
    ("v_trig_preop_f64 v[2:3], 1.0, 0", |_| (std::f64::consts::FRAC_2_PI.to_bits() >> 32) as u32),
    // v1 is a negative denormal.
    ("v_mul_f32 v3, 1.0, v1", |_| 0x8001_7ffe),
    ("s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 0; v_mul_f32 v3, 1.0, v1", |_| 0x8000_0000),
    ("s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 1; v_ldexp_f32 v3, v1, 8", |_| 0x813f_ff00),
    ("s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 2; v_ldexp_f32 v3, v1, 8", |_| 0x8000_0000),

    ("v_mov_b32 v4, 0; ds_write_b32 v4, v4; ds_add_rtn_u32 v3, v4, v0", |lane| (0..lane).sum()),
    ("v_mov_b32 v4, 0; ds_write_b32 v4, v4; v_mov_b32 v5, 0.5; ds_add_rtn_f32 v3, v4, v5", |lane| (lane as f32 / 2.0).to_bits()),
    // The scalar cache keeps what was there before a compare-and-swap.
    ("v_mov_b32 v4, 0; v_mov_b32 v3, 0; global_atomic_cmpswap v4, v[2:3], s[4:5]; s_waitcnt 0; s_load_dword s6, s[4:5], 0; s_waitcnt 0; v_mov_b32 v3, s6", |_| 0),
    ("scratch_store_dword off, v0, off offset:4; v_mov_b64 v[4:5], src_private_base; flat_load_dword v3, v[4:5] offset:4", |lane| lane),
    ("v_lshlrev_b32 v4, 2, v0; s_mov_b32 s6, 8; s_mov_b32 s7, 0; buffer_store_dword v2, v4, s[4:7], 0 offen; buffer_load_dword v3, v4, s[4:7], 0 offen",
        |lane| if lane < 2 { 0x1234_5678 } else { 0 }),
];

/// A statement, with s8 = 0x80017ffe and SCC = 1; then s6 and SCC after it.
const SCALAR: &[(&str, u32, bool)] = &[
    ("s_add_i32 s6, s8, s8", 0x2_fffc, true),
    ("s_addc_u32 s6, 1, 2", 4, false),
    ("s_subb_u32 s6, 2, 2", !0, true),
    ("s_lshl1_add_u32 s6, s8, 1", 0x2_fffd, true),
    ("s_min_i32 s6, 1, s8", 0x8001_7ffe, false),
    ("s_mul_hi_i32 s6, s8, 2", !0, true),
    ("s_absdiff_i32 s6, 2, 7", 5, true),
    ("s_bfe_i32 s6, s8, 0x8001c", -8i32 as u32, true),
    ("s_bfe_u32 s6, s8, 4", 0, false),
    ("s_bfm_b32 s6, 3, 36", 0x70, true),
    ("s_flbit_i32 s6, -4", 30, true),
    ("s_flbit_i32_b64 s6, 1", 63, true),
    ("s_ff0_i32_b32 s6, -1", !0, true),
    ("s_bcnt0_i32_b64 s6, 3", 62, true),
    ("s_wqm_b32 s6, s8", 0xf00f_ffff, true),
    ("s_quadmask_b32 s6, s8", 0x9f, true),
    ("s_bitreplicate_b64_b32 s[6:7], 5", 0x33, true),
    ("s_pack_hh_b32_b16 s6, s8, -1", 0xffff_8001, true),
    ("s_cmovk_i32 s6, -2", !1, true),
    ("s_mov_b32 s6, -1; s_cmpk_eq_u32 s6, 0xffff", !0, false),
    ("s_mov_b32 s6, 1; s_bitset1_b32 s6, 35", 9, true),
    ("s_andn1_wrexec_b64 s[6:7], 5", !5, true),
    ("s_mov_b32 m0, 4; s_nop 0; s_movrels_b32 s6, s4", 0x8001_7ffe, true),
];

pub fn trials() -> Vec<Trial> {
    let vector = VECTOR.iter().map(|&(body, expected)| {
        trial(format!("instructions::{body}"), move || {
            assert_eq!(lanes_after(body), (0..64).map(expected).collect::<Vec<_>>())
        })
    });
    let scalar = SCALAR.iter().map(|&(body, value, scc)| {
        trial(format!("instructions::{body}"), move || {
            let lanes = lanes_after(&format!(
                "s_cmp_eq_u32 0, 0; {body}; s_cselect_b32 s7, 1, 0; v_writelane_b32 v3, s6, 0; v_writelane_b32 v3, s7, 1"
            ));
            assert_eq!(lanes[..2], [value, scc.into()]);
        })
    });
    vector
        .chain(scalar)
        .chain([trial("instructions::uninitialised_storage", uninitialised_storage)])
        .chain([trial("instructions::legacy_product", legacy_product)])
        .chain([trial("instructions::dot_of_chosen_halves", dot_of_chosen_halves)])
        .collect()
}

/// v3 after `body`.
fn lanes_after(body: &str) -> Vec<u32> {
    lanes_on("gfx942", body)
}

fn lanes_on(chip: &str, body: &str) -> Vec<u32> {
    let store = "s_waitcnt 0; s_mov_b64 exec, -1; s_nop 4; v_lshlrev_b32 v0, 2, v0; global_store_dword v0, v3, s[4:5]";
    let object = tools::assemble(&format!("{SET_UP}; {body}; {store}"), chip);
    let (_, bindings) =
        tools::run_on(&object, [1, 64], vec![0; 256]).unwrap_or_else(|error| panic!("{error}"));
    ElementType::U32.elements(bindings.contents(0)).map(|bits| bits as u32).collect()
}

/// gfx906 encodes it in another way than the later chips. Zero times infinity is zero.
fn legacy_product() {
    let body = "v_cvt_f32_u32 v4, v0; v_mov_b32 v5, 0x7f800000; v_mul_legacy_f32 v3, v4, v5";
    for chip in ["gfx906", "gfx942"] {
        assert_eq!(lanes_on(chip, body)[..2], [0, 0x7f80_0000], "{chip}");
    }
}

/// gfx942 has no such modifiers.
fn dot_of_chosen_halves() {
    let body = "v_dot2_i32_i16 v3, v1, v2, 1 op_sel:[0,1,0] op_sel_hi:[0,1,1]";
    assert_eq!(lanes_on("gfx90a", body)[0], 2 * 0x7ffe * 0x1234 + 1);
}

fn uninitialised_storage() {
    for body in [
        "v_mov_b32 v3, v9",
        "v_mov_b32 v3, s9",
        "v_mov_b32 v4, 0; ds_read_b32 v3, v4",
        "scratch_load_dword v3, off, off",
    ] {
        assert!(lanes_after(body).iter().all(|bits| bits >> 20 == 0xbad), "{body}");
    }
}
