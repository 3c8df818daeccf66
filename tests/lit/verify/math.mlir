// RUN: irtool opt %s --split-input-file --verify-diagnostics

func.func @f(%a: tensor<2x6x4xf32>, %b: tensor<4xf32>) {
  // expected-error @+1 {{the channels and the bias's length to be equal}}
  %0 = "tf.BiasAdd"(%a, %b) {data_format = "NCHW"} : (tensor<2x6x4xf32>, tensor<4xf32>) -> tensor<2x6x4xf32>
  return
}

// -----

func.func @f(%a: tensor<2x?x4xf32>, %b: tensor<5xf32>) {
  %0 = "tf.BiasAdd"(%a, %b) {data_format = "NCHW"} : (tensor<2x?x4xf32>, tensor<5xf32>) -> tensor<2x?x4xf32>
  return
}

// -----

func.func @f(%a: tensor<6xf32>) {
  // expected-error @+1 {{needs a rank of 2 or more in NHWC}}
  %0 = "tf.BiasAddGrad"(%a) : (tensor<6xf32>) -> tensor<6xf32>
  return
}

// -----

func.func @f(%a: tensor<6x3xi8>) {
  // expected-error @+1 {{the ratio of the widths}}
  %0 = "tf.Bitcast"(%a) : (tensor<6x3xi8>) -> tensor<6xf32>
  return
}

// -----

func.func @f(%a: tensor<4xi32>, %b: tensor<6xi32>) {
  // expected-error @+1 {{cannot broadcast the shapes [4] and [6]}}
  %0 = "tf.Equal"(%a, %b) : (tensor<4xi32>, tensor<6xi32>) -> tensor<*xi1>
  return
}

// -----

func.func @f(%a: tensor<4xi32>, %b: tensor<6xi32>) {
  %0 = "tf.Equal"(%a, %b) {incompatible_shape_error = false} : (tensor<4xi32>, tensor<6xi32>) -> tensor<i1>
  return
}

// -----

func.func @f(%a: tensor<6xi1>, %b: tensor<4x6xf32>, %c: tensor<4x6xf32>) {
  // expected-error @+1 {{the condition's length and the first size}}
  %0 = "tf.Select"(%a, %b, %c) : (tensor<6xi1>, tensor<4x6xf32>, tensor<4x6xf32>) -> tensor<4x6xf32>
  return
}

// -----

func.func @f(%a: tensor<6xf32>, %b: tensor<i32>) {
  // expected-error @+1 {{keeps the type tensor<6xf32>}}
  %0 = "tf.Cumsum"(%a, %b) : (tensor<6xf32>, tensor<i32>) -> tensor<5xf32>
  return
}

// -----

func.func @f(%a: tensor<6xf32>, %b: tensor<6xf32>) {
  // expected-error @+1 {{that broadcast to a matrix}}
  %0:2 = "tf.SoftmaxCrossEntropyWithLogits"(%a, %b) : (tensor<6xf32>, tensor<6xf32>) -> (tensor<*xf32>, tensor<*xf32>)
  return
}

// -----

func.func @f(%a: tensor<6xf32>, %b: tensor<1xi32>) {
  // expected-error @+1 {{with rank 0}}
  %0:2 = "tf.TopKV2"(%a, %b) : (tensor<6xf32>, tensor<1xi32>) -> (tensor<*xf32>, tensor<*xi32>)
  return
}

// -----

func.func @f(%a: tensor<6xf32>) {
  // expected-error @+1 {{keeps the shape of tensor<6xf32>}}
  %0 = "tfl.relu"(%a) : (tensor<6xf32>) -> tensor<7xf32>
  return
}

// -----

func.func @f(%a: tensor<6xf32>, %b: tensor<6xi32>) {
  // expected-error @+1 {{'lhs' and 'rhs' of one element type}}
  %0 = "tfl.sub"(%a, %b) {fused_activation_function = "NONE"} : (tensor<6xf32>, tensor<6xi32>) -> tensor<6xf32>
  return
}

// -----

func.func @f(%a: tensor<4x1xf32>, %b: tensor<6xf32>) {
  // expected-error @+1 {{broadcasts its operands to [4, 6]}}
  %0 = "tfl.less"(%a, %b) : (tensor<4x1xf32>, tensor<6xf32>) -> tensor<4x5xi1>
  return
}

// -----

func.func @f(%a: tensor<6x!quant.uniform<i8:f32,0.5>>, %b: tensor<6x!quant.uniform<i8:f32,0.25>>) {
  // expected-error @+1 {{quantized alike}}
  %0 = "tfl.minimum"(%a, %b) : (tensor<6x!quant.uniform<i8:f32,0.5>>, tensor<6x!quant.uniform<i8:f32,0.25>>) -> tensor<6x!quant.uniform<i8:f32,0.5>>
  return
}

// -----

func.func @f(%a: tensor<4x6xf32>, %b: tensor<4x6xf32>) {
  // expected-error @+1 {{one axis fewer}}
  %0 = "tfl.prelu"(%a, %b) : (tensor<4x6xf32>, tensor<4x6xf32>) -> tensor<4x6xf32>
  return
}

// -----

func.func @f(%a: tensor<f32>) {
  // expected-error @+1 {{rank 1 or more}}
  %0 = "tfl.softmax"(%a) {beta = 1.0 : f32} : (tensor<f32>) -> tensor<f32>
  return
}

// -----

func.func @f(%a: tensor<6xi64>) {
  %0 = "tfl.ceil"(%a) : (tensor<6xi64>) -> tensor<6xi64>
  return
}
