//! Constants, operand limits, shrinking and occupancy. Expected values are LLVM's.

use waveloom_gcn_isa::Operand::{Inline, Literal, Off, Sgpr, Vgpr};
use waveloom_gcn_isa::*;

const CHIP: &Chip = &Chip::GFX942;
const VCC: Operand = Operand::VCC;

#[test]
fn constants_take_the_cheapest_form_and_keep_their_value() {
    let cases = [
        (64, ValueType::B32, Some(Inline(192))),
        (65, ValueType::B32, Some(Literal(65))),
        (0xffff_fff0, ValueType::B32, Some(Inline(208))),
        (0xfff0, ValueType::B16, Some(Inline(208))),
        (0x3c00, ValueType::F16, Some(Inline(242))),
        (0x3c00, ValueType::B16, Some(Literal(0x3c00))),
        (1f32.to_bits().into(), ValueType::B32, Some(Inline(242))),
        ((-0f32).to_bits().into(), ValueType::F32, Some(Literal(1 << 31))),
        ((-4f64).to_bits(), ValueType::F64, Some(Inline(247))),
        (3f64.to_bits(), ValueType::F64, Some(Literal(0x4008_0000))),
        (0.1f64.to_bits(), ValueType::F64, None),
        (u64::MAX, ValueType::Mask, Some(Inline(193))),
        (-17i64 as u64, ValueType::B64, None),
        (0xffff_ffff, ValueType::B64, None),
    ];
    for (bits, ty, expected) in cases {
        assert_eq!(Operand::constant(bits, ty), expected, "{bits:#x} as {ty:?}");
        assert!(expected.is_none_or(|operand| operand.value(ty) == Some(bits)), "{bits:#x} as {ty:?}");
    }
}

#[test]
fn sources_share_one_literal_and_one_constant_bus() {
    let cases: &[(Op, &[Operand], bool)] = &[
        (Op::SAddU32, &[Literal(99), Literal(99)], true),
        (Op::SAddU32, &[Literal(99), Literal(98)], false),
        (Op::VFmaF32, &[Sgpr(1), Inline(128), Sgpr(1)], true),
        (Op::VFmaF32, &[Sgpr(1), Vgpr(0), Sgpr(2)], false),
        (Op::VFmaF32, &[Literal(99), Vgpr(0), Vgpr(1)], false),
        (Op::VAddF32, &[Literal(99), Vgpr(0)], true),
        (Op::VAddF32, &[Literal(99), Inline(128)], false),
        (Op::VCndmaskB32, &[Sgpr(0), Vgpr(0), VCC], false),
        (Op::VCndmaskB32, &[Literal(99), Vgpr(0), VCC], false),
        (Op::VDivFmasF32, &[Sgpr(0), Vgpr(0), Vgpr(1), VCC], false),
        (Op::VLshlrevB64, &[Sgpr(0), Sgpr(0)], false),
        (Op::VWritelaneB32, &[Sgpr(0), Operand::M0, Vgpr(0)], true),
        (Op::VWritelaneB32, &[Sgpr(0), Sgpr(1), Vgpr(0)], false),
    ];
    for &(op, sources, expected) in cases {
        assert_eq!(sources_fit(op, sources), expected, "{op:?} {sources:?}");
    }
}

#[test]
fn shrinking_finds_the_short_form() {
    let cases: &[(Op, &[Operand], &[Operand], &str)] = &[
        (Op::VAddF32, &[Vgpr(0)], &[Vgpr(1), Sgpr(2)], "v_add_f32_e32 v0, s2, v1"),
        (Op::VSubU32, &[Vgpr(0)], &[Vgpr(1), Literal(99)], "v_subrev_u32_e32 v0, 0x63, v1"),
        (Op::VLshlrevB32, &[Vgpr(0)], &[Vgpr(1), Sgpr(2)], "v_lshlrev_b32_e64 v0, v1, s2"),
        (Op::VCmpNltF32, &[VCC], &[Vgpr(1), Sgpr(2)], "v_cmp_ngt_f32_e32 vcc, s2, v1"),
        (Op::VCmpLtI32, &[Sgpr(0)], &[Vgpr(1), Vgpr(2)], "v_cmp_lt_i32_e64 s[0:1], v1, v2"),
        (Op::VFmaF32, &[Vgpr(0)], &[Vgpr(1), Sgpr(2), Vgpr(0)], "v_fmac_f32_e32 v0, s2, v1"),
        (Op::VFmaF32, &[Vgpr(0)], &[Vgpr(1), Vgpr(2), Vgpr(3)], "v_fma_f32 v0, v1, v2, v3"),
        (Op::VMovB32, &[Vgpr(0)], &[Literal(1 << 31)], "v_bfrev_b32_e32 v0, 1"),
        (Op::SMovB32, &[Sgpr(0)], &[Literal(-100i32 as u32)], "s_movk_i32 s0, 0xff9c"),
        (Op::SMovB32, &[Sgpr(0)], &[Literal(0x8000)], "s_mov_b32 s0, 0x8000"),
        (Op::SMulI32, &[Sgpr(0)], &[Literal(99), Sgpr(0)], "s_mulk_i32 s0, 0x63"),
        (Op::SCmpLtU32, &[], &[Literal(0x8000), Sgpr(0)], "s_cmpk_gt_u32 s0, 0x8000"),
        (Op::SCmpLtU32, &[], &[Sgpr(0), Literal(-100i32 as u32)], "s_cmp_lt_u32 s0, 0xffffff9c"),
    ];
    for &(op, destinations, sources, expected) in cases {
        let inst = Inst::new(op, destinations, sources).shrink(CHIP);
        assert_eq!((inst.to_string().as_str(), inst.check(CHIP)), (expected, Ok(())));
    }
}

#[test]
fn illegal_instructions_are_refused() {
    let load = Inst::new(Op::GlobalLoadDwordx2, &[Vgpr(0)], &[Vgpr(2), Off]);
    let cases = [
        (Inst { destinations: [Vgpr(1), Off], ..load }, Illegal::Alignment(0)),
        (load.with(Field::Offset, 4096), Illegal::ModifierRange(Field::Offset)),
        (load.with(Field::Clamp, 1), Illegal::Modifier),
        (Inst::new(Op::SMovB32, &[Sgpr(110)], &[Sgpr(0)]), Illegal::OperandRange(0)),
        (Inst::new(Op::VFmacF32, &[Vgpr(0)], &[Vgpr(1), Vgpr(2), Vgpr(3)]), Illegal::Tied(3)),
        (Inst::new(Op::VCmpEqU32, &[Sgpr(0)], &[Literal(99), Vgpr(0)]), Illegal::OperandKind(1)),
        (Inst::new(Op::VMadF32, &[Vgpr(0)], &[Vgpr(0); 3]), Illegal::Chip("gfx942")),
    ];
    for (inst, expected) in cases {
        assert_eq!(encode(&inst.shrink(CHIP), CHIP, &mut Vec::new()), Err(expected), "{inst}");
    }
}

#[test]
fn occupancy_follows_the_scarcest_resource() {
    let waves = |chip: &Chip, vgprs, lds_bytes, group_size| {
        chip.occupancy(Usage { vgprs, sgprs: 16, lds_bytes, group_size })
    };
    assert_eq!([64, 65, 128, 129].map(|vgprs| waves(CHIP, vgprs, 0, 256)), [8, 7, 4, 3]);
    assert_eq!([24, 25, 65].map(|vgprs| waves(&Chip::GFX906, vgprs, 0, 256)), [10, 9, 3]);
    assert_eq!(waves(&Chip::GFX906, 8, 0, 128), 8);
    assert_eq!(waves(CHIP, 8, 32768, 256), 2);
}

proptest::proptest! {
    #![proptest_config(proptest::test_runner::Config {
        cases: 20_000,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        ..Default::default()
    })]

    #[test]
    fn any_bytes_are_refused_or_decode_to_something_that_encodes(word: u64, length in 0..=8usize) {
        if let Ok(inst) = decode(&word.to_le_bytes()[..length], CHIP) {
            let mut bytes = Vec::new();
            encode(&inst, CHIP, &mut bytes).unwrap();
            assert_eq!(decode(&bytes, CHIP), Ok(inst), "{inst}");
        }
    }
}

#[test]
fn llcs_write_back_for_gfx90a_decodes() {
    let [from_llc, from_llvm_mc] =
        [0xe0a0_c000_u64, 0xe0a0_0000].map(|word| decode(&word.to_le_bytes(), &Chip::GFX90A));
    assert_eq!(from_llc.unwrap().op, Op::BufferWbl2);
    assert_eq!(from_llc, from_llvm_mc);
}
