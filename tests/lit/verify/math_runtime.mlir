// RUN: irtool opt %s --pass tfl-runtime-verify --split-input-file --verify-diagnostics

func.func @f(%a: tensor<6xi64>) {
  // expected-error @+1 {{needs 'x' to be a tensor of f32}}
  %0 = "tfl.ceil"(%a) : (tensor<6xi64>) -> tensor<6xi64>
  return
}

// -----

func.func @f(%a: tensor<6xf32>, %b: tensor<i64>) {
  // expected-error @+1 {{needs 'axes' to be a tensor of i32}}
  %0 = "tfl.sum"(%a, %b) {keep_dims = false} : (tensor<6xf32>, tensor<i64>) -> tensor<f32>
  return
}

// -----

func.func @f(%a: tensor<2x2x2x2x2xf32>, %b: tensor<2xf32>) {
  // expected-error @+1 {{broadcasts up to rank 4}}
  %0 = "tfl.pow"(%a, %b) : (tensor<2x2x2x2x2xf32>, tensor<2xf32>) -> tensor<2x2x2x2x2xf32>
  return
}

// -----

func.func @f(%a: tensor<2x2x2x2x2xf32>, %b: tensor<2x2x2x2x2xf32>) {
  %0 = "tfl.pow"(%a, %b) : (tensor<2x2x2x2x2xf32>, tensor<2x2x2x2x2xf32>) -> tensor<2x2x2x2x2xf32>
  return
}

// -----

func.func @f(%a: tensor<?x2x2x2x2xf32>, %b: tensor<?x2x2x2x2xf32>) {
  // expected-error @+1 {{broadcasts up to rank 4}}
  %0 = "tfl.pow"(%a, %b) : (tensor<?x2x2x2x2xf32>, tensor<?x2x2x2x2xf32>) -> tensor<?x2x2x2x2xf32>
  return
}

// -----

func.func @f(%a: tensor<6x!quant.uniform<i16:f32,0.5>>, %b: tensor<1x!quant.uniform<i16:f32,0.5>>) {
  // expected-error @+1 {{does not broadcast}}
  %0 = "tfl.add"(%a, %b) {fused_activation_function = "NONE"} : (tensor<6x!quant.uniform<i16:f32,0.5>>, tensor<1x!quant.uniform<i16:f32,0.5>>) -> tensor<6x!quant.uniform<i16:f32,0.5>>
  return
}

// -----

func.func @f(%a: tensor<6x!quant.uniform<i8:f32,0.5>>, %b: tensor<1x!quant.uniform<i8:f32,0.25>>) {
  %0 = "tfl.add"(%a, %b) {fused_activation_function = "NONE"} : (tensor<6x!quant.uniform<i8:f32,0.5>>, tensor<1x!quant.uniform<i8:f32,0.25>>) -> tensor<6x!quant.uniform<i8:f32,0.5>>
  return
}
