// RUN: irtool opt %s --split-input-file --verify-diagnostics

func.func @f(%a: tensor<6x7xf32>) {
  %b = "tf.Const"() {value = dense<[5, -1]> : tensor<2xi32>} : () -> tensor<2xi32>
  // expected-error @+1 {{cannot reshape [6, 7] to [5, -1]: the sizes differ}}
  %0 = "tf.Reshape"(%a, %b) : (tensor<6x7xf32>, tensor<2xi32>) -> tensor<?x?xf32>
  return
}

// -----

func.func @f(%a: tensor<6x?xf32>) {
  %b = "tf.Const"() {value = dense<[5, -1]> : tensor<2xi32>} : () -> tensor<2xi32>
  %0 = "tf.Reshape"(%a, %b) : (tensor<6x?xf32>, tensor<2xi32>) -> tensor<5x?xf32>
  return
}

// -----

func.func @f(%a: tensor<6x7xf32>, %b: tensor<2xi32>) {
  // expected-error @+1 {{keeps the element type of tensor<6x7xf32>, but declares tensor<7x6xi32>}}
  %0 = "tf.Reshape"(%a, %b) : (tensor<6x7xf32>, tensor<2xi32>) -> tensor<7x6xi32>
  return
}

// -----

func.func @f(%a: tensor<2x5xf32>, %b: tensor<3x6xf32>, %c: tensor<i32>) {
  // expected-error @+1 {{has operands whose shapes fit along no axis}}
  %0 = "tf.ConcatV2"(%a, %b, %c) : (tensor<2x5xf32>, tensor<3x6xf32>, tensor<i32>) -> tensor<?x?xf32>
  return
}

// -----

func.func @f(%a: tensor<2x5xf32>, %b: tensor<3x?xf32>, %c: tensor<i32>) {
  %0 = "tf.ConcatV2"(%a, %b, %c) : (tensor<2x5xf32>, tensor<3x?xf32>, tensor<i32>) -> tensor<?x?xf32>
  return
}

// -----

func.func @f(%a: tensor<2x5x7xf32>) {
  %b = "tf.Const"() {value = dense<[2, 0, 1]> : tensor<3xi32>} : () -> tensor<3xi32>
  // expected-error @+1 {{gives the shape [7, 2, 5], but declares tensor<5x7x2xf32>}}
  %0 = "tf.Transpose"(%a, %b) : (tensor<2x5x7xf32>, tensor<3xi32>) -> tensor<5x7x2xf32>
  return
}

// -----

func.func @f(%a: tensor<9xf32>) {
  %b = "tf.Const"() {value = dense<6> : tensor<1xi32>} : () -> tensor<1xi32>
  %c = "tf.Const"() {value = dense<4> : tensor<1xi32>} : () -> tensor<1xi32>
  // expected-error @+1 {{takes [4] elements from [6], which leaves axis 0 of [9]}}
  %0 = "tf.Slice"(%a, %b, %c) : (tensor<9xf32>, tensor<1xi32>, tensor<1xi32>) -> tensor<4xf32>
  return
}

// -----

func.func @f(%a: tensor<9xf32>, %b: tensor<1xi32>, %c: tensor<1xi32>) {
  %d = "tf.Const"() {value = dense<0> : tensor<1xi32>} : () -> tensor<1xi32>
  // expected-error @+1 {{needs strides other than 0}}
  %0 = "tf.StridedSlice"(%a, %b, %c, %d) : (tensor<9xf32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<?xf32>
  return
}

// -----

func.func @f(%b: tensor<2x7xf32>) {
  %a = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  // expected-error @+1 {{needs the size of the axis that it splits to be a multiple of 2, but it is 7}}
  %0:2 = "tf.Split"(%a, %b) : (tensor<i32>, tensor<2x7xf32>) -> (tensor<2x?xf32>, tensor<2x?xf32>)
  return
}

// -----

func.func @f(%a: tensor<3x7xf32>) {
  // expected-error @+1 {{needs the size of axis 0 and the number of results to be equal, but they are 3 and 2}}
  %0:2 = "tf.Unpack"(%a) {axis = 0} : (tensor<3x7xf32>) -> (tensor<7xf32>, tensor<7xf32>)
  return
}

// -----

func.func @f(%a: tensor<3xf32>) {
  %b = "tf.Const"() {value = dense<2> : tensor<1xi32>} : () -> tensor<1xi32>
  // expected-error @+1 {{gives the shape [6], but declares tensor<9xf32>}}
  %0 = "tf.Tile"(%a, %b) : (tensor<3xf32>, tensor<1xi32>) -> tensor<9xf32>
  return
}

// -----

func.func @f(%a: tensor<3x7xf32>, %b: tensor<5xi32>) {
  %c = "tf.Const"() {value = dense<2> : tensor<i32>} : () -> tensor<i32>
  // expected-error @+1 {{needs an axis in [-2, 2) for the shape [3, 7], but has 2}}
  %0 = "tf.GatherV2"(%a, %b, %c) : (tensor<3x7xf32>, tensor<5xi32>, tensor<i32>) -> tensor<*xf32>
  return
}

// -----

func.func @f(%a: tensor<i32>, %b: tensor<2xi32>, %c: tensor<2xi32>) {
  // expected-error @+1 {{gives 2 results, but declares 1}}
  %0 = "tf.ConcatOffset"(%a, %b, %c) : (tensor<i32>, tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
  return
}

// -----

func.func @f(%a: tensor<3x7xf32>) {
  // expected-error @+1 {{gives a scalar, but declares tensor<1xi32>}}
  %0 = "tf.Size"(%a) : (tensor<3x7xf32>) -> tensor<1xi32>
  return
}

// -----

func.func @f(%a: tensor<6x7xf32>, %b: tensor<*xi32>) {
  // expected-error @+1 {{cannot reshape tensor<6x7xf32> to tensor<5x7xf32>: the sizes differ}}
  %0 = "tfl.reshape"(%a, %b) : (tensor<6x7xf32>, tensor<*xi32>) -> tensor<5x7xf32>
  return
}

// -----

func.func @f(%a: tensor<6x7xf32>, %b: tensor<2xi32>) {
  // expected-error @+1 {{keeps the element type of tensor<6x7xf32>, but declares tensor<7x6x!quant.uniform<i8:f32, 2.500000e-01>>}}
  %0 = "tfl.reshape"(%a, %b) : (tensor<6x7xf32>, tensor<2xi32>) -> tensor<7x6x!quant.uniform<i8:f32,0.25>>
  return
}

// -----

func.func @f(%a: tensor<6x7x!quant.uniform<i8:f32,0.25>>, %b: tensor<2xi32>) {
  %0 = "tfl.reshape"(%a, %b) : (tensor<6x7x!quant.uniform<i8:f32,0.25>>, tensor<2xi32>) -> tensor<7x6x!quant.uniform<i8:f32,0.25>>
  return
}

// -----

func.func @f(%a: tensor<2x5xf32>, %b: tensor<3x5xf32>) {
  // expected-error @+1 {{gives the shape [5, 5], but declares tensor<6x5xf32>}}
  %0 = "tfl.concatenation"(%a, %b) {axis = 0 : i32, fused_activation_function = "NONE"} : (tensor<2x5xf32>, tensor<3x5xf32>) -> tensor<6x5xf32>
  return
}

// -----

func.func @f(%a: tensor<5xf32>, %b: tensor<5xf32>) {
  // expected-error @+1 {{has 2 inputs, but a 'values_count' of 3}}
  %0 = "tfl.pack"(%a, %b) {axis = 0 : i32, values_count = 3 : i32} : (tensor<5xf32>, tensor<5xf32>) -> tensor<2x5xf32>
  return
}

// -----

func.func @f(%a: tensor<2x5xf32>) {
  %b = "tfl.pseudo_const"() {value = dense<1> : tensor<2xi32>} : () -> tensor<2xi32>
  // expected-error @+1 {{needs each axis once in its permutation, but has [1, 1]}}
  %0 = "tfl.transpose"(%a, %b) : (tensor<2x5xf32>, tensor<2xi32>) -> tensor<5x5xf32>
  return
}

// -----

func.func @f(%a: tensor<3x1xi32>, %b: tensor<4xf32>, %c: tensor<1xi32>) {
  // expected-error @+1 {{needs the updates' and the slices' shape to be equal, but they are [4] and [3]}}
  %0 = "tfl.scatter_nd"(%a, %b, %c) : (tensor<3x1xi32>, tensor<4xf32>, tensor<1xi32>) -> tensor<9xf32>
  return
}

// -----

func.func @f(%a: tensor<3xi1>, %b: tensor<3xf32>, %c: tensor<3xi32>) {
  // expected-error @+1 {{needs choices of one element type}}
  %0 = "tf.Select"(%a, %b, %c) : (tensor<3xi1>, tensor<3xf32>, tensor<3xi32>) -> tensor<3xf32>
  return
}

// -----

func.func @f(%a: tensor<3xf32>, %b: tensor<1x2xi32>) {
  // expected-error @+1 {{keeps the type tensor<3xf32>}}
  %0 = "tf.CrossReplicaSum"(%a, %b) : (tensor<3xf32>, tensor<1x2xi32>) -> tensor<4xf32>
  return
}

// -----

func.func @f(%a: tensor<1x4x4x1x1xf32>) {
  // expected-error @+1 {{'input'}}
  %0 = "tfl.space_to_depth"(%a) {block_size = 2 : i32} : (tensor<1x4x4x1x1xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @f(%a: tensor<4xf32>, %b: tensor<1xf32>, %c: tensor<i32>) {
  // expected-error @+1 {{'size_splits'}}
  %0 = "tfl.split_v"(%a, %b, %c) {num_splits = 1 : i32} : (tensor<4xf32>, tensor<1xf32>, tensor<i32>) -> tensor<4xf32>
  return
}

// -----

func.func @f(%a: tensor<4x4xf32>, %b: tensor<2xi32>, %c: tensor<1xi32>, %d: tensor<2xi32>) {
  // expected-error @+1 {{'strides' of one length}}
  %0 = "tfl.strided_slice"(%a, %b, %c, %d) {begin_mask = 0 : i32, ellipsis_mask = 0 : i32, end_mask = 0 : i32, new_axis_mask = 0 : i32, offset = false, shrink_axis_mask = 0 : i32} : (tensor<4x4xf32>, tensor<2xi32>, tensor<1xi32>, tensor<2xi32>) -> tensor<*xf32>
  return
}
