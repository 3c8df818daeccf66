// RUN: irtool opt %s --split-input-file --pass tf-shape-inference | FileCheck %s

!text = tensor<*x!tf_type.string>
!set = tensor<*x!tf_type.variant>

// CHECK-LABEL: @tabulated(
// CHECK-SAME: -> (tensor<5x2x!tf_type.string>, tensor<5x2x?xui8>, tensor<3x?x?x7xf32>, tensor<!tf_type.variant>, tensor<?x?x?x3xui8>)
func.func @tabulated(%s: tensor<5x2x!tf_type.string>, %x: tensor<3x8x8x7xf32>, %size: tensor<2xi32>, %at: tensor<3x2xf32>, %set: !set, %n: tensor<i64>, %file: !text) -> (!text, tensor<*xui8>, tensor<*xf32>, !set, tensor<*xui8>) {
  %0 = "tf.StringUpper"(%s) : (tensor<5x2x!tf_type.string>) -> !text
  %1 = "tf.DecodeRaw"(%0) : (!text) -> tensor<*xui8>
  %2 = "tf.ExtractGlimpse"(%x, %size, %at) : (tensor<3x8x8x7xf32>, tensor<2xi32>, tensor<3x2xf32>) -> tensor<*xf32>
  %3 = "tf.SkipDataset"(%set, %n) : (!set, tensor<i64>) -> !set
  %4 = "tf.DecodeGif"(%file) : (!text) -> tensor<*xui8>
  return %0, %1, %2, %3, %4 : !text, tensor<*xui8>, tensor<*xf32>, !set, tensor<*xui8>
}

// CHECK-LABEL: @operands_tell_nothing(
// CHECK-SAME: -> (tensor<*xui8>, tensor<?x?x?x?xf32>)
func.func @operands_tell_nothing(%s: !text) -> (tensor<*xui8>, tensor<*xf32>) {
  %0 = "tf.DecodeRaw"(%s) : (!text) -> tensor<*xui8>
  %1 = "tf.ExtractGlimpse"() : () -> tensor<*xf32>
  return %0, %1 : tensor<*xui8>, tensor<*xf32>
}

// CHECK-LABEL: @stated(
// CHECK-SAME: -> (tensor<?x7xf32>, tensor<*xf32>, tensor<5x4xf32>, tensor<*xf32>, tensor<8xf32>, tensor<6xf32>)
func.func @stated(%array: tensor<2x!tf_type.resource>, %at: tensor<5xi32>, %x: tensor<f32>) -> (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>) {
  %0 = "tf.Placeholder"() {shape = #tf_type.shape<?x7>} : () -> tensor<*xf32>
  %1 = "tf.Placeholder"() {shape = #tf_type.shape<>} : () -> tensor<*xf32>
  %2 = "tf.TensorArrayGatherV3"(%array, %at, %x) {element_shape = #tf_type.shape<4>} : (tensor<2x!tf_type.resource>, tensor<5xi32>, tensor<f32>) -> tensor<*xf32>
  %3 = "tf.TensorArrayGatherV3"(%array, %at, %x) : (tensor<2x!tf_type.resource>, tensor<5xi32>, tensor<f32>) -> tensor<*xf32>
  %4 = "tf.XlaSpmdShardToFullShape"(%0) {full_shape = #tf_type.shape<8>, manual_sharding = ""} : (tensor<*xf32>) -> tensor<*xf32>
  %5 = "tf.XlaCustomCallV2"(%x) {backend_config = "", call_target_name = "f", has_side_effect = false, result_shapes = [#tf_type.shape<6>]} : (tensor<f32>) -> tensor<*xf32>
  return %0, %1, %2, %3, %4, %5 : tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>
}

// CHECK-LABEL: @partitions(
// CHECK: tf.TPUPartitionedInput"{{.*}} -> tensor<6x10xf32>
// CHECK: tf.TPUPartitionedInput"{{.*}} -> tensor<6x5xf32>
// CHECK: tf.TPUPartitionedOutputV2{{.*}} -> (tensor<3x10xf32>, tensor<3x10xf32>)
// CHECK: tf.AllToAll{{.*}} -> tensor<2x15xf32>
func.func @partitions(%x: tensor<6x5xf32>, %y: tensor<?x5xf32>, %groups: tensor<1x3xi32>) {
  %0 = "tf.TPUPartitionedInput"(%x, %y) {partition_dim = 1} : (tensor<6x5xf32>, tensor<?x5xf32>) -> tensor<*xf32>
  %1 = "tf.TPUPartitionedInput"(%x, %x) {partition_dim = -1} : (tensor<6x5xf32>, tensor<6x5xf32>) -> tensor<*xf32>
  %2:2 = "tf.TPUPartitionedOutputV2"(%0) {partition_dims = [2, 1]} : (tensor<*xf32>) -> (tensor<*xf32>, tensor<*xf32>)
  %3 = "tf.AllToAll"(%x, %groups) {concat_dimension = 1, split_count = 3, split_dimension = 0} : (tensor<6x5xf32>, tensor<1x3xi32>) -> tensor<*xf32>
  return
}

// CHECK-LABEL: @computed(
// CHECK: tf.ApproxTopK{{.*}} -> (tensor<9x3xf32>, tensor<9x3xi32>)
// CHECK: tf.ApproxTopK{{.*}} -> (tensor<9x?xf32>, tensor<9x?xi32>)
// CHECK: tf.StringJoin{{.*}} -> tensor<4x!tf_type.string>
// CHECK: tf.XlaRngBitGenerator{{.*}} -> (tensor<3xui64>, tensor<5x7xui32>)
func.func @computed(%x: tensor<9x50xf32>, %s: tensor<!tf_type.string>, %t: tensor<4x!tf_type.string>, %kind: tensor<i32>, %state: tensor<3xui64>) {
  %0:2 = "tf.ApproxTopK"(%x) {k = 3} : (tensor<9x50xf32>) -> (tensor<*xf32>, tensor<*xi32>)
  %1:2 = "tf.ApproxTopK"(%x) {aggregate_to_topk = false, k = 3} : (tensor<9x50xf32>) -> (tensor<*xf32>, tensor<*xi32>)
  %2 = "tf.StringJoin"(%s, %t) : (tensor<!tf_type.string>, tensor<4x!tf_type.string>) -> !text
  %shape = "tf.Const"() {value = dense<[5, 7]> : tensor<2xi32>} : () -> tensor<2xi32>
  %3:2 = "tf.XlaRngBitGenerator"(%kind, %state, %shape) : (tensor<i32>, tensor<3xui64>, tensor<2xi32>) -> (tensor<*xui64>, tensor<*xui32>)
  return
}

// CHECK-LABEL: @handles(
// CHECK: tf.TensorListPushBack{{.*}} -> tensor<!tf_type.variant<tensor<*xf32>>>
// CHECK: tf.TensorListElementShape{{.*}} -> tensor<3xi32>
// CHECK: tf.VariableShape{{.*}} -> tensor<?xi32>
func.func @handles(%list: !set, %x: tensor<2xf32>, %typed: tensor<!tf_type.variant<tensor<?x2x2xf32>>>, %variable: tensor<!tf_type.resource>) {
  %0 = "tf.TensorListPushBack"(%list, %x) : (!set, tensor<2xf32>) -> !set
  %1 = "tf.TensorListElementShape"(%typed) : (tensor<!tf_type.variant<tensor<?x2x2xf32>>>) -> tensor<*xi32>
  %2 = "tf.VariableShape"(%variable) : (tensor<!tf_type.resource>) -> tensor<*xi32>
  return
}

// CHECK-LABEL: @constants_last(
// CHECK: "tf.Mul"(%arg0, %cst)
// CHECK: "tf.Sub"(%cst, %0)
func.func @constants_last(%x: tensor<2xf32>) -> tensor<2xf32> {
  %c = "tf.Const"() {value = dense<3.0> : tensor<f32>} : () -> tensor<f32>
  %0 = "tf.Mul"(%c, %x) : (tensor<f32>, tensor<2xf32>) -> tensor<2xf32>
  %1 = "tf.Sub"(%c, %0) : (tensor<f32>, tensor<2xf32>) -> tensor<2xf32>
  return %1 : tensor<2xf32>
}

// An arith op needs one shape throughout, so its vaguer operand is cast.
// CHECK-LABEL: @arith(
// CHECK: %[[CAST:.*]] = "tf.Cast"(%arg1) {{.*}} -> tensor<4xf32>
// CHECK: arith.subf %{{.*}}, %[[CAST]] : tensor<4xf32>
// CHECK: arith.cmpf olt, %{{.*}}, %[[CAST]] : tensor<4xf32>
func.func @arith(%x: tensor<4xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %0 = "tf.Abs"(%x) : (tensor<4xf32>) -> tensor<?xf32>
  %1 = arith.subf %0, %y : tensor<?xf32>
  %2 = arith.cmpf olt, %1, %y : tensor<?xf32>
  return %1 : tensor<?xf32>
}

// -----

// CHECK-LABEL: @remote(
// CHECK-SAME: -> tensor<7xf32>
// CHECK: @far(%arg0: tensor<7xf32>) -> tensor<7xf32>
func.func @remote(%device: tensor<!tf_type.string>, %x: tensor<7xf32>) -> tensor<*xf32> {
  %0 = "tf.RemoteCall"(%device, %x) {f = @far} : (tensor<!tf_type.string>, tensor<7xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}
func.func private @far(%x: tensor<*xf32>) -> tensor<*xf32> {
  return %x : tensor<*xf32>
}

// -----

// The first part of the state keeps its shape, and the second grows.
// CHECK-LABEL: @reduced(
// CHECK-SAME: -> (tensor<3xf32>, tensor<?xf32>)
// CHECK: @step(%arg0: tensor<3xf32>, %arg1: tensor<?xf32>, %arg2: tensor<*xf32>)
func.func @reduced(%set: tensor<!tf_type.variant>, %x: tensor<3xf32>) -> (tensor<*xf32>, tensor<*xf32>) {
  %0:2 = "tf.ReduceDataset"(%set, %x, %x) {Targuments = [], Tstate = [f32, f32], f = @step, output_shapes = [#tf_type.shape<*>, #tf_type.shape<*>], output_types = [f32, f32]} : (tensor<!tf_type.variant>, tensor<3xf32>, tensor<3xf32>) -> (tensor<*xf32>, tensor<*xf32>)
  return %0#0, %0#1 : tensor<*xf32>, tensor<*xf32>
}
func.func private @step(%a: tensor<*xf32>, %b: tensor<*xf32>, %element: tensor<*xf32>) -> (tensor<*xf32>, tensor<*xf32>) {
  %twice = "tf.Const"() {value = dense<2> : tensor<1xi32>} : () -> tensor<1xi32>
  %0 = "tf.Tile"(%b, %twice) : (tensor<*xf32>, tensor<1xi32>) -> tensor<*xf32>
  return %a, %0 : tensor<*xf32>, tensor<*xf32>
}
