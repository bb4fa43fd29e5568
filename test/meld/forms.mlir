// Each form of melding. With every option off, nothing changes.
// DEFINE: %{meld} = waveloom opt %s --pass-pipeline
// RUN: %{meld} 'builtin.module(cfg.func(meld))' | FileCheck %s
// RUN: %{meld} 'builtin.module(cfg.func(meld))' --remarks -o %t 2>&1 | FileCheck %s --check-prefix=REMARK
// RUN: waveloom opt %s -o %t.same
// RUN: %{meld} 'builtin.module(cfg.func(meld{if-convert=false fuse=false regions=false hoist=false tails=false}))' \
// RUN:   | diff - %t.same

// REMARK: forms.mlir:[[@LINE+11]]:3: remark: meld: if-converted a branch
// CHECK-LABEL: @short_arm
// CHECK:       %[[SUM:.*]] = arith.addi %[[X:.*]], %[[X]]
// CHECK-NEXT:  %[[R:.*]] = arith.select %{{.*}}, %[[SUM]], %[[X]]
// CHECK-NEXT:  cfg.store %[[R]]
// CHECK-NEXT:  cfg.return
cfg.func @short_arm(%p: !cfg.ptr<global>) attributes {kernel} {
  %id = cfg.local_id x
  %at = cfg.ptr_add %p, %id * 4 : !cfg.ptr<global>, i32
  %x = cfg.load %at {align = 4} : !cfg.ptr<global> -> i32
  %c = arith.cmpi ult, %x, %id : i32
  cfg.cond_br %c, ^then, ^end(%x : i32)
^then:
  %sum = arith.addi %x, %x : i32
  cfg.br ^end(%sum : i32)
^end(%r: i32):
  cfg.store %r, %at {align = 4} : i32, !cfg.ptr<global>
  cfg.return
}

// One load and one store serve both arms, and keep only the promises that both made.
// REMARK: remark: meld: fused the arms of a branch: ops shared 3, selects 2, guards 0
// CHECK-LABEL: @fusion
// CHECK:       %[[FROM:.*]] = arith.select %[[C:.*]], %arg0, %arg1
// CHECK-NEXT:  %[[X:.*]] = cfg.load %[[FROM]] {align = 4} :
// CHECK-NEXT:  %[[Y:.*]] = arith.addi %[[X]], %{{.*}} overflow<nsw> :
// CHECK-NEXT:  %[[TO:.*]] = arith.select %[[C]], %arg1, %arg0
// CHECK-NEXT:  cfg.store %[[Y]], %[[TO]]
// CHECK-NEXT:  cfg.return
cfg.func @fusion(%p: !cfg.ptr<global>, %q: !cfg.ptr<global>, %n: i32) attributes {kernel} {
  %id = cfg.local_id x
  %c = arith.cmpi ult, %id, %n : i32
  cfg.cond_br %c, ^left, ^right
^left:
  %a = cfg.load %p {align = 16, nontemporal} : !cfg.ptr<global> -> i32
  %b = arith.addi %a, %id overflow<nsw, nuw> : i32
  cfg.store %b, %q {align = 4} : i32, !cfg.ptr<global>
  cfg.br ^end
^right:
  %x = cfg.load %q {align = 4} : !cfg.ptr<global> -> i32
  %y = arith.addi %id, %x overflow<nsw> : i32
  cfg.store %y, %p {align = 4} : i32, !cfg.ptr<global>
  cfg.br ^end
^end:
  cfg.return
}

// A store and a division that only one arm has stay under the condition, between the two loads as before.
// REMARK: remark: meld: fused the arms of a branch: ops shared 2, selects 0, guards 1
// CHECK-LABEL: @gap
// CHECK:       %[[C:.*]] = arith.cmpi
// CHECK-NEXT:  cfg.load %arg0
// CHECK-NEXT:  cfg.cond_br %[[C]], ^[[GUARDED:.*]], ^[[REST:.*]]
// CHECK-NEXT:  ^[[GUARDED]]:
// CHECK-NEXT:  arith.divui
// CHECK-NEXT:  cfg.store
// CHECK:       ^[[REST]]:
// CHECK-NEXT:  cfg.load
// CHECK-NOT:   cfg.load
cfg.func @gap(%p: !cfg.ptr<global>, %q: !cfg.ptr<global>, %n: i32) attributes {kernel} {
  %id = cfg.local_id x
  %c = arith.cmpi ult, %id, %n : i32
  cfg.cond_br %c, ^left, ^right
^left:
  %a = cfg.load %p {align = 8} : !cfg.ptr<global> -> !cfg.ptr<global>
  %share = arith.divui %id, %n : i32
  cfg.store %share, %q {align = 4} : i32, !cfg.ptr<global>
  %b = cfg.load %a {align = 4} : !cfg.ptr<global> -> i32
  cfg.br ^end(%b : i32)
^right:
  %x = cfg.load %p {align = 8} : !cfg.ptr<global> -> !cfg.ptr<global>
  %y = cfg.load %x {align = 4} : !cfg.ptr<global> -> i32
  cfg.br ^end(%y : i32)
^end(%r: i32):
  cfg.store %r, %q {align = 4} : i32, !cfg.ptr<global>
  cfg.return
}

// Two loops become one, though one of them tests the opposite condition. Their counters become one too.
// REMARK: remark: meld: melded two regions
// CHECK-LABEL: @loops
// CHECK:       %[[BASE:.*]] = arith.select %{{.*}}, %arg0, %arg1
// CHECK:       ^[[LOOP:.*]](%[[I:[0-9]*]]: i32):
// CHECK-NEXT:  %[[AT:.*]] = cfg.ptr_add %[[BASE]], %[[I]] * 4
// CHECK-NEXT:  cfg.store %[[I]], %[[AT]]
// CHECK-NOT:   cfg.store
// CHECK:       cfg.cond_br %{{.*}}, ^[[LOOP]]
// CHECK-NOT:   cfg.store
cfg.func @loops(%p: !cfg.ptr<global>, %q: !cfg.ptr<global>, %n: i32) attributes {kernel} {
  %id = cfg.local_id x
  %step = arith.constant 64 : i32
  %c = arith.cmpi ult, %id, %n : i32
  cfg.cond_br %c, ^left(%id : i32), ^right(%id : i32)
^left(%i: i32):
  %a = cfg.ptr_add %p, %i * 4 : !cfg.ptr<global>, i32
  cfg.store %i, %a {align = 4} : i32, !cfg.ptr<global>
  %next_i = arith.addi %i, %step : i32
  %more = arith.cmpi ult, %next_i, %n : i32
  cfg.cond_br %more, ^left(%next_i : i32), ^end
^right(%j: i32):
  %b = cfg.ptr_add %q, %j * 4 : !cfg.ptr<global>, i32
  cfg.store %j, %b {align = 4} : i32, !cfg.ptr<global>
  %next_j = arith.addi %j, %step : i32
  %done = arith.cmpi ugt, %next_j, %n : i32
  cfg.cond_br %done, ^end, ^right(%next_j : i32)
^end:
  cfg.return
}

// REMARK: remark: meld: hoisted from the arms of a branch
// CHECK-LABEL: @hoisting
// CHECK:       %[[FROM:.*]] = arith.select %[[C:.*]], %arg0, %arg1
// CHECK-NEXT:  cfg.load %[[FROM]]
// CHECK-NEXT:  cfg.cond_br %[[C]]
// CHECK-NOT:   cfg.load
cfg.func @hoisting(%p: !cfg.ptr<global>, %q: !cfg.ptr<global>, %n: i32) attributes {kernel} {
  %id = cfg.local_id x
  %c = arith.cmpi ult, %id, %n : i32
  cfg.cond_br %c, ^left, ^right
^left:
  %a = cfg.load %p {align = 4} : !cfg.ptr<global> -> i32
  cfg.store %a, %q {align = 4} : i32, !cfg.ptr<global>
  cfg.return
^right:
  %x = cfg.load %q {align = 4} : !cfg.ptr<global> -> i32
  cfg.br ^wait
^wait:
  cfg.barrier
  cfg.store %x, %p {align = 4} : i32, !cfg.ptr<global>
  cfg.return
}

// Two paths that start at no one branch end alike. What differs becomes an argument.
// REMARK: remark: meld: merged two tails
// CHECK-LABEL: @tails
// CHECK:       ^{{.*}}(%[[FROM:.*]]: !cfg.ptr<global>):
// CHECK-NEXT:  %[[X:.*]] = cfg.load %[[FROM]]
// CHECK-NEXT:  cfg.store %[[X]], %arg2
// CHECK-NOT:   cfg.store
cfg.func @tails(%p: !cfg.ptr<global>, %q: !cfg.ptr<global>, %out: !cfg.ptr<global>, %n: i32) attributes {kernel} {
  %id = cfg.local_id x
  %c = arith.cmpi ult, %id, %n : i32
  cfg.cond_br %c, ^left, ^test
^test:
  cfg.fence seq_cst group
  %d = arith.cmpi eq, %id, %n : i32
  cfg.cond_br %d, ^right, ^end
^left:
  %a = cfg.load %p {align = 4} : !cfg.ptr<global> -> i32
  cfg.store %a, %out {align = 4} : i32, !cfg.ptr<global>
  cfg.br ^end
^right:
  %x = cfg.load %q {align = 4} : !cfg.ptr<global> -> i32
  cfg.store %x, %out {align = 4} : i32, !cfg.ptr<global>
  cfg.br ^end
^end:
  cfg.return
}

// The second test may be poison where the first fails, so they are joined with a select and not with `andi`.
// REMARK: remark: meld: if-converted a branch
// CHECK-LABEL: @two_tests
// CHECK:       %[[FALSE:.*]] = arith.constant false
// CHECK-NEXT:  %[[BOTH:.*]] = arith.select %{{.*}}, %{{.*}}, %[[FALSE]]
// CHECK-NEXT:  cfg.cond_br %[[BOTH]]
// CHECK-NOT:   cfg.cond_br
cfg.func @two_tests(%p: !cfg.ptr<global>, %n: i32) attributes {kernel} {
  %id = cfg.local_id x
  %c = arith.cmpi ult, %id, %n : i32
  %bit = arith.shli %n, %id : i32
  %d = arith.cmpi ult, %bit, %id : i32
  cfg.cond_br %c, ^test, ^end
^test:
  cfg.cond_br %d, ^then, ^end
^then:
  cfg.store %id, %p {align = 4} : i32, !cfg.ptr<global>
  cfg.br ^end
^end:
  cfg.return
}

// Two comparisons take less time than a uniform branch and the jump past its second arm.
// REMARK: remark: meld: if-converted a branch
// CHECK-LABEL: @uniform
// CHECK-NOT:   cfg.cond_br
// CHECK:       arith.select
// CHECK-NOT:   cfg.cond_br
// CHECK:       cfg.return
cfg.func @uniform(%p: !cfg.ptr<global>, %n: i32, %ascends: i1) attributes {kernel} {
  %id = cfg.local_id x
  cfg.cond_br %ascends, ^up, ^down
^up:
  %greater = arith.cmpi sgt, %id, %n : i32
  cfg.br ^end(%greater : i1)
^down:
  %less = arith.cmpi ult, %id, %n : i32
  cfg.br ^end(%less : i1)
^end(%swaps: i1):
  %r = arith.extui %swaps : i1 to i32
  cfg.store %r, %p {align = 4} : i32, !cfg.ptr<global>
  cfg.return
}

// Both arms load %p[id], though not both first. It moves above the branch, and nothing else does.
// REMARK: remark: meld: hoisted from the arms of a branch: ops shared 2, selects 0
// CHECK-LABEL: @repeated_load
// CHECK:       %[[AT:.*]] = cfg.ptr_add %arg0
// CHECK-NEXT:  %[[X:.*]] = cfg.load %[[AT]]
// CHECK-NEXT:  cfg.cond_br
// CHECK-NOT:   cfg.load %[[AT]]
// CHECK:       cfg.return
cfg.func @repeated_load(%p: !cfg.ptr<global>, %q: !cfg.ptr<shared>, %n: i32) attributes {kernel} {
  %id = cfg.local_id x
  %c = arith.cmpi ult, %id, %n : i32
  cfg.cond_br %c, ^left, ^right
^left:
  %a = cfg.load %q {align = 4} : !cfg.ptr<shared> -> i32
  %left_at = cfg.ptr_add %p, %id * 4 : !cfg.ptr<global>, i32
  %b = cfg.load %left_at {align = 4} : !cfg.ptr<global> -> i32
  %is_less = arith.cmpi slt, %a, %b : i32
  cfg.cond_br %is_less, ^store(%b : i32), ^end
^right:
  %right_at = cfg.ptr_add %p, %id * 4 : !cfg.ptr<global>, i32
  %x = cfg.load %right_at {align = 4} : !cfg.ptr<global> -> i32
  cfg.store %x, %q {align = 4} : i32, !cfg.ptr<shared>
  cfg.return
^store(%r: i32):
  cfg.store %r, %p {align = 4} : i32, !cfg.ptr<global>
  cfg.br ^end
^end:
  cfg.return
}

// `x > y` and `x < y` are one comparison, of operands that change places.
// REMARK: remark: meld: fused the arms of a branch: ops shared 3, selects 2
// CHECK-LABEL: @mirrored
// CHECK:       %[[X:.*]] = cfg.load
// CHECK-NEXT:  %[[Y:.*]] = cfg.load
// CHECK-NEXT:  %[[FIRST:.*]] = arith.select %[[C:.*]], %[[X]], %[[Y]]
// CHECK-NEXT:  %[[SECOND:.*]] = arith.select %[[C]], %[[Y]], %[[X]]
// CHECK-NEXT:  arith.cmpi sgt, %[[FIRST]], %[[SECOND]]
cfg.func @mirrored(%p: !cfg.ptr<global>, %n: i32) attributes {kernel} {
  %id = cfg.local_id x
  %at = cfg.ptr_add %p, %id * 4 : !cfg.ptr<global>, i32
  %c = arith.cmpi ult, %id, %n : i32
  cfg.cond_br %c, ^rising, ^falling
^rising:
  %a = cfg.load %at {align = 4} : !cfg.ptr<global> -> i32
  %b = cfg.load %p {align = 4} : !cfg.ptr<global> -> i32
  %is_greater = arith.cmpi sgt, %a, %b : i32
  cfg.cond_br %is_greater, ^store, ^end
^falling:
  %x = cfg.load %at {align = 4} : !cfg.ptr<global> -> i32
  %y = cfg.load %p {align = 4} : !cfg.ptr<global> -> i32
  %is_less = arith.cmpi slt, %x, %y : i32
  cfg.cond_br %is_less, ^store, ^end
^store:
  cfg.store %id, %at {align = 4} : i32, !cfg.ptr<global>
  cfg.br ^end
^end:
  cfg.return
}
