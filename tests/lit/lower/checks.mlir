// RUN: irtool opt %s --pass tf-drop-checks 2>&1 | FileCheck %s --implicit-check-not=warning

// CHECK: checks.mlir:[[@LINE+6]]:3: warning: dropped 3 checks that TFLite cannot make: 2 'tf.Assert', 1 'tf.EnsureShape'
// CHECK-LABEL: func.func @main(
// CHECK-NEXT: "tf.Tanh"(%arg0)
// CHECK-LABEL: func.func @other(
// CHECK-NEXT: return
func.func @main(%x: tensor<?xf32>, %holds: tensor<i1>) -> tensor<2xf32> {
  "tf.Assert"(%holds, %x) : (tensor<i1>, tensor<?xf32>) -> ()
  %0 = "tf.EnsureShape"(%x) {shape = #tf_type.shape<2>} : (tensor<?xf32>) -> tensor<2xf32>
  %1 = "tf.Tanh"(%0) : (tensor<2xf32>) -> tensor<2xf32>
  return %1 : tensor<2xf32>
}

func.func @other(%holds: tensor<i1>) {
  "tf.Assert"(%holds, %holds) : (tensor<i1>, tensor<i1>) -> ()
  return
}
