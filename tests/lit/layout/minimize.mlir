// RUN: irtool opt %s --pass tfl-minimize-transposes --validate | FileCheck %s --implicit-check-not=tfl.transpose
// RUN: irtool opt %s --pass tfl-minimize-transposes=channels-last-io 2>&1 | FileCheck %s --check-prefix=IO

// IO-DAG: remark: input 0 of @residual now has its channels last
// IO-DAG: remark: output 0 of @residual now has its channels last
// IO-DAG: func.func @residual(%arg0: tensor<?x4x5x2xf32>) -> tensor<?x4x5x2xf32>
// IO-DAG: func.func @called(%arg0: tensor<?x2x4x5xf32>)
// IO-DAG: func.func @already_channels_last(%arg0: tensor<?x4x5x2xf32>) -> tensor<?x4x5x2xf32>

!first = tensor<?x2x4x5xf32>
!last = tensor<?x4x5x2xf32>

// CHECK-LABEL: @residual
// CHECK: %[[X:.*]] = "tfl.transpose"(%arg0,
// CHECK: "tfl.local_response_normalization"(%[[X]])
// CHECK: arith.constant dense<{{\[\[\[}}2.000000e+00, 3.000000e+00]]]> : tensor<1x1x2xf32>
// CHECK: %[[SUM:.*]] = tfl.add %[[X]],
// CHECK: "tfl.local_response_normalization"(%[[SUM]])
// CHECK: "tfl.transpose"
func.func @residual(%x: !first) -> !first {
  %forth = arith.constant dense<[0, 2, 3, 1]> : tensor<4xi32>
  %back = arith.constant dense<[0, 3, 1, 2]> : tensor<4xi32>
  %scale = arith.constant dense<[[[2.0]], [[3.0]]]> : tensor<2x1x1xf32>
  %0 = "tfl.transpose"(%x, %forth) : (!first, tensor<4xi32>) -> !last
  %1 = "tfl.local_response_normalization"(%0) {radius = 1 : i32, bias = 1.0 : f32, alpha = 1.0 : f32, beta = 0.5 : f32} : (!last) -> !last
  %2 = "tfl.transpose"(%1, %back) : (!last, tensor<4xi32>) -> !first
  %3 = "tfl.mul"(%2, %scale) {fused_activation_function = "NONE"} : (!first, tensor<2x1x1xf32>) -> !first
  %4 = tfl.add %x, %3 {fused_activation_function = "RELU"} : !first
  %5 = "tfl.transpose"(%4, %forth) : (!first, tensor<4xi32>) -> !last
  %6 = "tfl.local_response_normalization"(%5) {radius = 1 : i32, bias = 1.0 : f32, alpha = 1.0 : f32, beta = 0.5 : f32} : (!last) -> !last
  %7 = "tfl.transpose"(%6, %back) : (!last, tensor<4xi32>) -> !first
  return %7 : !first
}

// The mean and the reshape that restores its axes both follow the layout.
// CHECK-LABEL: @already_channels_last
// CHECK: %[[MEAN:.*]] = "tfl.mean"(%arg0,
// CHECK: %[[GATE:.*]] = "tfl.reshape"(%[[MEAN]], {{.*}} -> tensor<?x1x1x2xf32>
// CHECK: tfl.mul(%arg0, %[[GATE]])
func.func @already_channels_last(%x: !last) -> !last {
  %forth = arith.constant dense<[0, 2, 3, 1]> : tensor<4xi32>
  %back = arith.constant dense<[0, 3, 1, 2]> : tensor<4xi32>
  %space = arith.constant dense<[2, 3]> : tensor<2xi32>
  %shape = arith.constant dense<[-1, 2, 1, 1]> : tensor<4xi32>
  %0 = "tfl.transpose"(%x, %back) : (!last, tensor<4xi32>) -> !first
  %1 = "tfl.mean"(%0, %space) {keep_dims = false} : (!first, tensor<2xi32>) -> tensor<?x2xf32>
  %2 = "tfl.reshape"(%1, %shape) : (tensor<?x2xf32>, tensor<4xi32>) -> tensor<?x2x1x1xf32>
  %3 = "tfl.mul"(%0, %2) {fused_activation_function = "NONE"} : (!first, tensor<?x2x1x1xf32>) -> !first
  %4 = "tfl.transpose"(%3, %forth) : (!first, tensor<4xi32>) -> !last
  return %4 : !last
}

// CHECK-LABEL: @scales_follow_their_axis
// CHECK: "tfl.quantize"(%arg0) <{qtype = tensor<3x2x!quant.uniform<i8:f32:1, {5.000000e-01,2.500000e-01}>>}>
// CHECK: qtype = tensor<1x2x!quant.uniform<i8:f32:1, {5.000000e-01,2.500000e-01}>>, value = dense<{{\[\[}}3, 4]]>
func.func @scales_follow_their_axis(%x: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %swap = arith.constant dense<[1, 0]> : tensor<2xi32>
  %q = "tfl.pseudo_qconst"() {qtype = tensor<2x1x!quant.uniform<i8:f32:0, {0.5, 0.25}>>, value = dense<[[3], [4]]> : tensor<2x1xi8>} : () -> tensor<2x1x!quant.uniform<i8:f32:0, {0.5, 0.25}>>
  %0 = "tfl.transpose"(%x, %swap) : (tensor<3x2xf32>, tensor<2xi32>) -> tensor<2x3xf32>
  %1 = "tfl.quantize"(%0) {qtype = tensor<2x3x!quant.uniform<i8:f32:0, {0.5, 0.25}>>} : (tensor<2x3xf32>) -> tensor<2x3x!quant.uniform<i8:f32:0, {0.5, 0.25}>>
  %2 = "tfl.dequantize"(%1) : (tensor<2x3x!quant.uniform<i8:f32:0, {0.5, 0.25}>>) -> tensor<2x3xf32>
  %c = "tfl.dequantize"(%q) : (tensor<2x1x!quant.uniform<i8:f32:0, {0.5, 0.25}>>) -> tensor<2x1xf32>
  %3 = "tfl.add"(%2, %c) {fused_activation_function = "NONE"} : (tensor<2x3xf32>, tensor<2x1xf32>) -> tensor<2x3xf32>
  %4 = "tfl.transpose"(%3, %swap) : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<3x2xf32>
  return %4 : tensor<3x2xf32>
}

// CHECK-LABEL: @into_the_weights_after_flattening
// CHECK: "tfl.reshape"(%arg0,
// CHECK: dense<{{\[\[}}1.000000e+00, 3.000000e+00, 5.000000e+00, 2.000000e+00, 4.000000e+00, 6.000000e+00]]>
func.func @into_the_weights_after_flattening(%x: tensor<?x2x3xf32>) -> tensor<?x1xf32> {
  %swap = arith.constant dense<[0, 2, 1]> : tensor<3xi32>
  %rows = arith.constant dense<[-1, 6]> : tensor<2xi32>
  %w = arith.constant dense<[[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]]> : tensor<1x6xf32>
  %none = "tfl.no_value"() {value} : () -> none
  %0 = "tfl.transpose"(%x, %swap) : (tensor<?x2x3xf32>, tensor<3xi32>) -> tensor<?x3x2xf32>
  %1 = "tfl.reshape"(%0, %rows) : (tensor<?x3x2xf32>, tensor<2xi32>) -> tensor<?x6xf32>
  %2 = "tfl.fully_connected"(%1, %w, %none) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"} : (tensor<?x6xf32>, tensor<1x6xf32>, none) -> tensor<?x1xf32>
  return %2 : tensor<?x1xf32>
}

// CHECK-LABEL: @into_a_product
// CHECK: "tfl.batch_matmul"(%arg1, %arg0) <{adj_x = true, adj_y = true}>
func.func @into_a_product(%x: tensor<2x3xf32>, %y: tensor<3x4xf32>) -> tensor<4x2xf32> {
  %swap = arith.constant dense<[1, 0]> : tensor<2xi32>
  %0 = "tfl.batch_matmul"(%x, %y) {adj_x = false, adj_y = false} : (tensor<2x3xf32>, tensor<3x4xf32>) -> tensor<2x4xf32>
  %1 = "tfl.transpose"(%0, %swap) : (tensor<2x4xf32>, tensor<2xi32>) -> tensor<4x2xf32>
  return %1 : tensor<4x2xf32>
}

// Of the places where the one transpose could be, it takes the smallest tensor.
// CHECK-LABEL: @called
// CHECK: "tfl.slice"(%arg0,
// CHECK: "tfl.transpose"
func.func @called(%x: !first) -> tensor<?x2x2x2xf32> {
  %forth = arith.constant dense<[0, 2, 3, 1]> : tensor<4xi32>
  %begin = arith.constant dense<[0, 1, 2, 0]> : tensor<4xi32>
  %size = arith.constant dense<[-1, 2, 2, -1]> : tensor<4xi32>
  %0 = "tfl.transpose"(%x, %forth) : (!first, tensor<4xi32>) -> !last
  %1 = "tfl.slice"(%0, %begin, %size) : (!last, tensor<4xi32>, tensor<4xi32>) -> tensor<?x2x2x2xf32>
  return %1 : tensor<?x2x2x2xf32>
}

func.func @caller(%x: !first) -> tensor<?x2x2x2xf32> {
  %0 = call @called(%x) : (!first) -> tensor<?x2x2x2xf32>
  return %0 : tensor<?x2x2x2xf32>
}

// CHECK-LABEL: @softmax_keeps_its_axis
// CHECK: "tfl.transpose"
// CHECK: "tfl.softmax"
// CHECK: "tfl.transpose"
func.func @softmax_keeps_its_axis(%x: tensor<3x3xf32>) -> tensor<3x3xf32> {
  %swap = arith.constant dense<[1, 0]> : tensor<2xi32>
  %0 = "tfl.transpose"(%x, %swap) : (tensor<3x3xf32>, tensor<2xi32>) -> tensor<3x3xf32>
  %1 = "tfl.softmax"(%0) {beta = 1.0 : f32} : (tensor<3x3xf32>) -> tensor<3x3xf32>
  %2 = "tfl.transpose"(%1, %swap) : (tensor<3x3xf32>, tensor<2xi32>) -> tensor<3x3xf32>
  return %2 : tensor<3x3xf32>
}

// CHECK-LABEL: @used_in_a_region
// CHECK: "tfl.transpose"(%arg0,
// CHECK: "tfl.neg"(%0)
// CHECK: "tfl.if"
func.func @used_in_a_region(%x: tensor<3x3xf32>, %flag: tensor<i1>) -> tensor<3x3xf32> {
  %swap = arith.constant dense<[1, 0]> : tensor<2xi32>
  %0 = "tfl.transpose"(%x, %swap) : (tensor<3x3xf32>, tensor<2xi32>) -> tensor<3x3xf32>
  %1 = "tfl.neg"(%0) : (tensor<3x3xf32>) -> tensor<3x3xf32>
  %2 = "tfl.if"(%flag) ({
    %3 = "tfl.transpose"(%1, %swap) : (tensor<3x3xf32>, tensor<2xi32>) -> tensor<3x3xf32>
    %4 = "tfl.exp"(%3) : (tensor<3x3xf32>) -> tensor<3x3xf32>
    %5 = "tfl.transpose"(%4, %swap) : (tensor<3x3xf32>, tensor<2xi32>) -> tensor<3x3xf32>
    "tfl.yield"(%5) : (tensor<3x3xf32>) -> ()
  }, {
    "tfl.yield"(%1) : (tensor<3x3xf32>) -> ()
  }) : (tensor<i1>) -> tensor<3x3xf32>
  return %2 : tensor<3x3xf32>
}
