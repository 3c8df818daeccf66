// RUN: irtool opt %s --pass canonicalize | FileCheck %s

// CHECK-LABEL: @matrix(
// CHECK-NEXT: %[[C:.*]] = "tf.Const"() <{value = dense<{{.}}[5, 5], [6, 7]]> : tensor<2x2xi16>}>
// CHECK-NEXT: return %[[C]]
func.func @matrix() -> tensor<2x2xi16> {
  %five = arith.constant 5 : i16
  %row = "tfr.build_list"(%five, %five) : (i16, i16) -> !tfr.attr
  %other = tfr.constant [6 : i16, 7 : i16] -> !tfr.attr
  %rows = "tfr.build_list"(%row, %other) : (!tfr.attr, !tfr.attr) -> !tfr.attr
  %0 = "tfr.constant_tensor"(%rows) : (!tfr.attr) -> !tfr.tensor
  %1 = "tfr.cast"(%0) : (!tfr.tensor) -> tensor<2x2xi16>
  return %1 : tensor<2x2xi16>
}

// CHECK-LABEL: @ragged_rows_and_a_missing_member_stay(
// CHECK: tfr.constant_tensor
// CHECK: tfr.get_element
func.func @ragged_rows_and_a_missing_member_stay() -> (!tfr.tensor, !tfr.attr) {
  %two = arith.constant 2 : index
  %rows = tfr.constant [[1], [2, 3]] -> !tfr.attr
  %0 = "tfr.constant_tensor"(%rows) : (!tfr.attr) -> !tfr.tensor
  %1 = tfr.get_element %rows[%two] : (!tfr.attr, index) -> !tfr.attr
  return %0, %1 : !tfr.tensor, !tfr.attr
}

// CHECK-LABEL: @branch_on_type(
// CHECK-NEXT: %[[SHAPED:.*]] = "tf.EnsureShape"(%arg0) <{shape = #tf_type.shape<4>}> : (tensor<?xf16>) -> tensor<4xf16>
// CHECK-NEXT: %[[WIDE:.*]] = "tf.Cast"(%[[SHAPED]]) {{.*}} -> tensor<4xf32>
// CHECK-NEXT: return %[[WIDE]]
func.func @branch_on_type(%x: tensor<?xf16>, %y: !tfr.tensor) -> tensor<4xf32> {
  %0 = "tfr.cast"(%x) : (tensor<?xf16>) -> !tfr.tensor
  %type = tfr.get_element_type %0 -> !tfr.attr
  %half = tfr.constant f16 -> !tfr.attr
  %same = tfr.equal %type, %half -> i1
  %1 = scf.if %same -> !tfr.tensor {
    scf.yield %0 : !tfr.tensor
  } else {
    scf.yield %y : !tfr.tensor
  }
  %2 = "tfr.cast"(%1) : (!tfr.tensor) -> tensor<4xf32>
  return %2 : tensor<4xf32>
}

// CHECK-LABEL: @loop_that_never_runs(
// CHECK-NEXT: return %arg1
func.func @loop_that_never_runs(%n: index, %x: f32) -> f32 {
  %one = arith.constant 1 : index
  %0 = scf.for %i = %n to %n step %one iter_args(%y = %x) -> f32 {
    %1 = arith.negf %y : f32
    scf.yield %1 : f32
  }
  return %0 : f32
}

!filter = tensor<2x!quant.uniform<i8:f32:0, {0.5, 0.25}>>

// CHECK-LABEL: @raw_data_of_a_list(
// CHECK-NEXT: %[[GIVEN:.*]] = "tfr.cast"(%arg1)
// CHECK-NEXT: %[[LIST:.*]] = "tfr.build_list"(%arg0, %[[GIVEN]])
// CHECK-NEXT: return %[[LIST]]
func.func @raw_data_of_a_list(%raw: !tfr.tensor, %given: !filter) -> !tfr.tensor_list {
  %0 = "tfr.cast"(%raw) : (!tfr.tensor) -> !filter
  %1 = "tfr.cast"(%0) : (!filter) -> !tfr.tensor
  %2 = "tfr.cast"(%given) : (!filter) -> !tfr.tensor
  %3 = "tfr.build_list"(%1, %2) : (!tfr.tensor, !tfr.tensor) -> !tfr.tensor_list
  %4 = tfr.quant_raw_data(%3) : (!tfr.tensor_list) -> !tfr.tensor_list
  return %4 : !tfr.tensor_list
}

// CHECK-LABEL: @scale_factor_for_each_channel(
// CHECK-NEXT: dense<[1.200000e+01, 6.000000e+00]> : tensor<2xf32>
func.func @scale_factor_for_each_channel(%filter: !filter) -> !tfr.tensor {
  %in = arith.constant 3.0 : f32
  %out = arith.constant 0.125 : f32
  %0 = "tfr.cast"(%filter) : (!filter) -> !tfr.tensor
  %scale, %zp = tfr.quant_qparam(%0) : (!tfr.tensor) -> (!tfr.tensor, !tfr.tensor)
  %1 = "tfr.constant_tensor"(%in) : (f32) -> !tfr.tensor
  %2 = "tfr.build_list"(%1, %scale) : (!tfr.tensor, !tfr.tensor) -> !tfr.tensor_list
  %3 = tfr.quant_scale_factor(%out, %2) : (f32, !tfr.tensor_list) -> !tfr.tensor
  return %3 : !tfr.tensor
}

// CHECK-LABEL: @floats_have_no_parameters(
// CHECK: tfr.quant_qparam
// CHECK: tfr.quant_raw_data
func.func @floats_have_no_parameters(%x: tensor<2xf32>) -> (!tfr.tensor, !tfr.tensor) {
  %0 = "tfr.cast"(%x) : (tensor<2xf32>) -> !tfr.tensor
  %scale, %zp = tfr.quant_qparam(%0) : (!tfr.tensor) -> (!tfr.tensor, !tfr.tensor)
  %1 = tfr.quant_raw_data(%0) : (!tfr.tensor) -> !tfr.tensor
  return %scale, %1 : !tfr.tensor, !tfr.tensor
}

// CHECK-LABEL: @vector_constant(
// CHECK-NEXT: %[[C:.*]] = "tf.Const"() <{value = dense<[4, 9]> : tensor<2xi32>}>
// CHECK-NEXT: return %[[C]]
func.func @vector_constant() -> tensor<2xi32> {
  %0 = arith.constant dense<[4, 9]> : vector<2xi32>
  %1 = "tfr.constant_tensor"(%0) : (vector<2xi32>) -> tensor<2xi32>
  return %1 : tensor<2xi32>
}
