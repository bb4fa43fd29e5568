kernel.func @halves(%numbers: memref<?xi32>) {
  %i = kernel.local_id x
  %x = kernel.load %numbers[%i] : memref<?xi32>
  %number = tenths.from_int %x
  %half = tenths.halve %number
  %whole = tenths.whole %half
  kernel.store %whole, %numbers[%i] : memref<?xi32>
  kernel.return
}
