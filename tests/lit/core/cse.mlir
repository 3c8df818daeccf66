// RUN: irtool opt %s --pass cse --validate | FileCheck %s

// CHECK-LABEL: @twins
// CHECK-NEXT: %[[N:.*]] = "tf.Neg"
// CHECK-NEXT: %[[E:.*]] = "tf.Exp"(%[[N]])
// CHECK-NEXT: return %[[E]], %[[E]]
func.func @twins(%x: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>) {
  %a = "tf.Neg"(%x) : (tensor<2xf32>) -> tensor<2xf32>
  %b = "tf.Neg"(%x) : (tensor<2xf32>) -> tensor<2xf32>
  %c = "tf.Exp"(%a) : (tensor<2xf32>) -> tensor<2xf32>
  %d = "tf.Exp"(%b) : (tensor<2xf32>) -> tensor<2xf32>
  return %c, %d : tensor<2xf32>, tensor<2xf32>
}

// CHECK-LABEL: @zeros_of_two_signs
// CHECK-COUNT-2: arith.constant
func.func @zeros_of_two_signs() -> (tensor<2xf32>, tensor<2xf32>) {
  %a = arith.constant dense<0.0> : tensor<2xf32>
  %b = arith.constant dense<-0.0> : tensor<2xf32>
  return %a, %b : tensor<2xf32>, tensor<2xf32>
}

// CHECK-LABEL: @random_numbers
// CHECK-COUNT-2: tf.RandomUniform
func.func @random_numbers(%shape: tensor<1xi32>) -> (tensor<?xf32>, tensor<?xf32>) {
  %a = "tf.RandomUniform"(%shape) : (tensor<1xi32>) -> tensor<?xf32>
  %b = "tf.RandomUniform"(%shape) : (tensor<1xi32>) -> tensor<?xf32>
  return %a, %b : tensor<?xf32>, tensor<?xf32>
}

// Neither branch sees the other's values.
// CHECK-LABEL: @sibling_regions
// CHECK-COUNT-2: tf.Neg
func.func @sibling_regions(%x: tensor<f32>, %p: tensor<i1>) -> tensor<f32> {
  %r = "tf.IfRegion"(%p) ({
    %a = "tf.Neg"(%x) : (tensor<f32>) -> tensor<f32>
    "tf.Yield"(%a) : (tensor<f32>) -> ()
  }, {
    %b = "tf.Neg"(%x) : (tensor<f32>) -> tensor<f32>
    "tf.Yield"(%b) : (tensor<f32>) -> ()
  }) {is_stateless = true} : (tensor<i1>) -> tensor<f32>
  return %r : tensor<f32>
}
