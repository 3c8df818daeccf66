// From recorded ranges to a model that runs on integers between float ends.
// RUN: irtool opt %s --pass 'tfl-prepare-quantize=post-training-quantize=true quantize-signed=true' --pass tfl-quantize \
// RUN:   --pass tfl-post-quantize=emit-quant-adaptor-ops=true --validate 2>&1 | FileCheck %s

!real = tensor<2x2xf32>
!both = tensor<4x2xf32>

// CHECK: validated 7 functions, apart from the rounding and clipping that quantization adds

// CHECK-LABEL: @close_ranges_are_joined(
// CHECK-NEXT: "tfl.quantize"(%arg0) {{.*}}<i8:f32, 1.000000e+00:-128>
// CHECK-NEXT: "tfl.quantize"(%arg1) {{.*}}<i8:f32, 1.000000e+00:-128>
// CHECK-NEXT: tfl.concatenation
// CHECK-NEXT: tfl.dequantize
func.func @close_ranges_are_joined(%a: !real, %b: !real) -> !both {
  %x = "quantfork.stats"(%a) {layerStats = dense<[0.0, 255.0]> : tensor<2xf32>} : (!real) -> !real
  %y = "quantfork.stats"(%b) {layerStats = dense<[0.0, 200.0]> : tensor<2xf32>} : (!real) -> !real
  %0 = "tfl.concatenation"(%x, %y) {axis = 0 : i32, fused_activation_function = "NONE"} : (!real, !real) -> !both
  %1 = "quantfork.stats"(%0) {layerStats = dense<[0.0, 255.0]> : tensor<2xf32>} : (!both) -> !both
  return %1 : !both
}

// The narrow result of the maximum must not clip what the tanh sees.
// CHECK-LABEL: @other_users_keep_their_range(
// CHECK: %[[X:.*]] = "tfl.quantize"(%arg0) {{.*}}<i8:f32, 2.000000e+00>
// CHECK-NEXT: %[[R:.*]] = "tfl.quantize"(%[[X]]) {{.*}} -> tensor<2x2x!quant.uniform<i8:f32, 1.000000e+00:-128>>
// CHECK-NEXT: "tfl.maximum"(%[[R]],
// CHECK: "tfl.tanh"(%[[X]]) {{.*}} -> tensor<2x2x!quant.uniform<i8:f32, 7.812500e-03>>
func.func @other_users_keep_their_range(%a: !real) -> (!real, !real) {
  %zero = arith.constant dense<0.0> : !real
  %x = "quantfork.stats"(%a) {layerStats = dense<[-256.0, 254.0]> : tensor<2xf32>} : (!real) -> !real
  %0 = "tfl.maximum"(%x, %zero) : (!real, !real) -> !real
  %1 = "quantfork.stats"(%0) {layerStats = dense<[0.0, 255.0]> : tensor<2xf32>} : (!real) -> !real
  %2 = "tfl.tanh"(%x) : (!real) -> !real
  %3 = "quantfork.stats"(%2) {layerStats = dense<[-1.0, 0.5]> : tensor<2xf32>} : (!real) -> !real
  return %1, %3 : !real, !real
}

// CHECK-LABEL: @rows_that_calibration_missed(
// CHECK-NEXT: tfl.pseudo_qconst{{.*}}<i8:f32, 1.000000e+00:-128>>, value = dense<{{..}}-128, -127], [-126, 127]]>
// CHECK-NEXT: tfl.gather
func.func @rows_that_calibration_missed(%ids: tensor<2xi32>) -> !real {
  %table = arith.constant dense<[[0.0, 1.0], [2.0, 255.0]]> : !real
  %0 = "tfl.gather"(%table, %ids) {axis = 0 : i32} : (!real, tensor<2xi32>) -> !real
  %1 = "quantfork.stats"(%0) {layerStats = dense<[0.0, 1.0]> : tensor<2xf32>} : (!real) -> !real
  return %1 : !real
}

// CHECK-LABEL: @masked_scores_stay_float(
// CHECK-NOT: quantize
// CHECK: "tfl.softmax"{{.*}} (tensor<2x2xf32>) -> tensor<2x2xf32>
// CHECK-NEXT: return
func.func @masked_scores_stay_float(%a: !real) -> !real {
  %mask = arith.constant dense<[[0.0, -1.0e9], [0.0, 0.0]]> : !real
  %x = "quantfork.stats"(%a) {layerStats = dense<[-4.0, 4.0]> : tensor<2xf32>} : (!real) -> !real
  %0 = tfl.add %x, %mask {fused_activation_function = "NONE"} : !real
  %1 = "quantfork.stats"(%0) {layerStats = dense<[-1.0e9, 4.0]> : tensor<2xf32>} : (!real) -> !real
  %2 = "tfl.softmax"(%1) {beta = 1.0 : f32} : (!real) -> !real
  %3 = "quantfork.stats"(%2) {layerStats = dense<[0.0, 1.0]> : tensor<2xf32>} : (!real) -> !real
  return %3 : !real
}

// CHECK-LABEL: @ops_without_a_safe_kernel(
// CHECK-NEXT: %[[S:.*]] = "tfl.sin"(%arg0)
// CHECK-NEXT: %[[D:.*]] = tfl.div %[[S]], %arg0
// CHECK-NEXT: %[[Q:.*]] = "tfl.quantize"(%[[D]])
// CHECK-NEXT: "tfl.relu"(%[[Q]])
func.func @ops_without_a_safe_kernel(%a: !real) -> !real {
  %x = "quantfork.stats"(%a) {layerStats = dense<[-4.0, 4.0]> : tensor<2xf32>} : (!real) -> !real
  %0 = "tfl.sin"(%x) : (!real) -> !real
  %1 = "quantfork.stats"(%0) {layerStats = dense<[-1.0, 1.0]> : tensor<2xf32>} : (!real) -> !real
  %2 = tfl.div %1, %x {fused_activation_function = "NONE"} : !real
  %3 = "quantfork.stats"(%2) {layerStats = dense<[-0.25, 1.0]> : tensor<2xf32>} : (!real) -> !real
  %4 = "tfl.relu"(%3) : (!real) -> !real
  %5 = "quantfork.stats"(%4) {layerStats = dense<[0.0, 1.0]> : tensor<2xf32>} : (!real) -> !real
  return %5 : !real
}

// CHECK-LABEL: @computed_weights_are_centered(
// CHECK: tfl.fully_connected{{.*}}, tensor<2x2x!quant.uniform<i8<-127:127>:f32, {{[0-9.]+}}>>, none)
func.func @computed_weights_are_centered(%a: !real) -> !real {
  %none = "tfl.no_value"() {value} : () -> none
  %x = "quantfork.stats"(%a) {layerStats = dense<[-1.0, 4.0]> : tensor<2xf32>} : (!real) -> !real
  %0 = "tfl.fully_connected"(%x, %x, %none) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"} : (!real, !real, none) -> !real
  %1 = "quantfork.stats"(%0) {layerStats = dense<[-8.0, 32.0]> : tensor<2xf32>} : (!real) -> !real
  return %1 : !real
}

// CHECK-LABEL: @computed_bias_stays_float(
// CHECK-NOT: quantize
func.func @computed_bias_stays_float(%a: !real, %b: tensor<2xf32>) -> !real {
  %w = arith.constant dense<1.0> : !real
  %x = "quantfork.stats"(%a) {layerStats = dense<[-1.0, 4.0]> : tensor<2xf32>} : (!real) -> !real
  %bias = "quantfork.stats"(%b) {layerStats = dense<[-1.0, 1.0]> : tensor<2xf32>} : (tensor<2xf32>) -> tensor<2xf32>
  %0 = "tfl.fully_connected"(%x, %w, %bias) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"} : (!real, !real, tensor<2xf32>) -> !real
  %1 = "quantfork.stats"(%0) {layerStats = dense<[-8.0, 32.0]> : tensor<2xf32>} : (!real) -> !real
  return %1 : !real
}
