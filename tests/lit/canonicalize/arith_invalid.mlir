// RUN: irtool opt %s --split-input-file --verify-diagnostics

func.func @integer_op_on_complex(%x: tensor<2xcomplex<f32>>) {
  // expected-error @+1 {{works on integers}}
  %0 = arith.addi %x, %x : tensor<2xcomplex<f32>>
  return
}

// -----

func.func @integer_comparison_of_floats(%x: f32) {
  // expected-error @+1 {{works on integers}}
  %0 = arith.cmpi eq, %x, %x : f32
  return
}

// -----

func.func @extension_that_narrows(%x: i32) {
  // expected-error @+1 {{needs a result that is wider}}
  %0 = arith.extsi %x : i32 to i8
  return
}
