; `ldexp`, `frexp` and `is.fpclass`, which PTX lacks, at the ends of both ranges. The expected values are C's.
; RUN: waveloom run %s --launch %S/Inputs/exponents-f32.launch.json --verify-each
; RUN: waveloom run %s --launch %S/Inputs/exponents-f64.launch.json --verify-each
; RUN: waveloom run %s --launch %S/Inputs/exponents-flushed.launch.json --verify-each

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @f32(ptr %floats, ptr %ints) {
  %me = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %p = getelementptr [2 x float], ptr %floats, i32 %me
  %q = getelementptr [2 x i32], ptr %ints, i32 %me
  %x = load float, ptr %p
  %n = load i32, ptr %q
  %scaled = call float @llvm.ldexp.f32.i32(float %x, i32 %n)
  %parts = call { float, i32 } @llvm.frexp.f32.i32(float %x)
  %mantissa = extractvalue { float, i32 } %parts, 0
  %exponent = extractvalue { float, i32 } %parts, 1
  ; A quiet NaN, a negative normal number, -0, a positive subnormal number or +infinity.
  %is_chosen = call i1 @llvm.is.fpclass.f32(float %x, i32 682)
  %chosen = zext i1 %is_chosen to i32
  %p1 = getelementptr float, ptr %p, i32 1
  %q1 = getelementptr i32, ptr %q, i32 1
  store float %scaled, ptr %p
  store float %mantissa, ptr %p1
  store i32 %exponent, ptr %q
  store i32 %chosen, ptr %q1
  ret void
}

define ptx_kernel void @f64(ptr %floats, ptr %ints) {
  %me = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %p = getelementptr [2 x double], ptr %floats, i32 %me
  %q = getelementptr [2 x i32], ptr %ints, i32 %me
  %x = load double, ptr %p
  %n = load i32, ptr %q
  %scaled = call double @llvm.ldexp.f64.i32(double %x, i32 %n)
  %parts = call { double, i32 } @llvm.frexp.f64.i32(double %x)
  %mantissa = extractvalue { double, i32 } %parts, 0
  %exponent = extractvalue { double, i32 } %parts, 1
  ; A quiet NaN, a negative normal number, -0, a positive subnormal number or +infinity.
  %is_chosen = call i1 @llvm.is.fpclass.f64(double %x, i32 682)
  %chosen = zext i1 %is_chosen to i32
  %p1 = getelementptr double, ptr %p, i32 1
  %q1 = getelementptr i32, ptr %q, i32 1
  store double %scaled, ptr %p
  store double %mantissa, ptr %p1
  store i32 %exponent, ptr %q
  store i32 %chosen, ptr %q1
  ret void
}

define ptx_kernel void @flushed(ptr %p) "denormal-fp-math-f32"="preserve-sign" {
  %x = load float, ptr %p
  %parts = call { float, i32 } @llvm.frexp.f32.i32(float %x)
  %mantissa = extractvalue { float, i32 } %parts, 0
  store float %mantissa, ptr %p
  ret void
}
