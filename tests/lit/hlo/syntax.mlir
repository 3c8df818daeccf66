// Each custom form prints as it is written, and comes back from the generic form.
// RUN: irtool opt %s | FileCheck %s
// RUN: irtool opt %s --mlir-print-op-generic | irtool opt | FileCheck %s

func.func @elementwise(%arg0: tensor<2xf32>, %arg1: tensor<f32>, %arg2: tensor<2xi32>) {
  %cst = stablehlo.constant dense<1.500000e+00> : tensor<2xf32>
  // CHECK{LITERAL}: stablehlo.constant dense<1.500000e+00> : tensor<2xf32>
  %c = stablehlo.constant dense<3> : tensor<2xi32>
  // CHECK{LITERAL}: stablehlo.constant dense<3> : tensor<2xi32>
  %0 = stablehlo.add %arg0, %cst {note = "kept"} : tensor<2xf32>
  // CHECK{LITERAL}: stablehlo.add %arg0, %cst {note = "kept"} : tensor<2xf32>
  %1 = stablehlo.tanh %0 : (tensor<2xf32>) -> tensor<?xf32>
  // CHECK{LITERAL}: stablehlo.tanh %0 : (tensor<2xf32>) -> tensor<?xf32>
  %2 = stablehlo.compare LT, %0, %cst, FLOAT : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xi1>
  // CHECK{LITERAL}: stablehlo.compare LT, %0, %cst, FLOAT : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xi1>
  %3 = stablehlo.compare EQ, %c, %arg2 : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi1>
  // CHECK{LITERAL}: stablehlo.compare EQ, %c, %arg2 : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi1>
  %4 = stablehlo.select %2, %0, %cst : tensor<2xi1>, tensor<2xf32>
  // CHECK{LITERAL}: stablehlo.select %2, %0, %cst : tensor<2xi1>, tensor<2xf32>
  %5 = stablehlo.clamp %arg1, %0, %arg1 : (tensor<f32>, tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  // CHECK{LITERAL}: stablehlo.clamp %arg1, %0, %arg1 : (tensor<f32>, tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  %6 = stablehlo.convert %c : (tensor<2xi32>) -> tensor<2xf32>
  // CHECK{LITERAL}: stablehlo.convert %c : (tensor<2xi32>) -> tensor<2xf32>
  %7 = stablehlo.bitcast_convert %c : (tensor<2xi32>) -> tensor<2x4xi8>
  // CHECK{LITERAL}: stablehlo.bitcast_convert %c : (tensor<2xi32>) -> tensor<2x4xi8>
  %8 = stablehlo.complex %0, %0 : tensor<2xcomplex<f32>>
  // CHECK{LITERAL}: stablehlo.complex %0, %0 : tensor<2xcomplex<f32>>
  %9 = stablehlo.real %8 : (tensor<2xcomplex<f32>>) -> tensor<2xf32>
  // CHECK{LITERAL}: stablehlo.real %8 : (tensor<2xcomplex<f32>>) -> tensor<2xf32>
  %10 = stablehlo.reduce_precision %0, format = e5m10 : tensor<2xf32>
  // CHECK{LITERAL}: stablehlo.reduce_precision %0, format = e5m10 : tensor<2xf32>
  %11 = stablehlo.uniform_quantize %0 : (tensor<2xf32>) -> tensor<2x!quant.uniform<i8:f32, 5.000000e-01:-3>>
  // CHECK{LITERAL}: stablehlo.uniform_quantize %0 : (tensor<2xf32>) -> tensor<2x!quant.uniform<i8:f32, 5.000000e-01:-3>>
  %12 = stablehlo.is_finite %0 : (tensor<2xf32>) -> tensor<2xi1>
  // CHECK{LITERAL}: stablehlo.is_finite %0 : (tensor<2xf32>) -> tensor<2xi1>
  %13 = stablehlo.shift_left %c, %arg2 : tensor<2xi32>
  // CHECK{LITERAL}: stablehlo.shift_left %c, %arg2 : tensor<2xi32>
  return
}
func.func @shaping(%arg0: tensor<4x6xf32>, %arg1: tensor<f32>, %arg2: tensor<i32>, %arg3: tensor<2xi32>) {
  %0 = stablehlo.transpose %arg0, dims = [1, 0] : (tensor<4x6xf32>) -> tensor<6x4xf32>
  // CHECK{LITERAL}: stablehlo.transpose %arg0, dims = [1, 0] : (tensor<4x6xf32>) -> tensor<6x4xf32>
  %1 = stablehlo.reverse %arg0, dims = [1] : tensor<4x6xf32>
  // CHECK{LITERAL}: stablehlo.reverse %arg0, dims = [1] : tensor<4x6xf32>
  %2 = stablehlo.broadcast %arg1, sizes = [3] : (tensor<f32>) -> tensor<3xf32>
  // CHECK{LITERAL}: stablehlo.broadcast %arg1, sizes = [3] : (tensor<f32>) -> tensor<3xf32>
  %3 = stablehlo.broadcast_in_dim %2, dims = [0] : (tensor<3xf32>) -> tensor<3x2xf32>
  // CHECK{LITERAL}: stablehlo.broadcast_in_dim %2, dims = [0] : (tensor<3xf32>) -> tensor<3x2xf32>
  %4 = stablehlo.dynamic_broadcast_in_dim %2, %arg3, dims = [1] : (tensor<3xf32>, tensor<2xi32>) -> tensor<?x3xf32>
  // CHECK{LITERAL}: stablehlo.dynamic_broadcast_in_dim %2, %arg3, dims = [1] : (tensor<3xf32>, tensor<2xi32>) -> tensor<?x3xf32>
  %5 = stablehlo.concatenate %arg0, %1, dim = 0 : (tensor<4x6xf32>, tensor<4x6xf32>) -> tensor<8x6xf32>
  // CHECK{LITERAL}: stablehlo.concatenate %arg0, %1, dim = 0 : (tensor<4x6xf32>, tensor<4x6xf32>) -> tensor<8x6xf32>
  %6 = stablehlo.pad %2, %arg1, low = [-1], high = [2], interior = [1] : (tensor<3xf32>, tensor<f32>) -> tensor<6xf32>
  // CHECK{LITERAL}: stablehlo.pad %2, %arg1, low = [-1], high = [2], interior = [1] : (tensor<3xf32>, tensor<f32>) -> tensor<6xf32>
  %7 = stablehlo.slice %arg0 [1:3, 0:6:2] : (tensor<4x6xf32>) -> tensor<2x3xf32>
  // CHECK{LITERAL}: stablehlo.slice %arg0 [1:3, 0:6:2] : (tensor<4x6xf32>) -> tensor<2x3xf32>
  %8 = stablehlo.dynamic_slice %2, %arg2, sizes = [2] : (tensor<3xf32>, tensor<i32>) -> tensor<2xf32>
  // CHECK{LITERAL}: stablehlo.dynamic_slice %2, %arg2, sizes = [2] : (tensor<3xf32>, tensor<i32>) -> tensor<2xf32>
  %9 = stablehlo.dynamic_update_slice %2, %8, %arg2 : (tensor<3xf32>, tensor<2xf32>, tensor<i32>) -> tensor<3xf32>
  // CHECK{LITERAL}: stablehlo.dynamic_update_slice %2, %8, %arg2 : (tensor<3xf32>, tensor<2xf32>, tensor<i32>) -> tensor<3xf32>
  %10 = stablehlo.dynamic_reshape %arg0, %arg3 : (tensor<4x6xf32>, tensor<2xi32>) -> tensor<?x?xf32>
  // CHECK{LITERAL}: stablehlo.dynamic_reshape %arg0, %arg3 : (tensor<4x6xf32>, tensor<2xi32>) -> tensor<?x?xf32>
  %11 = stablehlo.get_dimension_size %10, dim = 1 : (tensor<?x?xf32>) -> tensor<i32>
  // CHECK{LITERAL}: stablehlo.get_dimension_size %10, dim = 1 : (tensor<?x?xf32>) -> tensor<i32>
  %12 = stablehlo.iota dim = 0 : tensor<5xi32>
  // CHECK{LITERAL}: stablehlo.iota dim = 0 : tensor<5xi32>
  %13 = stablehlo.dynamic_iota %arg3, dim = 1 : (tensor<2xi32>) -> tensor<?x?xi32>
  // CHECK{LITERAL}: stablehlo.dynamic_iota %arg3, dim = 1 : (tensor<2xi32>) -> tensor<?x?xi32>
  %14 = stablehlo.tuple %arg1, %arg2 : tuple<tensor<f32>, tensor<i32>>
  // CHECK{LITERAL}: stablehlo.tuple %arg1, %arg2 : tuple<tensor<f32>, tensor<i32>>
  %15 = stablehlo.get_tuple_element %14[1] : (tuple<tensor<f32>, tensor<i32>>) -> tensor<i32>
  // CHECK{LITERAL}: stablehlo.get_tuple_element %14[1] : (tuple<tensor<f32>, tensor<i32>>) -> tensor<i32>
  %16 = "stablehlo.gather"(%arg0, %arg3) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1, 6>}> : (tensor<4x6xf32>, tensor<2xi32>) -> tensor<2x6xf32>
  // CHECK{LITERAL}: "stablehlo.gather"(%arg0, %arg3) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1, 6>}> : (tensor<4x6xf32>, tensor<2xi32>) -> tensor<2x6xf32>
  %17 = stablehlo.real_dynamic_slice %arg0, %arg3, %arg3, %arg3 : (tensor<4x6xf32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) -> tensor<?x?xf32>
  // CHECK{LITERAL}: stablehlo.real_dynamic_slice %arg0, %arg3, %arg3, %arg3 : (tensor<4x6xf32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) -> tensor<?x?xf32>
  return
}
func.func @products(%arg0: tensor<2x3x3xf32>, %arg1: tensor<3xf32>) {
  %0 = stablehlo.dot %arg1, %arg1, precision = [DEFAULT, HIGH] : (tensor<3xf32>, tensor<3xf32>) -> tensor<f32>
  // CHECK{LITERAL}: stablehlo.dot %arg1, %arg1, precision = [DEFAULT, HIGH] : (tensor<3xf32>, tensor<3xf32>) -> tensor<f32>
  %1 = stablehlo.dot_general %arg0, %arg0, batching_dims = [0] x [0], contracting_dims = [2] x [1] : (tensor<2x3x3xf32>, tensor<2x3x3xf32>) -> tensor<2x3x3xf32>
  // CHECK{LITERAL}: stablehlo.dot_general %arg0, %arg0, batching_dims = [0] x [0], contracting_dims = [2] x [1] : (tensor<2x3x3xf32>, tensor<2x3x3xf32>) -> tensor<2x3x3xf32>
  %2 = stablehlo.convolution(%arg0, %arg0) dim_numbers = [b, 0, f]x[0, i, o]->[b, f, 0], window = {stride = [2], pad = [[1, 0]], lhs_dilate = [1], rhs_dilate = [1], reverse = [true]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<2x3x3xf32>, tensor<2x3x3xf32>) -> tensor<2x3x2xf32>
  // CHECK{LITERAL}: stablehlo.convolution(%arg0, %arg0) dim_numbers = [b, 0, f]x[0, i, o]->[b, f, 0], window = {stride = [2], pad = [[1, 0]], lhs_dilate = [1], rhs_dilate = [1], reverse = [true]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<2x3x3xf32>, tensor<2x3x3xf32>) -> tensor<2x3x2xf32>
  %3 = stablehlo.convolution(%arg0, %arg0) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision HIGHEST>]} : (tensor<2x3x3xf32>, tensor<2x3x3xf32>) -> tensor<2x2x3xf32>
  // CHECK{LITERAL}: stablehlo.convolution(%arg0, %arg0) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision HIGHEST>]} : (tensor<2x3x3xf32>, tensor<2x3x3xf32>) -> tensor<2x2x3xf32>
  %4 = "stablehlo.batch_norm_inference"(%arg0, %arg1, %arg1, %arg1, %arg1) <{epsilon = 2.500000e-01 : f32, feature_index = 2 : i64}> : (tensor<2x3x3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>) -> tensor<2x3x3xf32>
  // CHECK{LITERAL}: "stablehlo.batch_norm_inference"(%arg0, %arg1, %arg1, %arg1, %arg1) <{epsilon = 2.500000e-01 : f32, feature_index = 2 : i64}> : (tensor<2x3x3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>) -> tensor<2x3x3xf32>
  %output, %batch_mean, %batch_var = "stablehlo.batch_norm_training"(%arg0, %arg1, %arg1) <{epsilon = 2.500000e-01 : f32, feature_index = 2 : i64}> : (tensor<2x3x3xf32>, tensor<3xf32>, tensor<3xf32>) -> (tensor<2x3x3xf32>, tensor<3xf32>, tensor<3xf32>)
  // CHECK{LITERAL}: "stablehlo.batch_norm_training"(%arg0, %arg1, %arg1) <{epsilon = 2.500000e-01 : f32, feature_index = 2 : i64}> : (tensor<2x3x3xf32>, tensor<3xf32>, tensor<3xf32>) -> (tensor<2x3x3xf32>, tensor<3xf32>, tensor<3xf32>)
  return
}
func.func @regions(%arg0: tensor<3xf32>, %arg1: tensor<f32>, %arg2: tensor<i1>) {
  %0 = stablehlo.reduce(%arg0 init: %arg1) applies stablehlo.add across dimensions = [0] : (tensor<3xf32>, tensor<f32>) -> tensor<f32>
  // CHECK{LITERAL}: stablehlo.reduce(%arg0 init: %arg1) applies stablehlo.add across dimensions = [0] : (tensor<3xf32>, tensor<f32>) -> tensor<f32>
  %1 = stablehlo.reduce(%arg0 init: %arg1) across dimensions = [0] : (tensor<3xf32>, tensor<f32>) -> tensor<f32>
  // CHECK{LITERAL}: stablehlo.reduce(%arg0 init: %arg1) across dimensions = [0] : (tensor<3xf32>, tensor<f32>) -> tensor<f32>
   reducer(%arg3: tensor<f32>, %arg4: tensor<f32>)  {
    %7 = stablehlo.subtract %arg3, %arg4 : tensor<f32>
  // CHECK{LITERAL}: stablehlo.subtract %arg3, %arg4 : tensor<f32>
    stablehlo.return %7 : tensor<f32>
  }
  %2 = stablehlo.while(%iterArg = %arg1) : tensor<f32>
  // CHECK{LITERAL}: stablehlo.while(%iterArg = %arg1) : tensor<f32>
  cond {
    stablehlo.return %arg2 : tensor<i1>
  } do {
    stablehlo.return %iterArg : tensor<f32>
  }
  %3 = "stablehlo.if"(%arg2) ({
  // CHECK{LITERAL}: "stablehlo.if"(%arg2) ({
    stablehlo.return %0 : tensor<f32>
  }, {
    stablehlo.return %1 : tensor<f32>
  }) : (tensor<i1>) -> tensor<f32>
  %4 = stablehlo.composite "my.twin" %arg1 {composite_attributes = {n = 2 : i64}, decomposition = @twin, version = 1 : i32} : (tensor<f32>) -> tensor<f32>
  // CHECK{LITERAL}: stablehlo.composite "my.twin" %arg1 {composite_attributes = {n = 2 : i64}, decomposition = @twin, version = 1 : i32} : (tensor<f32>) -> tensor<f32>
  %5 = stablehlo.custom_call @outside(%arg1) {api_version = 2 : i32, backend_config = "", has_side_effect = true} : (tensor<f32>) -> tensor<f32>
  // CHECK{LITERAL}: stablehlo.custom_call @outside(%arg1) {api_version = 2 : i32, backend_config = "", has_side_effect = true} : (tensor<f32>) -> tensor<f32>
  %6 = stablehlo.optimization_barrier %arg1 : tensor<f32>
  // CHECK{LITERAL}: stablehlo.optimization_barrier %arg1 : tensor<f32>
  return
}
func.func private @twin(tensor<f32>) -> tensor<f32>
