// RUN: sed -e '/tf.Abs/d' -e 's/(%%b)/(%%a)/' %s > %t.mlir
// RUN: not irtool diff %s %t.mlir | FileCheck %s

// A node is one line, without its island and its yield.
// CHECK:      @main
// CHECK-NEXT: - %b = tf.Abs(%a) : tensor<2xf32>
// CHECK-NEXT: ~ %c = tf.Exp
// CHECK-NEXT:   operand 0: %b -> %a
// CHECK-NOT:  {{.}}
func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  %r = tf_executor.graph {
    %a, %0 = tf_executor.island wraps "tf.Neg"(%x) : (tensor<2xf32>) -> tensor<2xf32>
    %b, %1 = tf_executor.island wraps "tf.Abs"(%a) : (tensor<2xf32>) -> tensor<2xf32>
    %c, %2 = tf_executor.island wraps "tf.Exp"(%b) : (tensor<2xf32>) -> tensor<2xf32>
    tf_executor.fetch %c : tensor<2xf32>
  }
  return %r : tensor<2xf32>
}
