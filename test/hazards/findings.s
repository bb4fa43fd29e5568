# The checker sees each kind of hazard through its translation, and names the line.
# REQUIRES: llc-22, llvm-mc-22, python3
# RUN: not python3 %S/check.py %s | grep -v ' | ' | FileCheck %s --implicit-check-not=LLVM

.amdgcn_target "amdgcn-amd-amdhsa--gfx942"
.text

implicit_operands:
    v_cmp_eq_u32_e32 vcc, v0, v1
    s_nop 0
    # CHECK: findings.s:[[#@LINE+1]]: in implicit_operands: LLVM adds `S_NOP 0`
    v_cndmask_b32_e32 v2, v0, v1, vcc
    v_add_co_u32_e32 v2, vcc, v0, v1
    # CHECK: :[[#@LINE+1]]: {{.*}} LLVM adds `S_NOP 3`
    v_div_fmas_f32 v2, v0, v0, v1
    v_cmpx_eq_u32_e32 vcc, v0, v1
    # CHECK: :[[#@LINE+1]]: {{.*}} LLVM adds `S_NOP 4`
    v_mov_b32_dpp v3, v0 row_shr:1
    s_endpgm

forwarding:
    v_rcp_f32_e32 v1, v0
    # CHECK: :[[#@LINE+1]]: {{.*}} LLVM adds `S_NOP 0`
    v_pk_add_f16 v2, v1, v1
    # CHECK: :[[#@LINE+1]]: {{.*}} LLVM adds `S_NOP 0`
    v_mov_b32_sdwa v3, v2 dst_sel:WORD_1
    # CHECK: :[[#@LINE+1]]: {{.*}} LLVM adds `S_NOP 0`
    v_add_f32_e32 v4, v3, v3
    s_endpgm

matrices:
    v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[2:3], a[0:3]
    # CHECK: :[[#@LINE+1]]: {{.*}} LLVM adds `S_NOP 6`
    v_accvgpr_read_b32 v4, a0
    s_endpgm

clause:
    s_load_dword s2, s[0:1], 0x0
    # CHECK: :[[#@LINE+1]]: {{.*}} LLVM adds `S_NOP 0`
    s_load_dword s0, s[0:1], 0x4
    s_endpgm

loop:
    global_load_dword v1, v0, s[0:1]
.Lagain:
    # CHECK: :[[#@LINE+1]]: {{.*}} LLVM adds `S_NOP 2; s_waitcnt vmcnt(0)`
    global_store_dword v0, v1, s[2:3]
    v_readfirstlane_b32 s2, v0
    s_cbranch_scc0 .Lout
    s_branch .Lagain
.Lout:
    s_endpgm

weak_wait:
    ds_read_b32 v1, v0
    ds_read_b32 v2, v0 offset:4
    # CHECK: :[[#@LINE+1]]: {{.*}} LLVM makes this `s_waitcnt lgkmcnt(0)`
    s_waitcnt lgkmcnt(1)
    v_add_f32_e32 v0, v1, v2
    s_endpgm

# CHECK: gfx942: 10 findings in 30 instructions of 6 functions
