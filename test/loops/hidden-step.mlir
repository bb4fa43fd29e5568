// RUN: waveloom run %s --launch %S/Inputs/hidden-step.launch.json

// Both steps are 2, though only one is a constant. The second loop looks ahead, so they must not be fused.
kernel.func @k(%a: memref<?xi32> {cfg.noalias}, %out: memref<?xi32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c8 = arith.constant 8 : index
  %one = arith.constant 1 : i32
  %past = arith.addi %n, %c2 : index
  %thrice = arith.muli %n, %c3 : index
  %twice = arith.muli %n, %c2 : index
  %sum = arith.addi %past, %twice : index
  %two = arith.subi %sum, %thrice : index
  kernel.for %i = %c0 to %c8 step %c2 {
    %at = arith.addi %i, %c2 : index
    kernel.store %one, %a[%at] : memref<?xi32>
  }
  kernel.for %i = %c0 to %c8 step %two {
    %at = arith.muli %i, %c2 : index
    %x = kernel.load %a[%at] : memref<?xi32>
    kernel.store %x, %out[%i] : memref<?xi32>
  }
  kernel.return
}
