; Packed arithmetic is formed where the operands are pairs already, and sums stay in pairs round a loop.
; DEFINE: %{launch} =
; DEFINE: %{run} = waveloom run %s --launch %S/Inputs/%{launch}.launch.json
; DEFINE: %{compare} = %{run} --on interpreter --output %t.expected && \
; DEFINE:   %{run} --verify-each --output %t.found && cmp %t.expected %t.found && \
; DEFINE:   %{run} --target gfx906 --output %t.found && cmp %t.expected %t.found
; REDEFINE: %{launch} = pairs
; RUN: %{compare}
; RUN: waveloom compile %s --emit asm | FileCheck %s
target triple = "amdgcn-amd-amdhsa"

; CHECK: [[LOOP:.L[0-9_]+]]:
; CHECK-NOT: v_mov
; CHECK-DAG: v_pk_fma_f32 {{.*}} op_sel:
; CHECK-DAG: v_pk_add_f32 {{.*}} neg_lo:
; CHECK-DAG: v_pk_mul_f32
; CHECK-NOT: v_mov
; CHECK: s_cbranch_{{.*}} [[LOOP]]
; CHECK: v_pk_mul_f16 {{.*}} op_sel:
define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out, ptr addrspace(1) %halves, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %sum = phi <4 x float> [zeroinitializer, %entry], [%sum.next, %loop]
  %index = add i32 %id, %i
  %x.at = getelementptr float, ptr addrspace(1) %in, i32 %index
  %x = load <4 x float>, ptr addrspace(1) %x.at, align 4
  %turned = shufflevector <4 x float> %x, <4 x float> poison, <4 x i32> <i32 1, i32 0, i32 3, i32 3>
  %scaled = fmul <4 x float> %x, splat (float 1.5)
  %difference = fsub <4 x float> %scaled, %turned
  %sum.next = call <4 x float> @llvm.fma.v4f32(<4 x float> %difference, <4 x float> %turned, <4 x float> %sum)
  %next = add i32 %i, 1
  %again = icmp slt i32 %next, %n
  br i1 %again, label %loop, label %done
done:
  %out.at = getelementptr <4 x float>, ptr addrspace(1) %out, i32 %id
  store <4 x float> %sum.next, ptr addrspace(1) %out.at
  %h.at = getelementptr <2 x half>, ptr addrspace(1) %halves, i32 %id
  %h = load <2 x half>, ptr addrspace(1) %h.at
  %h.high = shufflevector <2 x half> %h, <2 x half> poison, <2 x i32> <i32 1, i32 1>
  %h.product = fmul <2 x half> %h, %h.high
  store <2 x half> %h.product, ptr addrspace(1) %h.at
  ret void
}
