// Products with weights become fully_connected ops, and the others absorb their transposes.
// RUN: irtool opt %s --pass tfl-optimize-batch-matmul --validate | FileCheck %s --implicit-check-not='{{tfl[.][a-z_0-9]+"?[( ]%}}'

// CHECK-LABEL: @square_weights_are_transposed(
// CHECK: dense<{{\[\[}}1.000000e+00, 3.000000e+00], [2.000000e+00, 4.000000e+00]]>
// CHECK: tfl.fully_connected
// CHECK-NEXT: return
func.func @square_weights_are_transposed(%arg0: tensor<?x3x2xf32>) -> tensor<?x3x2xf32> {
  %cst = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %0 = "tfl.batch_matmul"(%arg0, %cst) <{adj_x = false, adj_y = false}> : (tensor<?x3x2xf32>, tensor<2x2xf32>) -> tensor<?x3x2xf32>
  return %0 : tensor<?x3x2xf32>
}

// CHECK-LABEL: @both_adjoint(
// CHECK: tfl.transpose
// CHECK-NEXT: tfl.fully_connected
// CHECK-NEXT: return
func.func @both_adjoint(%arg0: tensor<3x2x2xf32>) -> tensor<3x2x2xf32> {
  %cst = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %0 = "tfl.batch_matmul"(%arg0, %cst) <{adj_x = true, adj_y = true}> : (tensor<3x2x2xf32>, tensor<2x2xf32>) -> tensor<3x2x2xf32>
  return %0 : tensor<3x2x2xf32>
}

// CHECK-LABEL: @batched_weights_stay(
// CHECK: tfl.batch_matmul
// CHECK-NEXT: return
func.func @batched_weights_stay(%arg0: tensor<2x2x2xf32>) -> tensor<2x2x2xf32> {
  %cst = arith.constant dense<2.0> : tensor<2x2x2xf32>
  %0 = "tfl.batch_matmul"(%arg0, %cst) <{adj_x = false, adj_y = false}> : (tensor<2x2x2xf32>, tensor<2x2x2xf32>) -> tensor<2x2x2xf32>
  return %0 : tensor<2x2x2xf32>
}

// CHECK-LABEL: @integers_stay(
// CHECK: tfl.batch_matmul
// CHECK-NEXT: return
func.func @integers_stay(%arg0: tensor<2x2xi32>) -> tensor<2x2xi32> {
  %cst = arith.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>
  %0 = "tfl.batch_matmul"(%arg0, %cst) <{adj_x = false, adj_y = false}> : (tensor<2x2xi32>, tensor<2x2xi32>) -> tensor<2x2xi32>
  return %0 : tensor<2x2xi32>
}

// CHECK-LABEL: @weights_with_a_zero_point_stay(
// CHECK: tfl.batch_matmul
// CHECK-NEXT: return
func.func @weights_with_a_zero_point_stay(%arg0: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %0 = "tfl.pseudo_qconst"() <{qtype = tensor<2x2x!quant.uniform<i8:f32, 0.5:3>>, value = dense<[[1, 2], [3, 4]]> : tensor<2x2xi8>}> : () -> tensor<2x2x!quant.uniform<i8:f32, 0.5:3>>
  %1 = "tfl.batch_matmul"(%arg0, %0) <{adj_x = false, adj_y = false}> : (tensor<3x2xf32>, tensor<2x2x!quant.uniform<i8:f32, 0.5:3>>) -> tensor<3x2xf32>
  return %1 : tensor<3x2xf32>
}

// CHECK-LABEL: @row_of_ones(
// CHECK: tfl.sum
// CHECK-NEXT: return
func.func @row_of_ones(%arg0: tensor<2x3x3xf32>) -> tensor<2x1x3xf32> {
  %cst = arith.constant dense<1.0> : tensor<1x3xf32>
  %0 = "tfl.batch_matmul"(%cst, %arg0) <{adj_x = false, adj_y = false}> : (tensor<1x3xf32>, tensor<2x3x3xf32>) -> tensor<2x1x3xf32>
  return %0 : tensor<2x1x3xf32>
}

// CHECK-LABEL: @flattened_transpose(
// CHECK: tfl.reshape
// CHECK-NEXT: tfl.batch_matmul{{.*}}adj_y = true
// CHECK-NEXT: return
func.func @flattened_transpose(%arg0: tensor<2x3x2xf32>, %arg1: tensor<2x2x2x3xf32>) -> tensor<2x2x4xf32> {
  %cst = arith.constant dense<[0, 3, 1, 2]> : tensor<4xi32>
  %0 = "tfl.transpose"(%arg1, %cst) : (tensor<2x2x2x3xf32>, tensor<4xi32>) -> tensor<2x3x2x2xf32>
  %cst_0 = arith.constant dense<[2, 3, 4]> : tensor<3xi32>
  %1 = "tfl.reshape"(%0, %cst_0) : (tensor<2x3x2x2xf32>, tensor<3xi32>) -> tensor<2x3x4xf32>
  %2 = "tfl.batch_matmul"(%arg0, %1) <{adj_x = true, adj_y = false}> : (tensor<2x3x2xf32>, tensor<2x3x4xf32>) -> tensor<2x2x4xf32>
  return %2 : tensor<2x2x4xf32>
}

// CHECK-LABEL: @transposed_input(
// CHECK: tfl.batch_matmul
// CHECK-NEXT: tfl.batch_matmul{{.*}}adj_x = true
// CHECK-NEXT: return
func.func @transposed_input(%arg0: tensor<2x2xf32>, %arg1: tensor<2x2xf32>, %arg2: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %cst = arith.constant dense<[1, 0]> : tensor<2xi32>
  %0 = "tfl.transpose"(%arg0, %cst) : (tensor<2x2xf32>, tensor<2xi32>) -> tensor<2x2xf32>
  %1 = "tfl.no_value"() <{value}> : () -> none
  %2 = "tfl.fully_connected"(%0, %arg1, %1) <{fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"}> : (tensor<2x2xf32>, tensor<2x2xf32>, none) -> tensor<2x2xf32>
  %3 = "tfl.batch_matmul"(%2, %arg2) <{adj_x = false, adj_y = false}> : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  return %3 : tensor<2x2xf32>
}
