// Constants fold into the weights and the bias of the op beside them.
// RUN: irtool opt %s --pass tfl-optimize --validate | FileCheck %s --implicit-check-not='{{tfl[.][a-z_0-9]+"?[( ]%}}'

// CHECK-LABEL: @batch_norm_and_relu6(
// CHECK: tfl.conv_2d{{.*}}RELU6
// CHECK-NEXT: return
func.func @batch_norm_and_relu6(%arg0: tensor<?x2x2x2xf32>) -> tensor<?x2x2x2xf32> {
  %cst = arith.constant dense<[[[[1.0, 2.0]]], [[[3.0, 4.0]]]]> : tensor<2x1x1x2xf32>
  %cst_0 = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %0 = "tfl.conv_2d"(%arg0, %cst, %cst_0) <{dilation_h_factor = 1 : i32, dilation_w_factor = 1 : i32, fused_activation_function = "NONE", padding = "SAME", stride_h = 1 : i32, stride_w = 1 : i32}> : (tensor<?x2x2x2xf32>, tensor<2x1x1x2xf32>, tensor<2xf32>) -> tensor<?x2x2x2xf32>
  %cst_1 = arith.constant dense<[10.0, 100.0]> : tensor<2xf32>
  %1 = tfl.mul(%0, %cst_1) <{fused_activation_function = "NONE"}> : (tensor<?x2x2x2xf32>, tensor<2xf32>) -> tensor<?x2x2x2xf32>
  %cst_2 = arith.constant dense<[5.0, 6.0]> : tensor<2xf32>
  %2 = tfl.add(%1, %cst_2) <{fused_activation_function = "NONE"}> : (tensor<?x2x2x2xf32>, tensor<2xf32>) -> tensor<?x2x2x2xf32>
  %3 = "tfl.relu6"(%2) : (tensor<?x2x2x2xf32>) -> tensor<?x2x2x2xf32>
  return %3 : tensor<?x2x2x2xf32>
}

// CHECK-LABEL: @scale_runs_along_square_weights_rows(
// CHECK: dense<{{\[\[}}1.000000e+01, 2.000000e+01], [3.000000e+02, 4.000000e+02]]>
// CHECK: tfl.fully_connected
// CHECK-NEXT: return
func.func @scale_runs_along_square_weights_rows(%arg0: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %cst = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %cst_0 = arith.constant dense<1.0> : tensor<2xf32>
  %0 = "tfl.fully_connected"(%arg0, %cst, %cst_0) <{fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"}> : (tensor<3x2xf32>, tensor<2x2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  %cst_1 = arith.constant dense<[10.0, 100.0]> : tensor<2xf32>
  %1 = tfl.mul(%0, %cst_1) <{fused_activation_function = "NONE"}> : (tensor<3x2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  return %1 : tensor<3x2xf32>
}

// CHECK-LABEL: @input_scale_runs_along_their_columns(
// CHECK: dense<{{\[\[}}1.000000e+01, 2.000000e+02], [3.000000e+01, 4.000000e+02]]>
// CHECK: tfl.fully_connected
// CHECK-NEXT: return
func.func @input_scale_runs_along_their_columns(%arg0: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %cst = arith.constant dense<[10.0, 100.0]> : tensor<2xf32>
  %0 = tfl.mul(%arg0, %cst) <{fused_activation_function = "NONE"}> : (tensor<3x2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  %cst_0 = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %1 = "tfl.no_value"() <{value}> : () -> none
  %2 = "tfl.fully_connected"(%0, %cst_0, %1) <{fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"}> : (tensor<3x2xf32>, tensor<2x2xf32>, none) -> tensor<3x2xf32>
  return %2 : tensor<3x2xf32>
}

// CHECK-LABEL: @depthwise_divided(
// CHECK: tfl.depthwise_conv_2d
// CHECK-NEXT: return
func.func @depthwise_divided(%arg0: tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32> {
  %cst = arith.constant dense<[[[[1.0, 2.0]], [[3.0, 4.0]]]]> : tensor<1x2x1x2xf32>
  %cst_0 = arith.constant dense<[10.0, 100.0]> : tensor<2xf32>
  %0 = "tfl.depthwise_conv_2d"(%arg0, %cst, %cst_0) <{depth_multiplier = 1 : i32, dilation_h_factor = 1 : i32, dilation_w_factor = 1 : i32, fused_activation_function = "NONE", padding = "SAME", stride_h = 1 : i32, stride_w = 1 : i32}> : (tensor<1x2x2x2xf32>, tensor<1x2x1x2xf32>, tensor<2xf32>) -> tensor<1x2x2x2xf32>
  %cst_1 = arith.constant dense<[2.0, 4.0]> : tensor<2xf32>
  %1 = tfl.div(%0, %cst_1) <{fused_activation_function = "NONE"}> : (tensor<1x2x2x2xf32>, tensor<2xf32>) -> tensor<1x2x2x2xf32>
  return %1 : tensor<1x2x2x2xf32>
}

// CHECK-LABEL: @transposed_convolution_gains_a_bias(
// CHECK: tfl.transpose_conv{{.*}}RELU
// CHECK-NEXT: return
func.func @transposed_convolution_gains_a_bias(%arg0: tensor<1x2x2x2xf32>) -> tensor<1x4x4x2xf32> {
  %cst = arith.constant dense<[1, 4, 4, 2]> : tensor<4xi32>
  %cst_0 = arith.constant dense<[[[[1.0, 2.0]]], [[[3.0, 4.0]]]]> : tensor<2x1x1x2xf32>
  %0 = "tfl.no_value"() <{value}> : () -> none
  %1 = "tfl.transpose_conv"(%cst, %cst_0, %arg0, %0) <{fused_activation_function = "NONE", padding = "SAME", stride_h = 2 : i32, stride_w = 2 : i32}> : (tensor<4xi32>, tensor<2x1x1x2xf32>, tensor<1x2x2x2xf32>, none) -> tensor<1x4x4x2xf32>
  %cst_1 = arith.constant dense<[10.0, 100.0]> : tensor<2xf32>
  %2 = tfl.mul(%1, %cst_1) <{fused_activation_function = "NONE"}> : (tensor<1x4x4x2xf32>, tensor<2xf32>) -> tensor<1x4x4x2xf32>
  %cst_2 = arith.constant dense<[10.0, 100.0]> : tensor<2xf32>
  %3 = tfl.sub(%2, %cst_2) <{fused_activation_function = "NONE"}> : (tensor<1x4x4x2xf32>, tensor<2xf32>) -> tensor<1x4x4x2xf32>
  %4 = "tfl.relu"(%3) : (tensor<1x4x4x2xf32>) -> tensor<1x4x4x2xf32>
  return %4 : tensor<1x4x4x2xf32>
}

// CHECK-LABEL: @convolution_in_three_dimensions(
// CHECK: tfl.conv_3d
// CHECK-NEXT: return
func.func @convolution_in_three_dimensions(%arg0: tensor<1x2x2x2x2xf32>) -> tensor<1x2x2x2x2xf32> {
  %cst = arith.constant dense<[[[[[0.0, 1.0], [2.0, 3.0]]]]]> : tensor<1x1x1x2x2xf32>
  %cst_0 = arith.constant dense<[10.0, 100.0]> : tensor<2xf32>
  %0 = "tfl.conv_3d"(%arg0, %cst, %cst_0) <{dilation_d_factor = 1 : i32, dilation_h_factor = 1 : i32, dilation_w_factor = 1 : i32, fused_activation_function = "NONE", padding = "SAME", stride_d = 1 : i32, stride_h = 1 : i32, stride_w = 1 : i32}> : (tensor<1x2x2x2x2xf32>, tensor<1x1x1x2x2xf32>, tensor<2xf32>) -> tensor<1x2x2x2x2xf32>
  %cst_1 = arith.constant dense<[10.0, 100.0]> : tensor<2xf32>
  %1 = tfl.mul(%0, %cst_1) <{fused_activation_function = "NONE"}> : (tensor<1x2x2x2x2xf32>, tensor<2xf32>) -> tensor<1x2x2x2x2xf32>
  %cst_2 = arith.constant dense<[10.0, 100.0]> : tensor<2xf32>
  %2 = tfl.add(%1, %cst_2) <{fused_activation_function = "NONE"}> : (tensor<1x2x2x2x2xf32>, tensor<2xf32>) -> tensor<1x2x2x2x2xf32>
  return %2 : tensor<1x2x2x2x2xf32>
}

// CHECK-LABEL: @constant_along_the_width_stays(
// CHECK: tfl.conv_2d
// CHECK-NEXT: tfl.mul
// CHECK-NEXT: return
func.func @constant_along_the_width_stays(%arg0: tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32> {
  %cst = arith.constant dense<[[[[1.0, 2.0]]], [[[3.0, 4.0]]]]> : tensor<2x1x1x2xf32>
  %cst_0 = arith.constant dense<[10.0, 100.0]> : tensor<2xf32>
  %0 = "tfl.conv_2d"(%arg0, %cst, %cst_0) <{dilation_h_factor = 1 : i32, dilation_w_factor = 1 : i32, fused_activation_function = "NONE", padding = "SAME", stride_h = 1 : i32, stride_w = 1 : i32}> : (tensor<1x2x2x2xf32>, tensor<2x1x1x2xf32>, tensor<2xf32>) -> tensor<1x2x2x2xf32>
  %cst_1 = arith.constant dense<[[2.0], [3.0]]> : tensor<2x1xf32>
  %1 = tfl.mul(%0, %cst_1) <{fused_activation_function = "NONE"}> : (tensor<1x2x2x2xf32>, tensor<2x1xf32>) -> tensor<1x2x2x2xf32>
  return %1 : tensor<1x2x2x2xf32>
}

// CHECK-LABEL: @constant_that_adds_channels_stays(
// CHECK: tfl.fully_connected
// CHECK-NEXT: tfl.add
// CHECK-NEXT: return
func.func @constant_that_adds_channels_stays(%arg0: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %cst = arith.constant dense<[[1.0, 2.0]]> : tensor<1x2xf32>
  %0 = "tfl.no_value"() <{value}> : () -> none
  %1 = "tfl.fully_connected"(%arg0, %cst, %0) <{fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"}> : (tensor<3x2xf32>, tensor<1x2xf32>, none) -> tensor<3x1xf32>
  %cst_0 = arith.constant dense<[10.0, 100.0]> : tensor<2xf32>
  %2 = tfl.add(%1, %cst_0) <{fused_activation_function = "NONE"}> : (tensor<3x1xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  return %2 : tensor<3x2xf32>
}

// CHECK-LABEL: @constant_that_adds_an_axis(
// CHECK: tfl.fully_connected
// CHECK-NEXT: tfl.reshape
// CHECK-NEXT: return
func.func @constant_that_adds_an_axis(%arg0: tensor<3x2xf32>) -> tensor<1x3x2xf32> {
  %cst = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %0 = "tfl.no_value"() <{value}> : () -> none
  %1 = "tfl.fully_connected"(%arg0, %cst, %0) <{fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"}> : (tensor<3x2xf32>, tensor<2x2xf32>, none) -> tensor<3x2xf32>
  %cst_0 = arith.constant dense<[[[1.0, 2.0]]]> : tensor<1x1x2xf32>
  %2 = tfl.add(%1, %cst_0) <{fused_activation_function = "NONE"}> : (tensor<3x2xf32>, tensor<1x1x2xf32>) -> tensor<1x3x2xf32>
  return %2 : tensor<1x3x2xf32>
}

// CHECK-LABEL: @shared_weights_stay_for_the_other_user(
// CHECK: tfl.fully_connected
// CHECK-NEXT: tfl.fully_connected
// CHECK-NEXT: return
func.func @shared_weights_stay_for_the_other_user(%arg0: tensor<3x2xf32>) -> (tensor<3x2xf32>, tensor<3x2xf32>) {
  %cst = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %0 = "tfl.no_value"() <{value}> : () -> none
  %1 = "tfl.fully_connected"(%arg0, %cst, %0) <{fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"}> : (tensor<3x2xf32>, tensor<2x2xf32>, none) -> tensor<3x2xf32>
  %cst_0 = arith.constant dense<[10.0, 100.0]> : tensor<2xf32>
  %2 = tfl.mul(%1, %cst_0) <{fused_activation_function = "NONE"}> : (tensor<3x2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  %3 = "tfl.no_value"() <{value}> : () -> none
  %4 = "tfl.fully_connected"(%arg0, %cst, %3) <{fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"}> : (tensor<3x2xf32>, tensor<2x2xf32>, none) -> tensor<3x2xf32>
  return %2, %4 : tensor<3x2xf32>, tensor<3x2xf32>
}

// CHECK-LABEL: @result_with_two_users_stays(
// CHECK: tfl.fully_connected
// CHECK-NEXT: tfl.add
// CHECK-NEXT: return
func.func @result_with_two_users_stays(%arg0: tensor<3x2xf32>) -> (tensor<3x2xf32>, tensor<3x2xf32>) {
  %cst = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %0 = "tfl.no_value"() <{value}> : () -> none
  %1 = "tfl.fully_connected"(%arg0, %cst, %0) <{fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"}> : (tensor<3x2xf32>, tensor<2x2xf32>, none) -> tensor<3x2xf32>
  %cst_0 = arith.constant dense<[10.0, 100.0]> : tensor<2xf32>
  %2 = tfl.add(%1, %cst_0) <{fused_activation_function = "NONE"}> : (tensor<3x2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  return %2, %1 : tensor<3x2xf32>, tensor<3x2xf32>
}

// CHECK-LABEL: @nothing_passes_a_fused_activation(
// CHECK: tfl.add
// CHECK-NEXT: tfl.fully_connected
// CHECK-NEXT: tfl.add
// CHECK-NEXT: return
func.func @nothing_passes_a_fused_activation(%arg0: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %cst = arith.constant dense<1.0> : tensor<f32>
  %0 = tfl.add(%arg0, %cst) <{fused_activation_function = "RELU"}> : (tensor<3x2xf32>, tensor<f32>) -> tensor<3x2xf32>
  %cst_0 = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %cst_1 = arith.constant dense<[10.0, 100.0]> : tensor<2xf32>
  %1 = "tfl.fully_connected"(%0, %cst_0, %cst_1) <{fused_activation_function = "RELU", keep_num_dims = false, weights_format = "DEFAULT"}> : (tensor<3x2xf32>, tensor<2x2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  %cst_2 = arith.constant dense<[10.0, 100.0]> : tensor<2xf32>
  %2 = tfl.add(%1, %cst_2) <{fused_activation_function = "NONE"}> : (tensor<3x2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  return %2 : tensor<3x2xf32>
}

// CHECK-LABEL: @division_by_zero_stays(
// CHECK: tfl.fully_connected
// CHECK-NEXT: tfl.div
// CHECK-NEXT: return
func.func @division_by_zero_stays(%arg0: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %cst = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %0 = "tfl.no_value"() <{value}> : () -> none
  %1 = "tfl.fully_connected"(%arg0, %cst, %0) <{fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"}> : (tensor<3x2xf32>, tensor<2x2xf32>, none) -> tensor<3x2xf32>
  %cst_0 = arith.constant dense<[0.0, 2.0]> : tensor<2xf32>
  %2 = tfl.div(%1, %cst_0) <{fused_activation_function = "NONE"}> : (tensor<3x2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  return %2 : tensor<3x2xf32>
}

// CHECK-LABEL: @normalized_input(
// CHECK: tfl.conv_2d
// CHECK-NEXT: return
func.func @normalized_input(%arg0: tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32> {
  %cst = arith.constant dense<[10.0, 100.0]> : tensor<2xf32>
  %0 = tfl.mul(%arg0, %cst) <{fused_activation_function = "NONE"}> : (tensor<1x2x2x2xf32>, tensor<2xf32>) -> tensor<1x2x2x2xf32>
  %cst_0 = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %1 = tfl.sub(%0, %cst_0) <{fused_activation_function = "NONE"}> : (tensor<1x2x2x2xf32>, tensor<2xf32>) -> tensor<1x2x2x2xf32>
  %cst_1 = arith.constant dense<[[[[1.0, 2.0]]], [[[3.0, 4.0]]]]> : tensor<2x1x1x2xf32>
  %cst_2 = arith.constant dense<[10.0, 100.0]> : tensor<2xf32>
  %2 = "tfl.conv_2d"(%1, %cst_1, %cst_2) <{dilation_h_factor = 1 : i32, dilation_w_factor = 1 : i32, fused_activation_function = "NONE", padding = "VALID", stride_h = 1 : i32, stride_w = 1 : i32}> : (tensor<1x2x2x2xf32>, tensor<2x1x1x2xf32>, tensor<2xf32>) -> tensor<1x2x2x2xf32>
  return %2 : tensor<1x2x2x2xf32>
}

// CHECK-LABEL: @shift_stays_before_padding(
// CHECK: tfl.add
// CHECK-NEXT: tfl.conv_2d
// CHECK-NEXT: return
func.func @shift_stays_before_padding(%arg0: tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32> {
  %cst = arith.constant dense<1.0> : tensor<f32>
  %0 = tfl.add(%arg0, %cst) <{fused_activation_function = "NONE"}> : (tensor<1x2x2x2xf32>, tensor<f32>) -> tensor<1x2x2x2xf32>
  %cst_0 = arith.constant dense<0.5> : tensor<2x3x3x2xf32>
  %cst_1 = arith.constant dense<[10.0, 100.0]> : tensor<2xf32>
  %1 = "tfl.conv_2d"(%0, %cst_0, %cst_1) <{dilation_h_factor = 1 : i32, dilation_w_factor = 1 : i32, fused_activation_function = "NONE", padding = "SAME", stride_h = 1 : i32, stride_w = 1 : i32}> : (tensor<1x2x2x2xf32>, tensor<2x3x3x2xf32>, tensor<2xf32>) -> tensor<1x2x2x2xf32>
  return %1 : tensor<1x2x2x2xf32>
}

// CHECK-LABEL: @quantized_weights_stay(
// CHECK: tfl.mul
// CHECK: tfl.fully_connected
// CHECK-NEXT: tfl.mul
// CHECK-NEXT: return
func.func @quantized_weights_stay(%arg0: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %cst = arith.constant dense<[10.0, 100.0]> : tensor<2xf32>
  %0 = tfl.mul(%arg0, %cst) <{fused_activation_function = "NONE"}> : (tensor<3x2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  %1 = "tfl.pseudo_qconst"() <{qtype = tensor<2x2x!quant.uniform<i8:f32, 0.5>>, value = dense<[[1, 2], [3, 4]]> : tensor<2x2xi8>}> : () -> tensor<2x2x!quant.uniform<i8:f32, 0.5>>
  %2 = "tfl.no_value"() <{value}> : () -> none
  %3 = "tfl.fully_connected"(%0, %1, %2) <{fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"}> : (tensor<3x2xf32>, tensor<2x2x!quant.uniform<i8:f32, 0.5>>, none) -> tensor<3x2xf32>
  %cst_0 = arith.constant dense<[10.0, 100.0]> : tensor<2xf32>
  %4 = tfl.mul(%3, %cst_0) <{fused_activation_function = "NONE"}> : (tensor<3x2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  return %4 : tensor<3x2xf32>
}

// CHECK-LABEL: @scales_grow_with_fake_quantized_weights(
// CHECK: tfl.quantize{{.*}}6.000000e-01,2.800000e+00
// CHECK-NEXT: tfl.dequantize
// CHECK-NEXT: tfl.conv_2d
// CHECK-NEXT: return
func.func @scales_grow_with_fake_quantized_weights(%arg0: tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32> {
  %cst = arith.constant dense<[[[[1.0, 2.0]]], [[[3.0, 4.0]]]]> : tensor<2x1x1x2xf32>
  %0 = "tfl.quantize"(%cst) <{qtype = tensor<2x1x1x2x!quant.uniform<i8:f32:0, {0.3,0.69999999999999996}>>}> : (tensor<2x1x1x2xf32>) -> tensor<2x1x1x2x!quant.uniform<i8:f32:0, {0.3,0.69999999999999996}>>
  %1 = "tfl.dequantize"(%0) : (tensor<2x1x1x2x!quant.uniform<i8:f32:0, {0.3,0.69999999999999996}>>) -> tensor<2x1x1x2xf32>
  %cst_0 = arith.constant dense<[10.0, 100.0]> : tensor<2xf32>
  %2 = "tfl.conv_2d"(%arg0, %1, %cst_0) <{dilation_h_factor = 1 : i32, dilation_w_factor = 1 : i32, fused_activation_function = "NONE", padding = "SAME", stride_h = 1 : i32, stride_w = 1 : i32}> : (tensor<1x2x2x2xf32>, tensor<2x1x1x2xf32>, tensor<2xf32>) -> tensor<1x2x2x2xf32>
  %cst_1 = arith.constant dense<[2.0, 4.0]> : tensor<2xf32>
  %3 = tfl.mul(%2, %cst_1) <{fused_activation_function = "NONE"}> : (tensor<1x2x2x2xf32>, tensor<2xf32>) -> tensor<1x2x2x2xf32>
  return %3 : tensor<1x2x2x2xf32>
}

// CHECK-LABEL: @one_scale_cannot_take_two_factors(
// CHECK: tfl.quantize
// CHECK-NEXT: tfl.dequantize
// CHECK-NEXT: tfl.conv_2d
// CHECK-NEXT: tfl.mul
// CHECK-NEXT: return
func.func @one_scale_cannot_take_two_factors(%arg0: tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32> {
  %cst = arith.constant dense<[[[[1.0, 2.0]]], [[[3.0, 4.0]]]]> : tensor<2x1x1x2xf32>
  %0 = "tfl.quantize"(%cst) <{qtype = tensor<2x1x1x2x!quant.uniform<i8:f32, 0.3>>}> : (tensor<2x1x1x2xf32>) -> tensor<2x1x1x2x!quant.uniform<i8:f32, 0.3>>
  %1 = "tfl.dequantize"(%0) : (tensor<2x1x1x2x!quant.uniform<i8:f32, 0.3>>) -> tensor<2x1x1x2xf32>
  %cst_0 = arith.constant dense<[10.0, 100.0]> : tensor<2xf32>
  %2 = "tfl.conv_2d"(%arg0, %1, %cst_0) <{dilation_h_factor = 1 : i32, dilation_w_factor = 1 : i32, fused_activation_function = "NONE", padding = "SAME", stride_h = 1 : i32, stride_w = 1 : i32}> : (tensor<1x2x2x2xf32>, tensor<2x1x1x2xf32>, tensor<2xf32>) -> tensor<1x2x2x2xf32>
  %cst_1 = arith.constant dense<[2.0, 4.0]> : tensor<2xf32>
  %3 = tfl.mul(%2, %cst_1) <{fused_activation_function = "NONE"}> : (tensor<1x2x2x2xf32>, tensor<2xf32>) -> tensor<1x2x2x2xf32>
  return %3 : tensor<1x2x2x2xf32>
}

// CHECK-LABEL: @fake_quantized_bias_keeps_its_rounding(
// CHECK: dense<[1.000000e+00, 6.350000e+01]>
// CHECK: tfl.fully_connected
// CHECK-NEXT: return
func.func @fake_quantized_bias_keeps_its_rounding(%arg0: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %cst = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %0 = "tfl.no_value"() <{value}> : () -> none
  %1 = "tfl.fully_connected"(%arg0, %cst, %0) <{fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"}> : (tensor<3x2xf32>, tensor<2x2xf32>, none) -> tensor<3x2xf32>
  %cst_0 = arith.constant dense<[1.2, 100.0]> : tensor<2xf32>
  %2 = "tfl.quantize"(%cst_0) <{qtype = tensor<2x!quant.uniform<i8:f32, 0.5>>}> : (tensor<2xf32>) -> tensor<2x!quant.uniform<i8:f32, 0.5>>
  %3 = "tfl.dequantize"(%2) : (tensor<2x!quant.uniform<i8:f32, 0.5>>) -> tensor<2xf32>
  %4 = tfl.add(%1, %3) <{fused_activation_function = "NONE"}> : (tensor<3x2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  return %4 : tensor<3x2xf32>
}

// CHECK-LABEL: @padding_of_any_size(
// CHECK: tfl.conv_2d{{.*}}SAME
// CHECK-NEXT: return
func.func @padding_of_any_size(%arg0: tensor<1x?x?x2xf32>) -> tensor<1x?x?x2xf32> {
  %cst = arith.constant dense<[[0, 0], [1, 1], [1, 1], [0, 0]]> : tensor<4x2xi32>
  %0 = "tfl.pad"(%arg0, %cst) : (tensor<1x?x?x2xf32>, tensor<4x2xi32>) -> tensor<1x?x?x2xf32>
  %cst_0 = arith.constant dense<0.5> : tensor<2x3x3x2xf32>
  %cst_1 = arith.constant dense<[10.0, 100.0]> : tensor<2xf32>
  %1 = "tfl.conv_2d"(%0, %cst_0, %cst_1) <{dilation_h_factor = 1 : i32, dilation_w_factor = 1 : i32, fused_activation_function = "NONE", padding = "VALID", stride_h = 1 : i32, stride_w = 1 : i32}> : (tensor<1x?x?x2xf32>, tensor<2x3x3x2xf32>, tensor<2xf32>) -> tensor<1x?x?x2xf32>
  return %1 : tensor<1x?x?x2xf32>
}

// CHECK-LABEL: @padding_with_a_stride(
// CHECK: tfl.conv_2d{{.*}}SAME
// CHECK-NEXT: return
func.func @padding_with_a_stride(%arg0: tensor<1x4x4x2xf32>) -> tensor<1x2x2x2xf32> {
  %cst = arith.constant dense<[[0, 0], [0, 1], [0, 1], [0, 0]]> : tensor<4x2xi32>
  %0 = "tfl.pad"(%arg0, %cst) : (tensor<1x4x4x2xf32>, tensor<4x2xi32>) -> tensor<1x5x5x2xf32>
  %cst_0 = arith.constant dense<0.5> : tensor<2x3x3x2xf32>
  %cst_1 = arith.constant dense<[10.0, 100.0]> : tensor<2xf32>
  %1 = "tfl.conv_2d"(%0, %cst_0, %cst_1) <{dilation_h_factor = 1 : i32, dilation_w_factor = 1 : i32, fused_activation_function = "NONE", padding = "VALID", stride_h = 2 : i32, stride_w = 2 : i32}> : (tensor<1x5x5x2xf32>, tensor<2x3x3x2xf32>, tensor<2xf32>) -> tensor<1x2x2x2xf32>
  return %1 : tensor<1x2x2x2xf32>
}

// CHECK-LABEL: @padding_on_the_wrong_side_stays(
// CHECK: tfl.pad
// CHECK-NEXT: tfl.conv_2d{{.*}}VALID
// CHECK-NEXT: return
func.func @padding_on_the_wrong_side_stays(%arg0: tensor<1x4x4x2xf32>) -> tensor<1x2x2x2xf32> {
  %cst = arith.constant dense<[[0, 0], [1, 0], [1, 0], [0, 0]]> : tensor<4x2xi32>
  %0 = "tfl.pad"(%arg0, %cst) : (tensor<1x4x4x2xf32>, tensor<4x2xi32>) -> tensor<1x5x5x2xf32>
  %cst_0 = arith.constant dense<0.5> : tensor<2x3x3x2xf32>
  %cst_1 = arith.constant dense<[10.0, 100.0]> : tensor<2xf32>
  %1 = "tfl.conv_2d"(%0, %cst_0, %cst_1) <{dilation_h_factor = 1 : i32, dilation_w_factor = 1 : i32, fused_activation_function = "NONE", padding = "VALID", stride_h = 2 : i32, stride_w = 2 : i32}> : (tensor<1x5x5x2xf32>, tensor<2x3x3x2xf32>, tensor<2xf32>) -> tensor<1x2x2x2xf32>
  return %1 : tensor<1x2x2x2xf32>
}

// CHECK-LABEL: @padding_with_a_stride_needs_the_size(
// CHECK: tfl.pad
// CHECK-NEXT: tfl.conv_2d{{.*}}VALID
// CHECK-NEXT: return
func.func @padding_with_a_stride_needs_the_size(%arg0: tensor<1x?x?x2xf32>) -> tensor<1x?x?x2xf32> {
  %cst = arith.constant dense<[[0, 0], [0, 1], [0, 1], [0, 0]]> : tensor<4x2xi32>
  %0 = "tfl.pad"(%arg0, %cst) : (tensor<1x?x?x2xf32>, tensor<4x2xi32>) -> tensor<1x?x?x2xf32>
  %cst_0 = arith.constant dense<0.5> : tensor<2x3x3x2xf32>
  %cst_1 = arith.constant dense<[10.0, 100.0]> : tensor<2xf32>
  %1 = "tfl.conv_2d"(%0, %cst_0, %cst_1) <{dilation_h_factor = 1 : i32, dilation_w_factor = 1 : i32, fused_activation_function = "NONE", padding = "VALID", stride_h = 2 : i32, stride_w = 2 : i32}> : (tensor<1x?x?x2xf32>, tensor<2x3x3x2xf32>, tensor<2xf32>) -> tensor<1x?x?x2xf32>
  return %1 : tensor<1x?x?x2xf32>
}

// CHECK-LABEL: @bias_behind_a_transpose(
// CHECK: tfl.conv_2d
// CHECK-NEXT: tfl.transpose
// CHECK-NEXT: return
func.func @bias_behind_a_transpose(%arg0: tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32> {
  %cst = arith.constant dense<[[[[1.0, 2.0]]], [[[3.0, 4.0]]]]> : tensor<2x1x1x2xf32>
  %cst_0 = arith.constant dense<[10.0, 100.0]> : tensor<2xf32>
  %0 = "tfl.conv_2d"(%arg0, %cst, %cst_0) <{dilation_h_factor = 1 : i32, dilation_w_factor = 1 : i32, fused_activation_function = "NONE", padding = "SAME", stride_h = 1 : i32, stride_w = 1 : i32}> : (tensor<1x2x2x2xf32>, tensor<2x1x1x2xf32>, tensor<2xf32>) -> tensor<1x2x2x2xf32>
  %cst_1 = arith.constant dense<[0, 3, 1, 2]> : tensor<4xi32>
  %1 = "tfl.transpose"(%0, %cst_1) : (tensor<1x2x2x2xf32>, tensor<4xi32>) -> tensor<1x2x2x2xf32>
  %cst_2 = arith.constant dense<[[[1.0]], [[2.0]]]> : tensor<2x1x1xf32>
  %2 = tfl.add(%1, %cst_2) <{fused_activation_function = "NONE"}> : (tensor<1x2x2x2xf32>, tensor<2x1x1xf32>) -> tensor<1x2x2x2xf32>
  return %2 : tensor<1x2x2x2xf32>
}

// CHECK-LABEL: @constant_along_the_transposed_width_stays(
// CHECK: tfl.conv_2d
// CHECK-NEXT: tfl.transpose
// CHECK-NEXT: tfl.add
// CHECK-NEXT: return
func.func @constant_along_the_transposed_width_stays(%arg0: tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32> {
  %cst = arith.constant dense<[[[[1.0, 2.0]]], [[[3.0, 4.0]]]]> : tensor<2x1x1x2xf32>
  %cst_0 = arith.constant dense<[10.0, 100.0]> : tensor<2xf32>
  %0 = "tfl.conv_2d"(%arg0, %cst, %cst_0) <{dilation_h_factor = 1 : i32, dilation_w_factor = 1 : i32, fused_activation_function = "NONE", padding = "SAME", stride_h = 1 : i32, stride_w = 1 : i32}> : (tensor<1x2x2x2xf32>, tensor<2x1x1x2xf32>, tensor<2xf32>) -> tensor<1x2x2x2xf32>
  %cst_1 = arith.constant dense<[0, 3, 1, 2]> : tensor<4xi32>
  %1 = "tfl.transpose"(%0, %cst_1) : (tensor<1x2x2x2xf32>, tensor<4xi32>) -> tensor<1x2x2x2xf32>
  %cst_2 = arith.constant dense<[10.0, 100.0]> : tensor<2xf32>
  %2 = tfl.add(%1, %cst_2) <{fused_activation_function = "NONE"}> : (tensor<1x2x2x2xf32>, tensor<2xf32>) -> tensor<1x2x2x2xf32>
  return %2 : tensor<1x2x2x2xf32>
}

// CHECK-LABEL: @bias_behind_split_heads(
// CHECK: tfl.fully_connected{{.*}}RELU
// CHECK-NEXT: tfl.reshape
// CHECK-NEXT: return
func.func @bias_behind_split_heads(%arg0: tensor<3x2xf32>) -> tensor<3x2x2xf32> {
  %cst = arith.constant dense<[[1.0, 2.0], [3.0, 4.0], [5.0, 6.0], [7.0, 8.0]]> : tensor<4x2xf32>
  %0 = "tfl.no_value"() <{value}> : () -> none
  %1 = "tfl.fully_connected"(%arg0, %cst, %0) <{fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"}> : (tensor<3x2xf32>, tensor<4x2xf32>, none) -> tensor<3x4xf32>
  %cst_0 = arith.constant dense<[3, 2, 2]> : tensor<3xi32>
  %2 = "tfl.reshape"(%1, %cst_0) : (tensor<3x4xf32>, tensor<3xi32>) -> tensor<3x2x2xf32>
  %cst_1 = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %3 = tfl.add(%2, %cst_1) <{fused_activation_function = "NONE"}> : (tensor<3x2x2xf32>, tensor<2x2xf32>) -> tensor<3x2x2xf32>
  %4 = "tfl.relu"(%3) : (tensor<3x2x2xf32>) -> tensor<3x2x2xf32>
  return %4 : tensor<3x2x2xf32>
}

// CHECK-LABEL: @computed_bias(
// CHECK: tfl.add %arg2{{.*}}NONE
// CHECK: tfl.fully_connected{{.*}}RELU
func.func @computed_bias(%x: tensor<3x4xf32>, %w: tensor<2x4xf32>, %bias: tensor<2xf32>) -> tensor<3x2xf32> {
  %c = arith.constant dense<[0.5, -1.0]> : tensor<2xf32>
  %0 = "tfl.fully_connected"(%x, %w, %bias) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"} : (tensor<3x4xf32>, tensor<2x4xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  %1 = tfl.add(%0, %c) {fused_activation_function = "RELU"} : (tensor<3x2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  return %1 : tensor<3x2xf32>
}

// CHECK-LABEL: @computed_bias_and_shift_by_row(
// CHECK: tfl.fully_connected
// CHECK: tfl.add
func.func @computed_bias_and_shift_by_row(%x: tensor<3x4xf32>, %w: tensor<2x4xf32>, %bias: tensor<2xf32>) -> tensor<3x2xf32> {
  %c = arith.constant dense<[[0.5], [-1.0], [2.0]]> : tensor<3x1xf32>
  %0 = "tfl.fully_connected"(%x, %w, %bias) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"} : (tensor<3x4xf32>, tensor<2x4xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  %1 = tfl.add(%0, %c) {fused_activation_function = "RELU"} : (tensor<3x2xf32>, tensor<3x1xf32>) -> tensor<3x2xf32>
  return %1 : tensor<3x2xf32>
}
