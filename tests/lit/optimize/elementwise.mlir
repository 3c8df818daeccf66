// The algebra of arithmetic, selections and comparisons.
// RUN: irtool opt %s --pass tfl-optimize --validate | FileCheck %s --implicit-check-not='{{tfl[.][a-z_0-9]+"?[( ]%}}'

// CHECK-LABEL: @constants_gather(
// CHECK: dense<[1.100000e+01, 1.010000e+02]>
// CHECK: tfl.add
// CHECK-NEXT: return
func.func @constants_gather(%arg0: tensor<2xf32>) -> tensor<2xf32> {
  %cst = arith.constant dense<[10.0, 100.0]> : tensor<2xf32>
  %0 = tfl.add %arg0, %cst {fused_activation_function = "NONE"} : tensor<2xf32>
  %cst_0 = arith.constant dense<1.0> : tensor<f32>
  %1 = tfl.add(%0, %cst_0) <{fused_activation_function = "NONE"}> : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  return %1 : tensor<2xf32>
}

// CHECK-LABEL: @neutral_constant_leaves_its_activation(
// CHECK: tfl.relu6
// CHECK-NEXT: return
func.func @neutral_constant_leaves_its_activation(%arg0: tensor<2xf32>) -> tensor<2xf32> {
  %cst = arith.constant dense<0.0> : tensor<f32>
  %0 = tfl.add(%arg0, %cst) <{fused_activation_function = "RELU6"}> : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: @one_may_enlarge_an_unknown_size(
// CHECK: tfl.mul
// CHECK-NEXT: return
func.func @one_may_enlarge_an_unknown_size(%arg0: tensor<?xf32>) -> tensor<2xf32> {
  %cst = arith.constant dense<1.0> : tensor<2xf32>
  %0 = tfl.mul(%arg0, %cst) <{fused_activation_function = "NONE"}> : (tensor<?xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: @integer_division_stays(
// CHECK: tfl.div
// CHECK-NEXT: return
func.func @integer_division_stays(%arg0: tensor<4xi32>) -> tensor<4xi32> {
  %cst = arith.constant dense<2> : tensor<i32>
  %0 = tfl.div(%arg0, %cst) <{fused_activation_function = "NONE"}> : (tensor<4xi32>, tensor<i32>) -> tensor<4xi32>
  return %0 : tensor<4xi32>
}

// CHECK-LABEL: @computed_zero(
// CHECK: tfl.neg
// CHECK-NEXT: return
func.func @computed_zero(%arg0: tensor<?xf32>) -> tensor<?xf32> {
  %0 = "tfl.zeros_like"(%arg0) : (tensor<?xf32>) -> tensor<?xf32>
  %1 = tfl.sub %0, %arg0 {fused_activation_function = "NONE"} : tensor<?xf32>
  return %1 : tensor<?xf32>
}

// CHECK-LABEL: @square(
// CHECK: tfl.mul
// CHECK-NEXT: return
func.func @square(%arg0: tensor<2xf32>) -> tensor<2xf32> {
  %cst = arith.constant dense<2.0> : tensor<f32>
  %0 = tfl.pow(%arg0, %cst) : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: @implicit_broadcast(
// CHECK: tfl.sub
// CHECK-NEXT: return
func.func @implicit_broadcast(%arg0: tensor<2x1xf32>, %arg1: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %cst = arith.constant dense<[1, 3]> : tensor<2xi32>
  %0 = "tfl.tile"(%arg0, %cst) : (tensor<2x1xf32>, tensor<2xi32>) -> tensor<2x3xf32>
  %1 = tfl.sub %0, %arg1 {fused_activation_function = "NONE"} : tensor<2x3xf32>
  return %1 : tensor<2x3xf32>
}

// CHECK-LABEL: @real_repetition_stays(
// CHECK: tfl.tile
// CHECK-NEXT: tfl.sub
// CHECK-NEXT: return
func.func @real_repetition_stays(%arg0: tensor<2x2xf32>, %arg1: tensor<2x4xf32>) -> tensor<2x4xf32> {
  %cst = arith.constant dense<[1, 2]> : tensor<2xi32>
  %0 = "tfl.tile"(%arg0, %cst) : (tensor<2x2xf32>, tensor<2xi32>) -> tensor<2x4xf32>
  %1 = tfl.sub %0, %arg1 {fused_activation_function = "NONE"} : tensor<2x4xf32>
  return %1 : tensor<2x4xf32>
}

// CHECK-LABEL: @leading_ones(
// CHECK: tfl.mul
// CHECK-NEXT: return
func.func @leading_ones(%arg0: tensor<3xf32>, %arg1: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %cst = arith.constant dense<[1, 3]> : tensor<2xi32>
  %0 = "tfl.reshape"(%arg0, %cst) : (tensor<3xf32>, tensor<2xi32>) -> tensor<1x3xf32>
  %1 = tfl.mul(%0, %arg1) <{fused_activation_function = "NONE"}> : (tensor<1x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return %1 : tensor<2x3xf32>
}

// CHECK-LABEL: @trailing_ones_stay(
// CHECK: tfl.reshape
// CHECK-NEXT: tfl.mul
// CHECK-NEXT: return
func.func @trailing_ones_stay(%arg0: tensor<3xf32>, %arg1: tensor<3x3xf32>) -> tensor<3x3xf32> {
  %cst = arith.constant dense<[3, 1]> : tensor<2xi32>
  %0 = "tfl.reshape"(%arg0, %cst) : (tensor<3xf32>, tensor<2xi32>) -> tensor<3x1xf32>
  %1 = tfl.mul(%0, %arg1) <{fused_activation_function = "NONE"}> : (tensor<3x1xf32>, tensor<3x3xf32>) -> tensor<3x3xf32>
  return %1 : tensor<3x3xf32>
}

// CHECK-LABEL: @negated_condition(
// CHECK: tfl.select{{.*}}%arg0, %arg2, %arg1
// CHECK-NEXT: return
func.func @negated_condition(%arg0: tensor<4xi1>, %arg1: tensor<4xf32>, %arg2: tensor<4xf32>) -> tensor<4xf32> {
  %0 = "tfl.logical_not"(%arg0) : (tensor<4xi1>) -> tensor<4xi1>
  %1 = "tfl.select"(%0, %arg1, %arg2) : (tensor<4xi1>, tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: @known_condition(
// CHECK-NEXT: return %arg1 :
func.func @known_condition(%arg0: tensor<4xf32>, %arg1: tensor<4xf32>) -> tensor<4xf32> {
  %cst = arith.constant dense<false> : tensor<i1>
  %0 = "tfl.select_v2"(%cst, %arg0, %arg1) : (tensor<i1>, tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: @known_condition_that_broadcasts_stays(
// CHECK: tfl.select_v2
// CHECK-NEXT: return
func.func @known_condition_that_broadcasts_stays(%arg0: tensor<4xf32>, %arg1: tensor<1xf32>) -> tensor<4xf32> {
  %cst = arith.constant dense<false> : tensor<i1>
  %0 = "tfl.select_v2"(%cst, %arg0, %arg1) : (tensor<i1>, tensor<4xf32>, tensor<1xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: @selected_booleans(
// CHECK: tfl.logical_not
// CHECK-NEXT: return
func.func @selected_booleans(%arg0: tensor<4xi1>) -> tensor<4xi1> {
  %cst = arith.constant dense<false> : tensor<i1>
  %cst_0 = arith.constant dense<true> : tensor<i1>
  %0 = "tfl.select_v2"(%arg0, %cst, %cst_0) : (tensor<4xi1>, tensor<i1>, tensor<i1>) -> tensor<4xi1>
  return %0 : tensor<4xi1>
}

// CHECK-LABEL: @neutral_truth(
// CHECK-NEXT: return %arg0 :
func.func @neutral_truth(%arg0: tensor<4xi1>) -> tensor<4xi1> {
  %cst = arith.constant dense<true> : tensor<i1>
  %0 = tfl.logical_and(%cst, %arg0) : (tensor<i1>, tensor<4xi1>) -> tensor<4xi1>
  return %0 : tensor<4xi1>
}

// CHECK-LABEL: @compared_boolean(
// CHECK: tfl.logical_not
// CHECK-NEXT: return
func.func @compared_boolean(%arg0: tensor<4xi1>) -> tensor<4xi1> {
  %0 = "tfl.cast"(%arg0) : (tensor<4xi1>) -> tensor<4xi32>
  %cst = arith.constant dense<1> : tensor<i32>
  %1 = tfl.less(%0, %cst) : (tensor<4xi32>, tensor<i32>) -> tensor<4xi1>
  return %1 : tensor<4xi1>
}

// CHECK-LABEL: @inner_mask(
// CHECK: tfl.fully_connected
// CHECK-NEXT: tfl.select_v2
// CHECK-NEXT: return
func.func @inner_mask(%arg0: tensor<3x1xi1>, %arg1: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %cst = arith.constant dense<0.0> : tensor<f32>
  %0 = "tfl.select_v2"(%arg0, %arg1, %cst) : (tensor<3x1xi1>, tensor<3x2xf32>, tensor<f32>) -> tensor<3x2xf32>
  %cst_0 = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %1 = "tfl.no_value"() <{value}> : () -> none
  %2 = "tfl.fully_connected"(%0, %cst_0, %1) <{fused_activation_function = "NONE", keep_num_dims = true, weights_format = "DEFAULT"}> : (tensor<3x2xf32>, tensor<2x2xf32>, none) -> tensor<3x2xf32>
  %cst_1 = arith.constant dense<0.0> : tensor<f32>
  %3 = "tfl.select_v2"(%arg0, %2, %cst_1) : (tensor<3x1xi1>, tensor<3x2xf32>, tensor<f32>) -> tensor<3x2xf32>
  return %3 : tensor<3x2xf32>
}

// CHECK-LABEL: @mask_within_rows_stays(
// CHECK: tfl.select_v2
// CHECK-NEXT: tfl.fully_connected
// CHECK-NEXT: tfl.select_v2
// CHECK-NEXT: return
func.func @mask_within_rows_stays(%arg0: tensor<3x2xi1>, %arg1: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %cst = arith.constant dense<0.0> : tensor<f32>
  %0 = "tfl.select_v2"(%arg0, %arg1, %cst) : (tensor<3x2xi1>, tensor<3x2xf32>, tensor<f32>) -> tensor<3x2xf32>
  %cst_0 = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %1 = "tfl.no_value"() <{value}> : () -> none
  %2 = "tfl.fully_connected"(%0, %cst_0, %1) <{fused_activation_function = "NONE", keep_num_dims = true, weights_format = "DEFAULT"}> : (tensor<3x2xf32>, tensor<2x2xf32>, none) -> tensor<3x2xf32>
  %cst_1 = arith.constant dense<0.0> : tensor<f32>
  %3 = "tfl.select_v2"(%arg0, %2, %cst_1) : (tensor<3x2xi1>, tensor<3x2xf32>, tensor<f32>) -> tensor<3x2xf32>
  return %3 : tensor<3x2xf32>
}
