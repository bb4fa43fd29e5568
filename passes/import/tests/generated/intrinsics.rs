//! The intrinsics that become several ops, against Rust's own arithmetic.

use crate::{check_kernel, known};

const EDGES: [i8; 11] = [i8::MIN, -127, -64, -2, -1, 0, 1, 2, 11, 64, i8::MAX];

/// Checks code that computes `%r: i8` from `%a: i8` and `%b: i8`, on all pairs of edge values.
fn check_pairs(code: &str, expected: impl Fn(i8, i8) -> i8) {
    let pairs: Vec<[i8; 2]> = EDGES.iter().flat_map(|&a| EDGES.map(|b| [a, b])).collect();
    let body = format!(
        "br label %loop
        loop:
          %i = phi i32 [0, %0], [%next, %loop]
          %from = getelementptr [2 x i8], ptr addrspace(1) %in, i32 %i
          %pair = load [2 x i8], ptr addrspace(1) %from
          %a = extractvalue [2 x i8] %pair, 0
          %b = extractvalue [2 x i8] %pair, 1
          {code}
          %to = getelementptr i8, ptr addrspace(1) %out, i32 %i
          store i8 %r, ptr addrspace(1) %to
          %next = add i32 %i, 1
          %done = icmp eq i32 %next, {}
          br i1 %done, label %end, label %loop
        end:",
        pairs.len()
    );
    let input: Vec<u8> = pairs.iter().flatten().map(|&byte| byte as u8).collect();
    check_kernel(&body, &input, &pairs.iter().map(|&[a, b]| Some(expected(a, b) as u8)).collect::<Vec<_>>());
}

#[test]
fn arithmetic_with_overflow() {
    fn check(name: &str, expected: impl Fn(i8, i8) -> (i8, bool)) {
        let call = format!("%both = call {{i8, i1}} @llvm.{name}.with.overflow.i8(i8 %a, i8 %b)\n");
        check_pairs(&(call.clone() + "%r = extractvalue {i8, i1} %both, 0"), |a, b| expected(a, b).0);
        check_pairs(&(call + "%f = extractvalue {i8, i1} %both, 1\n%r = zext i1 %f to i8"), |a, b| {
            expected(a, b).1.into()
        });
    }
    let unsigned = |operation: fn(u8, u8) -> (u8, bool)| {
        move |a: i8, b: i8| {
            let (result, overflows) = operation(a as u8, b as u8);
            (result as i8, overflows)
        }
    };
    check("sadd", i8::overflowing_add);
    check("ssub", i8::overflowing_sub);
    check("smul", i8::overflowing_mul);
    check("uadd", unsigned(u8::overflowing_add));
    check("usub", unsigned(u8::overflowing_sub));
    check("umul", unsigned(u8::overflowing_mul));
}

#[test]
fn three_way_comparisons() {
    check_pairs("%r = call i8 @llvm.scmp.i8.i8(i8 %a, i8 %b)", |a, b| a.cmp(&b) as i8);
    check_pairs("%r = call i8 @llvm.ucmp.i8.i8(i8 %a, i8 %b)", |a, b| (a as u8).cmp(&(b as u8)) as i8);
}

#[test]
fn reductions() {
    let check = |name: &str, combine: fn(i8, i8) -> i8| {
        let code = format!(
            "%u = insertelement <3 x i8> splat (i8 21), i8 %a, i32 0
            %v = insertelement <3 x i8> %u, i8 %b, i32 2
            %r = call i8 @llvm.vector.reduce.{name}.v3i8(<3 x i8> %v)"
        );
        check_pairs(&code, |a, b| combine(combine(a, 21), b));
    };
    check("add", i8::wrapping_add);
    check("mul", i8::wrapping_mul);
    check("and", |a, b| a & b);
    check("or", |a, b| a | b);
    check("xor", |a, b| a ^ b);
    check("smin", i8::min);
    check("smax", i8::max);
    check("umin", |a, b| (a as u8).min(b as u8) as i8);
    check("umax", |a, b| (a as u8).max(b as u8) as i8);
}

#[test]
fn a_float_sum_goes_in_the_order_of_the_lanes() {
    let lanes = [1e8_f32, 1.0, -1e8, 3.0];
    let body = "%v = load <4 x float>, ptr addrspace(1) %in
        %r = call float @llvm.vector.reduce.fadd.v4f32(float 2.0, <4 x float> %v)
        store float %r, ptr addrspace(1) %out";
    let sum = lanes.iter().fold(2.0, |sum, lane| sum + lane);
    check_kernel(body, lanes.map(f32::to_le_bytes).as_flattened(), &known(&f32::to_le_bytes(sum)));
}

#[test]
fn conversions_to_integers() {
    let values = [
        f32::NAN,
        f32::INFINITY,
        f32::MIN,
        f32::MAX,
        -2147483648.0,
        2147483648.0,
        5e9,
        -128.5,
        255.9,
        -0.9,
        2.5,
    ];
    for value in values {
        let check = |name: &str, expected: &[u8]| {
            let ty = format!("i{}", 8 * expected.len());
            let body = format!(
                "%x = load float, ptr addrspace(1) %in
                %r = call {ty} @llvm.{name}.{ty}.f32(float %x)
                store {ty} %r, ptr addrspace(1) %out"
            );
            check_kernel(&body, &value.to_le_bytes(), &known(expected));
        };
        check("fptosi.sat", &(value as i8).to_le_bytes());
        check("fptoui.sat", &(value as u8).to_le_bytes());
        check("fptosi.sat", &(value as i32).to_le_bytes());
        check("fptoui.sat", &(value as u32).to_le_bytes());
        check("fptosi.sat", &(value as i128).to_le_bytes());
        check("fptoui.sat", &(value as u128).to_le_bytes());
        if value.abs() < 1e10 {
            check("llround", &(value.round() as i64).to_le_bytes());
            check("llrint", &(value.round_ties_even() as i64).to_le_bytes());
        }
    }
}

#[test]
fn lanes_below() {
    const MASK: u64 = 0x9e37_79b9_7f4a_7c15;
    let (low, high) = (MASK as u32, MASK >> 32);
    let source = format!(
        "define amdgpu_kernel void @k(ptr addrspace(1) %out) {{
          %half = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
          %lane = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %half)
          %some = call i32 @llvm.amdgcn.mbcnt.lo(i32 {low}, i32 %half)
          %all = call i32 @llvm.amdgcn.mbcnt.hi(i32 {high}, i32 %some)
          %to = getelementptr i32, ptr addrspace(1) %out, i32 %lane
          store i32 %all, ptr addrspace(1) %to
          ret void
        }}"
    );
    let expected: Vec<u32> =
        (0..64).map(|lane| lane.min(32) + (MASK & ((1 << lane) - 1)).count_ones()).collect();
    let launch = serde_json::json!({"kernel": "k", "grid": [1, 1, 1], "block": [64, 1, 1],
        "args": [{"type": "u32", "count": 64, "expect": expected}]});
    let context = crate::common::context();
    let modules = crate::common::import_and_transform(&context, "input", &source).unwrap();
    assert_eq!(crate::common::check_launch(&context, &modules[0], &launch.to_string()), Ok(()));
}
