// RUN: irtool opt %s --split-input-file --verify-diagnostics

func.func @f(%a: tensor<1x9x9x5xf32>, %b: tensor<3x3x2x4xf32>) {
  // expected-error @+1 {{needs the number of input channels to be a multiple of 2, but it is 5}}
  %0 = "tf.Conv2D"(%a, %b) {padding = "VALID", strides = [1, 1, 1, 1]} : (tensor<1x9x9x5xf32>, tensor<3x3x2x4xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @f(%a: tensor<1x9x9x6xf32>, %b: tensor<3x3x2x6xf32>) {
  %0 = "tf.Conv2D"(%a, %b) {padding = "VALID", strides = [1, 1, 1, 1]} : (tensor<1x9x9x6xf32>, tensor<3x3x2x6xf32>) -> tensor<1x7x7x6xf32>
  return
}

// -----

func.func @f(%a: tensor<1x9x9x2xf32>, %b: tensor<3x3x2x4xf32>) {
  // expected-error @+1 {{gives the shape [1, 7, 7, 4], but declares tensor<1x9x9x4xf32>}}
  %0 = "tf.Conv2D"(%a, %b) {padding = "VALID", strides = [1, 1, 1, 1]} : (tensor<1x9x9x2xf32>, tensor<3x3x2x4xf32>) -> tensor<1x9x9x4xf32>
  return
}

// -----

func.func @f(%a: tensor<1x9x9x2xf32>, %b: tensor<*xf32>) {
  %0 = "tf.Conv2D"(%a, %b) {padding = "SAME", strides = [1, 2, 2, 1]} : (tensor<1x9x9x2xf32>, tensor<*xf32>) -> tensor<1x7x7x4xf32>
  return
}

// -----

func.func @f(%a: tensor<1x9x9x2xf32>, %b: tensor<3x3x2x4xf32>) {
  // expected-error @+1 {{needs 8 explicit paddings, none negative, but has []}}
  %0 = "tf.Conv2D"(%a, %b) {padding = "EXPLICIT", strides = [1, 1, 1, 1]} : (tensor<1x9x9x2xf32>, tensor<3x3x2x4xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @f(%a: tensor<1x9x9x2xf32>, %b: tensor<3x3x2x4xf32>) {
  // expected-error @+1 {{needs 4 positive numbers as its strides, but has [1, 0, 1, 1]}}
  %0 = "tf.Conv2D"(%a, %b) {padding = "VALID", strides = [1, 0, 1, 1]} : (tensor<1x9x9x2xf32>, tensor<3x3x2x4xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @f(%a: tensor<4xi32>, %b: tensor<3x3x2xf32>, %c: tensor<1x7x7x4xf32>) {
  // expected-error @+1 {{needs a filter of rank 4, but it has the shape [3, 3, 2]}}
  %0 = "tf.Conv2DBackpropInput"(%a, %b, %c) {padding = "VALID", strides = [1, 1, 1, 1]} : (tensor<4xi32>, tensor<3x3x2xf32>, tensor<1x7x7x4xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @f(%a: tensor<1x9x9x2xf32>) {
  // expected-error @+1 {{needs 'ksize' to be an array in which each is an i64 integer with a length of at least 4, but it is [2, 2]}}
  %0 = "tf.MaxPool"(%a) {padding = "VALID", strides = [1, 1, 1, 1], ksize = [2, 2]} : (tensor<1x9x9x2xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3x4xf32>, %b: tensor<5x4x6xf32>) {
  // expected-error @+1 {{cannot broadcast the shapes [2] and [5]}}
  %0 = "tf.BatchMatMulV2"(%a, %b) : (tensor<2x3x4xf32>, tensor<5x4x6xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @f(%a: tensor<1x3x4xf32>, %b: tensor<5x4x6xf32>) {
  %0 = "tf.BatchMatMulV2"(%a, %b) : (tensor<1x3x4xf32>, tensor<5x4x6xf32>) -> tensor<5x3x6xf32>
  return
}

// -----

func.func @f(%a: tensor<1x9x9x2xf32>, %b: tensor<2xf32>, %c: tensor<2x1xf32>, %d: tensor<2xf32>, %e: tensor<2xf32>) {
  // expected-error @+1 {{needs its offset of rank 1, but it has the shape [2, 1]}}
  %0:5 = "tf.FusedBatchNorm"(%a, %b, %c, %d, %e) : (tensor<1x9x9x2xf32>, tensor<2xf32>, tensor<2x1xf32>, tensor<2xf32>, tensor<2xf32>) -> (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>)
  return
}

// -----

func.func @f(%a: tensor<4xf32>) {
  // expected-error @+1 {{needs 'input' to have rank 2 at least, but it is tensor<4xf32>}}
  %0:2 = "tf.Qr"(%a) : (tensor<4xf32>) -> (tensor<*xf32>, tensor<*xf32>)
  return
}

// -----

func.func @f(%a: tensor<1x9x9x2xf32>, %b: tensor<4x3x3x2xf32>, %c: tensor<4xf32>) {
  // expected-error @+1 {{gives the shape [1, 7, 7, 4], but declares tensor<1x9x9x4xf32>}}
  %0 = "tfl.conv_2d"(%a, %b, %c) {padding = "VALID", stride_h = 1 : i32, stride_w = 1 : i32, dilation_h_factor = 1 : i32, dilation_w_factor = 1 : i32, fused_activation_function = "NONE"} : (tensor<1x9x9x2xf32>, tensor<4x3x3x2xf32>, tensor<4xf32>) -> tensor<1x9x9x4xf32>
  return
}

// -----

func.func @f(%a: tensor<1x9x9x2xf32>, %b: tensor<4x3x3x2xf32>, %c: none) {
  %0 = "tfl.conv_2d"(%a, %b, %c) {padding = "VALID", stride_h = 2 : i32, stride_w = 1 : i32, dilation_h_factor = 1 : i32, dilation_w_factor = 1 : i32, fused_activation_function = "NONE"} : (tensor<1x9x9x2xf32>, tensor<4x3x3x2xf32>, none) -> tensor<1x4x7x4xf32>
  return
}

// -----

func.func @f(%a: tensor<3x5xf32>, %b: tensor<4x2xf32>, %c: none) {
  // expected-error @+1 {{needs the size of the input to be a multiple of 2, but it is 15}}
  %0 = "tfl.fully_connected"(%a, %b, %c) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"} : (tensor<3x5xf32>, tensor<4x2xf32>, none) -> tensor<?x4xf32>
  return
}

// -----

func.func @f(%a: tensor<3x6xf32>, %b: tensor<4x2xf32>, %c: none) {
  %0 = "tfl.fully_connected"(%a, %b, %c) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"} : (tensor<3x6xf32>, tensor<4x2xf32>, none) -> tensor<9x4xf32>
  return
}

// -----

func.func @f(%a: tensor<1x9x9x2xf32>, %b: tensor<3xi32>) {
  // expected-error @+1 {{needs a height and a width as its size, but has tensor<3xi32>}}
  %0 = "tfl.resize_bilinear"(%a, %b) {align_corners = false} : (tensor<1x9x9x2xf32>, tensor<3xi32>) -> tensor<1x?x?x2xf32>
  return
}

// -----

func.func @f(%a: tensor<1x3xf32>, %b: tensor<4x3xf32>, %c: tensor<4x2xf32>, %d: none, %e: tensor<1x8xf32>) {
  // expected-error @+1 {{needs 'rank' to be an i32 integer that is positive, but it is 0 : i32}}
  %0 = "tfl.svdf"(%a, %b, %c, %d, %e) {rank = 0 : i32, fused_activation_function = "NONE"} : (tensor<1x3xf32>, tensor<4x3xf32>, tensor<4x2xf32>, none, tensor<1x8xf32>) -> tensor<1x4xf32>
  return
}
