// RUN: waveloom opt %s --pass-pipeline='builtin.module(cfg.func(print-uniformity),dag.func(print-uniformity))' \
// RUN:   | FileCheck %s --implicit-check-not=uniformity.

// CHECK-LABEL: @sources
cfg.func @sources(%global: !cfg.ptr<global>, %flat: !cfg.ptr<flat>) attributes {kernel, group_size = array<i32: 32, 1, 2>} {
  // CHECK: cfg.local_id x {uniformity.divergent}
  %x = cfg.local_id x
  %y = cfg.local_id y
  // CHECK: cfg.local_id z {uniformity.divergent}
  %z = cfg.local_id z
  // CHECK: arith.addi {{.*}}uniformity.divergent
  %sum = arith.addi %x, %y : i32
  %first = cfg.first_lane %sum : i32
  %plain = cfg.load %global {align = 4} : !cfg.ptr<global> -> i32
  // CHECK: cfg.load {{.*}} {align = 4, volatile}
  %volatile = cfg.load %global {align = 4, volatile} : !cfg.ptr<global> -> i32
  // CHECK: cfg.load {{.*}}uniformity.divergent{{.*}}flat
  %maybe_private = cfg.load %flat {align = 4} : !cfg.ptr<flat> -> i32
  cfg.return
}

// CHECK-LABEL: @not_a_kernel
cfg.func @not_a_kernel(%a: i32) {
  // CHECK: cfg.return {uniformity.divergent_arguments = array<i32: 0>}
  cfg.return
}

// Only the argument that differs between the edges is divergent.
// CHECK-LABEL: @join
cfg.func @join(%a: i32, %b: i32) attributes {kernel} {
  // CHECK: cfg.lane_id {uniformity.divergent}
  %id = cfg.lane_id
  // CHECK: arith.cmpi {{.*}}uniformity.divergent
  %c = arith.cmpi ult, %id, %a : i32
  %one = arith.constant 1 : i32
  // CHECK: cfg.cond_br {{.*}}uniformity.divergent
  cfg.cond_br %c, ^then, ^join(%a, %a, %one : i32, i32, i32)
^then:
  %also_one = arith.constant 1 : i32
  cfg.br ^join(%a, %b, %also_one : i32, i32, i32)
^join(%same: i32, %different: i32, %constant: i32):
  // CHECK: cfg.return {uniformity.divergent_arguments = array<i32: 1>}
  cfg.return
}

// The lanes that reach ^after all come over one edge, though others have returned.
// CHECK-LABEL: @early_return
cfg.func @early_return(%u: i1, %a: i32, %b: i32) attributes {kernel} {
  cfg.cond_br %u, ^guard, ^after(%a : i32)
^guard:
  // CHECK-COUNT-3: {uniformity.divergent}
  %id = cfg.lane_id
  %c = arith.cmpi ult, %id, %a : i32
  cfg.cond_br %c, ^exit, ^after(%b : i32)
^after(%chosen: i32):
  cfg.br ^exit
^exit:
  cfg.return
}

// The counter is uniform within the loop, and not after it. The exit is a uniform branch that only some lanes reach.
// CHECK-LABEL: @temporal
cfg.func @temporal(%n: i32, %u: i1) attributes {kernel} {
  // CHECK: cfg.lane_id {uniformity.divergent}
  %id = cfg.lane_id
  cfg.br ^loop(%n : i32)
^loop(%i: i32):
  %two = arith.constant 2 : i32
  %next = arith.addi %i, %two : i32
  // CHECK: arith.cmpi {{.*}}uniformity.divergent
  %c = arith.cmpi ult, %id, %i : i32
  // CHECK: cfg.cond_br {{.*}}{uniformity.divergent, uniformity.divergent_exit}
  cfg.cond_br %c, ^test, ^latch
^test:
  cfg.cond_br %u, ^after, ^latch
^latch:
  cfg.br ^loop(%next : i32)
^after:
  // CHECK: arith.muli {{.*}}uniformity.divergent
  %last = arith.muli %i, %n : i32
  %invariant = arith.subi %two, %n : i32
  cfg.return
}

// Lanes enter at both blocks, so they meet in ^right, and leave at different times by a uniform branch.
// CHECK-LABEL: @irreducible
cfg.func @irreducible(%a: i32, %b: i32, %u: i1) attributes {kernel} {
  // CHECK-COUNT-3: {uniformity.divergent}
  %id = cfg.lane_id
  %c = arith.cmpi ult, %id, %a : i32
  cfg.cond_br %c, ^right(%a : i32), ^left
^left:
  // CHECK: cfg.cond_br {{.*}}{uniformity.divergent_exit}
  cfg.cond_br %u, ^right(%b : i32), ^exit
^right(%met: i32):
  // CHECK: cfg.br {{.*}}{uniformity.divergent_arguments = array<i32: 0>}
  cfg.br ^left
^exit:
  cfg.return
}

// Uses come before definitions here, and the chain passes nothing on.
// CHECK-LABEL: @graph
dag.func @graph() attributes {kernel} {
  // CHECK: arith.addi {{.*}}uniformity.divergent
  %sum = arith.addi %private, %constant : i32
  %last, %constant = dag.load %next, %arguments {space = constant, size = 4, align = 4} : !dag.chain, i32
  // CHECK: dag.load {{.*}}space = private, uniformity.divergent
  %next, %private = dag.load %entry, %zero {space = private, size = 4, align = 4} : !dag.chain, i32
  %zero = arith.constant 0 : i32
  %entry = dag.entry
  %arguments = dag.arguments
  dag.root %last
  cfg.return
}
