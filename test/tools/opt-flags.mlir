// Passes are options, with one dash or two, and each is nested where it runs.
// RUN: waveloom opt %s -canonicalize --structurize="skip-uniform=0" -dce -dump-pass-pipeline -o /dev/null 2>&1 \
// RUN:   | FileCheck %s --check-prefix FLAGS
// FLAGS: builtin.module(canonicalize{{.*}},cfg.func(structurize{skip-uniform=false}),dce)
// RUN: waveloom opt -mlir-print-op-generic=true -verify-each=0 --mlir-disable-threading --verify-each %s \
// RUN:   -mlir-print-local-scope --verify-roundtrip -p 'any(dce)' | FileCheck %s --check-prefix GENERIC
// GENERIC: "cfg.return"

// RUN: not waveloom opt %s --canonicalise 2>&1 | FileCheck %s --check-prefix PASS
// PASS:      error: unknown option or pass '--canonicalise'; did you mean '--canonicalize'?
// PASS:      1 | --canonicalise
// PASS-NEXT:   | ^
// RUN: not waveloom opt %s -split-input-files 2>&1 | FileCheck %s --check-prefix OPTION
// OPTION: did you mean '--split-input-file'?
// RUN: not waveloom opt %s --regalloc=file=vectr 2>&1 | FileCheck %s --check-prefix CHOICE
// CHOICE: :1:15: error: the option 'file' must be {{.*}}; did you mean 'vector'?
// RUN: not waveloom opt %s --mlir-print-ir-after=dec 2>&1 | FileCheck %s --check-prefix NAME
// NAME: error: unknown pass 'dec'; did you mean 'dce'?
// RUN: not waveloom opt %s --dce --pass-pipeline 'builtin.module()' 2>&1 | FileCheck %s --check-prefix BOTH
// BOTH: error: '--dce' cannot be used with '--pass-pipeline'

// RUN: waveloom opt --show-dialects | FileCheck %s --check-prefix DIALECTS
// DIALECTS: Available Dialects: {{.*}}arith,builtin,
// RUN: waveloom opt --list-passes | FileCheck %s --check-prefix LIST
// LIST:      --structurize (on cfg.func)
// LIST:        skip-uniform=true (true or false)
// LIST:      Pipelines:
// LIST-NEXT: --amdgpu-pipeline

// DEFINE: %{dump} = waveloom opt %s -o /dev/null --pass-pipeline 'builtin.module(cfg.func(canonicalize,dce))'
// RUN: %{dump} --mlir-print-ir-before=dce 2>&1 | FileCheck %s --check-prefix BEFORE --implicit-check-not 'IR Dump'
// BEFORE:      IR Dump Before dce
// BEFORE-NEXT: @changes
// BEFORE:      IR Dump Before dce
// BEFORE-NEXT: @stays
// RUN: %{dump} --mlir-print-ir-after-all --mlir-print-ir-after-change --mlir-print-ir-module-scope 2>&1 \
// RUN:   | FileCheck %s --check-prefix CHANGE --implicit-check-not 'IR Dump'
// CHANGE:      IR Dump After canonicalize{{.*}} ('cfg.func' operation: @changes)
// CHANGE-NEXT: module
// CHANGE:      @stays
// RUN: not waveloom opt %s --dce --convert-cfg-to-dag --mlir-print-ir-after-failure 2>&1 \
// RUN:   | FileCheck %s --check-prefix FAILURE --implicit-check-not 'IR Dump'
// FAILURE:      IR Dump After convert-cfg-to-dag Failed
// FAILURE-NEXT: "cfg.func"

// Diagnostics can be matched by a regular expression.
// RUN: echo '// expected''-error-re @+1 {{unknown op {{.o+ps.}}}}' > %t.mlir
// RUN: echo oops >> %t.mlir
// RUN: waveloom opt %t.mlir --verify-diagnostics

cfg.func @changes(%x: i32) -> i32 {
  %zero = arith.subi %x, %x : i32
  cfg.return %zero : i32
}

cfg.func @stays() attributes {kernel} {
  cfg.call @stays() : () -> ()
  cfg.return
}
