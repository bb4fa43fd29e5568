// RUN: waveloom opt %s -allow-unregistered-dialect -inline | FileCheck %s

func.func @number() -> i32 {
  %one = arith.constant 1 : i32
  return %one : i32
}

// The op may be a symbol table, and then the call goes to the inner function.
// CHECK-LABEL: func.func @shadowed
// CHECK:         %[[RESULT:.*]] = func.call @number()
// CHECK-NEXT:    "other.use"(%[[RESULT]])
func.func @shadowed() {
  "other.scope"() ({
    func.func @number() -> i32 {
      %two = arith.constant 2 : i32
      return %two : i32
    }
    %result = func.call @number() : () -> i32
    "other.use"(%result) : (i32) -> ()
  }) : () -> ()
  return
}
