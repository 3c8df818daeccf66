// The canonical forms of tf ops that rearrange tensors, and of ops that newer ones replace.
// RUN: irtool opt %s --pass canonicalize --validate | FileCheck %s

// CHECK-LABEL: @inverse_transposes(
// CHECK-NEXT: return %arg0
func.func @inverse_transposes(%a: tensor<2x3x4xf32>) -> (tensor<2x3x4xf32>) {
  %0 = "tf.Const"() {value = dense<[1, 2, 0]> : tensor<3xi32>} : () -> tensor<3xi32>
  %1 = "tf.Const"() {value = dense<[2, 0, 1]> : tensor<3xi32>} : () -> tensor<3xi32>
  %2 = "tf.Transpose"(%a, %0) : (tensor<2x3x4xf32>, tensor<3xi32>) -> tensor<3x4x2xf32>
  %3 = "tf.Transpose"(%2, %1) : (tensor<3x4x2xf32>, tensor<3xi32>) -> tensor<2x3x4xf32>
  return %3 : tensor<2x3x4xf32>
}

// CHECK-LABEL: @rotation_twice_stays(
// CHECK-NEXT: tf.Const
// CHECK-NEXT: tf.Transpose
// CHECK-NEXT: tf.Transpose
func.func @rotation_twice_stays(%a: tensor<3x3x3xf32>) -> (tensor<3x3x3xf32>) {
  %0 = "tf.Const"() {value = dense<[1, 2, 0]> : tensor<3xi32>} : () -> tensor<3xi32>
  %1 = "tf.Transpose"(%a, %0) : (tensor<3x3x3xf32>, tensor<3xi32>) -> tensor<3x3x3xf32>
  %2 = "tf.Transpose"(%1, %0) : (tensor<3x3x3xf32>, tensor<3xi32>) -> tensor<3x3x3xf32>
  return %2 : tensor<3x3x3xf32>
}

// CHECK-LABEL: @reshapes(
// CHECK-NEXT: return %arg0
func.func @reshapes(%a: tensor<?x6xf32>) -> (tensor<?x6xf32>) {
  %0 = "tf.Const"() {value = dense<-1> : tensor<1xi32>} : () -> tensor<1xi32>
  %1 = "tf.Shape"(%a) : (tensor<?x6xf32>) -> tensor<2xi32>
  %2 = "tf.Reshape"(%a, %0) : (tensor<?x6xf32>, tensor<1xi32>) -> tensor<?xf32>
  %3 = "tf.Reshape"(%2, %1) : (tensor<?xf32>, tensor<2xi32>) -> tensor<?x6xf32>
  return %3 : tensor<?x6xf32>
}

// CHECK-LABEL: @bitcasts(
// CHECK-NEXT: "tf.Bitcast"(%arg0) : (tensor<3xi32>) -> tensor<3xui32>
func.func @bitcasts(%a: tensor<3xi32>) -> (tensor<3xui32>) {
  %0 = "tf.Bitcast"(%a) : (tensor<3xi32>) -> tensor<3x4xi8>
  %1 = "tf.Bitcast"(%0) : (tensor<3x4xi8>) -> tensor<3xui32>
  return %1 : tensor<3xui32>
}

// CHECK-LABEL: @bitcasts_that_add_two_axes_stay(
// CHECK-NEXT: "tf.Bitcast"(%arg0)
// CHECK-NEXT: "tf.Bitcast"(%0)
func.func @bitcasts_that_add_two_axes_stay(%a: tensor<3xi32>) -> (tensor<3x2x2xi8>) {
  %0 = "tf.Bitcast"(%a) : (tensor<3xi32>) -> tensor<3x2xi16>
  %1 = "tf.Bitcast"(%0) : (tensor<3x2xi16>) -> tensor<3x2x2xi8>
  return %1 : tensor<3x2x2xi8>
}

// CHECK-LABEL: @static_part_of_a_shape(
// CHECK-NEXT: dense<[5, 7]> : tensor<2xi64>
// CHECK-NEXT: return %cst
func.func @static_part_of_a_shape(%a: tensor<?x5x7xf32>) -> (tensor<2xi64>) {
  %0 = "tf.Const"() {value = dense<1> : tensor<1xi32>} : () -> tensor<1xi32>
  %1 = "tf.Const"() {value = dense<3> : tensor<1xi32>} : () -> tensor<1xi32>
  %2 = "tf.Shape"(%a) : (tensor<?x5x7xf32>) -> tensor<3xi64>
  %3 = "tf.StridedSlice"(%2, %0, %1, %0) : (tensor<3xi64>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<2xi64>
  return %3 : tensor<2xi64>
}

// CHECK-LABEL: @repacked_shape(
// CHECK-NEXT: %0 = "tf.Shape"(%arg0)
// CHECK-NEXT: return %0
func.func @repacked_shape(%a: tensor<5x?xf32>) -> (tensor<2xi32>) {
  %0 = "tf.Const"() {value = dense<1> : tensor<1xi32>} : () -> tensor<1xi32>
  %1 = "tf.Const"() {value = dense<2> : tensor<1xi32>} : () -> tensor<1xi32>
  %2 = "tf.Const"() {value = dense<5> : tensor<i32>} : () -> tensor<i32>
  %3 = "tf.Shape"(%a) : (tensor<5x?xf32>) -> tensor<2xi32>
  %4 = "tf.StridedSlice"(%3, %0, %1, %0) {shrink_axis_mask = 1} : (tensor<2xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<i32>
  %5 = "tf.Pack"(%2, %4) : (tensor<i32>, tensor<i32>) -> tensor<2xi32>
  return %5 : tensor<2xi32>
}

// CHECK-LABEL: @shape_repacked_in_another_order_stays(
// CHECK-NEXT: tf.Const
// CHECK-NEXT: tf.Const
// CHECK-NEXT: tf.Const
// CHECK-NEXT: tf.Shape
// CHECK-NEXT: tf.StridedSlice
// CHECK-NEXT: tf.Pack
func.func @shape_repacked_in_another_order_stays(%a: tensor<5x?xf32>) -> (tensor<2xi32>) {
  %0 = "tf.Const"() {value = dense<1> : tensor<1xi32>} : () -> tensor<1xi32>
  %1 = "tf.Const"() {value = dense<2> : tensor<1xi32>} : () -> tensor<1xi32>
  %2 = "tf.Const"() {value = dense<5> : tensor<i32>} : () -> tensor<i32>
  %3 = "tf.Shape"(%a) : (tensor<5x?xf32>) -> tensor<2xi32>
  %4 = "tf.StridedSlice"(%3, %0, %1, %0) {shrink_axis_mask = 1} : (tensor<2xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<i32>
  %5 = "tf.Pack"(%4, %2) : (tensor<i32>, tensor<i32>) -> tensor<2xi32>
  return %5 : tensor<2xi32>
}

// CHECK-LABEL: @several_shapes(
// CHECK-NEXT: dense<3>
// CHECK-NEXT: %0 = "tf.Shape"(%arg0)
// CHECK-NEXT: return %0, %cst
func.func @several_shapes(%a: tensor<?xf32>, %b: tensor<3xf32>) -> (tensor<1xi32>, tensor<1xi32>) {
  %0:2 = "tf.ShapeN"(%a, %b) : (tensor<?xf32>, tensor<3xf32>) -> (tensor<1xi32>, tensor<1xi32>)
  return %0#0, %0#1 : tensor<1xi32>, tensor<1xi32>
}

// CHECK-LABEL: @pack_of_one(
// CHECK-NEXT: dense<[3, 1]>
// CHECK-NEXT: "tf.Reshape"(%arg0, %cst)
func.func @pack_of_one(%a: tensor<3xf32>) -> (tensor<3x1xf32>) {
  %0 = "tf.Pack"(%a) {axis = 1} : (tensor<3xf32>) -> tensor<3x1xf32>
  return %0 : tensor<3x1xf32>
}

// CHECK-LABEL: @one_of_two_tiles_stays(
// CHECK-NEXT: tf.Const
// CHECK-NEXT: %0 = "tf.Tile"(%arg1,
// CHECK-NEXT: "tf.Sub"(%arg0, %0)
func.func @one_of_two_tiles_stays(%a: tensor<3x1xf32>, %b: tensor<3x1xf32>) -> (tensor<3x2xf32>) {
  %0 = "tf.Const"() {value = dense<[1, 2]> : tensor<2xi32>} : () -> tensor<2xi32>
  %1 = "tf.Tile"(%a, %0) : (tensor<3x1xf32>, tensor<2xi32>) -> tensor<3x2xf32>
  %2 = "tf.Tile"(%b, %0) : (tensor<3x1xf32>, tensor<2xi32>) -> tensor<3x2xf32>
  %3 = "tf.Sub"(%1, %2) : (tensor<3x2xf32>, tensor<3x2xf32>) -> tensor<3x2xf32>
  return %3 : tensor<3x2xf32>
}

// CHECK-LABEL: @no_elements(
// CHECK-NEXT: dense<> : tensor<0x3xf32>
// CHECK-NEXT: return %cst
func.func @no_elements(%a: tensor<0x3xf32>) -> (tensor<0x3xf32>) {
  %0 = "tf.Exp"(%a) : (tensor<0x3xf32>) -> tensor<0x3xf32>
  return %0 : tensor<0x3xf32>
}

// CHECK-LABEL: @ensured_shapes(
// CHECK-NEXT: "tf.EnsureShape"(%arg0) <{shape = #tf_type.shape<2x3>}>
// CHECK-NEXT: return
func.func @ensured_shapes(%a: tensor<?x3xf32>) -> (tensor<2x3xf32>) {
  %0 = "tf.EnsureShape"(%a) {shape = #tf_type.shape<?x3>} : (tensor<?x3xf32>) -> tensor<?x3xf32>
  %1 = "tf.EnsureShape"(%0) {shape = #tf_type.shape<2x3>} : (tensor<?x3xf32>) -> tensor<2x3xf32>
  return %1 : tensor<2x3xf32>
}

// CHECK-LABEL: @unary_around_parts(
// CHECK-NEXT: tf.Const
// CHECK-NEXT: "tf.Neg"(%arg0)
// CHECK-NEXT: "tf.Unpack"(%0)
// CHECK-NEXT: "tf.ConcatV2"(%1#1, %1#0, %cst)
func.func @unary_around_parts(%a: tensor<2x3xf32>) -> (tensor<6xf32>) {
  %0 = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %1:2 = "tf.Unpack"(%a) : (tensor<2x3xf32>) -> (tensor<3xf32>, tensor<3xf32>)
  %2 = "tf.Neg"(%1#0) : (tensor<3xf32>) -> tensor<3xf32>
  %3 = "tf.Neg"(%1#1) : (tensor<3xf32>) -> tensor<3xf32>
  %4 = "tf.Concat"(%0, %3, %2) : (tensor<i32>, tensor<3xf32>, tensor<3xf32>) -> tensor<6xf32>
  return %4 : tensor<6xf32>
}

// CHECK-LABEL: @scaled_columns(
// CHECK-NEXT: dense<1.000000e+00>
// CHECK-NEXT: dense<1>
// CHECK-NEXT: "tf.ConcatV2"(%arg0, %arg0, %arg1,
// CHECK-NEXT: "tf.Pack"(%arg2, %cst, %arg2)
// CHECK-NEXT: "tf.RealDiv"(%0, %1)
func.func @scaled_columns(%a: tensor<?x1xf32>, %b: tensor<?x1xf32>, %c: tensor<f32>) -> (tensor<?x3xf32>) {
  %0 = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %1 = "tf.RealDiv"(%a, %c) : (tensor<?x1xf32>, tensor<f32>) -> tensor<?x1xf32>
  %2 = "tf.RealDiv"(%b, %c) : (tensor<?x1xf32>, tensor<f32>) -> tensor<?x1xf32>
  %3 = "tf.ConcatV2"(%1, %a, %2, %0) : (tensor<?x1xf32>, tensor<?x1xf32>, tensor<?x1xf32>, tensor<i32>) -> tensor<?x3xf32>
  return %3 : tensor<?x3xf32>
}

// CHECK-LABEL: @columns_with_no_left_neutral_stay(
// CHECK-NEXT: tf.Const
// CHECK-NEXT: tf.Sub
// CHECK-NEXT: tf.Sub
// CHECK-NEXT: tf.ConcatV2
func.func @columns_with_no_left_neutral_stay(%a: tensor<?x1xf32>, %b: tensor<?x1xf32>, %c: tensor<f32>) -> (tensor<?x3xf32>) {
  %0 = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %1 = "tf.Sub"(%c, %a) : (tensor<f32>, tensor<?x1xf32>) -> tensor<?x1xf32>
  %2 = "tf.Sub"(%c, %b) : (tensor<f32>, tensor<?x1xf32>) -> tensor<?x1xf32>
  %3 = "tf.ConcatV2"(%1, %a, %2, %0) : (tensor<?x1xf32>, tensor<?x1xf32>, tensor<?x1xf32>, tensor<i32>) -> tensor<?x3xf32>
  return %3 : tensor<?x3xf32>
}

// CHECK-LABEL: @products(
// CHECK-NEXT: "tf.MatMul"(%arg0, %arg0) {{.*}}transpose_a = false, transpose_b = true
// CHECK-NEXT: tf.BatchMatMulV2
func.func @products(%a: tensor<3x2xf32>, %b: tensor<4x2x2xf32>) -> (tensor<3x3xf32>, tensor<4x2x2xf32>) {
  %0 = "tf.BatchMatMul"(%a, %a) {adj_y = true} : (tensor<3x2xf32>, tensor<3x2xf32>) -> tensor<3x3xf32>
  %1 = "tf.BatchMatMul"(%b, %b) : (tensor<4x2x2xf32>, tensor<4x2x2xf32>) -> tensor<4x2x2xf32>
  return %0, %1 : tensor<3x3xf32>, tensor<4x2x2xf32>
}

// CHECK-LABEL: @gather(
// CHECK-NEXT: dense<0>
// CHECK-NEXT: "tf.GatherV2"(%arg0, %arg1, %cst)
func.func @gather(%a: tensor<5x2xf32>, %b: tensor<3xi32>) -> (tensor<3x2xf32>) {
  %0 = "tf.Gather"(%a, %b) : (tensor<5x2xf32>, tensor<3xi32>) -> tensor<3x2xf32>
  return %0 : tensor<3x2xf32>
}

// CHECK-LABEL: @diagonals(
// CHECK-NEXT: tf.Const
// CHECK-NEXT: tf.Const
// CHECK-NEXT: tf.Const
// CHECK-NEXT: tf.MatrixDiagV3
// CHECK-NEXT: tf.MatrixSetDiagV3
func.func @diagonals(%a: tensor<3xf32>) -> (tensor<3x3xf32>) {
  %0 = "tf.MatrixDiag"(%a) : (tensor<3xf32>) -> tensor<3x3xf32>
  %1 = "tf.MatrixSetDiag"(%0, %a) : (tensor<3x3xf32>, tensor<3xf32>) -> tensor<3x3xf32>
  return %1 : tensor<3x3xf32>
}

// CHECK-LABEL: @batch_norm(
// CHECK-NEXT: "tf.FusedBatchNormV3"{{.*}}epsilon = 5.000000e-01
func.func @batch_norm(%a: tensor<1x2x2x3xf32>, %b: tensor<3xf32>) -> (tensor<1x2x2x3xf32>) {
  %0:5 = "tf.FusedBatchNorm"(%a, %b, %b, %b, %b) {epsilon = 0.5 : f32} : (tensor<1x2x2x3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>) -> (tensor<1x2x2x3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>)
  return %0#0 : tensor<1x2x2x3xf32>
}

// CHECK-LABEL: @table_that_escapes_stays(
// CHECK-NEXT: "tf.HashTable"()
// CHECK-NEXT: "tf.LookupTableSize"(%0)
func.func @table_that_escapes_stays() -> (tensor<*x!tf_type.stringref>, tensor<i64>) {
  %0 = "tf.HashTable"() {key_dtype = i32, value_dtype = i32} : () -> tensor<*x!tf_type.stringref>
  %1 = "tf.LookupTableSize"(%0) : (tensor<*x!tf_type.stringref>) -> tensor<i64>
  return %0, %1 : tensor<*x!tf_type.stringref>, tensor<i64>
}

// CHECK-LABEL: @large_tile_stays(
// CHECK-NEXT: tf.Const
// CHECK-NEXT: tf.Const
// CHECK-NEXT: tf.Tile
func.func @large_tile_stays() -> (tensor<10000xf32>) {
  %0 = "tf.Const"() {value = dense<1.5> : tensor<2xf32>} : () -> tensor<2xf32>
  %1 = "tf.Const"() {value = dense<5000> : tensor<1xi32>} : () -> tensor<1xi32>
  %2 = "tf.Tile"(%0, %1) : (tensor<2xf32>, tensor<1xi32>) -> tensor<10000xf32>
  return %2 : tensor<10000xf32>
}
