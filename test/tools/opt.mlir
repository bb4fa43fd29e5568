// RUN: not waveloom opt %s --split-input-file 2> %t.errors | FileCheck %s
// RUN: FileCheck %s --check-prefix ERRORS < %t.errors

// A failure leaves an output file as it was.
// RUN: echo before > %t.out
// RUN: not waveloom opt %s --split-input-file -o %t.out
// RUN: FileCheck %s --check-prefix KEPT < %t.out
// KEPT: before

// RUN: not waveloom opt %s --split-input-file --verify-diagnostics 2>&1 | FileCheck %s --check-prefix VERIFY

// RUN: waveloom opt %{traps}/early-return.ll -o /dev/null --timing --mlir-print-ir-after-all \
// RUN:   --pass-pipeline 'builtin.module(cfg.func(dce))' 2>&1 | FileCheck %s --check-prefix DUMP
// DUMP:      IR Dump After dce
// DUMP-NEXT: cfg.func
// DUMP:      ms {{.*}}% dce
// DUMP:      ms 100.0% total

// CHECK: cfg.func @first()
cfg.func @first()

// -----

// ERRORS: opt.mlir:[[#@LINE+2]]:1: error: unknown op 'oops'
// VERIFY: opt.mlir:[[#@LINE+1]]:1: error: unexpected error: unknown op 'oops'
oops

// -----

// CHECK: {{^// -----$}}
// CHECK: cfg.func @last()
// VERIFY: opt.mlir:[[#@LINE+1]]:4: error: expected error "something" was not produced
// expected-error @below {{something}}
cfg.func @last()
