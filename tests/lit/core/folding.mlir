// What canonicalize does for every dialect: it folds, hoists constants and erases dead ops.
// RUN: irtool opt %s --pass-pipeline='builtin.module(func.func(canonicalize))' --validate | FileCheck %s

// CHECK-LABEL: @folds_hoists_and_erases
// CHECK-NEXT: %[[C:.*]] = "tf.Const"() <{value = dense<[5.000000e-01, 2.500000e-01]>
// CHECK-NEXT: "tf.Exp"
// CHECK-NEXT: "tf.Mul"(%{{.*}}, %[[C]])
// CHECK-NEXT: return
func.func @folds_hoists_and_erases(%x: tensor<2xf32>) -> tensor<2xf32> {
  %e = "tf.Exp"(%x) : (tensor<2xf32>) -> tensor<2xf32>
  %dead = "tf.Log"(%x) : (tensor<2xf32>) -> tensor<2xf32>
  %c = "tf.Const"() {value = dense<[4.0, 16.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %r = "tf.Rsqrt"(%c) : (tensor<2xf32>) -> tensor<2xf32>
  %y = "tf.Mul"(%e, %r) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// CHECK-LABEL: @a_splat_stays_one
// CHECK-NEXT: dense<-3> : tensor<1000x1000xi32>
func.func @a_splat_stays_one() -> tensor<1000x1000xi32> {
  %c = "tf.Const"() {value = dense<3> : tensor<1000x1000xi32>} : () -> tensor<1000x1000xi32>
  %y = "tf.Neg"(%c) : (tensor<1000x1000xi32>) -> tensor<1000x1000xi32>
  return %y : tensor<1000x1000xi32>
}

// CHECK-LABEL: @builds_nothing_huge
// CHECK: "tf.Range"
func.func @builds_nothing_huge() -> tensor<1000000xi32> {
  %one = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %end = "tf.Const"() {value = dense<1000001> : tensor<i32>} : () -> tensor<i32>
  %y = "tf.Range"(%one, %end, %one) : (tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<1000000xi32>
  return %y : tensor<1000000xi32>
}

// CHECK-LABEL: @keeps_side_effects
// CHECK: "tf.AssignVariableOp"
// CHECK: "my.unknown"
func.func @keeps_side_effects(%v: tensor<!tf_type.resource<tensor<f32>>>, %x: tensor<f32>) {
  "tf.AssignVariableOp"(%v, %x) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
  %unused = "my.unknown"(%x) : (tensor<f32>) -> tensor<f32>
  return
}

// CHECK-LABEL: @rounds_once
// CHECK-NEXT: dense<[2.71828175, 7.3890562]>
func.func @rounds_once() -> tensor<2xf32> {
  %c = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %e = "tfl.exp"(%c) : (tensor<2xf32>) -> tensor<2xf32>
  return %e : tensor<2xf32>
}

// A narrow integer has only its own bits, and as a signed number true is -1.
// CHECK-LABEL: @narrow_integers
// CHECK-DAG: %[[NO:.*]] = arith.constant false
// CHECK-DAG: %[[YES:.*]] = arith.constant true
// CHECK-DAG: %[[HALF:.*]] = arith.constant 7 : i4
// CHECK-DAG: %[[UP:.*]] = arith.constant -8 : i4
// CHECK-DAG: %[[WIDE:.*]] = arith.constant 15 : i8
// CHECK: return %[[NO]], %[[YES]], %[[HALF]], %[[UP]], %[[WIDE]]
func.func @narrow_integers() -> (i1, i1, i4, i4, i8) {
  %yes = arith.constant true
  %no = arith.constant false
  %all = arith.constant -1 : i4
  %two = arith.constant 2 : i4
  %sum = arith.addi %yes, %yes : i1
  %less = arith.cmpi slt, %yes, %no : i1
  %half = arith.divui %all, %two : i4
  %up = arith.ceildivui %all, %two : i4
  %wide = arith.extui %all : i4 to i8
  return %sum, %less, %half, %up, %wide : i1, i1, i4, i4, i8
}
