// RUN: irtool opt %s --pass tf-shape-inference | FileCheck %s --check-prefixes=CHECK,KEPT
// RUN: irtool opt %s --pass tf-shape-inference=keep-shape-invariants=false | FileCheck %s --check-prefixes=CHECK,PROVEN

!list = tensor<!tf_type.variant<tensor<*xf32>>>
!variable = tensor<!tf_type.resource<tensor<*xf32>>>

// CHECK-LABEL: @list_members_come_from_writes(
// CHECK-SAME: -> tensor<2x5xf32>
func.func @list_members_come_from_writes(%x: tensor<5xf32>, %at: tensor<i32>) -> tensor<*xf32> {
  %any = "tf.Const"() {value = dense<-1> : tensor<i32>} : () -> tensor<i32>
  %two = "tf.Const"() {value = dense<2> : tensor<i32>} : () -> tensor<i32>
  // CHECK: "tf.TensorListReserve"{{.*}} -> tensor<!tf_type.variant<tensor<5xf32>>>
  %0 = "tf.TensorListReserve"(%any, %two) : (tensor<i32>, tensor<i32>) -> !list
  %1 = "tf.TensorListSetItem"(%0, %at, %x) : (!list, tensor<i32>, tensor<5xf32>) -> !list
  %2 = "tf.TensorListStack"(%1, %any) : (!list, tensor<i32>) -> tensor<*xf32>
  return %2 : tensor<*xf32>
}

// CHECK-LABEL: @escaping_list(
func.func @escaping_list(%x: tensor<5xf32>, %at: tensor<i32>) {
  %any = "tf.Const"() {value = dense<-1> : tensor<i32>} : () -> tensor<i32>
  // CHECK: "tf.TensorListReserve"{{.*}} -> tensor<!tf_type.variant<tensor<*xf32>>>
  %0 = "tf.TensorListReserve"(%any, %at) : (tensor<i32>, tensor<i32>) -> !list
  %1 = "tf.TensorListSetItem"(%0, %at, %x) : (!list, tensor<i32>, tensor<5xf32>) -> !list
  %2 = "tf.XlaOptimizationBarrier"(%1) : (!list) -> !list
  return
}

// CHECK-LABEL: @variable_holds_what_is_assigned(
// CHECK-SAME: -> (tensor<4x?xf32>, tensor<4x?xf32>)
func.func @variable_holds_what_is_assigned(%x: tensor<4x1xf32>, %y: tensor<4x2xf32>) -> (tensor<*xf32>, tensor<*xf32>) {
  %0 = "tf.VarHandleOp"() {shared_name = "v"} : () -> !variable
  "tf.AssignVariableOp"(%0, %x) : (!variable, tensor<4x1xf32>) -> ()
  "tf.AssignVariableOp"(%0, %y) : (!variable, tensor<4x2xf32>) -> ()
  %1 = "tf.ReadVariableOp"(%0) : (!variable) -> tensor<*xf32>
  return %1, %1 : tensor<*xf32>, tensor<*xf32>
}

// CHECK-LABEL: @replicated_variable(
// CHECK-SAME: -> tensor<7x2xf32>
func.func @replicated_variable(%v: tensor<!tf_type.resource<tensor<7x2xf32>>>, %one: tensor<f32>) -> tensor<*xf32> {
  %0 = "tf.TPUReplicatedInput"(%v) : (tensor<!tf_type.resource<tensor<7x2xf32>>>) -> tensor<*x!tf_type.resource>
  %1 = "tf.VariableShape"(%0) : (tensor<*x!tf_type.resource>) -> tensor<?xi32>
  %2 = "tf.Fill"(%1, %one) : (tensor<?xi32>, tensor<f32>) -> tensor<*xf32>
  return %2 : tensor<*xf32>
}

// CHECK-LABEL: @ops_that_cannot_be_run(
// CHECK-SAME: -> (tensor<3x?xf32>, tensor<i32>, tensor<8x8x3xf32>, tensor<*xf32>)
func.func @ops_that_cannot_be_run(%x: tensor<8x8x3xf32>) -> (tensor<*xf32>, tensor<*xi32>, tensor<*xf32>, tensor<*xf32>) {
  %0 = "tf.XlaRecvFromHost"() {key = "k", shape = #tf_type.shape<3x?>} : () -> tensor<*xf32>
  %1 = "tf.XlaReplicaId"() : () -> tensor<*xi32>
  %2 = "tf.RGBToHSV"(%x) : (tensor<8x8x3xf32>) -> tensor<*xf32>
  %3 = "tf.NoSuchOp"(%x) : (tensor<8x8x3xf32>) -> tensor<*xf32>
  return %0, %1, %2, %3 : tensor<*xf32>, tensor<*xi32>, tensor<*xf32>, tensor<*xf32>
}

// CHECK-LABEL: @replicas(
// CHECK-SAME: -> tensor<6xf32>
func.func @replicas(%x: tensor<6xf32>) -> tensor<*xf32> {
  %0:2 = tf_device.replicate([%x, %x] as %each: tensor<6xf32>) {n = 2 : i32} {
    %1 = "tf.Abs"(%each) : (tensor<6xf32>) -> tensor<*xf32>
    tf_device.return %1 : tensor<*xf32>
  }
  %2 = "tf.AddV2"(%0#0, %0#1) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  return %2 : tensor<*xf32>
}

// CHECK-LABEL: @executor_graph(
// CHECK-SAME: -> tensor<2x9xf32>
func.func @executor_graph(%x: tensor<2x9xf32>, %c: tensor<i1>) -> tensor<*xf32> {
  %0 = tf_executor.graph {
    %y, %done = tf_executor.island wraps "tf.Exp"(%x) : (tensor<2x9xf32>) -> tensor<*xf32>
    %no, %yes, %switched = tf_executor.Switch %y, %c : tensor<*xf32>
    %z, %which, %merged = tf_executor.Merge %no, %yes : tensor<*xf32>
    tf_executor.fetch %z : tensor<*xf32>
  }
  return %0 : tensor<*xf32>
}

// CHECK-LABEL: @declared_invariant(
// KEPT-SAME: -> tensor<?x3xf32>
// PROVEN-SAME: -> tensor<2x3xf32>
func.func @declared_invariant(%x: tensor<2x3xf32>, %c: tensor<i1>) -> tensor<*xf32> {
  %0 = "tf.WhileRegion"(%x) ({
  ^bb0(%state: tensor<?x3xf32>):
    "tf.Yield"(%c) : (tensor<i1>) -> ()
  }, {
  ^bb0(%state: tensor<?x3xf32>):
    "tf.Yield"(%state) : (tensor<?x3xf32>) -> ()
  }) {is_stateless = true, shape_invariant} : (tensor<2x3xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}
