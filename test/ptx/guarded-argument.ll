; A load past the end of an argument, as unrolling leaves, or a misaligned one, is valid if it never runs.
; RUN: waveloom run %s --launch %S/Inputs/guarded-argument.launch.json --verify-each
; RUN: waveloom compile %s -o - | FileCheck %s
; CHECK-DAG: ld.param.b32 {{.*}}, [$argument0+4];
; CHECK-DAG: ld.b32 {{.*}}+8];
; CHECK-DAG: ld.b32 {{.*}}+2];

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @guarded(ptr readonly byval([2 x i32]) align 4 %pair, i32 %count, ptr %out) {
  %second = getelementptr i8, ptr %pair, i64 4
  %a = load i32, ptr %second
  store i32 %a, ptr %out
  %has_third = icmp ugt i32 %count, 2
  br i1 %has_third, label %beyond, label %end

beyond:
  %third = getelementptr i8, ptr %pair, i64 8
  %b = load i32, ptr %third
  %between = getelementptr i8, ptr %pair, i64 2
  %c = load i32, ptr %between
  %sum = add i32 %b, %c
  store i32 %sum, ptr %out
  br label %end

end:
  ret void
}
