// RUN: irtool opt %s --split-input-file --verify-diagnostics

func.func private @keep(tensor<?xf32>) -> tensor<?xf32>
func.func private @count(tensor<?xf32>) -> tensor<i32>
func.func @branch_results(%c: tensor<i1>, %x: tensor<3xf32>) {
  // expected-error @+1 {{needs result 0 to fit branch 1's result 0, but they are tensor<3xf32> and tensor<i32>}}
  %0 = "tf.If"(%c, %x) {then_branch = @keep, else_branch = @count, is_stateless = true} : (tensor<i1>, tensor<3xf32>) -> tensor<3xf32>
  return
}
func.func @missing_branch(%i: tensor<i32>, %x: tensor<3xf32>) {
  // expected-error @+1 {{refers to @lost, which is no function}}
  %0 = "tf.Case"(%i, %x) {branches = [@keep, @lost], is_stateless = true} : (tensor<i32>, tensor<3xf32>) -> tensor<3xf32>
  return
}
func.func @no_branches(%i: tensor<i32>) {
  // expected-error @+1 {{needs at least one branch}}
  "tf.CaseRegion"(%i) {is_stateless = true} : (tensor<i32>) -> ()
  return
}
func.func @too_many_arguments(%x: tensor<3xf32>) {
  // expected-error @+1 {{passes 2 arguments to @keep, which takes 1}}
  %0 = "tf.PartitionedCall"(%x, %x) {f = @keep} : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  return
}
func.func @growing(%x: tensor<3xf32>) {
  %0 = "tf.While"(%x) {cond = @count, body = @keep, is_stateless = true, shape_invariant} : (tensor<3xf32>) -> tensor<5xf32>
  // expected-error @+1 {{needs input 0 to fit result 0}}
  %1 = "tf.While"(%x) {cond = @count, body = @keep, is_stateless = true} : (tensor<3xf32>) -> tensor<5xf32>
  return
}
func.func @float_condition(%x: tensor<f32>) {
  // expected-error @+1 {{needs its condition to yield a tensor<i1>}}
  %0 = "tf.WhileRegion"(%x) ({
  ^bb0(%a: tensor<f32>):
    "tf.Yield"(%a) : (tensor<f32>) -> ()
  }, {
  ^bb0(%a: tensor<f32>):
    "tf.Yield"(%a) : (tensor<f32>) -> ()
  }) {is_stateless = true} : (tensor<f32>) -> tensor<f32>
  return
}

// -----

// A list's items may change their shape, and a variable's value may not.
func.func private @list(tensor<!tf_type.variant<tensor<2xf32>>>)
func.func private @variable(tensor<!tf_type.resource<tensor<2xf32>>>)
func.func @handles(%i: tensor<i32>, %l: tensor<!tf_type.variant<tensor<3xf32>>>, %v: tensor<!tf_type.resource<tensor<3xf32>>>) {
  "tf.Case"(%i, %l) {branches = [@list], is_stateless = false} : (tensor<i32>, tensor<!tf_type.variant<tensor<3xf32>>>) -> ()
  // expected-error @+1 {{needs input 0 to fit branch 0's argument 0}}
  "tf.Case"(%i, %v) {branches = [@variable], is_stateless = false} : (tensor<i32>, tensor<!tf_type.resource<tensor<3xf32>>>) -> ()
  return
}

// -----

func.func @no_else(%c: tensor<i1>, %x: tensor<f32>) {
  "tfl.if"(%c) ({ "tfl.yield"() : () -> () }, {}) : (tensor<i1>) -> ()
  // expected-error @+1 {{needs each region to be one block}}
  %0 = "tfl.if"(%c) ({ "tfl.yield"(%x) : (tensor<f32>) -> () }, {}) : (tensor<i1>) -> tensor<f32>
  return
}
func.func @unlike_regions(%c: tensor<i1>, %x: tensor<?xf32>) {
  // expected-error @+1 {{needs its condition and body to take like arguments}}
  %0 = "tfl.while"(%x) ({
  ^bb0(%a: tensor<4xf32>):
    "tfl.yield"(%c) : (tensor<i1>) -> ()
  }, {
  ^bb0(%a: tensor<5xf32>):
    "tfl.yield"(%a) : (tensor<5xf32>) -> ()
  }) : (tensor<?xf32>) -> tensor<?xf32>
  return
}

// -----

func.func @bare_op(%x: tensor<f32>) {
  tf_executor.graph {
    // expected-error @+1 {{put it in a 'tf_executor.island'}}
    %0 = "tf.Neg"(%x) : (tensor<f32>) -> tensor<f32>
  }
  return
}
func.func @no_graph() {
  // expected-error @+1 {{must stand directly in 'tf_executor.graph'}}
  %0 = tf_executor.ControlTrigger
  return
}
func.func @only_control() {
  tf_executor.graph {
    %c = tf_executor.ControlTrigger
    // expected-error @+1 {{needs at least one data input}}
    %0:3 = "tf_executor.Merge"(%c) : (!tf_executor.control) -> (tensor<f32>, tensor<i32>, !tf_executor.control)
  }
  return
}
func.func @control_first(%x: tensor<f32>) {
  %0 = tf_executor.graph {
    %c = tf_executor.ControlTrigger
    // expected-error @+1 {{needs its control inputs last, but operand 1 follows one}}
    tf_executor.fetch %c, %x : !tf_executor.control, tensor<f32>
  }
  return
}
func.func @new_reference(%x: tensor<f32>) {
  tf_executor.graph {
    // expected-error @+1 {{only for a reference}}
    %0:3 = tf_executor.Merge %x : (tensor<f32>) -> (tensor<!tf_type.f32ref>, tensor<i32>, !tf_executor.control)
  }
  return
}
func.func @other_shape(%x: tensor<3xf32>) {
  tf_executor.graph {
    %0:2 = tf_executor.Exit %x : (tensor<3xf32>) -> (tensor<?xf32>, !tf_executor.control)
    // expected-error @+1 {{cannot turn tensor<3xf32> into tensor<2xf32>}}
    %1:2 = tf_executor.Exit %x : (tensor<3xf32>) -> (tensor<2xf32>, !tf_executor.control)
  }
  return
}
func.func @two_sinks(%x: tensor<f32>) {
  tf_executor.graph {
    // expected-error @+1 {{needs its token to have just one use}}
    %0:3 = tf_executor.NextIteration.Source : tensor<f32>
    tf_executor.NextIteration.Sink[%0#1] %x : tensor<f32>
    tf_executor.NextIteration.Sink[%0#1] %x : tensor<f32>
  }
  return
}

// -----

func.func @returns_from_graph() {
  // expected-error @+1 {{must end with 'tf_executor.fetch'}}
  tf_executor.graph {
    func.return
  }
  return
}

// -----

func.func @few_devices() {
  // expected-error @+1 {{needs 'core' in 'devices' to list 2 device names}}
  tf_device.replicate {n = 2 : i32, devices = {core = ["/CPU:0"]}} {}
  return
}
func.func @nothing_in_parallel() {
  // expected-error @+1 {{needs at least one region}}
  "tf_device.parallel_execute"() : () -> ()
  return
}
func.func @lost_cluster() {
  // expected-error @+1 {{refers to @lost}}
  "tf_device.cluster_func"() {func = @lost} : () -> ()
  return
}
