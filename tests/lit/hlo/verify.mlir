// RUN: irtool opt %s --split-input-file --verify-diagnostics

func.func @nothing_broadcasts(%x: tensor<2xf32>, %y: tensor<1xf32>) {
  // expected-error @+1 {{the shapes of its operands}}
  %0 = stablehlo.add %x, %y : (tensor<2xf32>, tensor<1xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @element_type(%x: tensor<2xf32>) {
  // expected-error @+1 {{gives elements of type f32, but declares tensor<2xf16>}}
  %0 = stablehlo.negate %x : (tensor<2xf32>) -> tensor<2xf16>
  return
}

// -----

func.func @repeated_axis(%x: tensor<2x2xf32>) {
  // expected-error @+1 {{distinct axes}}
  %0 = stablehlo.reverse %x, dims = [1, 1] : tensor<2x2xf32>
  return
}

// -----

func.func @result_shape(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{gives the shape [2, 2], but declares tensor<3x3xf32>}}
  %0 = stablehlo.dot_general %x, %x, contracting_dims = [1] x [1] : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<3x3xf32>
  return
}

// -----

func.func @misspelled_clause(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{takes no 'dim' here}}
  %0 = stablehlo.transpose %x, dim = [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
  return
}

// -----

func.func @loop_condition(%x: tensor<f32>) {
  // expected-error @+1 {{needs its condition to return values of the types (tensor<i1>)}}
  %0 = stablehlo.while(%i = %x) : tensor<f32> cond { stablehlo.return %i : tensor<f32> } do { stablehlo.return %i : tensor<f32> }
  return
}

// -----

func.func @missing_decomposition(%x: tensor<f32>) {
  // expected-error @+1 {{@absent, which is no function}}
  %0 = mhlo.composite "my.op" %x {decomposition = @absent} : (tensor<f32>) -> tensor<f32>
  return
}
