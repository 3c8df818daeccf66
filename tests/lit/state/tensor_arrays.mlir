// RUN: irtool opt %s --pass tf-tensor-arrays-to-lists --validate | FileCheck %s

!handle = tensor<2x!tf_type.resource>
!flow = tensor<f32>
!int = tensor<i32>
!row = tensor<3xf32>

// CHECK-LABEL: @grown_in_a_loop(
// CHECK: "tf.TensorListReserve"
// CHECK: "tf.TensorListSetItem"{{.*}}resize_if_index_out_of_bounds = true
// CHECK: "tf.TensorListLength"
// CHECK: "tf.TensorListStack"
// CHECK: "tf.TensorListConcatV2"
func.func @grown_in_a_loop(%x: !row) -> (tensor<?x3xf32>, tensor<?xf32>) {
  %zero = "tf.Const"() {value = dense<0> : !int} : () -> !int
  %one = "tf.Const"() {value = dense<1> : !int} : () -> !int
  %a, %f = "tf.TensorArrayV3"(%zero) {dtype = f32, dynamic_size = true} : (!int) -> (!handle, !flow)
  %n, %g = "tf.WhileRegion"(%zero, %f) ({
  ^bb0(%i: !int, %h: !flow):
    %more = "tf.LessEqual"(%i, %one) : (!int, !int) -> tensor<i1>
    "tf.Yield"(%more) : (tensor<i1>) -> ()
  }, {
  ^bb0(%i: !int, %h: !flow):
    %next = "tf.AddV2"(%i, %one) : (!int, !int) -> !int
    %written = "tf.TensorArrayWriteV3"(%a, %i, %x, %h) : (!handle, !int, !row, !flow) -> !flow
    "tf.Yield"(%next, %written) : (!int, !flow) -> ()
  }) {is_stateless = false} : (!int, !flow) -> (!int, !flow)
  %size = "tf.TensorArraySizeV3"(%a, %g) : (!handle, !flow) -> !int
  %all = "tf.Range"(%zero, %size, %one) : (!int, !int, !int) -> tensor<?xi32>
  %y = "tf.TensorArrayGatherV3"(%a, %all, %g) : (!handle, tensor<?xi32>, !flow) -> tensor<?x3xf32>
  %z, %lengths = "tf.TensorArrayConcatV3"(%a, %g) : (!handle, !flow) -> (tensor<?xf32>, tensor<?xi64>)
  return %y, %z : tensor<?x3xf32>, tensor<?xf32>
}

// CHECK-LABEL: @scattered(
// CHECK: "tf.TensorListScatterIntoExistingList"
// CHECK: "tf.TensorListGetItem"
func.func @scattered(%x: tensor<2x3xf32>) -> !row {
  %two = "tf.Const"() {value = dense<2> : !int} : () -> !int
  %three = "tf.Const"() {value = dense<3> : !int} : () -> !int
  %at = "tf.Const"() {value = dense<[2, 0]> : tensor<2xi32>} : () -> tensor<2xi32>
  %a, %f = "tf.TensorArrayV3"(%three) {dtype = f32} : (!int) -> (!handle, !flow)
  %g = "tf.TensorArrayScatterV3"(%a, %at, %x, %f) : (!handle, tensor<2xi32>, tensor<2x3xf32>, !flow) -> !flow
  %y = "tf.TensorArrayReadV3"(%a, %two, %g) : (!handle, !int, !flow) -> !row
  return %y : !row
}

// The read sees both writes, though its flow tells of one.
// CHECK-LABEL: @a_forked_flow_stays(
// CHECK-NOT: TensorList
func.func @a_forked_flow_stays(%x: !row, %i: !int, %j: !int, %n: !int) -> !row {
  %a, %f = "tf.TensorArrayV3"(%n) {dtype = f32} : (!int) -> (!handle, !flow)
  %g = "tf.TensorArrayWriteV3"(%a, %i, %x, %f) : (!handle, !int, !row, !flow) -> !flow
  %h = "tf.TensorArrayWriteV3"(%a, %j, %x, %f) : (!handle, !int, !row, !flow) -> !flow
  %y = "tf.TensorArrayReadV3"(%a, %i, %h) : (!handle, !int, !flow) -> !row
  return %y : !row
}
