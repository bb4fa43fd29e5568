// Nests of short divergent branches: what they become, what the remarks say, and the same results as without the pass.
// DEFINE: %{merge} = waveloom opt %s --pass-pipeline
// RUN: %{merge} 'builtin.module(cfg.func(merge-cfg))' | FileCheck %s --implicit-check-not cond_br
// RUN: %{merge} 'builtin.module(cfg.func(merge-cfg))' --remarks -o %t 2>&1 | FileCheck %s --check-prefix=REMARK
// RUN: %{merge} 'builtin.module(cfg.func(merge-cfg{flatten=false}))' --remarks -o %t 2>&1 | not grep flattened:
// RUN: waveloom compile %s --disable-pass meld --verify-each -o %t.hsaco
// RUN: waveloom compile %s --disable-pass meld --disable-pass merge-cfg -o %t.plain.hsaco
// RUN: waveloom diff %t.plain.hsaco %t.hsaco

// The step of a merge: `a && (!b || x <= p[1])`. The load keeps a guard, and its test counts only for those who passed.
// REMARK-DAG: flattening.mlir:[[@LINE+20]]:3: remark: merge-cfg: flattened: blocks 4, guards left 1
// CHECK-LABEL: @short_circuit
// CHECK:       %[[A:.*]] = arith.cmpi ult
// CHECK:       %[[B:.*]] = arith.cmpi ugt
// CHECK:       %[[BOTH:.*]] = arith.select %[[A]], %[[B]], %
// CHECK:       cfg.cond_br %[[BOTH]]
// CHECK:       cfg.load
// CHECK-NEXT:  cfg.br
// CHECK:       %[[LESS:.*]] = arith.cmpi sgt
// CHECK:       arith.select %[[BOTH]], %[[LESS]], %
// CHECK:       cfg.store
cfg.func @short_circuit(%out: !cfg.ptr<global>, %in: !cfg.ptr<global>) attributes {kernel} {
  %id = cfg.local_id x
  %to = cfg.ptr_add %out, %id * 4 : !cfg.ptr<global>, i32
  %from = cfg.ptr_add %in, %id * 4 : !cfg.ptr<global>, i32
  %forty = arith.constant 40 : i32
  %nine = arith.constant 9 : i32
  %yes = arith.constant true
  %no = arith.constant false
  %a = arith.cmpi ult, %id, %forty : i32
  cfg.cond_br %a, ^second, ^right(%id : i32)
^second:
  %b = arith.cmpi ugt, %id, %nine : i32
  cfg.cond_br %b, ^third, ^left
^third:
  %y = cfg.load %from {align = 4} : !cfg.ptr<global> -> i32
  %c = arith.cmpi sgt, %id, %y : i32
  cfg.cond_br %c, ^right(%y : i32), ^left
^left:
  cfg.br ^end(%id, %yes : i32, i1)
^right(%taken: i32):
  cfg.br ^end(%taken, %no : i32, i1)
^end(%value: i32, %is_left: i1):
  %result = arith.select %is_left, %nine, %value : i32
  cfg.store %result, %to {align = 4} : i32, !cfg.ptr<global>
  cfg.return
}

// Once a row's loads have started, the guard around the use of one becomes a select.
// REMARK-DAG: flattening.mlir:[[@LINE+23]]:3: remark: merge-cfg: flattened: blocks 1, guards left 0
// CHECK-LABEL: @row
// CHECK:       %[[B:.*]] = arith.cmpi ugt
// CHECK:       cfg.cond_br %[[B]]
// CHECK:       cfg.cond_br
// CHECK:       %[[SUM:.*]] = arith.addi
// CHECK:       %[[SUM2:.*]] = arith.addi
// CHECK-NEXT:  arith.select %[[B]], %[[SUM2]], %
cfg.func @row(%out: !cfg.ptr<global>, %p: !cfg.ptr<global>, %q: !cfg.ptr<global>) attributes {kernel} {
  %id = cfg.local_id x
  %to = cfg.ptr_add %out, %id * 4 : !cfg.ptr<global>, i32
  %first = cfg.ptr_add %p, %id * 4 : !cfg.ptr<global>, i32
  %second = cfg.ptr_add %q, %id * 4 : !cfg.ptr<global>, i32
  %forty = arith.constant 40 : i32
  %a = arith.cmpi ult, %id, %forty : i32
  cfg.cond_br %a, ^one, ^between(%id : i32)
^one:
  %x = cfg.load %first {align = 4} : !cfg.ptr<global> -> i32
  %with_x = arith.addi %id, %x : i32
  cfg.br ^between(%with_x : i32)
^between(%sum: i32):
  %nine = arith.constant 9 : i32
  %b = arith.cmpi ugt, %id, %nine : i32
  cfg.cond_br %b, ^two, ^end(%sum : i32)
^two:
  %y = cfg.load %second {align = 4} : !cfg.ptr<global> -> i32
  %with_y = arith.addi %sum, %y : i32
  cfg.br ^end(%with_y : i32)
^end(%result: i32):
  cfg.store %result, %to {align = 4} : i32, !cfg.ptr<global>
  cfg.return
}

// REMARK-DAG: flattening.mlir:[[@LINE+8]]:3: remark: merge-cfg: not flattened: selects and guards would cost as much
// CHECK-LABEL: @wide_result
// CHECK:       cfg.cond_br
cfg.func @wide_result(%out: !cfg.ptr<global>, %n: i32) attributes {kernel} {
  %id = cfg.local_id x
  %to = cfg.ptr_add %out, %id * 8 : !cfg.ptr<global>, i32
  %x = cfg.load %to {align = 8} : !cfg.ptr<global> -> f64
  %a = arith.cmpi ult, %id, %n : i32
  cfg.cond_br %a, ^arm, ^end(%x : f64)
^arm:
  %square = arith.mulf %x, %x : f64
  cfg.br ^end(%square : f64)
^end(%result: f64):
  cfg.store %result, %to {align = 8} : f64, !cfg.ptr<global>
  cfg.return
}

// REMARK-DAG: flattening.mlir:[[@LINE+9]]:3: remark: merge-cfg: not flattened: it would add to the vector unit's work
// CHECK-LABEL: @vector_bound
// CHECK:       cfg.cond_br
cfg.func @vector_bound(%out: !cfg.ptr<global>, %n: i32) attributes {kernel} {
  %id = cfg.local_id x
  %to = cfg.ptr_add %out, %id * 4 : !cfg.ptr<global>, i32
  %real = arith.uitofp %id : i32 to f32
  %x = math.sqrt %real : f32
  %a = arith.cmpi ult, %id, %n : i32
  cfg.cond_br %a, ^arm, ^end(%x : f32)
^arm:
  %square = arith.mulf %x, %x : f32
  cfg.br ^end(%square : f32)
^end(%result: f32):
  cfg.store %result, %to {align = 4} : f32, !cfg.ptr<global>
  cfg.return
}

// The root takes longer than the branch past it.
// REMARK-DAG: flattening.mlir:[[@LINE+8]]:3: remark: merge-cfg: not flattened: a wave that skips the arms would lose too much
// CHECK-LABEL: @skipped
// CHECK:       cfg.cond_br
cfg.func @skipped(%out: !cfg.ptr<global>, %n: i32) attributes {kernel} {
  %id = cfg.local_id x
  %to = cfg.ptr_add %out, %id * 4 : !cfg.ptr<global>, i32
  %x = arith.uitofp %id : i32 to f32
  %a = arith.cmpi ult, %id, %n : i32
  cfg.cond_br %a, ^arm, ^end(%x : f32)
^arm:
  %root = math.sqrt %x : f32
  cfg.br ^end(%root : f32)
^end(%result: f32):
  cfg.store %result, %to {align = 4} : f32, !cfg.ptr<global>
  cfg.return
}

// A wave operation sees which lanes run it.
// CHECK-LABEL: @wave_operation
// CHECK:       cfg.cond_br
// CHECK:       cfg.first_lane
cfg.func @wave_operation(%out: !cfg.ptr<global>) attributes {kernel} {
  %id = cfg.local_id x
  %to = cfg.ptr_add %out, %id * 4 : !cfg.ptr<global>, i32
  %nine = arith.constant 9 : i32
  %a = arith.cmpi ugt, %id, %nine : i32
  cfg.cond_br %a, ^arm, ^end(%id : i32)
^arm:
  %first = cfg.first_lane %id : i32
  cfg.br ^end(%first : i32)
^end(%result: i32):
  cfg.store %result, %to {align = 4} : i32, !cfg.ptr<global>
  cfg.return
}
