//! The patterns that are wired into the hardware: which lanes a shuffle reads, and the bits of 2/pi.

const LANES: usize = 64;

/// `selectors` has two bits for each lane of a quad.
fn quad_source(selectors: usize, lane: usize) -> usize {
    lane & !3 | selectors >> (2 * (lane & 3)) & 3
}

/// The lane that each one reads in `ds_swizzle_b32`; `None` for the rotate and FFT modes.
pub fn swizzle_sources(pattern: usize) -> Option<[u8; LANES]> {
    let source = |lane: usize| match pattern {
        0..0x8000 => lane & 32 | ((lane & pattern | pattern >> 5) ^ pattern >> 10) & 31,
        _ => quad_source(pattern, lane),
    };
    (pattern < 0xc000).then(|| std::array::from_fn(|lane| source(lane) as u8))
}

/// The lane that one reads with this [`Field::DppCtrl`](crate::Field::DppCtrl), if it has a source.
pub fn dpp_source(control: usize, lane: usize) -> Option<usize> {
    let (row, column, amount) = (lane & !15, lane & 15, control & 15);
    match control {
        0..=0xff => Some(quad_source(control, lane)),
        0x101..=0x10f => (column + amount < 16).then_some(lane + amount),
        0x111..=0x11f => column.checked_sub(amount).map(|column| row + column),
        0x121..=0x12f => Some(row + (column + 16 - amount) % 16),
        0x130 => (lane + 1 < LANES).then_some(lane + 1),
        0x134 => Some((lane + 1) % LANES),
        0x138 => lane.checked_sub(1),
        0x13c => Some((lane + LANES - 1) % LANES),
        0x140 => Some(lane ^ 15),
        0x141 => Some(lane ^ 7),
        0x142 => row.checked_sub(1),
        0x143 => (lane >= 32).then_some(31),
        _ => None,
    }
}

/// Whether a number is one of the values of [`Field::DppCtrl`](crate::Field::DppCtrl).
pub fn is_dpp_control(control: usize) -> bool {
    (0..LANES).any(|lane| dpp_source(control, lane).is_some())
}

/// The first 1,201 bits of 2/pi after the point, which are all that the hardware has. The expansions of `math` have a
/// table of their own, so that this model of the hardware does not depend on the compiler that it checks.
const TWO_OVER_PI: [u64; 19] = [
    0xa2f9836e4e441529,
    0xfc2757d1f534ddc0,
    0xdb6295993c439041,
    0xfe5163abdebbc561,
    0xb7246e3a424dd2e0,
    0x06492eea09d1921c,
    0xfe1deb1cb129a73e,
    0xe88235f52ebb4484,
    0xe99c7026b45f7e41,
    0x3991d639835339f4,
    0x9c845f8bbdf9283b,
    0x1ff897ffde05980f,
    0xef2f118b5a0a6d1f,
    0x6d367ecf27cb09b7,
    0x4f463f669e5fea2d,
    0x7527bac7ebe5f17b,
    0x3d0739f78a5292ea,
    0x6bfb5fb11f8d5d08,
    0x56033046fc7b0000,
];

/// 53 bits of 2/pi, from where they matter for reducing `angle`, and the power of two by which `v_trig_preop_f64`
/// scales them.
pub fn two_over_pi_segment(angle: f64, segment: u32) -> (u64, i32) {
    let exponent = (angle.to_bits() >> 52 & 0x7ff) as usize;
    let skipped = (segment & 31) as usize * 53 + exponent.saturating_sub(1077);
    let word = |index: usize| u128::from(TWO_OVER_PI.get(skipped / 64 + index).copied().unwrap_or(0));
    let bits = (word(0) << 64 | word(1)) << (skipped % 64) >> (128 - 53);
    (bits as u64, if exponent >= 1968 { 128 } else { 0 } - 53 - skipped as i32)
}
