// RUN: irtool opt %s --split-input-file --verify-diagnostics

func.func @f(%input: i32) -> i32 {
  // expected-error @+1 {{%inptu is not defined; did you mean '%input'?}}
  return %inptu : i32
}

// -----

func.func @f(%x: i32) -> i64 {
  // expected-error @+1 {{%x is used as i64, but its type is i32}}
  return %x : i64
}

// -----

func.func @f() {
  // expected-error @+1 {{whose definition does not dominate this use}}
  "my.use"(%late) : (i32) -> ()
  %late = "my.make"() : () -> i32
  return
}

// -----

func.func @f(%x: tensor<f32>) {
  // expected-warning @+1 {{did you mean 'tfl.relu'?}}
  %y = "tfl.rellu"(%x) : (tensor<f32>) -> tensor<f32>
  return
}

// -----

func.func @f(%x: tensor<f32>) {
  // expected-error @+1 {{needs the attribute 'fused_activation_function'}}
  %y = "tfl.add"(%x, %x) : (tensor<f32>, tensor<f32>) -> tensor<f32>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{is no terminator}}
  %c = arith.constant 1 : i32
}

// -----

func.func private @twice()
// expected-error @+1 {{redefines the symbol @twice}}
func.func private @twice()

// -----

func.func @f() {
  // expected-error @+1 {{@absent}}
  call @absent() : () -> ()
  return
}

// -----

// expected-error @+1 {{the literal has the shape [3], but its type is tensor<2xi32>}}
"my.op"() {v = dense<[1, 2, 3]> : tensor<2xi32>} : () -> ()

// -----

// expected-error @+1 {{256 is out of range for i8}}
%c = arith.constant dense<256> : tensor<2xi8>

// -----

// expected-error @+1 {{found ';'}}
"my.op"() ; () -> ()

// -----

// expected-error @+1 {{the alias #stride is not defined}}
"my.op"() {strides = #stride} : () -> ()

// -----

// expected-error @+1 {{must fit in 53 bits}}
"my.op"() {z = dense<(9007199254740993, 1)> : tensor<complex<i64>>} : () -> ()
