// RUN: irtool stats %s --target gpu | FileCheck %s --check-prefix GPU
// RUN: irtool stats %s --target xnnpack | FileCheck %s --check-prefix XNNPACK
// RUN: irtool stats %s --target micro | FileCheck %s --check-prefix MICRO

//      GPU: not on the GPU
// GPU-NEXT: tfl.mirror_pad its kernel pads only in the mode REFLECT %mirrored
// GPU-NEXT: tfl.pad its kernel needs 'padding' to be constant %padded
//  GPU-NOT: tfl.

//      XNNPACK: not on XNNPACK
// XNNPACK-NEXT: tfl.mirror_pad XNNPACK has no kernel for it %mirrored
// XNNPACK-NEXT: tfl.pad its kernel needs 'padding' to be constant %padded
//  XNNPACK-NOT: tfl.

// The head holds the padded result, the mirrored one and the padding at once.
//      MICRO: arena bytes 1,{{[0-9]+}}
//      MICRO: not on TFLite Micro
// MICRO-NEXT: tfl.gelu TFLite Micro has no kernel for it %smooth
// MICRO-NEXT: tfl.pad its kernel needs 'padding' to be constant %padded

func.func @main(%x: tensor<1x4x4xf32>, %margins: tensor<3x2xi32>) -> tensor<1x4x8xf32> {
  %edges = arith.constant dense<[[0, 0], [0, 0], [1, 1]]> : tensor<3x2xi32>
  %product = "tfl.batch_matmul"(%x, %x) {adj_x = false, adj_y = true} : (tensor<1x4x4xf32>, tensor<1x4x4xf32>) -> tensor<1x4x4xf32>
  %smooth = "tfl.gelu"(%product) : (tensor<1x4x4xf32>) -> tensor<1x4x4xf32>
  %mirrored = "tfl.mirror_pad"(%smooth, %edges) {mode = #tfl<mirror_pad_attr SYMMETRIC>} : (tensor<1x4x4xf32>, tensor<3x2xi32>) -> tensor<1x4x6xf32>
  %padded = "tfl.pad"(%mirrored, %margins) : (tensor<1x4x6xf32>, tensor<3x2xi32>) -> tensor<1x4x8xf32>
  return %padded : tensor<1x4x8xf32>
}
