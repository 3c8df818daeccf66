// RUN: irtool opt %s --pass tfl-runtime-verify --verify-diagnostics

func.func @every_fault_is_reported(%shape: tensor<1xi32>, %table: tensor<1x!tf_type.resource>, %x: tensor<2xf32>) {
  %0 = "tfl.random_uniform"(%shape) : (tensor<1xi32>) -> tensor<?xf32>
  // expected-error @+1 {{its kernel takes no f64}}
  %1 = "tfl.random_uniform"(%shape) : (tensor<1xi32>) -> tensor<?xf64>
  // expected-error @+1 {{needs 'keys' to be}}
  "tfl.hashtable_import"(%table, %x, %x) : (tensor<1x!tf_type.resource>, tensor<2xf32>, tensor<2xf32>) -> ()
  return
}
