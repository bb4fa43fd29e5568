// Vectors, bf16, narrow integers and the forms that `afn` allows. The results are those of Python's math module.
// RUN: waveloom run %s --launch %S/types.launch.json --verify-each
// RUN: waveloom run %s --launch %S/types.launch.json --target gfx906
// RUN: waveloom run %s --launch %S/types.launch.json --target sm_90
// RUN: %if ptxas %{ waveloom compile %s --target sm_90 -o %t.ptx && ptxas -arch=sm_90 %t.ptx -o %t.cubin %}

kernel.func @types(%in: memref<vector<2xf32>>, %n: i8, %out: memref<8xvector<2xf32>>) {
  %x = kernel.load %in[] : memref<vector<2xf32>>
  %short = arith.truncf %x : vector<2xf32> to vector<2xbf16>
  %long = arith.extf %x : vector<2xf32> to vector<2xf64>
  %half = arith.truncf %x : vector<2xf32> to vector<2xf16>
  %ns = kernel.pack %n : vector<2xi8>

  %tanh = math.tanh %short : vector<2xbf16>
  %0 = arith.extf %tanh : vector<2xbf16> to vector<2xf32>
  %sin, %cos = math.sincos %long : vector<2xf64>
  %angle = math.atan2 %sin, %cos : vector<2xf64>
  %1 = arith.truncf %angle : vector<2xf64> to vector<2xf32>
  %2 = math.tan %x fastmath<afn> : vector<2xf32>
  %3 = math.powf %x, %x fastmath<afn> : vector<2xf32>
  %power = math.fpowi %half, %ns : vector<2xf16>, vector<2xi8>
  %4 = arith.extf %power : vector<2xf16> to vector<2xf32>
  %integer = math.ipowi %ns, %ns : vector<2xi8>
  %5 = arith.sitofp %integer : vector<2xi8> to vector<2xf32>
  %logarithm = math.atanh %half : vector<2xf16>
  %is_finite = math.isfinite %logarithm : vector<2xf16>
  %6 = arith.uitofp %is_finite : vector<2xi1> to vector<2xf32>
  %quotient = arith.floordivsi %integer, %ns : vector<2xi8>
  %7 = arith.sitofp %quotient : vector<2xi8> to vector<2xf32>

  %c0 = arith.constant 0 : index
  kernel.store %0, %out[%c0] : memref<8xvector<2xf32>>
  %c1 = arith.constant 1 : index
  kernel.store %1, %out[%c1] : memref<8xvector<2xf32>>
  %c2 = arith.constant 2 : index
  kernel.store %2, %out[%c2] : memref<8xvector<2xf32>>
  %c3 = arith.constant 3 : index
  kernel.store %3, %out[%c3] : memref<8xvector<2xf32>>
  %c4 = arith.constant 4 : index
  kernel.store %4, %out[%c4] : memref<8xvector<2xf32>>
  %c5 = arith.constant 5 : index
  kernel.store %5, %out[%c5] : memref<8xvector<2xf32>>
  %c6 = arith.constant 6 : index
  kernel.store %6, %out[%c6] : memref<8xvector<2xf32>>
  %c7 = arith.constant 7 : index
  kernel.store %7, %out[%c7] : memref<8xvector<2xf32>>
  kernel.return
}
