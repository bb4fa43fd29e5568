// A branch around a call is uniform only if that callee has a barrier, and not because another function has one.
// RUN: waveloom run %s --launch %S/call-under-branch.launch.json --on interpreter
// RUN: waveloom run %s --launch %S/call-under-branch.launch.json
module attributes {gpu.container_module} {
gpu.module @m {
func.func @wait() {
  gpu.barrier
  func.return
}
func.func @wait_indirectly() {
  func.call @wait() : () -> ()
  func.return
}
func.func @mark(%o: memref<4xi32>, %t: index) {
  %seven = arith.constant 7 : i32
  memref.store %seven, %o[%t] : memref<4xi32>
  func.return
}
gpu.func @k(%o: memref<4xi32>) kernel {
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %t = gpu.thread_id x
  %all = arith.cmpi ult, %t, %c4 : index
  scf.if %all {
    func.call @wait_indirectly() : () -> ()
  }
  %some = arith.cmpi ult, %t, %c2 : index
  scf.if %some {
    func.call @mark(%o, %t) : (memref<4xi32>, index) -> ()
  }
  gpu.return
}
}
}
