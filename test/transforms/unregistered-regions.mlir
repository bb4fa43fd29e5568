// RUN: waveloom opt %s --allow-unregistered-dialect --convert-scf-to-cf --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | FileCheck %s

// A conversion keeps the blocks that only an unknown op may enter, takes a use before its definition there, and keeps the
// places of arguments.
// CHECK: func.func @opaque(%{{.*}}: i1 loc("flag"))
// CHECK: "test.first"
// CHECK: "test.second"
// CHECK: %[[LATE:.*]] = "test.define"
// CHECK: "test.use"(%[[LATE]])
// CHECK: cf.cond_br
func.func @opaque(%flag: i1 loc("flag")) {
  "test.cases"() ({
    "test.first"() : () -> ()
  ^second:
    "test.second"() : () -> ()
  }) : () -> ()
  "test.graph"() ({
    "test.use"(%late) : (i32) -> ()
    %late = "test.define"() : () -> i32
  }) : () -> ()
  scf.if %flag {
    "test.effect"() : () -> ()
  }
  return
}
