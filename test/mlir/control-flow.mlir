// MLIR reads both of our forms as it reads the source, and we read both of its forms as we read the source.
// REQUIRES: mlir-opt-22
// DEFINE: %{mlir} = mlir-opt-22 --allow-unregistered-dialect
// DEFINE: %{ours} = waveloom opt --allow-unregistered-dialect
// RUN: %{mlir} %s --mlir-print-op-generic -o %t.generic
// RUN: %{ours} %s -o %t.ours
// RUN: %{mlir} %t.ours --mlir-print-op-generic | diff - %t.generic
// RUN: %{ours} %t.generic --mlir-print-op-generic | %{mlir} --mlir-print-op-generic | diff - %t.generic
// RUN: %{mlir} %s -o %t.theirs
// RUN: %{ours} %t.theirs | diff - %t.ours
// RUN: %{ours} %t.generic | diff - %t.ours
// But for the names of values, the custom forms are the same text.
// DEFINE: %{unnamed} = sed -E -e 's/%%[A-Za-z0-9_-]+(#[0-9]+|:[0-9]+)?/V/g' -e 's/^( *)[V, ]+ = /\1/' -e 's| *//.*||' -e 's/ +/ /g' -e 's/ $//' -e '/^$/d'
// RUN: %{unnamed} %t.ours > %t.unnamed
// RUN: %{unnamed} %t.theirs | diff - %t.unnamed

func.func private @declared(i32 {test.a}, f32) -> (i32 {test.b = 1 : i8}, f32)

func.func @calls(%a: i32, %b: f32) -> i32 attributes {no_inline} {
  %r:2 = call @declared(%a, %b) : (i32, f32) -> (i32, f32)
  %f = constant @declared : (i32, f32) -> (i32, f32)
  %s:2 = call_indirect %f(%r#0, %r#1) : (i32, f32) -> (i32, f32)
  %p = ub.poison : vector<2xi8>
  %c:2 = builtin.unrealized_conversion_cast %s#0, %p : i32, vector<2xi8> to i1, index {test.note}
  return %s#0 : i32
}

func.func @branches(%c: i1, %a: i32, %b: f32) {
  cf.assert %c, "it \22must\22 hold"
  cf.cond_br %c weights([3, 5]), ^one(%a : i32), ^two(%a, %b : i32, f32)
^one(%x: i32):
  cf.switch %x : i32, [
    default: ^end,
    7: ^two(%x, %b : i32, f32),
    9: ^one(%a : i32)
  ]
^two(%y: i32, %z: f32):
  cf.br ^end
^end:
  ub.unreachable
}

func.func @loops(%lo: index, %hi: index, %step: index, %n: i32, %x: f32, %c: i1, %t: tensor<4xf32>) {
  %sum = scf.for %i = %lo to %hi step %step iter_args(%acc = %x) -> (f32) {
    %r = scf.if %c -> (f32) {
      scf.yield %acc : f32
    } else {
      scf.yield %x : f32
    }
    scf.yield %r : f32
  } {test.note}
  scf.for unsigned %i = %n to %n step %n : i32 {
    scf.if %c {
      %ignored = func.call @calls(%i, %x) : (i32, f32) -> i32
    }
  }
  %w = scf.while (%v = %n) : (i32) -> f32 {
    scf.condition(%c) %x : f32
  } do {
  ^bb0(%u: f32):
    scf.yield %n : i32
  } attributes {test.note}
  %p = scf.parallel (%i, %j) = (%lo, %lo) to (%hi, %hi) step (%step, %step) init (%x) -> f32 {
    scf.reduce(%sum : f32) {
    ^bb0(%l: f32, %r: f32):
      scf.reduce.return %l : f32
    }
  }
  scf.parallel (%i) = (%lo) to (%hi) step (%step) {
  }
  scf.forall (%i, %j) in (%hi, 4) {
  } {mapping = [#gpu.thread<y>, #gpu.thread<x>]}
  %f = scf.forall (%i) = (1) to (%hi) step (2) shared_outs(%o = %t) -> (tensor<4xf32>) {
    scf.forall.in_parallel {
    }
  }
  %s = scf.index_switch %lo -> i32
  case -2 {
    scf.yield %n : i32
  }
  default {
    scf.yield %n : i32
  }
  %e = scf.execute_region -> i32 no_inline {
    cf.br ^next
  ^next:
    scf.yield %s : i32
  }
  return
}
