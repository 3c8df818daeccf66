// Reshapes, transposes, slices and gathers.
// RUN: irtool opt %s --pass tfl-optimize --validate | FileCheck %s --implicit-check-not='{{tfl[.][a-z_0-9]+"?[( ]%}}'

// CHECK-LABEL: @transposes_merge(
// CHECK: dense<[1, 0, 2]>
// CHECK: tfl.transpose
// CHECK-NEXT: return
func.func @transposes_merge(%arg0: tensor<2x2x2xf32>) -> tensor<2x2x2xf32> {
  %cst = arith.constant dense<[1, 2, 0]> : tensor<3xi32>
  %0 = "tfl.transpose"(%arg0, %cst) : (tensor<2x2x2xf32>, tensor<3xi32>) -> tensor<2x2x2xf32>
  %cst_0 = arith.constant dense<[0, 2, 1]> : tensor<3xi32>
  %1 = "tfl.transpose"(%0, %cst_0) : (tensor<2x2x2xf32>, tensor<3xi32>) -> tensor<2x2x2xf32>
  return %1 : tensor<2x2x2xf32>
}

// CHECK-LABEL: @only_a_unit_axis_moves(
// CHECK: tfl.reshape
// CHECK-NEXT: return
func.func @only_a_unit_axis_moves(%arg0: tensor<?x1x3xf32>) -> tensor<1x?x3xf32> {
  %cst = arith.constant dense<[1, 0, 2]> : tensor<3xi32>
  %0 = "tfl.transpose"(%arg0, %cst) : (tensor<?x1x3xf32>, tensor<3xi32>) -> tensor<1x?x3xf32>
  return %0 : tensor<1x?x3xf32>
}

// CHECK-LABEL: @two_unknown_sizes_stay(
// CHECK: tfl.transpose
// CHECK-NEXT: return
func.func @two_unknown_sizes_stay(%arg0: tensor<?x1x?xf32>) -> tensor<1x?x?xf32> {
  %cst = arith.constant dense<[1, 0, 2]> : tensor<3xi32>
  %0 = "tfl.transpose"(%arg0, %cst) : (tensor<?x1x?xf32>, tensor<3xi32>) -> tensor<1x?x?xf32>
  return %0 : tensor<1x?x?xf32>
}

// CHECK-LABEL: @split_between_transposes(
// CHECK: tfl.reshape
// CHECK-NEXT: tfl.transpose
// CHECK-NEXT: return
func.func @split_between_transposes(%arg0: tensor<3x4xf32>) -> tensor<2x3x2xf32> {
  %cst = arith.constant dense<[1, 0]> : tensor<2xi32>
  %0 = "tfl.transpose"(%arg0, %cst) : (tensor<3x4xf32>, tensor<2xi32>) -> tensor<4x3xf32>
  %cst_0 = arith.constant dense<[2, 2, 3]> : tensor<3xi32>
  %1 = "tfl.reshape"(%0, %cst_0) : (tensor<4x3xf32>, tensor<3xi32>) -> tensor<2x2x3xf32>
  %cst_1 = arith.constant dense<[1, 2, 0]> : tensor<3xi32>
  %2 = "tfl.transpose"(%1, %cst_1) : (tensor<2x2x3xf32>, tensor<3xi32>) -> tensor<2x3x2xf32>
  return %2 : tensor<2x3x2xf32>
}

// CHECK-LABEL: @merge_between_transposes_stays(
// CHECK: tfl.transpose
// CHECK-NEXT: tfl.reshape
// CHECK-NEXT: tfl.transpose
// CHECK-NEXT: return
func.func @merge_between_transposes_stays(%arg0: tensor<2x2x2xf32>) -> tensor<4x2xf32> {
  %cst = arith.constant dense<[1, 0, 2]> : tensor<3xi32>
  %0 = "tfl.transpose"(%arg0, %cst) : (tensor<2x2x2xf32>, tensor<3xi32>) -> tensor<2x2x2xf32>
  %cst_0 = arith.constant dense<[2, 4]> : tensor<2xi32>
  %1 = "tfl.reshape"(%0, %cst_0) : (tensor<2x2x2xf32>, tensor<2xi32>) -> tensor<2x4xf32>
  %cst_1 = arith.constant dense<[1, 0]> : tensor<2xi32>
  %2 = "tfl.transpose"(%1, %cst_1) : (tensor<2x4xf32>, tensor<2xi32>) -> tensor<4x2xf32>
  return %2 : tensor<4x2xf32>
}

// CHECK-LABEL: @unit_axis_after_a_transpose(
// CHECK: tfl.transpose
// CHECK-NEXT: return
func.func @unit_axis_after_a_transpose(%arg0: tensor<2x1x3xf32>) -> tensor<1x3x2xf32> {
  %cst = arith.constant dense<[2, 0, 1]> : tensor<3xi32>
  %0 = "tfl.transpose"(%arg0, %cst) : (tensor<2x1x3xf32>, tensor<3xi32>) -> tensor<3x2x1xf32>
  %cst_0 = arith.constant dense<[1, 3, 2]> : tensor<3xi32>
  %1 = "tfl.reshape"(%0, %cst_0) : (tensor<3x2x1xf32>, tensor<3xi32>) -> tensor<1x3x2xf32>
  return %1 : tensor<1x3x2xf32>
}

// CHECK-LABEL: @broadcast_of_lower_rank(
// CHECK: tfl.reshape
// CHECK-NEXT: tfl.broadcast_to{{.*}}tensor<3x2xf32>
// CHECK-NEXT: tfl.reshape
// CHECK-NEXT: return
func.func @broadcast_of_lower_rank(%arg0: tensor<3xf32>) -> tensor<6xf32> {
  %cst = arith.constant dense<[1, 3, 1, 1]> : tensor<4xi32>
  %0 = "tfl.reshape"(%arg0, %cst) : (tensor<3xf32>, tensor<4xi32>) -> tensor<1x3x1x1xf32>
  %cst_0 = arith.constant dense<[1, 3, 2, 1]> : tensor<4xi32>
  %1 = "tfl.broadcast_to"(%0, %cst_0) : (tensor<1x3x1x1xf32>, tensor<4xi32>) -> tensor<1x3x2x1xf32>
  %cst_1 = arith.constant dense<6> : tensor<1xi32>
  %2 = "tfl.reshape"(%1, %cst_1) : (tensor<1x3x2x1xf32>, tensor<1xi32>) -> tensor<6xf32>
  return %2 : tensor<6xf32>
}

// CHECK-LABEL: @rows_need_no_reshape(
// CHECK: tfl.fully_connected{{.*}}keep_num_dims = true
// CHECK-NEXT: return
func.func @rows_need_no_reshape(%arg0: tensor<2x3x2xf32>) -> tensor<2x3x2xf32> {
  %cst = arith.constant dense<[6, 2]> : tensor<2xi32>
  %0 = "tfl.reshape"(%arg0, %cst) : (tensor<2x3x2xf32>, tensor<2xi32>) -> tensor<6x2xf32>
  %cst_0 = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %1 = "tfl.no_value"() <{value}> : () -> none
  %2 = "tfl.fully_connected"(%0, %cst_0, %1) <{fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"}> : (tensor<6x2xf32>, tensor<2x2xf32>, none) -> tensor<6x2xf32>
  %cst_1 = arith.constant dense<[2, 3, 2]> : tensor<3xi32>
  %3 = "tfl.reshape"(%2, %cst_1) : (tensor<6x2xf32>, tensor<3xi32>) -> tensor<2x3x2xf32>
  return %3 : tensor<2x3x2xf32>
}

// CHECK-LABEL: @one_column(
// CHECK: tfl.mul
// CHECK-NEXT: return
func.func @one_column(%arg0: tensor<3x1xf32>) -> tensor<3x2xf32> {
  %cst = arith.constant dense<[[2.0], [3.0]]> : tensor<2x1xf32>
  %0 = "tfl.no_value"() <{value}> : () -> none
  %1 = "tfl.fully_connected"(%arg0, %cst, %0) <{fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"}> : (tensor<3x1xf32>, tensor<2x1xf32>, none) -> tensor<3x2xf32>
  return %1 : tensor<3x2xf32>
}

// CHECK-LABEL: @constant_input_becomes_the_weights(
// CHECK: tfl.fully_connected
// CHECK-NEXT: tfl.transpose
// CHECK-NEXT: return
func.func @constant_input_becomes_the_weights(%arg0: tensor<3x2xf32>) -> tensor<2x3xf32> {
  %cst = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %0 = "tfl.no_value"() <{value}> : () -> none
  %1 = "tfl.fully_connected"(%cst, %arg0, %0) <{fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"}> : (tensor<2x2xf32>, tensor<3x2xf32>, none) -> tensor<2x3xf32>
  return %1 : tensor<2x3xf32>
}

// CHECK-LABEL: @batch_axes_need_no_reshape(
// CHECK: tfl.batch_matmul
// CHECK-NEXT: return
func.func @batch_axes_need_no_reshape(%arg0: tensor<2x3x2xf32>, %arg1: tensor<2x4xf32>) -> tensor<2x3x4xf32> {
  %cst = arith.constant dense<[6, 2]> : tensor<2xi32>
  %0 = "tfl.reshape"(%arg0, %cst) : (tensor<2x3x2xf32>, tensor<2xi32>) -> tensor<6x2xf32>
  %1 = "tfl.batch_matmul"(%0, %arg1) <{adj_x = false, adj_y = false}> : (tensor<6x2xf32>, tensor<2x4xf32>) -> tensor<6x4xf32>
  %cst_0 = arith.constant dense<[2, 3, 4]> : tensor<3xi32>
  %2 = "tfl.reshape"(%1, %cst_0) : (tensor<6x4xf32>, tensor<3xi32>) -> tensor<2x3x4xf32>
  return %2 : tensor<2x3x4xf32>
}

// CHECK-LABEL: @batched_right_side_stays(
// CHECK: tfl.reshape
// CHECK-NEXT: tfl.batch_matmul
// CHECK-NEXT: tfl.reshape
// CHECK-NEXT: return
func.func @batched_right_side_stays(%arg0: tensor<2x2x1x2xf32>, %arg1: tensor<2x2x2xf32>) -> tensor<2x2x1x2xf32> {
  %cst = arith.constant dense<2> : tensor<3xi32>
  %0 = "tfl.reshape"(%arg0, %cst) : (tensor<2x2x1x2xf32>, tensor<3xi32>) -> tensor<2x2x2xf32>
  %1 = "tfl.batch_matmul"(%0, %arg1) <{adj_x = false, adj_y = false}> : (tensor<2x2x2xf32>, tensor<2x2x2xf32>) -> tensor<2x2x2xf32>
  %cst_0 = arith.constant dense<[2, 2, 1, 2]> : tensor<4xi32>
  %2 = "tfl.reshape"(%1, %cst_0) : (tensor<2x2x2xf32>, tensor<4xi32>) -> tensor<2x2x1x2xf32>
  return %2 : tensor<2x2x1x2xf32>
}

// CHECK-LABEL: @transposes_around_a_product(
// CHECK: tfl.batch_matmul{{.*}}%arg1, %arg0) <{adj_x = true, adj_y = false
// CHECK-NEXT: return
func.func @transposes_around_a_product(%arg0: tensor<2x2x2xf32>, %arg1: tensor<2x2x2xf32>) -> tensor<2x2x2xf32> {
  %cst = arith.constant dense<[0, 2, 1]> : tensor<3xi32>
  %0 = "tfl.transpose"(%arg0, %cst) : (tensor<2x2x2xf32>, tensor<3xi32>) -> tensor<2x2x2xf32>
  %1 = "tfl.batch_matmul"(%0, %arg1) <{adj_x = false, adj_y = false}> : (tensor<2x2x2xf32>, tensor<2x2x2xf32>) -> tensor<2x2x2xf32>
  %cst_0 = arith.constant dense<[0, 2, 1]> : tensor<3xi32>
  %2 = "tfl.transpose"(%1, %cst_0) : (tensor<2x2x2xf32>, tensor<3xi32>) -> tensor<2x2x2xf32>
  return %2 : tensor<2x2x2xf32>
}

// CHECK-LABEL: @range(
// CHECK: tfl.slice
// CHECK-NEXT: return
func.func @range(%arg0: tensor<5xf32>) -> tensor<2xf32> {
  %cst = arith.constant dense<1> : tensor<1xi32>
  %cst_0 = arith.constant dense<3> : tensor<1xi32>
  %cst_1 = arith.constant dense<1> : tensor<1xi32>
  %0 = "tfl.strided_slice"(%arg0, %cst, %cst_0, %cst_1) <{begin_mask = 0 : i32, ellipsis_mask = 0 : i32, end_mask = 0 : i32, new_axis_mask = 0 : i32, offset = false, shrink_axis_mask = 0 : i32}> : (tensor<5xf32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: @consecutive_rows(
// CHECK: tfl.slice
// CHECK-NEXT: return
func.func @consecutive_rows(%arg0: tensor<5x2xf32>) -> tensor<2x2xf32> {
  %cst = arith.constant dense<[[1], [2]]> : tensor<2x1xi32>
  %0 = "tfl.gather_nd"(%arg0, %cst) : (tensor<5x2xf32>, tensor<2x1xi32>) -> tensor<2x2xf32>
  return %0 : tensor<2x2xf32>
}

// CHECK-LABEL: @scattered_rows_stay(
// CHECK: tfl.gather_nd
// CHECK-NEXT: return
func.func @scattered_rows_stay(%arg0: tensor<5x2xf32>) -> tensor<2x2xf32> {
  %cst = arith.constant dense<[[2], [1]]> : tensor<2x1xi32>
  %0 = "tfl.gather_nd"(%arg0, %cst) : (tensor<5x2xf32>, tensor<2x1xi32>) -> tensor<2x2xf32>
  return %0 : tensor<2x2xf32>
}

// CHECK-LABEL: @sliding_window(
// CHECK: tfl.slice
// CHECK-NEXT: tfl.reshape
// CHECK-NEXT: tfl.slice
// CHECK-NEXT: tfl.reshape
// CHECK-NEXT: tfl.concatenation
// CHECK-NEXT: return
func.func @sliding_window(%arg0: tensor<4x2xf32>) -> tensor<2x2x2xf32> {
  %cst = arith.constant dense<[[[0], [1]], [[1], [2]]]> : tensor<2x2x1xi32>
  %0 = "tfl.gather_nd"(%arg0, %cst) : (tensor<4x2xf32>, tensor<2x2x1xi32>) -> tensor<2x2x2xf32>
  return %0 : tensor<2x2x2xf32>
}

// CHECK-LABEL: @scatter_in_order(
// CHECK-NEXT: return %arg0 :
func.func @scatter_in_order(%arg0: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %cst = arith.constant dense<[[0], [1]]> : tensor<2x1xi32>
  %cst_0 = arith.constant dense<2> : tensor<2xi32>
  %0 = "tfl.scatter_nd"(%cst, %arg0, %cst_0) : (tensor<2x1xi32>, tensor<2x2xf32>, tensor<2xi32>) -> tensor<2x2xf32>
  return %0 : tensor<2x2xf32>
}

// CHECK-LABEL: @upscaling(
// CHECK: tfl.transpose
// CHECK-NEXT: tfl.resize_nearest_neighbor
// CHECK-NEXT: return
func.func @upscaling(%arg0: tensor<2x2x2x1xf32>) -> tensor<2x6x4x1xf32> {
  %cst = arith.constant dense<[[0], [0], [0], [1], [1], [1]]> : tensor<6x1xi32>
  %0 = "tfl.gather_nd"(%arg0, %cst) : (tensor<2x2x2x1xf32>, tensor<6x1xi32>) -> tensor<6x2x2x1xf32>
  %cst_0 = arith.constant dense<[2, 1, 0, 3]> : tensor<4xi32>
  %1 = "tfl.transpose"(%0, %cst_0) : (tensor<6x2x2x1xf32>, tensor<4xi32>) -> tensor<2x2x6x1xf32>
  %cst_1 = arith.constant dense<[[0], [0], [1], [1]]> : tensor<4x1xi32>
  %2 = "tfl.gather_nd"(%1, %cst_1) : (tensor<2x2x6x1xf32>, tensor<4x1xi32>) -> tensor<4x2x6x1xf32>
  %cst_2 = arith.constant dense<[1, 2, 0, 3]> : tensor<4xi32>
  %3 = "tfl.transpose"(%2, %cst_2) : (tensor<4x2x6x1xf32>, tensor<4xi32>) -> tensor<2x6x4x1xf32>
  return %3 : tensor<2x6x4x1xf32>
}

// CHECK-LABEL: @fewer_of_the_top(
// CHECK: tfl.topk_v2{{.*}}tensor<2x2xf32>
// CHECK-NEXT: return
func.func @fewer_of_the_top(%arg0: tensor<2x5xf32>) -> (tensor<2x2xf32>, tensor<2x2xi32>) {
  %cst = arith.constant dense<4> : tensor<i32>
  %values, %indices = "tfl.topk_v2"(%arg0, %cst) : (tensor<2x5xf32>, tensor<i32>) -> (tensor<2x4xf32>, tensor<2x4xi32>)
  %cst_0 = arith.constant dense<0> : tensor<2xi32>
  %cst_1 = arith.constant dense<2> : tensor<2xi32>
  %0 = "tfl.slice"(%values, %cst_0, %cst_1) : (tensor<2x4xf32>, tensor<2xi32>, tensor<2xi32>) -> tensor<2x2xf32>
  %cst_2 = arith.constant dense<0> : tensor<2xi32>
  %cst_3 = arith.constant dense<2> : tensor<2xi32>
  %1 = "tfl.slice"(%indices, %cst_2, %cst_3) : (tensor<2x4xi32>, tensor<2xi32>, tensor<2xi32>) -> tensor<2x2xi32>
  return %0, %1 : tensor<2x2xf32>, tensor<2x2xi32>
}

// CHECK-LABEL: @later_of_the_top_stay(
// CHECK: tfl.topk_v2
// CHECK-NEXT: tfl.slice
// CHECK-NEXT: tfl.slice
// CHECK-NEXT: return
func.func @later_of_the_top_stay(%arg0: tensor<2x5xf32>) -> (tensor<2x2xf32>, tensor<2x2xi32>) {
  %cst = arith.constant dense<4> : tensor<i32>
  %values, %indices = "tfl.topk_v2"(%arg0, %cst) : (tensor<2x5xf32>, tensor<i32>) -> (tensor<2x4xf32>, tensor<2x4xi32>)
  %cst_0 = arith.constant dense<[0, 1]> : tensor<2xi32>
  %cst_1 = arith.constant dense<2> : tensor<2xi32>
  %0 = "tfl.slice"(%values, %cst_0, %cst_1) : (tensor<2x4xf32>, tensor<2xi32>, tensor<2xi32>) -> tensor<2x2xf32>
  %cst_2 = arith.constant dense<[0, 1]> : tensor<2xi32>
  %cst_3 = arith.constant dense<2> : tensor<2xi32>
  %1 = "tfl.slice"(%indices, %cst_2, %cst_3) : (tensor<2x4xi32>, tensor<2xi32>, tensor<2xi32>) -> tensor<2x2xi32>
  return %0, %1 : tensor<2x2xf32>, tensor<2x2xi32>
}

// CHECK-LABEL: @gather_before_widening(
// CHECK: tfl.gather
// CHECK-NEXT: tfl.cast
// CHECK-NEXT: return
func.func @gather_before_widening(%arg0: tensor<3x2xi8>, %arg1: tensor<2xi32>) -> tensor<2x2xf32> {
  %0 = "tfl.cast"(%arg0) : (tensor<3x2xi8>) -> tensor<3x2xf32>
  %1 = "tfl.gather"(%0, %arg1) <{axis = 0 : i32}> : (tensor<3x2xf32>, tensor<2xi32>) -> tensor<2x2xf32>
  return %1 : tensor<2x2xf32>
}

// CHECK-LABEL: @one_hot(
// CHECK: tfl.reshape
// CHECK-NEXT: tfl.one_hot
// CHECK-NEXT: return
func.func @one_hot(%arg0: tensor<4x1xi32>) -> tensor<4x3xf32> {
  %cst = arith.constant dense<[0, 1, 2]> : tensor<3xi32>
  %0 = "tfl.equal"(%arg0, %cst) : (tensor<4x1xi32>, tensor<3xi32>) -> tensor<4x3xi1>
  %1 = "tfl.cast"(%0) : (tensor<4x3xi1>) -> tensor<4x3xf32>
  return %1 : tensor<4x3xf32>
}

// CHECK-LABEL: @embedding(
// CHECK: tfl.cast
// CHECK-NEXT: tfl.reshape
// CHECK-NEXT: tfl.embedding_lookup
// CHECK-NEXT: tfl.reshape
// CHECK-NEXT: return
func.func @embedding(%arg0: tensor<2x3xi1>) -> tensor<2x3x2xf32> {
  %0 = "tfl.cast"(%arg0) : (tensor<2x3xi1>) -> tensor<2x3xi32>
  %cst = arith.constant dense<2> : tensor<i32>
  %cst_0 = arith.constant dense<1.0> : tensor<f32>
  %cst_1 = arith.constant dense<0.0> : tensor<f32>
  %1 = "tfl.one_hot"(%0, %cst, %cst_0, %cst_1) <{axis = -1 : i32}> : (tensor<2x3xi32>, tensor<i32>, tensor<f32>, tensor<f32>) -> tensor<2x3x2xf32>
  %cst_2 = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %2 = "tfl.no_value"() <{value}> : () -> none
  %3 = "tfl.fully_connected"(%1, %cst_2, %2) <{fused_activation_function = "NONE", keep_num_dims = true, weights_format = "DEFAULT"}> : (tensor<2x3x2xf32>, tensor<2x2xf32>, none) -> tensor<2x3x2xf32>
  return %3 : tensor<2x3x2xf32>
}

// CHECK-LABEL: @unpacked_and_joined(
// CHECK: tfl.reshape
// CHECK-NEXT: return
func.func @unpacked_and_joined(%arg0: tensor<2x2x2xf32>) -> tensor<2x4xf32> {
  %0:2 = "tfl.unpack"(%arg0) <{axis = 1 : i32, num = 2 : i32}> : (tensor<2x2x2xf32>) -> (tensor<2x2xf32>, tensor<2x2xf32>)
  %1 = "tfl.concatenation"(%0#0, %0#1) <{axis = 1 : i32, fused_activation_function = "NONE"}> : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x4xf32>
  return %1 : tensor<2x4xf32>
}

// CHECK-LABEL: @joined_along_another_axis_stays(
// CHECK: tfl.unpack
// CHECK-NEXT: tfl.concatenation
// CHECK-NEXT: return
func.func @joined_along_another_axis_stays(%arg0: tensor<2x2x2xf32>) -> tensor<2x4xf32> {
  %0:2 = "tfl.unpack"(%arg0) <{axis = 2 : i32, num = 2 : i32}> : (tensor<2x2x2xf32>) -> (tensor<2x2xf32>, tensor<2x2xf32>)
  %1 = "tfl.concatenation"(%0#0, %0#1) <{axis = 1 : i32, fused_activation_function = "NONE"}> : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x4xf32>
  return %1 : tensor<2x4xf32>
}

// CHECK-LABEL: @unit_transpose_into_product(
// CHECK-NEXT: tfl.batch_matmul{{.*}}adj_x = true
// CHECK-NEXT: return
func.func @unit_transpose_into_product(%x: tensor<1x5xf32>, %y: tensor<1x3xf32>) -> tensor<5x3xf32> {
  %order = arith.constant dense<[1, 0]> : tensor<2xi32>
  %0 = "tfl.transpose"(%x, %order) : (tensor<1x5xf32>, tensor<2xi32>) -> tensor<5x1xf32>
  %1 = "tfl.batch_matmul"(%0, %y) {adj_x = false, adj_y = false} : (tensor<5x1xf32>, tensor<1x3xf32>) -> tensor<5x3xf32>
  return %1 : tensor<5x3xf32>
}

// CHECK-LABEL: @unit_transpose_into_transpose(
// CHECK: tfl.transpose"(%arg0
// CHECK-NEXT: return
func.func @unit_transpose_into_transpose(%x: tensor<3x1x5xf32>) -> tensor<1x5x3xf32> {
  %first = arith.constant dense<[1, 0, 2]> : tensor<3xi32>
  %second = arith.constant dense<[0, 2, 1]> : tensor<3xi32>
  %0 = "tfl.transpose"(%x, %first) : (tensor<3x1x5xf32>, tensor<3xi32>) -> tensor<1x3x5xf32>
  %1 = "tfl.transpose"(%0, %second) : (tensor<1x3x5xf32>, tensor<3xi32>) -> tensor<1x5x3xf32>
  return %1 : tensor<1x5x3xf32>
}

// CHECK-LABEL: @product_of_a_vector(
// CHECK: tfl.fully_connected{{.*}}keep_num_dims = true
// CHECK-NEXT: return
func.func @product_of_a_vector(%x: tensor<3xf32>, %w: tensor<5x3xf32>) -> tensor<5xf32> {
  %none = "tfl.no_value"() {value} : () -> none
  %shape = arith.constant dense<[5]> : tensor<1xi32>
  %0 = "tfl.fully_connected"(%x, %w, %none) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"} : (tensor<3xf32>, tensor<5x3xf32>, none) -> tensor<1x5xf32>
  %1 = "tfl.reshape"(%0, %shape) : (tensor<1x5xf32>, tensor<1xi32>) -> tensor<5xf32>
  return %1 : tensor<5xf32>
}
