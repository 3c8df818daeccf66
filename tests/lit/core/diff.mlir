// RUN: irtool opt %s -o %t.same.mlir && irtool diff %s %t.same.mlir
// RUN: sed -e 's/tf.Exp/tf.Tanh/' -e 's/3.0, 4.0/3.5, 4.0/' -e 's/alpha = 0.5/alpha = 0.25/' %s > %t.other.mlir
// RUN: not irtool diff %s %t.other.mlir | FileCheck %s
// RUN: not irtool diff --values %s %t.other.mlir | FileCheck %s --check-prefix=VALUES

// CHECK:      @main
// CHECK-NEXT: - %1 = tf.Exp(%0) : tensor<5xf32>
// CHECK-NEXT: + %1 = tf.Tanh(%0) : tensor<5xf32>
// CHECK-NEXT: ~ %2 = tf.Mul
// CHECK-NEXT:   operand 1: 1 of 5 elements differ, by up to 0.5
// CHECK-NEXT: ~ %3 = tf.LeakyRelu
// CHECK-NEXT:   alpha: 5.000000e-01 : f32 -> 2.500000e-01 : f32
// CHECK-NOT:  tf.

// VALUES: result: tf.LeakyRelu
// VALUES-NEXT: They first part at tf.Mul %2, after 1 equal tensor.
func.func @main(%x: tensor<5xf32>) -> tensor<5xf32> {
  %w = "tf.Const"() {value = dense<[1.0, 2.0, 3.0, 4.0, 5.0]> : tensor<5xf32>} : () -> tensor<5xf32>
  %0 = "tf.Neg"(%x) : (tensor<5xf32>) -> tensor<5xf32>
  %1 = "tf.Exp"(%0) : (tensor<5xf32>) -> tensor<5xf32>
  %2 = "tf.Mul"(%1, %w) : (tensor<5xf32>, tensor<5xf32>) -> tensor<5xf32>
  %3 = "tf.LeakyRelu"(%2) {alpha = 0.5 : f32} : (tensor<5xf32>) -> tensor<5xf32>
  return %3 : tensor<5xf32>
}
