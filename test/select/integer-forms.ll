; Each combined integer form, on all pairs of 16 edge values, on both units. The interpreter runs this text untouched.
; DEFINE: %{launch} =
; DEFINE: %{run} = waveloom run %s --launch %S/Inputs/%{launch}.launch.json
; DEFINE: %{compare} = %{run} --on interpreter --output %t.expected && \
; DEFINE:   %{run} --verify-each --output %t.found && cmp %t.expected %t.found && \
; DEFINE:   %{run} --target gfx906 --output %t.found && cmp %t.expected %t.found
; REDEFINE: %{launch} = integer-forms.0
; RUN: %{compare}
; REDEFINE: %{launch} = integer-forms.1
; RUN: %{compare}
; RUN: waveloom compile %s --emit asm | FileCheck %s
; CHECK-LABEL: divergent:
; CHECK-DAG: v_mad_i32_i24
; CHECK-DAG: v_mul_i32_i24
; CHECK-DAG: v_mad_u32_u24
; CHECK-DAG: v_mad_u64_u32
; CHECK-DAG: v_xad_u32
; CHECK-DAG: v_addc_co_u32
; CHECK-DAG: v_subb{{.*}}_co_u32
; CHECK-DAG: v_min3_i32
; CHECK-DAG: v_max3_u32
; CHECK-DAG: v_med3_i32
; CHECK-DAG: v_med3_u32
; CHECK-DAG: v_xnor_b32
; CHECK-DAG: v_bfi_b32
; CHECK-DAG: v_lshlrev_b32_sdwa {{.*}} src1_sel:BYTE_2
; CHECK-DAG: v_lshlrev_b32_sdwa {{.*}} src1_sel:BYTE_0
; CHECK-DAG: v_sub_u32_sdwa {{.*}}sext{{.*}} src0_sel:WORD_1 src1_sel:WORD_0
; CHECK-DAG: v_cmp_{{.*}}_sdwa
; CHECK-DAG: v_perm_b32
; CHECK-DAG: v_mad_i64_i32 {{.*}}, 16, 
; CHECK-LABEL: uniform:
; CHECK-DAG: s_nor_b32
; CHECK-DAG: s_nand_b32
; CHECK-DAG: s_xnor_b32
; CHECK-DAG: s_orn2_b32
; CHECK-DAG: s_lshl3_add_u32
; CHECK-DAG: s_sext_i32_i8
; CHECK-DAG: s_abs_i32
; CHECK-DAG: s_bitcmp0_b32
target triple = "amdgcn-amd-amdhsa"

define internal void @put(ptr addrspace(1) %out, i32 %index, i32 %value) {
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %index
  store i32 %value, ptr addrspace(1) %at
  ret void
}

define internal i32 @edge(ptr addrspace(4) %edges, i32 %id, i32 %times, i32 %over) {
  %product = mul i32 %id, %times
  %quotient = udiv i32 %product, %over
  %index = and i32 %quotient, 15
  %at = getelementptr i32, ptr addrspace(4) %edges, i32 %index
  %value = load i32, ptr addrspace(4) %at
  ret i32 %value
}

define internal void @forms(ptr addrspace(4) %edges, ptr addrspace(1) %all, i32 %id) {
  %out = getelementptr [61 x i32], ptr addrspace(1) %all, i32 %id
  %a = call i32 @edge(ptr addrspace(4) %edges, i32 %id, i32 1, i32 1)
  %b = call i32 @edge(ptr addrspace(4) %edges, i32 %id, i32 1, i32 16)
  %c = call i32 @edge(ptr addrspace(4) %edges, i32 %id, i32 37, i32 16)
  %group = call i32 @llvm.amdgcn.workgroup.id.y()
  %lanes.a = insertelement <5 x i32> <i32 10, i32 11, i32 12, i32 13, i32 14>, i32 %a, i32 1
  %lanes = insertelement <5 x i32> %lanes.a, i32 %b, i32 4
  %long.low = insertelement <2 x i32> poison, i32 %b, i32 0
  %long.both = insertelement <2 x i32> %long.low, i32 %c, i32 1
  %long = bitcast <2 x i32> %long.both to i64
  %mad_i24.a = shl i32 %a, 8
  %mad_i24.x = ashr i32 %mad_i24.a, 8
  %mad_i24.b = shl i32 %b, 8
  %mad_i24.y = ashr i32 %mad_i24.b, 8
  %mad_i24.p = mul i32 %mad_i24.x, %mad_i24.y
  %mad_i24 = add i32 %mad_i24.p, %c
  call void @put(ptr addrspace(1) %out, i32 0, i32 %mad_i24)
  %mul_i24.a = shl i32 %c, 8
  %mul_i24.x = ashr i32 %mul_i24.a, 8
  %mul_i24.y = ashr i32 %b, 8
  %mul_i24 = mul i32 %mul_i24.x, %mul_i24.y
  call void @put(ptr addrspace(1) %out, i32 1, i32 %mul_i24)
  %mul_i25.x = ashr i32 %a, 7
  %mul_i25.y = ashr i32 %b, 8
  %mul_i25 = mul i32 %mul_i25.x, %mul_i25.y
  call void @put(ptr addrspace(1) %out, i32 2, i32 %mul_i25)
  %mul_sum.x = ashr i32 %a, 8
  %mul_sum.y = ashr i32 %c, 8
  %mul_sum.s = sub i32 %mul_sum.x, %mul_sum.y
  %mul_sum = mul i32 %mul_sum.s, -7
  call void @put(ptr addrspace(1) %out, i32 3, i32 %mul_sum)
  %mad_u24.x = and i32 %a, 16777215
  %mad_u24.y = and i32 %b, 16777215
  %mad_u24.p = mul i32 %mad_u24.x, %mad_u24.y
  %mad_u24 = add i32 %mad_u24.p, %c
  call void @put(ptr addrspace(1) %out, i32 4, i32 %mad_u24)
  %mad.p = mul i32 %a, %b
  %mad = add i32 %mad.p, %c
  call void @put(ptr addrspace(1) %out, i32 5, i32 %mad)
  %times9 = mul i32 %a, 9
  call void @put(ptr addrspace(1) %out, i32 6, i32 %times9)
  %xad.x = xor i32 %a, %c
  %xad = add i32 %xad.x, %b
  call void @put(ptr addrspace(1) %out, i32 7, i32 %xad)
  %add_bool.t = icmp ult i32 %a, %b
  %add_bool.e = zext i1 %add_bool.t to i32
  %add_bool = add i32 %c, %add_bool.e
  call void @put(ptr addrspace(1) %out, i32 8, i32 %add_bool)
  %sub_bool.t = icmp slt i32 %a, %b
  %sub_bool.e = zext i1 %sub_bool.t to i32
  %sub_bool = sub i32 %c, %sub_bool.e
  call void @put(ptr addrspace(1) %out, i32 9, i32 %sub_bool)
  %min3.x = call i32 @llvm.smin.i32(i32 %a, i32 %b)
  %min3 = call i32 @llvm.smin.i32(i32 %min3.x, i32 %c)
  call void @put(ptr addrspace(1) %out, i32 10, i32 %min3)
  %max3.x = call i32 @llvm.umax.i32(i32 %a, i32 %b)
  %max3 = call i32 @llvm.umax.i32(i32 %max3.x, i32 %c)
  call void @put(ptr addrspace(1) %out, i32 11, i32 %max3)
  %med3.x = call i32 @llvm.smax.i32(i32 %a, i32 -3)
  %med3 = call i32 @llvm.smin.i32(i32 %med3.x, i32 255)
  call void @put(ptr addrspace(1) %out, i32 12, i32 %med3)
  %med3u.x = call i32 @llvm.umin.i32(i32 %b, i32 64)
  %med3u = call i32 @llvm.umax.i32(i32 %med3u.x, i32 2)
  call void @put(ptr addrspace(1) %out, i32 13, i32 %med3u)
  %crossed.x = call i32 @llvm.smax.i32(i32 %c, i32 9)
  %crossed = call i32 @llvm.smin.i32(i32 %crossed.x, i32 4)
  call void @put(ptr addrspace(1) %out, i32 14, i32 %crossed)
  %positive.x = call i32 @llvm.smax.i32(i32 %b, i32 0)
  %positive = sdiv i32 %positive.x, 12
  call void @put(ptr addrspace(1) %out, i32 15, i32 %positive)
  %xnor.x = xor i32 %b, %c
  %xnor = xor i32 %xnor.x, -1
  call void @put(ptr addrspace(1) %out, i32 16, i32 %xnor)
  %or_not.x = xor i32 %a, -1
  %or_not = or i32 %or_not.x, %b
  call void @put(ptr addrspace(1) %out, i32 17, i32 %or_not)
  %nor.x = or i32 %b, %c
  %nor = xor i32 %nor.x, -1
  call void @put(ptr addrspace(1) %out, i32 18, i32 %nor)
  %nand.x = and i32 %b, %c
  %nand = xor i32 %nand.x, -1
  call void @put(ptr addrspace(1) %out, i32 19, i32 %nand)
  %majority.o = or i32 %a, %b
  %majority.p = and i32 %majority.o, %c
  %majority.q = and i32 %a, %b
  %majority = or i32 %majority.p, %majority.q
  call void @put(ptr addrspace(1) %out, i32 20, i32 %majority)
  %scaled_sum.x = shl i32 %c, 3
  %scaled_sum = add i32 %scaled_sum.x, %a
  call void @put(ptr addrspace(1) %out, i32 21, i32 %scaled_sum)
  %uniforms.x = add i32 %a, %group
  %uniforms = add i32 %uniforms.x, 1000
  call void @put(ptr addrspace(1) %out, i32 22, i32 %uniforms)
  %table.x = lshr i32 %a, 14
  %table = and i32 %table.x, 1020
  call void @put(ptr addrspace(1) %out, i32 23, i32 %table)
  %table_low.x = shl i32 %b, 2
  %table_low = and i32 %table_low.x, 1020
  call void @put(ptr addrspace(1) %out, i32 24, i32 %table_low)
  %halves.x = ashr i32 %a, 16
  %halves.y = and i32 %c, 65535
  %halves = sub i32 %halves.x, %halves.y
  call void @put(ptr addrspace(1) %out, i32 25, i32 %halves)
  %signed_byte.x = lshr i32 %b, 8
  %signed_byte.t = trunc i32 %signed_byte.x to i8
  %signed_byte.e = sext i8 %signed_byte.t to i32
  %signed_byte = xor i32 %signed_byte.e, %a
  call void @put(ptr addrspace(1) %out, i32 26, i32 %signed_byte)
  %low_byte.t = trunc i32 %c to i8
  %low_byte = sext i8 %low_byte.t to i32
  call void @put(ptr addrspace(1) %out, i32 27, i32 %low_byte)
  %byte_test.x = lshr i32 %b, 24
  %byte_test.t = icmp ult i32 %byte_test.x, %c
  %byte_test = select i1 %byte_test.t, i32 %a, i32 7
  call void @put(ptr addrspace(1) %out, i32 28, i32 %byte_test)
  %field.n = and i32 %b, 31
  %field.x = lshr i32 %a, %field.n
  %field = and i32 %field.x, 7
  call void @put(ptr addrspace(1) %out, i32 29, i32 %field)
  %bytes.w = shl i32 %a, 24
  %bytes.x = and i32 %b, 16711680
  %bytes.y = or i32 %bytes.w, %bytes.x
  %bytes.u = lshr i32 %b, 16
  %bytes.v = and i32 %bytes.u, 65280
  %bytes = or i32 %bytes.y, %bytes.v
  call void @put(ptr addrspace(1) %out, i32 30, i32 %bytes)
  %bit.x = and i32 %a, 256
  %bit.t = icmp eq i32 %bit.x, 0
  %bit = select i1 %bit.t, i32 %b, i32 %c
  call void @put(ptr addrspace(1) %out, i32 31, i32 %bit)
  %both.s = icmp sgt i32 %a, %c
  %both.t = icmp ne i32 %b, 0
  %both.u = and i1 %both.s, %both.t
  %both = select i1 %both.u, i32 %b, i32 %c
  call void @put(ptr addrspace(1) %out, i32 32, i32 %both)
  %neither.s = icmp ugt i32 %a, %c
  %neither.t = icmp eq i32 %b, 1
  %neither.u = select i1 %neither.s, i1 true, i1 %neither.t
  %neither = select i1 %neither.u, i32 %a, i32 3
  call void @put(ptr addrspace(1) %out, i32 33, i32 %neither)
  %sdiv_2 = sdiv i32 %a, 2
  call void @put(ptr addrspace(1) %out, i32 34, i32 %sdiv_2)
  %sdiv_3 = sdiv i32 %a, 3
  call void @put(ptr addrspace(1) %out, i32 35, i32 %sdiv_3)
  %sdiv_7 = sdiv i32 %a, 7
  call void @put(ptr addrspace(1) %out, i32 36, i32 %sdiv_7)
  %srem_m10 = srem i32 %a, -10
  call void @put(ptr addrspace(1) %out, i32 37, i32 %srem_m10)
  %sdiv_2147483647 = sdiv i32 %a, 2147483647
  call void @put(ptr addrspace(1) %out, i32 38, i32 %sdiv_2147483647)
  %udiv_7 = udiv i32 %a, 7
  call void @put(ptr addrspace(1) %out, i32 39, i32 %udiv_7)
  %udiv_56 = udiv i32 %a, 56
  call void @put(ptr addrspace(1) %out, i32 40, i32 %udiv_56)
  %urem_m2 = urem i32 %a, -2
  call void @put(ptr addrspace(1) %out, i32 41, i32 %urem_m2)
  %short_by_7.x = lshr i32 %a, 1
  %short_by_7 = udiv i32 %short_by_7.x, 7
  call void @put(ptr addrspace(1) %out, i32 42, i32 %short_by_7)
  %sdiv.o = or i32 %b, 1
  %sdiv.t = icmp eq i32 %sdiv.o, -1
  %sdiv.d = select i1 %sdiv.t, i32 -2147483648, i32 %sdiv.o
  %sdiv = sdiv i32 %a, %sdiv.d
  call void @put(ptr addrspace(1) %out, i32 43, i32 %sdiv)
  %srem = srem i32 %c, %sdiv.d
  call void @put(ptr addrspace(1) %out, i32 44, i32 %srem)
  %index.e = sext i32 %a to i64
  %index.s = shl i64 %index.e, 4
  %index.w = add i64 %index.s, %long
  %index.h = lshr i64 %index.w, 32
  %index.u = trunc i64 %index.h to i32
  %index.v = mul i32 %index.u, 31
  %index.l = trunc i64 %index.w to i32
  %index = xor i32 %index.v, %index.l
  call void @put(ptr addrspace(1) %out, i32 45, i32 %index)
  %index_far.e = zext i32 %a to i64
  %index_far.s = shl i64 %index_far.e, 30
  %index_far.w = add i64 %index_far.s, %long
  %index_far.h = lshr i64 %index_far.w, 32
  %index_far.u = trunc i64 %index_far.h to i32
  %index_far.v = mul i32 %index_far.u, 31
  %index_far.l = trunc i64 %index_far.w to i32
  %index_far = xor i32 %index_far.v, %index_far.l
  call void @put(ptr addrspace(1) %out, i32 46, i32 %index_far)
  %offset.e = sext i32 %c to i64
  %offset.w = add i64 %offset.e, %long
  %offset.h = lshr i64 %offset.w, 32
  %offset.u = trunc i64 %offset.h to i32
  %offset.v = mul i32 %offset.u, 31
  %offset.l = trunc i64 %offset.w to i32
  %offset = xor i32 %offset.v, %offset.l
  call void @put(ptr addrspace(1) %out, i32 47, i32 %offset)
  %step.e = sext i32 %b to i64
  %step.s = mul i64 %step.e, -12
  %step.w = add i64 %step.s, %long
  %step.h = lshr i64 %step.w, 32
  %step.u = trunc i64 %step.h to i32
  %step.v = mul i32 %step.u, 31
  %step.l = trunc i64 %step.w to i32
  %step = xor i32 %step.v, %step.l
  call void @put(ptr addrspace(1) %out, i32 48, i32 %step)
  %scaled.s = shl i64 %long, 32
  %scaled.w = ashr i64 %scaled.s, 28
  %scaled.h = lshr i64 %scaled.w, 32
  %scaled.u = trunc i64 %scaled.h to i32
  %scaled.v = mul i32 %scaled.u, 31
  %scaled.l = trunc i64 %scaled.w to i32
  %scaled = xor i32 %scaled.v, %scaled.l
  call void @put(ptr addrspace(1) %out, i32 49, i32 %scaled)
  %product.x = xor i64 %long, 81985529216486895
  %product.w = mul i64 %product.x, %long
  %product.h = lshr i64 %product.w, 32
  %product.u = trunc i64 %product.h to i32
  %product.v = mul i32 %product.u, 31
  %product.l = trunc i64 %product.w to i32
  %product = xor i32 %product.v, %product.l
  call void @put(ptr addrspace(1) %out, i32 50, i32 %product)
  %long_mad.e = zext i32 %a to i64
  %long_mad.p = mul i64 %long, %long_mad.e
  %long_mad.w = add i64 %long_mad.p, %index.w
  %long_mad.h = lshr i64 %long_mad.w, 32
  %long_mad.u = trunc i64 %long_mad.h to i32
  %long_mad.v = mul i32 %long_mad.u, 31
  %long_mad.l = trunc i64 %long_mad.w to i32
  %long_mad = xor i32 %long_mad.v, %long_mad.l
  call void @put(ptr addrspace(1) %out, i32 51, i32 %long_mad)
  %long_div.e = sext i32 %a to i64
  %long_div.d = sext i32 %sdiv.d to i64
  %long_div.w = sdiv i64 %long_div.e, %long_div.d
  %long_div.h = lshr i64 %long_div.w, 32
  %long_div.u = trunc i64 %long_div.h to i32
  %long_div.v = mul i32 %long_div.u, 31
  %long_div.l = trunc i64 %long_div.w to i32
  %long_div = xor i32 %long_div.v, %long_div.l
  call void @put(ptr addrspace(1) %out, i32 52, i32 %long_div)
  %long_rem.d = zext i32 %sdiv.d to i64
  %long_rem.w = urem i64 %long, %long_rem.d
  %long_rem.h = lshr i64 %long_rem.w, 32
  %long_rem.u = trunc i64 %long_rem.h to i32
  %long_rem.v = mul i32 %long_rem.u, 31
  %long_rem.l = trunc i64 %long_rem.w to i32
  %long_rem = xor i32 %long_rem.v, %long_rem.l
  call void @put(ptr addrspace(1) %out, i32 53, i32 %long_rem)
  %long_by.w = sdiv i64 %long, 1000
  %long_by.h = lshr i64 %long_by.w, 32
  %long_by.u = trunc i64 %long_by.h to i32
  %long_by.v = mul i32 %long_by.u, 31
  %long_by.l = trunc i64 %long_by.w to i32
  %long_by = xor i32 %long_by.v, %long_by.l
  call void @put(ptr addrspace(1) %out, i32 54, i32 %long_by)
  %long_by_even.w = udiv i64 %long, 14
  %long_by_even.h = lshr i64 %long_by_even.w, 32
  %long_by_even.u = trunc i64 %long_by_even.h to i32
  %long_by_even.v = mul i32 %long_by_even.u, 31
  %long_by_even.l = trunc i64 %long_by_even.w to i32
  %long_by_even = xor i32 %long_by_even.v, %long_by_even.l
  call void @put(ptr addrspace(1) %out, i32 55, i32 %long_by_even)
  %pick.i = and i32 %a, 3
  %pick.j = add nuw nsw i32 %pick.i, 1
  %pick = extractelement <5 x i32> %lanes, i32 %pick.j
  call void @put(ptr addrspace(1) %out, i32 56, i32 %pick)
  %replace.i = and i32 %b, 2
  %replace.j = or disjoint i32 %replace.i, 1
  %replace.v = insertelement <5 x i32> %lanes, i32 %c, i32 %replace.j
  %replace.k = urem i32 %c, 5
  %replace = extractelement <5 x i32> %replace.v, i32 %replace.k
  call void @put(ptr addrspace(1) %out, i32 57, i32 %replace)
  %three = shufflevector <5 x i32> %replace.v, <5 x i32> %lanes, <3 x i32> <i32 1, i32 4, i32 6>
  %signs = icmp slt <3 x i32> %three, zeroinitializer
  %mask = bitcast <3 x i1> %signs to i3
  %any.t = icmp ne i3 %mask, 0
  %any = select i1 %any.t, i32 %a, i32 5
  call void @put(ptr addrspace(1) %out, i32 58, i32 %any)
  %all.t = icmp eq i3 %mask, -1
  %every = select i1 %all.t, i32 6, i32 %b
  call void @put(ptr addrspace(1) %out, i32 59, i32 %every)
  %high.w = add i64 %scaled.s, %product.x
  %high.h = lshr i64 %high.w, 17
  %high = trunc i64 %high.h to i32
  call void @put(ptr addrspace(1) %out, i32 60, i32 %high)
  ret void
}

define amdgpu_kernel void @divergent(ptr addrspace(4) %edges, ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  call void @forms(ptr addrspace(4) %edges, ptr addrspace(1) %out, i32 %id)
  ret void
}

define amdgpu_kernel void @uniform(ptr addrspace(4) %edges, ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workgroup.id.x()
  call void @forms(ptr addrspace(4) %edges, ptr addrspace(1) %out, i32 %id)
  ret void
}
