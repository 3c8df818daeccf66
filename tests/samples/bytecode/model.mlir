// The .mlirbc files beside this are from jaxlib: its bytecode, and portable artifacts for the versions in their names.
func.func @main(%x: tensor<1x4x1xf32>, %at: tensor<2x1xi32>) -> (tensor<2xf32>, tensor<f32>) {
  %kernel = stablehlo.constant dense<[[[1.0]], [[-2.0]]]> : tensor<2x1x1xf32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %0 = stablehlo.convolution(%x, %kernel) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {pad = [[1, 0]]}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x4x1xf32>, tensor<2x1x1xf32>) -> tensor<1x4x1xf32>
  %1 = stablehlo.reduce(%0 init: %zero) applies stablehlo.add across dimensions = [0, 2] : (tensor<1x4x1xf32>, tensor<f32>) -> tensor<4xf32>
  %2 = "stablehlo.gather"(%1, %at) <{slice_sizes = array<i64: 1>,
      dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>}>
      : (tensor<4xf32>, tensor<2x1xi32>) -> tensor<2xf32>
  %3 = call @squash(%2) : (tensor<2xf32>) -> tensor<2xf32>
  %4 = stablehlo.dot_general %2, %2, contracting_dims = [0] x [0] : (tensor<2xf32>, tensor<2xf32>) -> tensor<f32>
  return %3, %4 : tensor<2xf32>, tensor<f32>
}
func.func private @squash(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = stablehlo.tanh %x : tensor<2xf32>
  %1 = stablehlo.compare LT, %0, %x, FLOAT : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xi1>
  %2 = stablehlo.select %1, %0, %x : tensor<2xi1>, tensor<2xf32>
  %3 = stablehlo.custom_call @Sharding(%2) {mhlo.sharding = "{replicated}"} : (tensor<2xf32>) -> tensor<2xf32>
  return %3 : tensor<2xf32>
}
