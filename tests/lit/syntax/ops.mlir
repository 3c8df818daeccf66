// Custom forms, blocks, regions and locations. The generic form reads back as the same program.
// RUN: irtool opt %s -o %t && FileCheck %s < %t
// RUN: irtool opt %s --mlir-print-op-generic --mlir-print-debuginfo | irtool opt | diff %t -
// RUN: irtool opt %s --mlir-print-debuginfo | irtool opt --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s --check-prefix=PLACES

// CHECK-LABEL: func.func @count_down(%arg0: i32) -> i32 {
// CHECK-NEXT:    %c0_i32 = arith.constant 0 : i32
// CHECK-NEXT:    cf.br ^bb1(%arg0 : i32)
// CHECK-NEXT:  ^bb1(%0: i32):  // 2 preds: ^bb0, ^bb1
// CHECK:         cf.cond_br %2, ^bb1(%1 : i32), ^bb2
func.func @count_down(%n: i32) -> i32 {
  %zero = arith.constant 0 : i32
  cf.br ^again(%n : i32)
^again(%left: i32):
  %one = arith.constant 1 : i32
  %less = arith.subi %left, %one : i32
  %more = arith.cmpi sgt, %less, %zero : i32
  cf.cond_br %more, ^again(%less : i32), ^done
^done:
  return %less : i32
}

// CHECK-LABEL: @properties
// CHECK-NEXT: %0 = "tf.MatMul"(%arg0, %arg0) <{transpose_b = true}> {device = "/CPU:0"}
// CHECK-NEXT: %1 = tfl.add %0, %0 {fused_activation_function = "RELU"} : tensor<2x2xf32>
// CHECK-NEXT: %2:2 = "tfl.unpack"(%1) <{axis = 0 : i32, num = 2 : i32}>
// CHECK-NEXT: return %2#1
// PLACES: "tf.MatMul"{{.*}} loc("dense/MatMul")
// PLACES: tfl.add{{.*}} loc(callsite("inner"("layers.py":3:7) at fused["a", "b"]))
// PLACES: "tfl.unpack"{{.*}}ops.mlir":[[# @LINE + 4]]:21)
func.func @properties(%x: tensor<2x2xf32>) -> tensor<2xf32> {
  %product = "tf.MatMul" (%x, %x) {device = "/CPU:0", transpose_b = true} : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32> loc("dense/MatMul")
  %sum = "tfl.add"(%product, %product) {fused_activation_function = "RELU"} : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32> loc(#trace)
  %first, %second = "tfl.unpack"(%sum) <{axis = 0 : i32, num = 2 : i32}> : (tensor<2x2xf32>) -> (tensor<2xf32>, tensor<2xf32>)
  return %second : tensor<2xf32>
}
#trace = loc(callsite("inner"("layers.py":3:7) at fused["a", "b"]))

// CHECK-LABEL: @executor
// CHECK: %outputs, %control = tf_executor.island wraps "tf.Neg"(%arg0)
// CHECK: %falseOutput, %trueOutput, %control_0 = tf_executor.Switch %outputs, %arg1
func.func @executor(%x: tensor<f32>, %p: tensor<i1>) -> tensor<f32> {
  %result = tf_executor.graph {
    %negated:2 = tf_executor.island {
      %n = "tf.Neg"(%x) : (tensor<f32>) -> tensor<f32> loc("n")
      tf_executor.yield %n : tensor<f32> loc("n")
    } loc("n")
    %routed:3 = tf_executor.Switch %negated#0, %p : tensor<f32>
    %merged:3 = tf_executor.Merge %routed#0, %routed#1 : tensor<f32>
    tf_executor.fetch %merged#0, %negated#1 : tensor<f32>, !tf_executor.control
  }
  return %result : tensor<f32>
}

// CHECK-LABEL: @devices
// CHECK: tf_device.replicate([%arg0, %arg0] as %arg1: tensor<f32>) {n = 2 : i32} {
// CHECK: "tf_device.launch"() <{device = "TPU"}> ({
func.func @devices(%x: tensor<f32>) -> tensor<f32> {
  %copies:2 = tf_device.replicate([%x, %x] as %each: tensor<f32>) {n = 2 : i32} {
    %launched = "tf_device.launch"() ({
      %called = func.call @foreign(%each) : (tensor<f32>) -> tensor<f32>
      tf_device.return %called : tensor<f32>
    }) {device = "TPU"} : () -> tensor<f32>
    tf_device.return %launched : tensor<f32>
  }
  return %copies#1 : tensor<f32>
}

// CHECK-LABEL: func.func private @foreign
// CHECK-NEXT: %0 = "my.map"(%arg0) <{kept = 1 : i64}> ({
// CHECK-NEXT: ^bb0(%arg1: f32):
func.func private @foreign(%x: tensor<f32>) -> tensor<f32> {
  %y = "my.map"(%x) <{kept = 1}> ({
  ^entry(%element: f32):
    "my.yield"(%element) : (f32) -> ()
  }) : (tensor<f32>) -> tensor<f32>
  return %y : tensor<f32>
}
