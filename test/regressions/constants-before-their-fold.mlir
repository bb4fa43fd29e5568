// RUN: waveloom opt %s --canonicalize | FileCheck %s
// RUN: waveloom opt %s --canonicalize=top-down=false | FileCheck %s

// The outer op comes first in the text, so the rule that regroups constants sees three of them.

// CHECK-LABEL: @scalars
// CHECK-NEXT: %[[SUM:.*]] = arith.constant 7 : i32
// CHECK-NEXT: return %[[SUM]]
func.func @scalars() -> i32 {
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %four = arith.constant 4 : i32
  cf.br ^first
^second:
  %outer = arith.addi %inner, %four : i32
  return %outer : i32
^first:
  %inner = arith.addi %one, %two : i32
  cf.br ^second
}

// CHECK-LABEL: @vectors
// CHECK-NEXT: %[[SUM:.*]] = arith.constant dense<7> : vector<2xi32>
// CHECK-NEXT: return %[[SUM]]
func.func @vectors() -> vector<2xi32> {
  %one = arith.constant dense<1> : vector<2xi32>
  %two = arith.constant dense<2> : vector<2xi32>
  %four = arith.constant dense<4> : vector<2xi32>
  cf.br ^first
^second:
  %outer = arith.addi %inner, %four : vector<2xi32>
  return %outer : vector<2xi32>
^first:
  %inner = arith.addi %one, %two : vector<2xi32>
  cf.br ^second
}
