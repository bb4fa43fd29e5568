// Normalises each row of 64 features to a mean of 0 and a variance of 1, then scales and shifts it.
// One group takes one row, and each work-item keeps four features in a vector.
!rows = memref<?x64xf32>
!features = memref<64xf32, #kernel.constant>
!four = vector<4xf32>

kernel.func @layer_norm(%input: !rows, %gamma: !features, %beta: !features, %output: !rows)
    attributes {group_size = array<i32: 16, 1, 1>} {
  %c4 = arith.constant 4 : index
  %epsilon = arith.constant 1.0e-5 : f32
  %row = kernel.group_id x
  %me = kernel.local_id x
  %first = arith.muli %me, %c4 : index
  %x = kernel.load_vector %input[%row, %first] {align = 16} : !rows, !four

  %mean = kernel.call @mean(%x) : (!four) -> f32
  %means = kernel.pack %mean : !four
  %centred = arith.subf %x, %means : !four
  %squares = arith.mulf %centred, %centred : !four
  %variance = kernel.call @mean(%squares) : (!four) -> f32
  %padded = arith.addf %variance, %epsilon : f32
  %factor = math.rsqrt %padded : f32
  %factors = kernel.pack %factor : !four
  %normal = arith.mulf %centred, %factors : !four

  %scale = kernel.load_vector %gamma[%first] {align = 16} : !features, !four
  %shift = kernel.load_vector %beta[%first] {align = 16} : !features, !four
  %y = math.fma %normal, %scale, %shift : !four
  kernel.store_vector %y, %output[%row, %first] {align = 16} : !rows, !four
  kernel.return
}

// The group fits in one wave on every target, so no shared memory is needed.
kernel.func @mean(%own: !four) -> f32 attributes {device} {
  %one_64th = arith.constant 0.015625 : f32
  %own_sum = kernel.vector_reduce fadd %own : !four
  %sum = kernel.wave_reduce fadd %own_sum : f32
  %mean = arith.mulf %sum, %one_64th : f32
  kernel.return %mean : f32
}
