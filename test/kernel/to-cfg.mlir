// RUN: waveloom opt %s --pass-pipeline 'builtin.module(kernel.func(convert-kernel-to-cfg))' | FileCheck %s

// CHECK-LABEL: cfg.func @buffers(
// CHECK-SAME: [[A:%arg0]]: !cfg.ptr<constant> {cfg.align = 16 : i64, cfg.noalias}
// CHECK-SAME: [[B:%arg1]]: !cfg.ptr<shared> {cfg.align = 8 : i64}
// CHECK-SAME: [[I:%arg2]]: i64
// CHECK-SAME: kernel, max_group_size = 64 : i64, unoptimized}
kernel.func @buffers(%a: memref<?x5xvector<3xf32>, #kernel.constant> {cfg.noalias},
    %b: memref<?xindex, #kernel.shared>, %i: index) attributes {max_group_size = 64} {
  // CHECK: [[FIVE:%.*]] = arith.constant 5 : i64
  // CHECK: [[ROW:%.*]] = arith.muli [[I]], [[FIVE]] overflow<nsw, nuw>
  // CHECK: [[AT:%.*]] = arith.addi [[ROW]], [[I]] overflow<nsw, nuw>
  // CHECK: cfg.ptr_add [[A]], [[AT]] * 16
  // CHECK: cfg.load {{.*}} {align = 16, invariant} : !cfg.ptr<constant> -> vector<3xf32>
  %v = kernel.load %a[%i, %i] : memref<?x5xvector<3xf32>, #kernel.constant>
  // CHECK: cfg.atomic_update umax {{.*}} {align = 8, ordering = relaxed, scope = group} : !cfg.ptr<shared>, i64
  %old = kernel.atomic_update umax %i, %b[%i] : memref<?xindex, #kernel.shared>
  // CHECK: cfg.alloca {align = 2, size = 6} : !cfg.ptr<private>
  %own = kernel.alloc : memref<3xf16, #kernel.private>
  // CHECK-NEXT: cfg.fence release group
  // CHECK-NEXT: cfg.barrier
  // CHECK-NEXT: cfg.fence acquire group
  kernel.barrier
  // CHECK-NEXT: cfg.fence seq_cst device
  kernel.fence seq_cst device
  kernel.return
}

// A loop that surely runs is entered with no test. Blocks stay in the order of the source.
// CHECK-LABEL: cfg.func @loops(
kernel.func @loops(%n: i32, %flag: i1) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  // CHECK: cfg.br ^bb1(
  // CHECK-NEXT: ^bb1(
  kernel.for %i = %c0 to %c1 step %c1 : i32 {
    // CHECK-NEXT: arith.cmpi slt
    // CHECK-NEXT: cfg.cond_br {{.*}}, ^bb2({{.*}}), ^bb5
    // CHECK-NEXT: ^bb2(
    kernel.for %j = %i to %n step %c1 : i32 {
      // CHECK-NEXT: cfg.cond_br %arg1, ^bb3, ^bb4
      kernel.if %flag {
      }
      // CHECK: ^bb4:
      // CHECK-NEXT: arith.addi {{.*}} overflow<nsw>
      // CHECK-NEXT: arith.cmpi slt
      // CHECK-NEXT: cfg.cond_br {{.*}}, ^bb2({{.*}}), ^bb5
    }
    // CHECK: cfg.cond_br {{.*}}, ^bb1({{.*}}), ^bb6
  }
  kernel.return
}
