// A small float network with a residual branch, a signature and named tensors.
module attributes {tf_saved_model.semantics, tfl.description = "residual", tfl.metadata = {labels = "cat\0Adog"}} {
  func.func @main(%x: tensor<?x4x4x2xf32> {tf_saved_model.index_path = ["image"]}) -> (tensor<?x2xf32> {tf_saved_model.index_path = ["scores"]})
      attributes {tf.entry_function = {inputs = "input", outputs = "output"}, tf_saved_model.exported_names = ["classify"]} {
    %w = "tfl.pseudo_const"() {value = dense<[[[[0.5, -1.0]]], [[[0.25, 2.0]]]]> : tensor<2x1x1x2xf32>} : () -> tensor<2x1x1x2xf32> loc("stem/weights")
    %b = "tfl.pseudo_const"() {value = dense<[0.1, -0.2]> : tensor<2xf32>} : () -> tensor<2xf32> loc("stem/bias")
    %stem = "tfl.conv_2d"(%x, %w, %b) {dilation_h_factor = 1 : i32, dilation_w_factor = 1 : i32, fused_activation_function = "RELU", padding = "SAME", stride_h = 1 : i32, stride_w = 1 : i32} : (tensor<?x4x4x2xf32>, tensor<2x1x1x2xf32>, tensor<2xf32>) -> tensor<?x4x4x2xf32> loc("stem")
    %branch = "tfl.tanh"(%stem) : (tensor<?x4x4x2xf32>) -> tensor<?x4x4x2xf32> loc("branch")
    %sum = tfl.add %stem, %branch {fused_activation_function = "NONE"} : tensor<?x4x4x2xf32> loc("sum")
    %axes = "tfl.pseudo_const"() {value = dense<[1, 2]> : tensor<2xi32>} : () -> tensor<2xi32> loc("axes")
    %mean = "tfl.mean"(%sum, %axes) {keep_dims = false} : (tensor<?x4x4x2xf32>, tensor<2xi32>) -> tensor<?x2xf32> loc("mean")
    %scores = "tfl.softmax"(%mean) {beta = 1.0 : f32} : (tensor<?x2xf32>) -> tensor<?x2xf32> loc("output")
    return %scores : tensor<?x2xf32>
  }
}
