// RUN: irtool reduce %s --test 'grep -q tf.Exp {}' | FileCheck %s
// RUN: not irtool reduce %s --test 'grep -q tf.Sin {}' 2>&1 | FileCheck %s --check-prefix=ABSENT
// RUN: not irtool reduce %s --pass cse 2>&1 | FileCheck %s --check-prefix=USAGE

// CHECK: func.func {{.*}}(%arg0: tensor<1x1xf32>) -> tensor<1x1xf32>
// CHECK-NEXT: "tf.Exp"(%arg0)
// CHECK-NEXT: return
// CHECK-NOT: func.func
// ABSENT: error: the input does not show the fault
// USAGE: error: give either --test, or --pass or --convert with --validate or --error
func.func @main(%x: tensor<6x10xf32>) -> (tensor<6x10xf32>, tensor<6x10xf32>) {
  %0 = "tf.Neg"(%x) : (tensor<6x10xf32>) -> tensor<6x10xf32>
  %1 = func.call @inner(%0) : (tensor<6x10xf32>) -> tensor<6x10xf32>
  %2 = "tf.Mul"(%1, %0) : (tensor<6x10xf32>, tensor<6x10xf32>) -> tensor<6x10xf32>
  return %2, %0 : tensor<6x10xf32>, tensor<6x10xf32>
}

func.func private @inner(%x: tensor<6x10xf32>) -> tensor<6x10xf32> {
  %0 = "tf.Exp"(%x) : (tensor<6x10xf32>) -> tensor<6x10xf32>
  %1 = "tf.Abs"(%0) : (tensor<6x10xf32>) -> tensor<6x10xf32>
  return %1 : tensor<6x10xf32>
}
