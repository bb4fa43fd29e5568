// One linalg function for each kernel. prepare.py gives the types !a, !b, !c and !row, static or dynamic.

func.func @matmul(%a: !a, %b: !b, %c: !c) {
  linalg.matmul ins(%a, %b : !a, !b) outs(%c : !c)
  return
}

func.func @matmul_transposed(%a: !a, %b: !b, %c: !c) {
  linalg.matmul
      indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (j, k)>, affine_map<(i, j, k) -> (i, j)>]
      ins(%a, %b : !a, !b) outs(%c : !c)
  return
}

func.func @batch_matmul(%a: !a, %b: !b, %c: !c) {
  linalg.batch_matmul ins(%a, %b : !a, !b) outs(%c : !c)
  return
}

func.func @matvec(%a: !a, %b: !b, %c: !c) {
  linalg.matvec ins(%a, %b : !a, !b) outs(%c : !c)
  return
}

func.func @conv(%a: !a, %b: !b, %c: !c) {
  linalg.conv_2d ins(%a, %b : !a, !b) outs(%c : !c)
  return
}

func.func @conv_channels(%a: !a, %b: !b, %c: !c) {
  linalg.conv_1d_nwc_wcf ins(%a, %b : !a, !b) outs(%c : !c)
  return
}

func.func @pool(%a: !a, %b: !b, %c: !c) {
  linalg.pooling_nwc_max {strides = dense<2> : vector<1xi64>, dilations = dense<1> : vector<1xi64>}
      ins(%a, %b : !a, !b) outs(%c : !c)
  return
}

func.func @row_sums(%a: !a, %b: !b) {
  linalg.reduce { arith.addf } ins(%a : !a) outs(%b : !b) dimensions = [1]
  return
}

func.func @column_maxima(%a: !a, %b: !b) {
  linalg.generic {
    indexing_maps = [affine_map<(j, i) -> (i, j)>, affine_map<(j, i) -> (j)>], iterator_types = ["parallel", "reduction"]
  } ins(%a : !a) outs(%b : !b) {
  ^bb0(%x: f32, %most: f32):
    %greater = arith.maxnumf %x, %most : f32
    linalg.yield %greater : f32
  }
  return
}

func.func @transpose(%a: !a, %b: !b) {
  linalg.transpose ins(%a : !a) outs(%b : !b) permutation = [1, 0]
  return
}

func.func @add(%a: !a, %b: !b, %c: !c) {
  linalg.add ins(%a, %b : !a, !b) outs(%c : !c)
  return
}

func.func @bias_gelu(%a: !a, %b: !b, %c: !c) {
  linalg.generic {
    indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i, j)>],
    iterator_types = ["parallel", "parallel"]
  } ins(%a, %b : !a, !b) outs(%c : !c) {
  ^bb0(%input: f32, %bias: f32, %unused: f32):
    %half = arith.constant 0.5 : f32
    %root = arith.constant 0.70710678 : f32
    %x = arith.addf %input, %bias : f32
    %scaled = arith.mulf %x, %root : f32
    %erf = math.erf %scaled : f32
    %share = math.fma %erf, %half, %half : f32
    %result = arith.mulf %x, %share : f32
    linalg.yield %result : f32
  }
  return
}

func.func @tanh(%a: !a, %b: !b) {
  linalg.tanh ins(%a : !a) outs(%b : !b)
  return
}

// The four steps of a softmax, fused by rows. %b and %c hold each row's maximum and sum.
func.func @softmax(%a: !a, %b: !b, %c: !c) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = memref.dim %a, %c0 : !a
  scf.parallel (%i) = (%c0) to (%rows) step (%c1) {
    %first = arith.constant 1 : index
    %columns = memref.dim %a, %first : !a
    %row = memref.subview %a[%i, 0] [1, COLUMNS] [1, 1] : !a to !row
    %most = memref.subview %b[%i] [1] [1] : !b to memref<f32, strided<[], offset: ?>>
    %sum = memref.subview %c[%i] [1] [1] : !c to memref<f32, strided<[], offset: ?>>
    linalg.reduce { arith.maxnumf } ins(%row : !row) outs(%most : memref<f32, strided<[], offset: ?>>) dimensions = [0]
    linalg.generic {indexing_maps = [affine_map<(j) -> ()>, affine_map<(j) -> (j)>], iterator_types = ["parallel"]}
        ins(%most : memref<f32, strided<[], offset: ?>>) outs(%row : !row) {
    ^bb0(%m: f32, %x: f32):
      %shifted = arith.subf %x, %m : f32
      %e = math.exp %shifted : f32
      linalg.yield %e : f32
    }
    linalg.reduce { arith.addf } ins(%row : !row) outs(%sum : memref<f32, strided<[], offset: ?>>) dimensions = [0]
    linalg.generic {indexing_maps = [affine_map<(j) -> ()>, affine_map<(j) -> (j)>], iterator_types = ["parallel"]}
        ins(%sum : memref<f32, strided<[], offset: ?>>) outs(%row : !row) {
    ^bb0(%s: f32, %e: f32):
      %share = arith.divf %e, %s : f32
      linalg.yield %share : f32
    }
  }
  return
}
