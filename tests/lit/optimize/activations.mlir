// Activations and normalizations are recognized, however they are written.
// RUN: irtool opt %s --pass tfl-optimize --validate | FileCheck %s --implicit-check-not='{{tfl[.][a-z_0-9]+"?[( ]%}}'

// CHECK-LABEL: @hard_swish_divided_last(
// CHECK: tfl.hard_swish
// CHECK-NEXT: return
func.func @hard_swish_divided_last(%arg0: tensor<?x4xf32>) -> tensor<?x4xf32> {
  %cst = arith.constant dense<3.0> : tensor<f32>
  %0 = tfl.add(%cst, %arg0) <{fused_activation_function = "NONE"}> : (tensor<f32>, tensor<?x4xf32>) -> tensor<?x4xf32>
  %1 = "tfl.relu6"(%0) : (tensor<?x4xf32>) -> tensor<?x4xf32>
  %2 = tfl.mul %1, %arg0 {fused_activation_function = "NONE"} : tensor<?x4xf32>
  %cst_0 = arith.constant dense<6.0> : tensor<f32>
  %3 = tfl.div(%2, %cst_0) <{fused_activation_function = "NONE"}> : (tensor<?x4xf32>, tensor<f32>) -> tensor<?x4xf32>
  return %3 : tensor<?x4xf32>
}

// CHECK-LABEL: @hard_swish_of_min_and_max(
// CHECK: tfl.hard_swish
// CHECK-NEXT: return
func.func @hard_swish_of_min_and_max(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %cst = arith.constant dense<0.166666672> : tensor<f32>
  %0 = tfl.mul(%arg0, %cst) <{fused_activation_function = "NONE"}> : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %cst_0 = arith.constant dense<3.0> : tensor<f32>
  %1 = tfl.add(%arg0, %cst_0) <{fused_activation_function = "NONE"}> : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %cst_1 = arith.constant dense<0.0> : tensor<f32>
  %2 = "tfl.maximum"(%1, %cst_1) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %cst_2 = arith.constant dense<6.0> : tensor<f32>
  %3 = "tfl.minimum"(%2, %cst_2) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %4 = tfl.mul %0, %3 {fused_activation_function = "NONE"} : tensor<4xf32>
  return %4 : tensor<4xf32>
}

// CHECK-LABEL: @gate_of_another_value_stays(
// CHECK: tfl.add
// CHECK-NEXT: tfl.mul
// CHECK-NEXT: tfl.mul
// CHECK-NEXT: return
func.func @gate_of_another_value_stays(%arg0: tensor<4xf32>, %arg1: tensor<4xf32>) -> tensor<4xf32> {
  %cst = arith.constant dense<3.0> : tensor<f32>
  %0 = tfl.add(%arg1, %cst) <{fused_activation_function = "NONE"}> : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %1 = "tfl.relu6"(%0) : (tensor<4xf32>) -> tensor<4xf32>
  %2 = tfl.mul %arg0, %1 {fused_activation_function = "NONE"} : tensor<4xf32>
  %cst_0 = arith.constant dense<0.166666672> : tensor<f32>
  %3 = tfl.mul(%2, %cst_0) <{fused_activation_function = "NONE"}> : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  return %3 : tensor<4xf32>
}

// CHECK-LABEL: @gelu_by_erf(
// CHECK: tfl.gelu{{.*}}false
// CHECK-NEXT: return
func.func @gelu_by_erf(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %cst = arith.constant dense<1.41421354> : tensor<f32>
  %0 = tfl.div(%arg0, %cst) <{fused_activation_function = "NONE"}> : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %1 = "tf.Erf"(%0) : (tensor<4xf32>) -> tensor<4xf32>
  %cst_0 = arith.constant dense<1.0> : tensor<f32>
  %2 = tfl.add(%1, %cst_0) <{fused_activation_function = "NONE"}> : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %3 = tfl.mul %arg0, %2 {fused_activation_function = "NONE"} : tensor<4xf32>
  %cst_1 = arith.constant dense<0.5> : tensor<f32>
  %4 = tfl.mul(%3, %cst_1) <{fused_activation_function = "NONE"}> : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  return %4 : tensor<4xf32>
}

// CHECK-LABEL: @gelu_by_erfc(
// CHECK: tfl.gelu{{.*}}false
// CHECK-NEXT: return
func.func @gelu_by_erfc(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %cst = arith.constant dense<0.5> : tensor<f32>
  %0 = tfl.mul(%cst, %arg0) <{fused_activation_function = "NONE"}> : (tensor<f32>, tensor<4xf32>) -> tensor<4xf32>
  %1 = "tfl.neg"(%arg0) : (tensor<4xf32>) -> tensor<4xf32>
  %cst_0 = arith.constant dense<0.707106769> : tensor<f32>
  %2 = tfl.mul(%1, %cst_0) <{fused_activation_function = "NONE"}> : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %3 = "tf.Erfc"(%2) : (tensor<4xf32>) -> tensor<4xf32>
  %4 = tfl.mul %0, %3 {fused_activation_function = "NONE"} : tensor<4xf32>
  return %4 : tensor<4xf32>
}

// CHECK-LABEL: @gelu_by_tanh_factored(
// CHECK: tfl.gelu{{.*}}true
// CHECK-NEXT: return
func.func @gelu_by_tanh_factored(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %cst = arith.constant dense<0.5> : tensor<f32>
  %0 = tfl.mul(%arg0, %cst) <{fused_activation_function = "NONE"}> : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %cst_0 = arith.constant dense<0.797884583> : tensor<f32>
  %1 = tfl.mul(%arg0, %cst_0) <{fused_activation_function = "NONE"}> : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %cst_1 = arith.constant dense<0.044715> : tensor<f32>
  %2 = tfl.mul(%arg0, %cst_1) <{fused_activation_function = "NONE"}> : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %3 = tfl.mul %2, %arg0 {fused_activation_function = "NONE"} : tensor<4xf32>
  %cst_2 = arith.constant dense<1.0> : tensor<f32>
  %4 = tfl.add(%3, %cst_2) <{fused_activation_function = "NONE"}> : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %5 = tfl.mul %1, %4 {fused_activation_function = "NONE"} : tensor<4xf32>
  %6 = "tfl.tanh"(%5) : (tensor<4xf32>) -> tensor<4xf32>
  %cst_3 = arith.constant dense<1.0> : tensor<f32>
  %7 = tfl.add(%6, %cst_3) <{fused_activation_function = "NONE"}> : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %8 = tfl.mul %0, %7 {fused_activation_function = "NONE"} : tensor<4xf32>
  return %8 : tensor<4xf32>
}

// CHECK-LABEL: @another_cubic_stays(
// CHECK: tfl.mul
// CHECK-NEXT: tfl.mul
// CHECK-NEXT: tfl.mul
// CHECK-NEXT: tfl.add
// CHECK-NEXT: tfl.tanh
// CHECK-NEXT: tfl.add
// CHECK-NEXT: tfl.mul
// CHECK-NEXT: return
func.func @another_cubic_stays(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %cst = arith.constant dense<0.5> : tensor<f32>
  %0 = tfl.mul(%arg0, %cst) <{fused_activation_function = "NONE"}> : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %1 = tfl.mul %arg0, %arg0 {fused_activation_function = "NONE"} : tensor<4xf32>
  %2 = tfl.mul %1, %arg0 {fused_activation_function = "NONE"} : tensor<4xf32>
  %3 = tfl.add %arg0, %2 {fused_activation_function = "NONE"} : tensor<4xf32>
  %4 = "tfl.tanh"(%3) : (tensor<4xf32>) -> tensor<4xf32>
  %cst_0 = arith.constant dense<1.0> : tensor<f32>
  %5 = tfl.add(%4, %cst_0) <{fused_activation_function = "NONE"}> : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %6 = tfl.mul %0, %5 {fused_activation_function = "NONE"} : tensor<4xf32>
  return %6 : tensor<4xf32>
}

// CHECK-LABEL: @logistic(
// CHECK: tfl.logistic
// CHECK-NEXT: return
func.func @logistic(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %cst = arith.constant dense<1.0> : tensor<f32>
  %cst_0 = arith.constant dense<1.0> : tensor<f32>
  %0 = "tfl.neg"(%arg0) : (tensor<4xf32>) -> tensor<4xf32>
  %1 = "tfl.exp"(%0) : (tensor<4xf32>) -> tensor<4xf32>
  %2 = tfl.add(%cst_0, %1) <{fused_activation_function = "NONE"}> : (tensor<f32>, tensor<4xf32>) -> tensor<4xf32>
  %3 = tfl.div(%cst, %2) <{fused_activation_function = "NONE"}> : (tensor<f32>, tensor<4xf32>) -> tensor<4xf32>
  return %3 : tensor<4xf32>
}

// CHECK-LABEL: @elu(
// CHECK: tfl.elu
// CHECK-NEXT: return
func.func @elu(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %cst = arith.constant dense<0.0> : tensor<f32>
  %0 = tfl.greater(%arg0, %cst) : (tensor<4xf32>, tensor<f32>) -> tensor<4xi1>
  %1 = "tfl.exp"(%arg0) : (tensor<4xf32>) -> tensor<4xf32>
  %cst_0 = arith.constant dense<1.0> : tensor<f32>
  %2 = tfl.sub(%1, %cst_0) <{fused_activation_function = "NONE"}> : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %3 = "tfl.select_v2"(%0, %arg0, %2) : (tensor<4xi1>, tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %3 : tensor<4xf32>
}

// CHECK-LABEL: @leaky_by_maximum(
// CHECK: tfl.leaky_relu{{.*}}2.500000e-01
// CHECK-NEXT: return
func.func @leaky_by_maximum(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %cst = arith.constant dense<0.25> : tensor<f32>
  %0 = tfl.mul(%arg0, %cst) <{fused_activation_function = "NONE"}> : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %1 = "tfl.maximum"(%arg0, %0) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: @steep_slope_stays(
// CHECK: tfl.mul
// CHECK-NEXT: tfl.maximum
// CHECK-NEXT: return
func.func @steep_slope_stays(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %cst = arith.constant dense<2.0> : tensor<f32>
  %0 = tfl.mul(%arg0, %cst) <{fused_activation_function = "NONE"}> : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %1 = "tfl.maximum"(%arg0, %0) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: @leaky_by_select(
// CHECK: tfl.leaky_relu{{.*}}2.000000e+00
// CHECK-NEXT: return
func.func @leaky_by_select(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %cst = arith.constant dense<0.0> : tensor<f32>
  %0 = tfl.greater_equal(%arg0, %cst) : (tensor<4xf32>, tensor<f32>) -> tensor<4xi1>
  %cst_0 = arith.constant dense<2.0> : tensor<f32>
  %1 = tfl.mul(%arg0, %cst_0) <{fused_activation_function = "NONE"}> : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %2 = "tfl.select_v2"(%0, %arg0, %1) : (tensor<4xi1>, tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %2 : tensor<4xf32>
}

// CHECK-LABEL: @prelu(
// CHECK: tfl.prelu
// CHECK-NEXT: return
func.func @prelu(%arg0: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %0 = "tfl.relu"(%arg0) : (tensor<3x2xf32>) -> tensor<3x2xf32>
  %cst = arith.constant dense<[-0.5, 2.0]> : tensor<2xf32>
  %1 = "tfl.neg"(%arg0) : (tensor<3x2xf32>) -> tensor<3x2xf32>
  %2 = "tfl.relu"(%1) : (tensor<3x2xf32>) -> tensor<3x2xf32>
  %3 = tfl.mul(%cst, %2) <{fused_activation_function = "NONE"}> : (tensor<2xf32>, tensor<3x2xf32>) -> tensor<3x2xf32>
  %4 = tfl.add %0, %3 {fused_activation_function = "NONE"} : tensor<3x2xf32>
  return %4 : tensor<3x2xf32>
}

// CHECK-LABEL: @clamps_merge(
// CHECK: tfl.relu_0_to_1
// CHECK-NEXT: return
func.func @clamps_merge(%arg0: tensor<4xf32>) -> tensor<4xf32> {
  %0 = "tfl.relu6"(%arg0) : (tensor<4xf32>) -> tensor<4xf32>
  %cst = arith.constant dense<1.0> : tensor<f32>
  %1 = "tfl.minimum"(%0, %cst) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: @clamp_tightens_a_fused_one(
// CHECK: tfl.add{{.*}}RELU6
// CHECK-NEXT: return
func.func @clamp_tightens_a_fused_one(%arg0: tensor<4xf32>, %arg1: tensor<4xf32>) -> tensor<4xf32> {
  %0 = tfl.add %arg0, %arg1 {fused_activation_function = "RELU"} : tensor<4xf32>
  %cst = arith.constant dense<6.0> : tensor<f32>
  %1 = "tfl.minimum"(%0, %cst) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: @range_without_an_activation_stays(
// CHECK: tfl.add
// CHECK-NEXT: tfl.relu
// CHECK-NEXT: return
func.func @range_without_an_activation_stays(%arg0: tensor<4xf32>, %arg1: tensor<4xf32>) -> tensor<4xf32> {
  %0 = tfl.add %arg0, %arg1 {fused_activation_function = "RELU_N1_TO_1"} : tensor<4xf32>
  %1 = "tfl.relu"(%0) : (tensor<4xf32>) -> tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: @bound_that_broadcasts_stays(
// CHECK: tfl.maximum
// CHECK-NEXT: return
func.func @bound_that_broadcasts_stays(%arg0: tensor<1xf32>) -> tensor<4xf32> {
  %cst = arith.constant dense<0.0> : tensor<4xf32>
  %0 = "tfl.maximum"(%arg0, %cst) : (tensor<1xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: @requantizing_relu_stays(
// CHECK: tfl.add
// CHECK-NEXT: tfl.relu
// CHECK-NEXT: return
func.func @requantizing_relu_stays(%arg0: tensor<4x!quant.uniform<i8:f32, 0.5>>) -> tensor<4x!quant.uniform<i8:f32, 0.25>> {
  %0 = tfl.add %arg0, %arg0 {fused_activation_function = "NONE"} : tensor<4x!quant.uniform<i8:f32, 0.5>>
  %1 = "tfl.relu"(%0) : (tensor<4x!quant.uniform<i8:f32, 0.5>>) -> tensor<4x!quant.uniform<i8:f32, 0.25>>
  return %1 : tensor<4x!quant.uniform<i8:f32, 0.25>>
}

// CHECK-LABEL: @softmax(
// CHECK: tfl.softmax
// CHECK-NEXT: return
func.func @softmax(%arg0: tensor<?x?x3xf32>) -> tensor<?x?x3xf32> {
  %cst = arith.constant dense<-1> : tensor<1xi32>
  %0 = "tfl.reduce_max"(%arg0, %cst) <{keep_dims = true}> : (tensor<?x?x3xf32>, tensor<1xi32>) -> tensor<?x?x1xf32>
  %1 = tfl.sub(%arg0, %0) <{fused_activation_function = "NONE"}> : (tensor<?x?x3xf32>, tensor<?x?x1xf32>) -> tensor<?x?x3xf32>
  %2 = "tfl.exp"(%1) : (tensor<?x?x3xf32>) -> tensor<?x?x3xf32>
  %cst_0 = arith.constant dense<-1> : tensor<1xi32>
  %3 = "tfl.sum"(%2, %cst_0) <{keep_dims = true}> : (tensor<?x?x3xf32>, tensor<1xi32>) -> tensor<?x?x1xf32>
  %4 = tfl.div(%2, %3) <{fused_activation_function = "NONE"}> : (tensor<?x?x3xf32>, tensor<?x?x1xf32>) -> tensor<?x?x3xf32>
  return %4 : tensor<?x?x3xf32>
}

// CHECK-LABEL: @softmax_of_columns_stays(
// CHECK: tfl.reduce_max
// CHECK-NEXT: tfl.sub
// CHECK-NEXT: tfl.exp
// CHECK-NEXT: tfl.sum
// CHECK-NEXT: tfl.div
// CHECK-NEXT: return
func.func @softmax_of_columns_stays(%arg0: tensor<3x3xf32>) -> tensor<3x3xf32> {
  %cst = arith.constant dense<0> : tensor<1xi32>
  %0 = "tfl.reduce_max"(%arg0, %cst) <{keep_dims = true}> : (tensor<3x3xf32>, tensor<1xi32>) -> tensor<1x3xf32>
  %1 = tfl.sub(%arg0, %0) <{fused_activation_function = "NONE"}> : (tensor<3x3xf32>, tensor<1x3xf32>) -> tensor<3x3xf32>
  %2 = "tfl.exp"(%1) : (tensor<3x3xf32>) -> tensor<3x3xf32>
  %cst_0 = arith.constant dense<0> : tensor<1xi32>
  %3 = "tfl.sum"(%2, %cst_0) <{keep_dims = true}> : (tensor<3x3xf32>, tensor<1xi32>) -> tensor<1x3xf32>
  %4 = tfl.div(%2, %3) <{fused_activation_function = "NONE"}> : (tensor<3x3xf32>, tensor<1x3xf32>) -> tensor<3x3xf32>
  return %4 : tensor<3x3xf32>
}

// CHECK-LABEL: @sums_that_broadcast_along_columns_stay(
// CHECK: tfl.reduce_max
// CHECK-NEXT: tfl.sub
// CHECK-NEXT: tfl.exp
// CHECK-NEXT: tfl.sum
// CHECK-NEXT: tfl.div
// CHECK-NEXT: return
func.func @sums_that_broadcast_along_columns_stay(%arg0: tensor<3x3xf32>) -> tensor<3x3xf32> {
  %cst = arith.constant dense<1> : tensor<1xi32>
  %0 = "tfl.reduce_max"(%arg0, %cst) <{keep_dims = false}> : (tensor<3x3xf32>, tensor<1xi32>) -> tensor<3xf32>
  %1 = tfl.sub(%arg0, %0) <{fused_activation_function = "NONE"}> : (tensor<3x3xf32>, tensor<3xf32>) -> tensor<3x3xf32>
  %2 = "tfl.exp"(%1) : (tensor<3x3xf32>) -> tensor<3x3xf32>
  %cst_0 = arith.constant dense<1> : tensor<1xi32>
  %3 = "tfl.sum"(%2, %cst_0) <{keep_dims = false}> : (tensor<3x3xf32>, tensor<1xi32>) -> tensor<3xf32>
  %4 = tfl.div(%2, %3) <{fused_activation_function = "NONE"}> : (tensor<3x3xf32>, tensor<3xf32>) -> tensor<3x3xf32>
  return %4 : tensor<3x3xf32>
}

// CHECK-LABEL: @log_softmax(
// CHECK: tfl.log_softmax
// CHECK-NEXT: return
func.func @log_softmax(%arg0: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %cst = arith.constant dense<1> : tensor<1xi32>
  %max = "tfl.reduce_max"(%arg0, %cst) <{keep_dims = true}> : (tensor<2x3xf32>, tensor<1xi32>) -> tensor<2x1xf32>
  %shifted = tfl.sub(%arg0, %max) <{fused_activation_function = "NONE"}> : (tensor<2x3xf32>, tensor<2x1xf32>) -> tensor<2x3xf32>
  %0 = "tfl.exp"(%shifted) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %1 = "tfl.sum"(%0, %cst) <{keep_dims = false}> : (tensor<2x3xf32>, tensor<1xi32>) -> tensor<2xf32>
  %cst_0 = arith.constant dense<[2, 1]> : tensor<2xi32>
  %2 = "tfl.reshape"(%1, %cst_0) : (tensor<2xf32>, tensor<2xi32>) -> tensor<2x1xf32>
  %3 = "tfl.log"(%2) : (tensor<2x1xf32>) -> tensor<2x1xf32>
  %4 = tfl.sub(%shifted, %3) <{fused_activation_function = "NONE"}> : (tensor<2x3xf32>, tensor<2x1xf32>) -> tensor<2x3xf32>
  return %4 : tensor<2x3xf32>
}

// CHECK-LABEL: @l2_normalization(
// CHECK: tfl.l2_normalization
// CHECK-NEXT: return
func.func @l2_normalization(%arg0: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = "tfl.square"(%arg0) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %cst = arith.constant dense<1> : tensor<1xi32>
  %1 = "tfl.sum"(%0, %cst) <{keep_dims = true}> : (tensor<2x3xf32>, tensor<1xi32>) -> tensor<2x1xf32>
  %cst_0 = arith.constant dense<9.99999996E-13> : tensor<f32>
  %2 = "tfl.maximum"(%1, %cst_0) : (tensor<2x1xf32>, tensor<f32>) -> tensor<2x1xf32>
  %3 = "tfl.rsqrt"(%2) : (tensor<2x1xf32>) -> tensor<2x1xf32>
  %4 = tfl.mul(%arg0, %3) <{fused_activation_function = "NONE"}> : (tensor<2x3xf32>, tensor<2x1xf32>) -> tensor<2x3xf32>
  return %4 : tensor<2x3xf32>
}

// CHECK-LABEL: @larger_epsilon_stays(
// CHECK: tfl.square
// CHECK-NEXT: tfl.sum
// CHECK-NEXT: tfl.maximum
// CHECK-NEXT: tfl.rsqrt
// CHECK-NEXT: tfl.mul
// CHECK-NEXT: return
func.func @larger_epsilon_stays(%arg0: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = "tfl.square"(%arg0) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %cst = arith.constant dense<1> : tensor<1xi32>
  %1 = "tfl.sum"(%0, %cst) <{keep_dims = true}> : (tensor<2x3xf32>, tensor<1xi32>) -> tensor<2x1xf32>
  %cst_0 = arith.constant dense<9.99999974E-5> : tensor<f32>
  %2 = "tfl.maximum"(%1, %cst_0) : (tensor<2x1xf32>, tensor<f32>) -> tensor<2x1xf32>
  %3 = "tfl.rsqrt"(%2) : (tensor<2x1xf32>) -> tensor<2x1xf32>
  %4 = tfl.mul(%arg0, %3) <{fused_activation_function = "NONE"}> : (tensor<2x3xf32>, tensor<2x1xf32>) -> tensor<2x3xf32>
  return %4 : tensor<2x3xf32>
}

// CHECK-LABEL: @mean(
// CHECK: tfl.mean
// CHECK-NEXT: return
func.func @mean(%arg0: tensor<?x4xf32>) -> tensor<?xf32> {
  %cst = arith.constant dense<1> : tensor<1xi32>
  %0 = "tfl.sum"(%arg0, %cst) <{keep_dims = false}> : (tensor<?x4xf32>, tensor<1xi32>) -> tensor<?xf32>
  %cst_0 = arith.constant dense<4.0> : tensor<f32>
  %1 = tfl.div(%0, %cst_0) <{fused_activation_function = "NONE"}> : (tensor<?xf32>, tensor<f32>) -> tensor<?xf32>
  return %1 : tensor<?xf32>
}

// CHECK-LABEL: @mean_needs_the_count(
// CHECK: tfl.sum
// CHECK-NEXT: tfl.mul
// CHECK-NEXT: return
func.func @mean_needs_the_count(%arg0: tensor<?x4xf32>) -> tensor<4xf32> {
  %cst = arith.constant dense<0> : tensor<1xi32>
  %0 = "tfl.sum"(%arg0, %cst) <{keep_dims = false}> : (tensor<?x4xf32>, tensor<1xi32>) -> tensor<4xf32>
  %cst_0 = arith.constant dense<4.0> : tensor<f32>
  %1 = tfl.div(%0, %cst_0) <{fused_activation_function = "NONE"}> : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  return %1 : tensor<4xf32>
}
