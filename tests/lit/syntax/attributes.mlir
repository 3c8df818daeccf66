// Attributes and types come out in upstream's spelling, and read back the same.
// RUN: irtool opt %s -o %t && FileCheck %s < %t && irtool opt %t | diff %t -
// RUN: irtool opt %s --mlir-elide-elementsattrs-if-larger 2 | FileCheck %s --check-prefix=ELIDED

#strides = [1, 2, 2, 1]
!image = tensor<1 x ? x 8 x f32>

// CHECK-LABEL: @numbers
func.func @numbers() {
  // CHECK: {a = 1 : i64, b = -1 : i8, c = 255 : ui8, d = true, e = 16 : index, flag, "odd name" = "tab\09\22\C3\A9"}
  "my.integers"() {e = 0x10 : index, d = 1 : i1, c = 255 : ui8, b = 255 : i8, a = 1, "odd name" = "tab\t\"é", flag} : () -> ()
  // CHECK: {a = 1.000000e-01 : f32, b = 3.14159274 : f32, c = 0x7FC00000 : f32, d = -0.000000e+00 : f64, e = 9.997550e-02 : f16, f = 0x4B800000 : f32}
  "my.floats"() {a = 0.1 : f32, b = 3.14159265 : f32, c = 0x7FC00000 : f32, d = -0.0, e = 0.1 : f16, f = 16777216.0 : f32} : () -> ()
  // CHECK: {a = [1, 2, 2, 1], b = array<i32: 1, -2>, c = @outer::@inner, d = {x = [], y = tensor<1x?x8xf32>}}
  "my.nested"() {a = #strides, b = array<i32: 1, -2>, c = @outer::@inner, d = {y = !image, x = []}} : () -> ()
  return
}

// CHECK-LABEL: @elements
// ELIDED-LABEL: @elements
func.func @elements() {
  // CHECK: dense<7> : tensor<2x2xi32>
  // ELIDED: dense<7>
  "my.splat"() {v = dense<[[7, 7], [7, 7]]> : tensor<2x2xi32>} : () -> ()
  // CHECK: dense<[1.000000e+00, -2.000000e+00, 5.000000e-01]> : tensor<3xf32>
  // ELIDED: dense_resource<__elided__> : tensor<3xf32>
  "my.hex"() {v = dense<"0x0000803F000000c00000003F"> : tensor<3xf32>} : () -> ()
  // CHECK: a = dense<[true, false]> : tensor<2xi1>, b = dense<[-8, 7]> : tensor<2xi4>, c = dense<1.500000e+00> : tensor<bf16>
  "my.narrow"() {a = dense<[1, 0]> : tensor<2xi1>, b = dense<[8, 7]> : tensor<2xi4>, c = dense<1.5> : tensor<bf16>} : () -> ()
  // CHECK: a = dense<(1.000000e+00,-2.000000e+00)> : tensor<complex<f32>>, b = dense<["x", ""]> : tensor<2x!tf_type.string>, c = dense<> : tensor<0x4xf32>
  "my.others"() {a = dense<(1.0, -2.0)> : tensor<complex<f32>>, b = dense<["x", ""]> : tensor<2x!tf_type.string>, c = dense<> : tensor<0x4xf32>} : () -> ()
  // CHECK{LITERAL}: sparse<[[0, 1], [2, 0]], [5, 6]> : tensor<3x2xi32>
  "my.sparse"() {v = sparse<[[0, 1], [2, 0]], [5, 6]> : tensor<3x2xi32>} : () -> ()
  // CHECK: dense_resource<weights> : tensor<2xi8>
  "my.resource"() {v = dense_resource<weights> : tensor<2xi8>} : () -> ()
  return
}

// CHECK-LABEL: @unusual_elements
func.func @unusual_elements() {
  // CHECK: arith.constant dense<[1.500000e+00, 2.000000e+00]> : vector<2xf32>
  %0 = arith.constant dense<[1.5, 2.0]> : vector<2xf32>
  // CHECK: {gaussian = dense<[(1,-2), (3,4)]> : tensor<2xcomplex<i32>>}
  "my.numbers"() {gaussian = dense<[(1, -2), (3, 4)]> : tensor<2xcomplex<i32>>} : () -> ()
  // CHECK: {steps = dense<[0, 65535]> : tensor<2x!tf_type.quint16>}
  "my.numbers"() {steps = dense<[0, 65535]> : tensor<2x!tf_type.quint16>} : () -> ()
  return
}

// CHECK: @quantized(tensor<4x!quant.uniform<u8:f32, 5.000000e-01:128>>, tensor<2x!quant.uniform<i8<-127:127>:f32:0, {1.000000e+00,2.500000e-01:3}>>)
func.func private @quantized(tensor<4x!quant.uniform<u8:f32, 0.5:128>>, tensor<2x!quant.uniform<i8<-127:127>:f32:0, {1.0, 0.25:3}>>)
// CHECK: @handles(tensor<!tf_type.resource<tensor<*xf32>>>, tensor<!tf_type.variant<tensor<2xi32>, tensor<i1>>>) -> tuple<none, i3>
func.func private @handles(tensor<!tf_type.resource<tensor<*xf32>>>, tensor<!tf_type.variant<tensor<2xi32>,tensor<i1>>>) -> tuple<none,i3>
// CHECK: @foreign(!my.type<(a) -> b, "c>">, tensor<2xf32, #my.layout<(d) -> (d)>>) attributes {my.attribute = #my.thing<[x, 1]>}
func.func private @foreign(!my.type<(a) -> b, "c>">, tensor<2xf32, #my.layout<(d) -> (d)>>) attributes {my.attribute = #my.thing<[x, 1]>}

// CHECK: weights: "0x010000000102"
{-# dialect_resources: { builtin: { weights: "0x010000000102" } } #-}
