// RUN: irtool opt %s --split-input-file --verify-diagnostics

func.func @untyped_variable() {
  // expected-error @+1 {{to name the one type that it holds}}
  %0 = "tf.VarHandleOp"() : () -> tensor<!tf_type.resource>
  return
}
func.func @shape_of_matrix(%v: tensor<!tf_type.resource<tensor<?x7xf32>>>) {
  %0 = "tf.VariableShape"(%v) : (tensor<!tf_type.resource<tensor<?x7xf32>>>) -> tensor<?xi32>
  // expected-error @+1 {{one size for each axis of tensor<?x7xf32>}}
  %1 = "tf.VariableShape"(%v) : (tensor<!tf_type.resource<tensor<?x7xf32>>>) -> tensor<3xi32>
  return
}
func.func @several_lengths(%s: tensor<2xi32>) {
  // expected-error @+1 {{needs 'num_elements' to have rank 0}}
  %0 = "tf.TensorListReserve"(%s, %s) : (tensor<2xi32>, tensor<2xi32>) -> tensor<!tf_type.variant<tensor<*xf32>>>
  return
}
func.func @makes_reference(%x: tensor<f32>, %r: tensor<!tf_type.f32ref>) {
  %0 = "tf.Identity"(%r) : (tensor<!tf_type.f32ref>) -> tensor<f32>
  // expected-error @+1 {{only for a reference}}
  %1 = "tf.Identity"(%x) : (tensor<f32>) -> tensor<!tf_type.f32ref>
  return
}
func.func @partitions(%x: tensor<2xf32>) {
  %0 = "tf.TPUPartitionedInputV2"(%x) {partition_dims = [3], is_packed = true} : (tensor<2xf32>) -> tensor<6xf32>
  // expected-error @+1 {{needs 3 inputs}}
  %1 = "tf.TPUPartitionedInputV2"(%x) {partition_dims = [3]} : (tensor<2xf32>) -> tensor<6xf32>
  return
}
func.func @scales(%x: tensor<5xf32>, %z: tensor<4xi32>) {
  // expected-error @+1 {{to be vectors of one length for the quantization axis 0}}
  %0 = "tf.UniformQuantize"(%x, %x, %z) {quantization_axis = 0, quantization_min_val = -8, quantization_max_val = 7} : (tensor<5xf32>, tensor<5xf32>, tensor<4xi32>) -> tensor<5x!tf_type.qint8>
  return
}
func.func @far_axis(%x: tensor<3xf32>, %y: tensor<3x4xf32>) {
  %axes = "tf.Const"() {value = dense<2> : tensor<1xi32>} : () -> tensor<1xi32>
  // expected-error @+1 {{distinct axes below 2, not [2]}}
  %0:2 = "tf.XlaBroadcastHelper"(%x, %y, %axes) : (tensor<3xf32>, tensor<3x4xf32>, tensor<1xi32>) -> (tensor<*xf32>, tensor<*xf32>)
  return
}
func.func @unlike_columns(%x: tensor<3xf32>, %y: tensor<4xf32>, %axis: tensor<i32>) {
  // expected-error @+1 {{needs inputs of one shape}}
  %0:2 = "tf.XlaVariadicSort"(%x, %y, %axis) {comparator = @scales, is_stable = true} : (tensor<3xf32>, tensor<4xf32>, tensor<i32>) -> (tensor<3xf32>, tensor<4xf32>)
  return
}
func.func @host_function(%x: tensor<f32>) {
  "tf._XlaHostComputeMlir"() {send_key = "", recv_key = "", host_mlir_module = "func.func private @host_func()"} : () -> ()
  // expected-error @+1 {{needs as many operands and results as @host_func}}
  "tf._XlaHostComputeMlir"(%x) {send_key = "", recv_key = "", host_mlir_module = "func.func private @host_func()"} : (tensor<f32>) -> ()
  return
}

// -----

func.func @no_components() {
  // expected-error @+1 {{with a length of at least 1}}
  %0 = "tf.AnonymousIterator"() {output_shapes = [], output_types = [f32]} : () -> tensor<!tf_type.resource>
  return
}

// -----

func.func @f(%a: tensor<5xf32>) {
  // expected-error @+1 {{gives (tensor<?xf32>), but its regions return (tensor<5xf32>)}}
  %0 = "tf_device.parallel_execute"() ({
    tf_device.return %a : tensor<5xf32>
  }) : () -> tensor<?xf32>
  return
}

// -----

func.func @f(%a: f32) {
  tf_executor.graph {
    // expected-error @+1 {{cannot turn f32 into f32}}
    %0:2 = tf_executor.Exit %a : f32
    tf_executor.fetch
  }
  return
}
