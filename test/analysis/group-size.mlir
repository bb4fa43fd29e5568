// What a required group size says about ids, within a wave and within the group.
// RUN: waveloom opt %s --pass-pipeline='builtin.module(cfg.func(print-uniformity))' | FileCheck %s --check-prefixes CHECK,WAVE
// RUN: waveloom opt %s --pass-pipeline='builtin.module(cfg.func(print-uniformity{among=group}))' \
// RUN:   | FileCheck %s --check-prefixes CHECK,GROUP

// CHECK-LABEL: @whole_rows
// WAVE: cfg.local_id y{{$}}
// WAVE: arith.shrui %{{[0-9]+}}, %{{[0-9]+}} : i32
// GROUP: cfg.local_id y {uniformity.divergent}
// GROUP: arith.shrui {{.*}} {uniformity.divergent}
// CHECK-NEXT: arith.cmpi {{.*}} {uniformity.divergent}
// WAVE: cfg.first_lane %{{[0-9]+}} : i32
// GROUP: cfg.first_lane {{.*}} {uniformity.divergent}
cfg.func @whole_rows() attributes {kernel, group_size = array<i32: 128, 2, 1>} {
  %x = cfg.local_id x
  %y = cfg.local_id y
  %six = arith.constant 6 : i32
  %wave = arith.shrui %x, %six : i32
  %few = arith.cmpi ult, %x, %six : i32
  %first = cfg.first_lane %x : i32
  cfg.return
}

// A wave holds the end of one row of 96 and the start of the next, but two rows are three waves.
// CHECK-LABEL: @broken_rows
// CHECK: cfg.local_id y {uniformity.divergent}
// WAVE-NEXT: cfg.local_id z{{$}}
// CHECK: arith.shrui {{.*}} {uniformity.divergent}
cfg.func @broken_rows() attributes {kernel, group_size = array<i32: 96, 2, 2>} {
  %x = cfg.local_id x
  %y = cfg.local_id y
  %z = cfg.local_id z
  %six = arith.constant 6 : i32
  %wave = arith.shrui %x, %six : i32
  cfg.return
}
