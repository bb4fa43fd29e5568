// A later block's argument is not the function's argument of the same number, and may be any buffer.
// RUN: waveloom run %s --launch %S/block-argument-aliases.launch.json --on interpreter
// RUN: waveloom run %s --launch %S/block-argument-aliases.launch.json
module attributes {gpu.container_module} {
gpu.module @m {
gpu.func @k(%u: memref<32xi32> {llvm.noalias}, %a: memref<32xi32>, %b: memref<32xi32>, %c: i32) kernel {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %z = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %p = arith.cmpi eq, %c, %z : i32
  cf.cond_br %p, ^l, ^r
^l:
  memref.store %one, %u[%c0] : memref<32xi32>
  cf.br ^work(%a : memref<32xi32>)
^r:
  cf.br ^work(%b : memref<32xi32>)
^work(%m: memref<32xi32>):
  scf.for %j = %c0 to %c16 step %c1 {
    %v = memref.load %a[%j] : memref<32xi32>
    %w = arith.addi %v, %one : i32
    %n = arith.addi %j, %c1 : index
    memref.store %w, %m[%n] : memref<32xi32>
  }
  gpu.return
}
}
}
