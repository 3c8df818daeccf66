// RUN: irtool opt %s --pass stablehlo-trust-marks --pass stablehlo-simplify --pass stablehlo-drop-shape-assertions --validate 2>&1 | FileCheck %s

// CHECK: warning: dropped 2 shape assertions

!x = tensor<2xf32>
!i = tensor<1xi32>
!table = tensor<3x2xf32>
!row = tensor<1x2xf32>

// CHECK-LABEL: @lookup(
// CHECK-NEXT: "tfl.embedding_lookup"(%arg0, %arg1)
// CHECK-NEXT: return
func.func @lookup(%ids: !i, %table: !table) -> !row {
  %0 = stablehlo.custom_call @mark_tensor(%ids) {backend_config = "{\"name\": \"odml.embedding_lookup\", \"pos\": 0, \"id\": \"a\", \"is_input\": true}"} : (!i) -> !i
  %1 = stablehlo.custom_call @mark_tensor(%table) {backend_config = "{\"name\": \"odml.embedding_lookup\", \"pos\": 1, \"id\": \"a\", \"is_input\": true}"} : (!table) -> !table
  %2 = "stablehlo.gather"(%1, %0) {dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1, 2>} : (!table, !i) -> !row
  %3 = stablehlo.custom_call @mark_tensor(%2) {backend_config = "{\"name\": \"odml.embedding_lookup\", \"pos\": 0, \"id\": \"a\", \"is_input\": false}"} : (!row) -> !row
  return %3 : !row
}

// CHECK-LABEL: @other_marks_and_garbled_ones_just_go(
// CHECK-NEXT: stablehlo.tanh %arg0
// CHECK-NEXT: return
func.func @other_marks_and_garbled_ones_just_go(%x: !x) -> !x {
  %0 = stablehlo.custom_call @mark_tensor(%x) {backend_config = "{\"name\": \"aten.gelu.default\", \"pos\": 0, \"id\": \"b\", \"is_input\": true}"} : (!x) -> !x
  %1 = stablehlo.tanh %0 : !x
  %2 = stablehlo.custom_call @mark_tensor(%1) {backend_config = "{\"name\": \"aten.gelu.default\", \"pos\": 0, \"id\": \"b\", \"is_input\": false}"} : (!x) -> !x
  %3 = stablehlo.custom_call @mark_tensor(%2) {backend_config = "[{"} : (!x) -> !x
  return %3 : !x
}

// CHECK-LABEL: @assertions(
// CHECK-NEXT: return
func.func @assertions(%x: tensor<?xf32>) -> tensor<?xf32> {
  %one = stablehlo.constant dense<1> : tensor<i32>
  %size = stablehlo.get_dimension_size %x, dim = 0 : (tensor<?xf32>) -> tensor<i32>
  %fits = stablehlo.compare GE, %size, %one : (tensor<i32>, tensor<i32>) -> tensor<i1>
  stablehlo.custom_call @shape_assertion(%fits) {has_side_effect = true} : (tensor<i1>) -> ()
  stablehlo.custom_call @shape_assertion(%fits) {has_side_effect = true} : (tensor<i1>) -> ()
  return %x : tensor<?xf32>
}
