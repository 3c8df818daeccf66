// RUN: irtool shapes %s --input 0=BxHxWx3 --input 1=N | FileCheck %s
// RUN: irtool shapes %s --input 1=N --why %%picked | FileCheck %s --check-prefix=WHY

//      CHECK: %x argument f32 [B, H, W, 3]
//      CHECK: %conv tf.Conv2D f32 [B, (H+1)//2, (W+1)//2, 8]
// CHECK-NEXT: %blocks tf.SpaceToDepth f32 [B, H//2, W//2, 12]
// CHECK-NEXT: %sizes tf.Const i32 [2] = [-1, 8]
//      CHECK: %picked tf.GatherNd f32 [?, 8]
// CHECK-NEXT: requires
// CHECK-NEXT: H % 2 == 0 for 'tf.SpaceToDepth' at {{.*}}report.mlir:[[#@LINE+10]]:13

//      WHY: @main
// WHY-NEXT: %mask argument i1 [N]
// WHY-NEXT: %hits tf.Where i64 [?, 1] <- lost here: it depends on data
// WHY-NEXT: %picked tf.GatherNd f32 [?, 8]

func.func @main(%x: tensor<?x?x?x3xf32>, %mask: tensor<?xi1>) -> (tensor<*xf32>, tensor<*xf32>) {
  %w = "tf.Const"() {value = dense<1.0> : tensor<3x3x3x8xf32>} : () -> tensor<3x3x3x8xf32>
  %conv = "tf.Conv2D"(%x, %w) {padding = "SAME", strides = [1, 2, 2, 1]} : (tensor<?x?x?x3xf32>, tensor<3x3x3x8xf32>) -> tensor<*xf32>
  %blocks = "tf.SpaceToDepth"(%x) {block_size = 2} : (tensor<?x?x?x3xf32>) -> tensor<*xf32>
  %sizes = "tf.Const"() {value = dense<[-1, 8]> : tensor<2xi32>} : () -> tensor<2xi32>
  %rows = "tf.Reshape"(%conv, %sizes) : (tensor<*xf32>, tensor<2xi32>) -> tensor<*xf32>
  %hits = "tf.Where"(%mask) : (tensor<?xi1>) -> tensor<*xi64>
  %picked = "tf.GatherNd"(%rows, %hits) : (tensor<*xf32>, tensor<*xi64>) -> tensor<*xf32>
  return %picked, %blocks : tensor<*xf32>, tensor<*xf32>
}
