// RUN: waveloom opt %s -symbol-dce -allow-unregistered-dialect | FileCheck %s --implicit-check-not=@dead

// CHECK: func.func private @called
func.func private @called()
// CHECK: func.func private @in_attribute
func.func private @in_attribute()

func.func private @dead_even() {
  call @dead_odd() : () -> ()
  return
}
func.func private @dead_odd() {
  call @dead_even() : () -> ()
  return
}

// CHECK: func.func @root
func.func @root() attributes {uses = [{inner = @in_attribute}, @library::@from_outside]} {
  call @called() : () -> ()
  return
}

// CHECK: module @library
// CHECK-NEXT: func.func nested @from_outside
module @library {
  func.func nested @from_outside()
  func.func private @dead_inside()
}
