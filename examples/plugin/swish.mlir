// RUN: irtool opt %s --load %S/swish.py --pass my-find-swish --validate | FileCheck %s

// CHECK-LABEL: @found
// CHECK-NEXT: "my.swish"(%arg0)
// CHECK-NEXT: return
func.func @found(%x: tensor<?xf32>) -> tensor<?xf32> {
  %s = "tf.Sigmoid"(%x) : (tensor<?xf32>) -> tensor<?xf32>
  %y = "tf.Mul"(%s, %x) : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}

// CHECK-LABEL: @gates_another_value
// CHECK-NOT: my.swish
func.func @gates_another_value(%x: tensor<4xf32>, %z: tensor<4xf32>) -> tensor<4xf32> {
  %s = "tf.Sigmoid"(%x) : (tensor<4xf32>) -> tensor<4xf32>
  %y = "tf.Mul"(%s, %z) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}
