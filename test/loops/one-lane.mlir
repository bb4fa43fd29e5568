// RUN: waveloom run %s --launch %S/Inputs/one-lane.launch.json

// Unrolling does not take vectors of one lane for scalars.
kernel.func @k(%a: memref<4xi32> {cfg.noalias}, %b: memref<4xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  kernel.for %i = %c0 to %c4 step %c1 {
    %x = kernel.load_vector %a[%i] : memref<4xi32>, vector<1xi32>
    kernel.store_vector %x, %b[%i] : memref<4xi32>, vector<1xi32>
  }
  kernel.return
}
