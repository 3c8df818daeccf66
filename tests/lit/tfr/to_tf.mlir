// RUN: irtool opt %s --load %S/../../../examples/mnist_ops.py --pass tfr-to-tf --validate | FileCheck %s
// RUN: irtool composites --load %S/../../../examples/mnist_ops.py -o %t.mlir
// RUN: irtool opt %s --pass tfr-to-tf=library=%t.mlir | FileCheck %s

// CHECK-NOT: tfr.
// CHECK: "tf.MatMul"(%arg0, %arg1) {{.*}}transpose_b = true
// CHECK-NEXT: "tf.AddV2"
// CHECK-NEXT: "tf.Relu6"
// CHECK-NEXT: "tf.EnsureShape"
// CHECK-NEXT: return
func.func @main(%x: tensor<2x3xf32>, %w: tensor<4x3xf32>, %b: tensor<4xf32>) -> tensor<2x4xf32> {
  %0 = "tf.NewFullyConnected"(%x, %w, %b) {act = "RELU6", T = f32}
    : (tensor<2x3xf32>, tensor<4x3xf32>, tensor<4xf32>) -> tensor<2x4xf32>
  return %0 : tensor<2x4xf32>
}
