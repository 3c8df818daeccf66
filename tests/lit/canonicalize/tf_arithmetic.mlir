// The canonical forms of arithmetic and comparisons in the tf dialect.
// RUN: irtool opt %s --pass canonicalize --validate | FileCheck %s

// CHECK-LABEL: @neutral_constants(
// CHECK-NEXT: return %arg0
func.func @neutral_constants(%a: tensor<?x3xf32>) -> (tensor<?x3xf32>) {
  %0 = "tf.Const"() {value = dense<0.0> : tensor<3xf32>} : () -> tensor<3xf32>
  %1 = "tf.Const"() {value = dense<1.0> : tensor<f32>} : () -> tensor<f32>
  %2 = "tf.Add"(%0, %a) : (tensor<3xf32>, tensor<?x3xf32>) -> tensor<?x3xf32>
  %3 = "tf.Sub"(%2, %0) : (tensor<?x3xf32>, tensor<3xf32>) -> tensor<?x3xf32>
  %4 = "tf.Mul"(%1, %3) : (tensor<f32>, tensor<?x3xf32>) -> tensor<?x3xf32>
  %5 = "tf.RealDiv"(%4, %1) : (tensor<?x3xf32>, tensor<f32>) -> tensor<?x3xf32>
  %6 = "tf.Pow"(%5, %1) : (tensor<?x3xf32>, tensor<f32>) -> tensor<?x3xf32>
  return %6 : tensor<?x3xf32>
}

// CHECK-LABEL: @zero_that_broadcasts_stays(
// CHECK-NEXT: tf.Const
// CHECK-NEXT: "tf.AddV2"(%arg0, %cst)
func.func @zero_that_broadcasts_stays(%a: tensor<?xf32>) -> (tensor<3xf32>) {
  %0 = "tf.Const"() {value = dense<0.0> : tensor<3xf32>} : () -> tensor<3xf32>
  %1 = "tf.AddV2"(%0, %a) : (tensor<3xf32>, tensor<?xf32>) -> tensor<3xf32>
  return %1 : tensor<3xf32>
}

// CHECK-LABEL: @repetitions(
// CHECK-NEXT: %0 = "tf.Floor"(%arg0)
// CHECK-NEXT: return %0
func.func @repetitions(%a: tensor<3xf32>) -> (tensor<3xf32>) {
  %0 = "tf.Neg"(%a) : (tensor<3xf32>) -> tensor<3xf32>
  %1 = "tf.Neg"(%0) : (tensor<3xf32>) -> tensor<3xf32>
  %2 = "tf.Floor"(%1) : (tensor<3xf32>) -> tensor<3xf32>
  %3 = "tf.Floor"(%2) : (tensor<3xf32>) -> tensor<3xf32>
  return %3 : tensor<3xf32>
}

// CHECK-LABEL: @negations_keep_the_device(
// CHECK-NEXT: "tf.Sub"(%arg1, %arg0) {_group = "g", device = "d"}
// CHECK-NEXT: "tf.AddV2"(%0, %arg0) :
func.func @negations_keep_the_device(%a: tensor<3xf32>, %b: tensor<3xf32>) -> (tensor<3xf32>) {
  %0 = "tf.Neg"(%a) : (tensor<3xf32>) -> tensor<3xf32>
  %1 = "tf.AddV2"(%0, %b) {_group = "g", device = "d", note} : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  %2 = "tf.Sub"(%1, %0) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  return %2 : tensor<3xf32>
}

// CHECK-LABEL: @squared_difference(
// CHECK-NEXT: "tf.SquaredDifference"(%arg0, %arg1)
func.func @squared_difference(%a: tensor<3xf32>, %b: tensor<1xf32>) -> (tensor<3xf32>) {
  %0 = "tf.Sub"(%a, %b) : (tensor<3xf32>, tensor<1xf32>) -> tensor<3xf32>
  %1 = "tf.Square"(%0) : (tensor<3xf32>) -> tensor<3xf32>
  return %1 : tensor<3xf32>
}

// CHECK-LABEL: @division_by_a_root(
// CHECK-NEXT: %0 = "tf.Rsqrt"(%arg1)
// CHECK-NEXT: "tf.Mul"(%arg0, %0)
// CHECK-NEXT: %2 = "tf.Rsqrt"(%arg1)
// CHECK-NEXT: "tf.MulNoNan"(%2, %arg0)
func.func @division_by_a_root(%a: tensor<3xf32>, %b: tensor<3xf32>) -> (tensor<3xf32>, tensor<3xf32>) {
  %0 = "tf.Sqrt"(%b) : (tensor<3xf32>) -> tensor<3xf32>
  %1 = "tf.RealDiv"(%a, %0) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  %2 = "tf.Xdivy"(%a, %0) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  return %1, %2 : tensor<3xf32>, tensor<3xf32>
}

// CHECK-LABEL: @truncating_division_stays(
// CHECK-NEXT: tf.Sqrt
// CHECK-NEXT: tf.TruncateDiv
func.func @truncating_division_stays(%a: tensor<3xf32>, %b: tensor<3xf32>) -> (tensor<3xf32>) {
  %0 = "tf.Sqrt"(%b) : (tensor<3xf32>) -> tensor<3xf32>
  %1 = "tf.TruncateDiv"(%a, %0) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  return %1 : tensor<3xf32>
}

// CHECK-LABEL: @division_by_a_constant(
// CHECK-NEXT: dense<[1.250000e-01, -2.000000e+00]>
// CHECK-NEXT: "tf.Mul"(%arg0, %cst)
func.func @division_by_a_constant(%a: tensor<2xf32>) -> (tensor<2xf32>) {
  %0 = "tf.Const"() {value = dense<[8.0, -0.5]> : tensor<2xf32>} : () -> tensor<2xf32>
  %1 = "tf.RealDiv"(%a, %0) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %1 : tensor<2xf32>
}

// CHECK-LABEL: @divisor_without_a_reciprocal_stays(
// CHECK-NEXT: tf.Const
// CHECK-NEXT: tf.RealDiv
func.func @divisor_without_a_reciprocal_stays(%a: tensor<2xf32>) -> (tensor<2xf32>) {
  %0 = "tf.Const"() {value = dense<1.0e-40> : tensor<f32>} : () -> tensor<f32>
  %1 = "tf.RealDiv"(%a, %0) : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  return %1 : tensor<2xf32>
}

// CHECK-LABEL: @zero_guards(
// CHECK-NEXT: tf.Const
// CHECK-NEXT: "tf.Div"(%arg0, %cst)
func.func @zero_guards(%a: tensor<2xf32>) -> (tensor<2xf32>) {
  %0 = "tf.Const"() {value = dense<[3.0, 5.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %1 = "tf.DivNoNan"(%a, %0) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %1 : tensor<2xf32>
}

// CHECK-LABEL: @zero_guard_of_a_smaller_zero_stays(
// CHECK-NEXT: tf.Const
// CHECK-NEXT: tf.MulNoNan
func.func @zero_guard_of_a_smaller_zero_stays(%a: tensor<2xf32>) -> (tensor<2xf32>) {
  %0 = "tf.Const"() {value = dense<0.0> : tensor<f32>} : () -> tensor<f32>
  %1 = "tf.MulNoNan"(%a, %0) : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  return %1 : tensor<2xf32>
}

// CHECK-LABEL: @power_of_zero(
// CHECK-NEXT: dense<1.000000e+00> : tensor<2xf32>
// CHECK-NEXT: return %cst
func.func @power_of_zero(%a: tensor<2xf32>) -> (tensor<2xf32>) {
  %0 = "tf.Const"() {value = dense<0.0> : tensor<f32>} : () -> tensor<f32>
  %1 = "tf.Pow"(%a, %0) : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  return %1 : tensor<2xf32>
}

// CHECK-LABEL: @logarithms(
// CHECK-NEXT: %0 = "tf.Softmax"(%arg0)
// CHECK-NEXT: "tf.Log"(%0)
// CHECK-NEXT: "tf.Log1p"(%0)
func.func @logarithms(%a: tensor<2x3xf32>) -> (tensor<2x3xf32>, tensor<2x3xf32>) {
  %0 = "tf.Const"() {value = dense<1.0> : tensor<f32>} : () -> tensor<f32>
  %1 = "tf.Softmax"(%a) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %2 = "tf.Log"(%1) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %3 = "tf.AddV2"(%0, %1) : (tensor<f32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  %4 = "tf.Log"(%3) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return %2, %4 : tensor<2x3xf32>, tensor<2x3xf32>
}

// CHECK-LABEL: @clamp(
// CHECK-NEXT: "tf.Relu6"(%arg0)
func.func @clamp(%a: tensor<5xf32>) -> (tensor<5xf32>) {
  %0 = "tf.Const"() {value = dense<6.0> : tensor<f32>} : () -> tensor<f32>
  %1 = "tf.Const"() {value = dense<0.0> : tensor<f32>} : () -> tensor<f32>
  %2 = "tf.Minimum"(%a, %0) : (tensor<5xf32>, tensor<f32>) -> tensor<5xf32>
  %3 = "tf.Maximum"(%2, %1) : (tensor<5xf32>, tensor<f32>) -> tensor<5xf32>
  return %3 : tensor<5xf32>
}

// CHECK-LABEL: @integer_maximum_on_a_gpu_stays(
// CHECK-NEXT: tf.Const
// CHECK-NEXT: tf.Maximum
func.func @integer_maximum_on_a_gpu_stays(%a: tensor<5xi32>) -> (tensor<5xi32>) {
  %0 = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %1 = "tf.Maximum"(%a, %0) {device = "/device:GPU:0"} : (tensor<5xi32>, tensor<i32>) -> tensor<5xi32>
  return %1 : tensor<5xi32>
}

// CHECK-LABEL: @negated_comparisons(
// CHECK-NEXT: "tf.GreaterEqual"(%arg0, %arg1)
// CHECK-NEXT: "tf.Equal"(%arg0, %arg1)
func.func @negated_comparisons(%a: tensor<5xi32>, %b: tensor<5xi32>) -> (tensor<5xi1>, tensor<5xi1>) {
  %0 = "tf.Less"(%a, %b) : (tensor<5xi32>, tensor<5xi32>) -> tensor<5xi1>
  %1 = "tf.LogicalNot"(%0) : (tensor<5xi1>) -> tensor<5xi1>
  %2 = "tf.NotEqual"(%a, %b) : (tensor<5xi32>, tensor<5xi32>) -> tensor<5xi1>
  %3 = "tf.LogicalNot"(%2) : (tensor<5xi1>) -> tensor<5xi1>
  return %1, %3 : tensor<5xi1>, tensor<5xi1>
}

// CHECK-LABEL: @negated_order_of_floats_stays_for_nan(
// CHECK-NEXT: "tf.Less"
// CHECK-NEXT: tf.LogicalNot
func.func @negated_order_of_floats_stays_for_nan(%a: tensor<5xf32>, %b: tensor<5xf32>) -> (tensor<5xi1>) {
  %0 = "tf.Less"(%a, %b) : (tensor<5xf32>, tensor<5xf32>) -> tensor<5xi1>
  %1 = "tf.LogicalNot"(%0) : (tensor<5xi1>) -> tensor<5xi1>
  return %1 : tensor<5xi1>
}

// CHECK-LABEL: @shapes_that_must_broadcast(
// CHECK-NEXT: incompatible_shape_error = true
// CHECK-NEXT: incompatible_shape_error = false
func.func @shapes_that_must_broadcast(%a: tensor<?xi32>, %b: tensor<1xi32>) -> (tensor<?xi1>, tensor<*xi1>) {
  %0 = "tf.Equal"(%a, %b) {incompatible_shape_error = false} : (tensor<?xi32>, tensor<1xi32>) -> tensor<?xi1>
  %1 = "tf.Equal"(%a, %b) {incompatible_shape_error = false} : (tensor<?xi32>, tensor<1xi32>) -> tensor<*xi1>
  return %0, %1 : tensor<?xi1>, tensor<*xi1>
}

// CHECK-LABEL: @truth(
// CHECK-NEXT: dense<true>
// CHECK-NEXT: dense<0.000000e+00>
// CHECK-NEXT: "tf.NotEqual"(%arg0,
// CHECK-NEXT: "tf.ToBool"(%arg2)
func.func @truth(%a: tensor<f32>, %b: tensor<3x2xf32>, %c: tensor<?xf32>) -> (tensor<i1>, tensor<i1>, tensor<i1>) {
  %0 = "tf.ToBool"(%a) : (tensor<f32>) -> tensor<i1>
  %1 = "tf.ToBool"(%b) : (tensor<3x2xf32>) -> tensor<i1>
  %2 = "tf.ToBool"(%c) : (tensor<?xf32>) -> tensor<i1>
  return %0, %1, %2 : tensor<i1>, tensor<i1>, tensor<i1>
}

// CHECK-LABEL: @sum_with_zeros(
// CHECK-NEXT: return %arg0
func.func @sum_with_zeros(%a: tensor<3xi32>) -> (tensor<3xi32>) {
  %0 = "tf.Const"() {value = dense<0> : tensor<3xi32>} : () -> tensor<3xi32>
  %1 = "tf.AddN"(%0, %a, %0) : (tensor<3xi32>, tensor<3xi32>, tensor<3xi32>) -> tensor<3xi32>
  return %1 : tensor<3xi32>
}
