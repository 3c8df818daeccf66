// A convolution, a frozen batch normalization and a relu6, as TensorFlow leaves them.
func.func @main(%image: tensor<?x?x?x1xf32>) -> tensor<*xf32> {
  %filter = "tf.Const"() {value = dense<[[[[1.0, -1.0]], [[0.5, 2.0]]]]> : tensor<1x2x1x2xf32>} : () -> tensor<1x2x1x2xf32>
  %variance = "tf.Const"() {value = dense<[4.0, 16.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %offset = "tf.Const"() {value = dense<[0.5, -1.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %conv = "tf.Conv2D"(%image, %filter) {padding = "SAME", strides = [1, 2, 2, 1]} : (tensor<?x?x?x1xf32>, tensor<1x2x1x2xf32>) -> tensor<*xf32>
  %scale = "tf.Rsqrt"(%variance) : (tensor<2xf32>) -> tensor<2xf32>
  %scaled = "tf.Mul"(%conv, %scale) : (tensor<*xf32>, tensor<2xf32>) -> tensor<*xf32>
  %shifted = "tf.AddV2"(%scaled, %offset) : (tensor<*xf32>, tensor<2xf32>) -> tensor<*xf32>
  %result = "tf.Relu6"(%shifted) : (tensor<*xf32>) -> tensor<*xf32>
  return %result : tensor<*xf32>
}
