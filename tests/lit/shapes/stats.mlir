// RUN: irtool stats %s --input 0=Bx6 --target gpu | FileCheck %s

//      CHECK: value op MACs parameters weight bytes live bytes
// CHECK-NEXT: %dense tfl.fully_connected 24*B 28 112 40*B
// CHECK-NEXT: %tall tfl.reshape 32*B
//      CHECK: total
// CHECK-NEXT: multiply-accumulates 24*B
// CHECK-NEXT: parameters 28
// CHECK-NEXT: weight bytes 112
// CHECK-NEXT: peak live bytes 40*B
// CHECK-NEXT: not counted
// CHECK-NEXT: tf.NoSuchOp it has no shape rule %odd
// CHECK-NEXT: not on the GPU
// CHECK-NEXT: tfl.reshape it has a tensor of rank 5, and the GPU takes at most 4 %tall
// CHECK-NEXT: tfl.ceil the GPU has no kernel for it; it has a tensor of rank 5{{.*}} %up
// CHECK-NEXT: tf.NoSuchOp it is no TFLite op

func.func @main(%x: tensor<?x6xf32>) -> tensor<*xf32> {
  %weights = arith.constant dense<0.5> : tensor<4x6xf32>
  %bias = arith.constant dense<1.0> : tensor<4xf32>
  %sizes = arith.constant dense<[-1, 1, 1, 2, 2]> : tensor<5xi32>
  %dense = "tfl.fully_connected"(%x, %weights, %bias) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"} : (tensor<?x6xf32>, tensor<4x6xf32>, tensor<4xf32>) -> tensor<?x4xf32>
  %tall = "tfl.reshape"(%dense, %sizes) : (tensor<?x4xf32>, tensor<5xi32>) -> tensor<?x1x1x2x2xf32>
  %up = "tfl.ceil"(%tall) : (tensor<?x1x1x2x2xf32>) -> tensor<?x1x1x2x2xf32>
  %odd = "tf.NoSuchOp"(%up) : (tensor<?x1x1x2x2xf32>) -> tensor<*xf32>
  return %odd : tensor<*xf32>
}
