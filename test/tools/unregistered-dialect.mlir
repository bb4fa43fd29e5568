// The error for a dialect that is not registered names the options that help.
// RUN: not waveloom compile %s --emit asm 2>&1 | FileCheck %s --check-prefixes=CHECK,COMPILE
// RUN: not waveloom opt %s 2>&1 | FileCheck %s --check-prefixes=CHECK,OPT
// CHECK: error: the dialect 'toy' is not registered
// CHECK: note: --rules loads a dialect from a .loom file, and
// COMPILE-SAME: --lower-with names the passes that lower it
// OPT-SAME: --allow-unregistered-dialect accepts any in generic form

// RUN: echo '"cfg.nop"() : () -> ()' | not waveloom opt 2>&1 | FileCheck %s --check-prefix=OTHER --implicit-check-not=note:
// OTHER: error: the dialect 'cfg' has no op 'nop'

cfg.func @k() attributes {kernel} {
  "toy.nop"() : () -> ()
  cfg.return
}
