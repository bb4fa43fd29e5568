// The text of an unregistered type may hold a word that looks like an alias and is none. No printed alias takes its name.
// RUN: waveloom opt %s --allow-unregistered-dialect --split-input-file -o %t.mlir
// RUN: FileCheck %s < %t.mlir
// RUN: waveloom opt %t.mlir --allow-unregistered-dialect --split-input-file | diff - %t.mlir

// CHECK: #map1 = affine_map<(d0) -> (d0)>
// CHECK: {a = #map1, b = !other.type<#map>}
"other.op"() {a = affine_map<(i) -> (i)>, b = !other.type<#map>} : () -> ()

// -----

// CHECK: #map = affine_map<(d0) -> (d0)>
"other.op"() {a = affine_map<(i) -> (i)>} : () -> ()
