// What a .tflite file can hold besides plain operators.
!per_axis = tensor<2x3x!quant.uniform<i8<-127:127>:f32:0, {0.0123456791043281555,0.5}>>
!packed = tensor<3x!quant.uniform<i4:f32, 0.25>>

func.func @main(%x: tensor<1x3xf32>, %n: tensor<i32>) -> (tensor<1x2xf32>, tensor<3xf32>, tensor<2x!tf_type.string>, tensor<i32>, tensor<1x3xf32>) {
  %none = "tfl.no_value"() {value} : () -> none
  %w = "tfl.pseudo_qconst"() {qtype = !per_axis, value = dense<[[1, -2, 3], [127, 0, -127]]> : tensor<2x3xi8>} : () -> !per_axis loc("weights")
  %dense = "tfl.fully_connected"(%x, %w, %none) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"} : (tensor<1x3xf32>, !per_axis, none) -> tensor<1x2xf32> loc("déjà vu")

  %nibbles = "tfl.pseudo_qconst"() {qtype = !packed, value = dense<[-8, 7, 1]> : tensor<3xi4>} : () -> !packed
  %real = "tfl.dequantize"(%nibbles) : (!packed) -> tensor<3xf32>

  %words = "tfl.pseudo_const"() {value = dense<["", "two\00words"]> : tensor<2x!tf_type.string>} : () -> tensor<2x!tf_type.string>
  %custom = "tfl.custom"(%words) {custom_code = "Shout", custom_option = #tfl<const_bytes : "0x00FF10">} : (tensor<2x!tf_type.string>) -> tensor<2x!tf_type.string>

  %counted = "tfl.while"(%n) ({
  ^bb0(%i: tensor<i32>):
    %ten = arith.constant dense<10> : tensor<i32>
    %below = tfl.less(%i, %ten) : (tensor<i32>, tensor<i32>) -> tensor<i1>
    "tfl.yield"(%below) : (tensor<i1>) -> ()
  }, {
  ^bb0(%i: tensor<i32>):
    %three = arith.constant dense<3> : tensor<i32>
    %next = tfl.add %i, %three {fused_activation_function = "NONE"} : tensor<i32>
    "tfl.yield"(%next) : (tensor<i32>) -> ()
  }) : (tensor<i32>) -> tensor<i32>

  %variable = "tfl.var_handle"() {container = "", shared_name = "last"} : () -> tensor<!tf_type.resource>
  "tfl.assign_variable"(%variable, %x) : (tensor<!tf_type.resource>, tensor<1x3xf32>) -> ()
  %read = "tfl.read_variable"(%variable) : (tensor<!tf_type.resource>) -> tensor<1x3xf32>
  %squared = stablehlo.composite "my.square" %read {composite_attributes = {exact = true, power = 2 : i64, sizes = dense<[1, 3]> : tensor<2xi32>}, decomposition = @square} : (tensor<1x3xf32>) -> tensor<1x3xf32>
  return %dense, %real, %custom, %counted, %squared : tensor<1x2xf32>, tensor<3xf32>, tensor<2x!tf_type.string>, tensor<i32>, tensor<1x3xf32>
}

func.func private @square(%x: tensor<1x3xf32>) -> tensor<1x3xf32> {
  %y = tfl.mul %x, %x {fused_activation_function = "NONE"} : tensor<1x3xf32>
  return %y : tensor<1x3xf32>
}
