// The canonical forms of the arith, cf and func dialects.
// RUN: irtool opt %s --pass canonicalize --validate | FileCheck %s

// CHECK-LABEL: @integers(
// CHECK-NEXT: %[[FOUR:.*]] = arith.constant -4
// CHECK-NEXT: %0 = arith.subi %arg0, %[[FOUR]]
// CHECK-NEXT: return %0
func.func @integers(%x: i32, %y: i32) -> i32 {
  %one = arith.constant 1 : i32
  %five = arith.constant 5 : i32
  %0 = arith.muli %one, %x : i32
  %1 = arith.addi %y, %0 : i32
  %2 = arith.subi %1, %y : i32
  %3 = arith.xori %y, %y : i32
  %4 = arith.ori %2, %3 : i32
  %5 = arith.subi %4, %one : i32
  %6 = arith.addi %five, %5 : i32
  return %6 : i32
}

// CHECK-LABEL: @only_negative_zero_is_neutral(
// CHECK-NEXT: %cst = arith.constant 0.0
// CHECK-NEXT: %0 = arith.addf %arg0, %cst
// CHECK-NEXT: return %0
func.func @only_negative_zero_is_neutral(%x: f32) -> f32 {
  %zero = arith.constant 0.0 : f32
  %minus_zero = arith.constant -0.0 : f32
  %0 = arith.addf %x, %minus_zero : f32
  %1 = arith.addf %0, %zero : f32
  return %1 : f32
}

// CHECK-LABEL: @comparisons(
// CHECK: %0 = arith.cmpi ule, %arg0, %c1_i32
// CHECK-NEXT: return %0, %arg1
func.func @comparisons(%x: i32, %y: i32) -> (i1, i32) {
  %one = arith.constant 1 : i32
  %true = arith.constant true
  %0 = arith.cmpi ult, %one, %x : i32
  %1 = arith.xori %0, %true : i1
  %2 = arith.cmpi eq, %x, %y : i32
  %3 = arith.select %2, %x, %y : i32
  return %1, %3 : i1, i32
}

// CHECK-LABEL: @only_widening_is_undone(
// CHECK-NEXT: arith.trunci %arg0 : i32 to i8
// CHECK-NEXT: arith.extsi %0 : i8 to i32
func.func @only_widening_is_undone(%x: i32) -> i32 {
  %0 = arith.extsi %x : i32 to i64
  %1 = arith.trunci %0 : i64 to i32
  %2 = arith.trunci %1 : i32 to i8
  %3 = arith.extsi %2 : i8 to i32
  return %3 : i32
}

// CHECK-LABEL: @known_path(
// CHECK-NEXT: %0 = arith.negf %arg0
// CHECK-NEXT: return %0
// CHECK-NEXT: }
func.func @known_path(%x: f32) -> f32 {
  %true = arith.constant true
  cf.cond_br %true, ^negate, ^end(%x : f32)
^negate:
  %0 = arith.negf %x : f32
  cf.br ^end(%0 : f32)
^end(%y: f32):
  return %y : f32
}

// CHECK-LABEL: @empty_diamond(
// CHECK-NEXT: %0 = arith.select %arg0, %arg1, %arg2
// CHECK-NEXT: return %0
func.func @empty_diamond(%c: i1, %x: f32, %y: f32) -> f32 {
  cf.cond_br %c, ^left, ^right(%y : f32)
^left:
  cf.br ^end(%x : f32)
^right(%z: f32):
  cf.br ^end(%z : f32)
^end(%chosen: f32):
  return %chosen : f32
}

// CHECK-LABEL: @loop_stays(
// CHECK: cf.br ^bb1(%arg0
// CHECK: cf.cond_br %{{.*}}, ^bb1(%{{.*}}), ^bb2
func.func @loop_stays(%x: i32) -> i32 {
  %five = arith.constant 5 : i32
  cf.br ^loop(%x : i32)
^loop(%n: i32):
  %next = arith.addi %n, %five : i32
  %go = arith.cmpi sle, %next, %five : i32
  cf.cond_br %go, ^loop(%next : i32), ^end
^end:
  return %next : i32
}
