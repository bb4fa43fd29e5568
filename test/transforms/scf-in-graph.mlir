// In a graph a region may yield a value that is defined later, which blocks in order cannot.
// RUN: waveloom opt %s --allow-unregistered-dialect --convert-scf-to-cf --verify-diagnostics

func.func @f(%c: i1, %x: i32) {
  "other.graph"() ({
    %chosen = scf.if %c -> i32 {
      // expected-error @+1 {{it stands before one that it uses}}
      scf.yield %later : i32
    } else {
      scf.yield %x : i32
    }
    %later = "other.make"() : () -> i32
    "other.end"(%chosen) : (i32) -> ()
  }) : () -> ()
  return
}
