// Entry points take and give integers, and spare conversions go.
// RUN: irtool opt %s --pass tfl-post-quantize --validate | FileCheck %s

!real = tensor<2x2xf32>
!fine = tensor<2x2x!quant.uniform<i8:f32, 0.25>>
!coarse = tensor<2x2x!quant.uniform<i8:f32, 0.5>>

// CHECK-LABEL: @integer_ends(%arg0: tensor<2x2x!quant.uniform<i8:f32, 2.500000e-01>>) -> tensor<2x2x!quant.uniform<i8:f32, 5.000000e-01>>
// CHECK-NEXT: %[[R:.*]] = "tfl.relu"(%arg0)
// CHECK-NEXT: return %[[R]]
func.func @integer_ends(%x: !real) -> !real {
  %0 = "tfl.quantize"(%x) {qtype = !fine} : (!real) -> !fine
  %1 = "tfl.relu"(%0) : (!fine) -> !fine
  %2 = "tfl.quantize"(%1) {qtype = !coarse} : (!fine) -> !coarse
  %3 = "tfl.dequantize"(%2) : (!coarse) -> !real
  return %3 : !real
}

// CHECK-LABEL: @called(%arg0: tensor<2x2xf32>) -> tensor<2x2xf32>
// CHECK-NEXT: %[[S:.*]] = "tfl.sin"(%arg0)
// CHECK-NEXT: "tfl.quantize"(%[[S]])
func.func @called(%x: !real) -> !real {
  %0 = "tfl.quantize"(%x) {qtype = !fine, volatile} : (!real) -> !fine
  %1 = "tfl.dequantize"(%0) : (!fine) -> !real
  %2 = "tfl.sin"(%1) : (!real) -> !real
  %3 = "tfl.quantize"(%2) {qtype = !fine} : (!real) -> !fine
  %4 = "tfl.dequantize"(%3) : (!fine) -> !real
  return %4 : !real
}

func.func @caller(%x: !real) -> !real {
  %0 = call @called(%x) : (!real) -> !real
  return %0 : !real
}

// CHECK-LABEL: @shared_scale_is_not_changed(
// CHECK-NEXT: tfl.maximum
// CHECK-NEXT: tfl.quantize
func.func @shared_scale_is_not_changed(%a: !fine, %b: !fine) -> !coarse {
  %0 = "tfl.maximum"(%a, %b) : (!fine, !fine) -> !fine
  %1 = "tfl.quantize"(%0) {qtype = !coarse} : (!fine) -> !coarse
  return %1 : !coarse
}

// CHECK-LABEL: @moved_constant(
// CHECK-NEXT: tfl.pseudo_qconst{{.*}}f32:1, {5.000000e-01,2.500000e-01}>>, value = dense<{{..}}1, 3], [2, 4]]>
// CHECK-NEXT: return
!rows = tensor<2x2x!quant.uniform<i8:f32:0, {0.5, 0.25}>>
!columns = tensor<2x2x!quant.uniform<i8:f32:1, {0.5, 0.25}>>
func.func @moved_constant() -> !columns {
  %order = arith.constant dense<[1, 0]> : tensor<2xi32>
  %0 = "tfl.pseudo_qconst"() {qtype = !rows, value = dense<[[1, 2], [3, 4]]> : tensor<2x2xi8>} : () -> !rows
  %1 = "tfl.transpose"(%0, %order) : (!rows, tensor<2xi32>) -> !columns
  return %1 : !columns
}

// CHECK-LABEL: @rescaled_constant(
// CHECK-NEXT: tfl.pseudo_qconst{{.*}} dense<{{..}}1, -1], [2, 2]]>
// CHECK-NEXT: return
func.func @rescaled_constant() -> !coarse {
  %0 = "tfl.pseudo_qconst"() {qtype = !fine, value = dense<[[1, -2], [3, 4]]> : tensor<2x2xi8>} : () -> !fine
  %1 = "tfl.quantize"(%0) {qtype = !coarse} : (!fine) -> !coarse
  return %1 : !coarse
}
