// RUN: irtool opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{did you mean '!tfr.tensor_list'}}
func.func private @f(!tfr.tensorlist)
// -----
// expected-error @+1 {{takes the names of attributes}}
func.func private @f(!tfr.tensor<2xf32>)
// -----
// expected-error @+1 {{uses K, N in its types}}
tfr.func @f(!tfr.tensor_list<N, T>) -> !tfr.tensor<K> attributes {T}
// -----
// expected-error @+1 {{needs a string 'tfr.name' on argument 1}}
tfr.func @f(!tfr.tensor, f32)
// -----
// expected-error @+1 {{needs its tensors before its attributes}}
tfr.func @f(f32 {tfr.name = "alpha"}, !tfr.tensor)
// -----
// expected-error @+1 {{argument 0 is tensor<f32>}}
tfr.func @f(tensor<f32>)
// -----
// expected-error @+1 {{gives only tfr tensors and lists of them}}
tfr.func @f() -> !tfr.attr
// -----
func.func @f(%x: f32) {
  // expected-error @+1 {{cannot make tensor<1xf32> of f32}}
  %0 = "tfr.constant_tensor"(%x) : (f32) -> tensor<1xf32>
  return
}
// -----
func.func @f(%x: vector<2xf32>) {
  %0 = "tfr.constant_tensor"(%x) : (vector<2xf32>) -> tensor<2xf32>
  // expected-error @+1 {{needs a result of a static shape}}
  %1 = "tfr.constant_tensor"(%x) : (vector<2xf32>) -> tensor<?xf32>
  return
}
// -----
func.func @f(%x: !tfr.tensor) {
  // expected-error @+1 {{cannot put !tfr.tensor in a !tfr.attr}}
  %0 = "tfr.build_list"(%x) : (!tfr.tensor) -> !tfr.attr
  return
}
// -----
func.func @f(%c: i1, %x: f32) {
  // expected-error @+1 {{needs an else region}}
  %0 = scf.if %c -> f32 {
    scf.yield %x : f32
  }
  return
}
// -----
func.func @f(%n: index, %x: f32) {
  %0 = scf.for %i = %n to %n step %n iter_args(%y = %x) -> f32 {
    // expected-error @+1 {{yields (index), but 'scf.for' gives (f32)}}
    scf.yield %i : index
  }
  return
}
