// MLIR reads both of our forms as it reads the source, and we read both of its forms as we read the source.
// REQUIRES: mlir-opt-22
// DEFINE: %{mlir} = mlir-opt-22 --allow-unregistered-dialect
// DEFINE: %{ours} = waveloom opt --allow-unregistered-dialect
// RUN: %{mlir} %s -o %t.mlir
// RUN: %{ours} %s | %{mlir} | sed 's/ fastmath<none>//' | diff - %t.mlir
// RUN: %{ours} %s --mlir-print-op-generic | %{mlir} | sed 's/ fastmath<none>//' | diff - %t.mlir
// RUN: %{ours} %s -o %t.ours
// RUN: %{ours} %t.mlir | diff - %t.ours
// RUN: %{mlir} %s --mlir-print-op-generic | %{ours} | diff - %t.ours
// RUN: %{mlir} %s --mlir-print-debuginfo | %{ours} | diff - %t.ours

"test.region"() ({
^entry(%i: i32, %f: f32):
  %0 = arith.constant 1 : i32
  %1 = arith.constant -1 : i64
  %2 = arith.constant true
  %3 = arith.constant 255 : i8
  %4 = arith.constant 7 : index
  %5 = arith.constant -3 : i128
  %6 = arith.constant 1.5 : f16
  %7 = arith.constant 0.1 : f32
  %8 = arith.constant 0x7FF0000000000000 : f64
  %9 = arith.constant 4.9406564584124654E-324 : f64
  %10 = arith.constant 3.40282347E+38 : f32
  %11 = arith.constant dense<[1, -2, 3, 4]> : vector<4xi32>
  %12 = arith.constant dense<2.0> : vector<4xf32>
  %13 = arith.addi %i, %i overflow<nsw, nuw> : i32
  %14 = arith.subi %i, %i overflow<nuw> {note = "kept"} : i32
  %15 = arith.muli %11, %11 : vector<4xi32>
  %16 = arith.shli %i, %0 : i32
  %17 = arith.shrui %i, %0 : i32
  %18 = arith.shrsi %i, %0 : i32
  %19 = arith.divui %i, %0 : i32
  %20 = arith.divsi %i, %0 : i32
  %21 = arith.remui %i, %0 : i32
  %22 = arith.remsi %i, %0 : i32
  %23 = arith.andi %i, %0 : i32
  %24 = arith.ori %i, %0 : i32
  %25 = arith.xori %i, %0 : i32
  %26 = arith.minsi %i, %0 : i32
  %27 = arith.maxsi %i, %0 : i32
  %28 = arith.minui %i, %0 : i32
  %29 = arith.maxui %i, %0 : i32
  %30 = arith.addf %f, %f fastmath<fast> : f32
  %31 = arith.subf %f, %f fastmath<nnan,contract> : f32
  %32 = arith.mulf %f, %7 : f32
  %33 = arith.divf %f, %7 : f32
  %34 = arith.remf %f, %7 : f32
  %35 = arith.minnumf %f, %7 : f32
  %36 = arith.maxnumf %f, %7 : f32
  %37 = arith.minimumf %f, %7 : f32
  %38 = arith.maximumf %f, %7 : f32
  %39 = arith.negf %f fastmath<nsz> : f32
  %40 = arith.cmpi sge, %i, %0 : i32
  %41 = arith.cmpf false, %f, %f : f32
  %42 = arith.cmpf une, %12, %12 fastmath<ninf> : vector<4xf32>
  %43 = arith.select %2, %f, %7 : f32
  %44 = arith.select %2, %11, %11 : vector<4xi32>
  %45 = arith.select %42, %11, %11 : vector<4xi1>, vector<4xi32>
  %46 = arith.extui %i : i32 to i64
  %47 = arith.extsi %i : i32 to i64
  %48 = arith.trunci %i : i32 to i8
  %49 = arith.trunci %i overflow<nsw> : i32 to i8
  %50 = arith.extf %f : f32 to f64
  %51 = arith.truncf %f fastmath<contract> : f32 to bf16
  %52 = arith.uitofp %i : i32 to f32
  %53 = arith.sitofp %i : i32 to f64
  %54 = arith.fptoui %f : f32 to i32
  %55 = arith.fptosi %f : f32 to i16
  %56 = arith.index_cast %i : i32 to index
  %57 = arith.index_castui %4 : index to i32
  %58 = arith.bitcast %f : f32 to i32
  %59 = math.absf %f : f32
  %60 = math.sqrt %f : f32
  %61 = math.rsqrt %f : f32
  %62 = math.floor %f : f32
  %63 = math.ceil %f : f32
  %64 = math.trunc %f : f32
  %65 = math.round %f : f32
  %66 = math.roundeven %f : f32
  %67 = math.exp %f : f32
  %68 = math.exp2 %f : f32
  %69 = math.log %f : f32
  %70 = math.log2 %f : f32
  %71 = math.log10 %f : f32
  %72 = math.sin %f : f32
  %73 = math.cos %f fastmath<afn> : f32
  %74 = math.copysign %f, %7 : f32
  %75 = math.fma %f, %f, %7 : f32
  %76 = math.absi %i : i32
  %77 = math.ctlz %i : i32
  %78 = math.cttz %i : i32
  %79 = math.ctpop %i : i32
}) : () -> ()
