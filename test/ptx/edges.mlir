// The moves of an edge happen at once, and only for the threads that take it. The interpreter never sees them.
// RUN: waveloom compile %s --target sm_80 -o - | FileCheck %s

// CHECK:      $block1:
// CHECK-NEXT: st.global.b32 [{{.*}}], [[A:%r[0-9]+]];
// CHECK-NEXT: setp.lt.u32 [[AGAIN:%p[0-9]+]], [[A]], [[B:%r[0-9]+]];
// CHECK-NEXT: @![[AGAIN]] bra $block2;
// CHECK-NEXT: mov.b32 [[OLD_B:%r[0-9]+]], [[B]];
// CHECK-NEXT: mov.b32 [[OLD_A:%r[0-9]+]], [[A]];
// CHECK-NEXT: mov.b32 [[A]], [[OLD_B]];
// CHECK-NEXT: mov.b32 [[B]], [[OLD_A]];
// CHECK-NEXT: bra $block1;
// CHECK-NEXT: $block2:
// CHECK-NEXT: st.global.b32 [{{.*}}], [[B]];
cfg.func @swap(%out: !cfg.ptr<global>, %first: i32, %second: i32) attributes {kernel} {
  cfg.br ^loop(%first, %second : i32, i32)
^loop(%a: i32, %b: i32):
  cfg.store %a, %out {align = 4} : i32, !cfg.ptr<global>
  %again = arith.cmpi ult, %a, %b : i32
  cfg.cond_br %again, ^loop(%b, %a : i32, i32), ^exit
^exit:
  cfg.store %b, %out {align = 4} : i32, !cfg.ptr<global>
  cfg.return
}
