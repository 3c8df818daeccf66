// RUN: irtool run %s
// RUN: irtool opt %s | irtool opt - | FileCheck %s

func.func @main() {
  call @functions() : () -> ()
  call @broadcasts() : () -> ()
  call @narrow_integers() : () -> ()
  call @axes() : () -> ()
  call @bodies() : () -> ()
  call @random_bits() : () -> ()
  call @one_process() : () -> ()
  return
}

// CHECK-LABEL: private @functions(
// CHECK: chlo.asin %{{.*}} : tensor<2xf64> -> tensor<2xf64>
// CHECK: check.expect_almost_eq_const %{{.*}}, dense<{{.*}}> : tensor<2xf64> {tolerance = 1.000000e-02 : f64}
// CHECK: chlo.next_after %{{.*}}, %{{.*}} : tensor<2xf64>, tensor<2xf64> -> tensor<2xf64>
// CHECK: check.expect_close %{{.*}}, max_ulp_difference = 1, min_ulp_difference = 1 : tensor<2xf64>, tensor<2xf64>
func.func private @functions() {
  %x = chlo.constant dense<[0.5, 1.0]> : tensor<2xf64>
  %asin = chlo.asin %x : tensor<2xf64> -> tensor<2xf64>
  check.expect_almost_eq_const %asin, dense<[0.52, 1.57]> : tensor<2xf64>, tolerance = 0.01
  %erf = chlo.erf %x : tensor<2xf64> -> tensor<2xf64>
  %back = chlo.erf_inv %erf : tensor<2xf64> -> tensor<2xf64>
  check.expect_almost_eq %back, %x : tensor<2xf64>
  %two = "chlo.constant_like"(%x) <{value = 2.0 : f64}> : (tensor<2xf64>) -> tensor<2xf64>
  %zeta = chlo.zeta %two, %x : tensor<2xf64>, tensor<2xf64> -> tensor<2xf64>
  check.expect_almost_eq_const %zeta, dense<[4.934802, 1.644934]> : tensor<2xf64>
  %next = chlo.next_after %x, %two : tensor<2xf64>, tensor<2xf64> -> tensor<2xf64>
  check.expect_close %next, %x, max_ulp_difference = 1, min_ulp_difference = 1 : tensor<2xf64>, tensor<2xf64>
  %z = stablehlo.constant dense<(1.0, 0.0)> : tensor<complex<f32>>
  %angle = stablehlo.atan2 %z, %z : tensor<complex<f32>>
  check.expect_almost_eq_const %angle, dense<(0.785398, 0.0)> : tensor<complex<f32>>
  %wide = stablehlo.constant dense<[-4611686018427387904, 4611686018427387904]> : tensor<2xi64>
  %eight = stablehlo.constant dense<8> : tensor<2xi64>
  %high = chlo.mulhi %wide, %eight : tensor<2xi64>, tensor<2xi64> -> tensor<2xi64>
  check.expect_eq_const %high, dense<[-2, 2]> : tensor<2xi64>
  return
}

// CHECK-LABEL: private @broadcasts(
// CHECK: chlo.broadcast_add %{{.*}} {broadcast_dimensions = array<i64: 0>} : (tensor<2x2xi32>, tensor<2xi32>) -> tensor<2x2xi32>
// CHECK: chlo.broadcast_compare %{{.*}} {comparison_direction = #chlo<comparison_direction LT>} :
func.func private @broadcasts() {
  %m = stablehlo.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>
  %v = stablehlo.constant dense<[2, 10]> : tensor<2xi32>
  %rows = chlo.broadcast_add %m, %v {broadcast_dimensions = array<i64: 0>} : (tensor<2x2xi32>, tensor<2xi32>) -> tensor<2x2xi32>
  check.expect_eq_const %rows, dense<[[3, 4], [13, 14]]> : tensor<2x2xi32>
  %less = chlo.broadcast_compare %m, %v {comparison_direction = #chlo<comparison_direction LT>} : (tensor<2x2xi32>, tensor<2xi32>) -> tensor<2x2xi1>
  %most = chlo.broadcast_select %less, %v, %m : (tensor<2x2xi1>, tensor<2xi32>, tensor<2x2xi32>) -> tensor<2x2xi32>
  check.expect_eq_const %most, dense<[[2, 10], [3, 10]]> : tensor<2x2xi32>
  return
}

func.func private @narrow_integers() {
  %x = stablehlo.constant dense<[-1, 2]> : tensor<2xi4>
  %one = stablehlo.constant dense<1> : tensor<2xi4>
  %ones = stablehlo.popcnt %x : tensor<2xi4>
  check.expect_eq_const %ones, dense<[4, 1]> : tensor<2xi4>
  %zeros = stablehlo.count_leading_zeros %x : tensor<2xi4>
  check.expect_eq_const %zeros, dense<[0, 2]> : tensor<2xi4>
  %half = stablehlo.shift_right_logical %x, %one : tensor<2xi4>
  check.expect_eq_const %half, dense<[7, 1]> : tensor<2xi4>
  %byte = stablehlo.bitcast_convert %x : (tensor<2xi4>) -> tensor<ui8>
  check.expect_eq_const %byte, dense<0x2F> : tensor<ui8>
  %by = stablehlo.constant dense<[1, 0]> : tensor<2xi4>
  %quotient = stablehlo.divide %x, %by : tensor<2xi4>
  check.expect_eq_const %quotient, dense<-1> : tensor<2xi4>
  %rest = stablehlo.remainder %x, %by : tensor<2xi4>
  check.expect_eq_const %rest, dense<[0, 2]> : tensor<2xi4>
  %floats = stablehlo.constant dense<[-3.5, 7.9, 300.0]> : tensor<3xf32>
  %bytes = stablehlo.convert %floats : (tensor<3xf32>) -> tensor<3xui8>
  check.expect_eq_const %bytes, dense<[0, 7, 255]> : tensor<3xui8>
  return
}

// CHECK-LABEL: private @axes(
// CHECK: %values, %indices = chlo.top_k(%{{.*}}, k = 3) : tensor<4xf32> -> (tensor<3xf32>, tensor<3xi32>)
// CHECK: chlo.scan(%{{.*}}) inits (%{{.*}}) dimension=0 attributes {is_reverse = true} {
// CHECK: -> tensor<?xf32, #stablehlo.bounds<4>>
// CHECK: algorithm = <lhs_precision_type = f32, rhs_precision_type = f32, accumulation_type = f32,
func.func private @axes() {
  %x = stablehlo.constant dense<[-0.0, 2.0, 0.0, 2.0]> : tensor<4xf32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %top, %at = chlo.top_k(%x, k = 3) : tensor<4xf32> -> (tensor<3xf32>, tensor<3xi32>)
  check.expect_eq_const %at, dense<[1, 3, 2]> : tensor<3xi32>
  %sums:2 = chlo.scan(%x) inits (%zero) dimension=0 attributes {is_reverse = true} {
  ^bb0(%each: tensor<f32>, %carry: tensor<f32>):
    %sum = stablehlo.add %each, %carry : tensor<f32>
    stablehlo.return %sum, %sum : tensor<f32>, tensor<f32>
  } : (tensor<4xf32>, tensor<f32>) -> (tensor<4xf32>, tensor<f32>)
  check.expect_eq_const %sums#0, dense<[4.0, 4.0, 2.0, 2.0]> : tensor<4xf32>
  %spectrum = stablehlo.fft %x, type = RFFT, length = [4] : (tensor<4xf32>) -> tensor<3xcomplex<f32>>
  check.expect_almost_eq_const %spectrum, dense<[(4.0, 0.0), (0.0, 0.0), (-4.0, 0.0)]> : tensor<3xcomplex<f32>>
  %two = stablehlo.constant dense<2> : tensor<i32>
  %cut = stablehlo.set_dimension_size %x, %two, dim = 0 : (tensor<4xf32>, tensor<i32>) -> tensor<?xf32, #stablehlo.type_extensions<bounds=[4]>>
  %size = stablehlo.get_dimension_size %cut, dim = 0 : (tensor<?xf32, #stablehlo.bounds< 4 >>) -> tensor<i32>
  check.expect_eq %size, %two : tensor<i32>
  %norm = "stablehlo.dot_general"(%x, %x) <{
      dot_dimension_numbers = #stablehlo.dot<lhs_contracting_dimensions = [0], rhs_contracting_dimensions = [0]>,
      algorithm = #stablehlo.dot_algorithm<
        lhs_precision_type=f32,rhs_precision_type = f32, accumulation_type = f32, lhs_component_count = 1,
        rhs_component_count = 1, num_primitive_operations = 1, allow_imprecise_accumulation = false
      >}> : (tensor<4xf32>, tensor<4xf32>) -> tensor<f32>
  check.expect_eq_const %norm, dense<8.0> : tensor<f32>
  return
}

func.func private @is_no_less(%a: tensor<f32>, %b: tensor<f32>) -> tensor<i1> {
  %same = stablehlo.reshape %a : (tensor<f32>) -> tensor<f32>
  %0 = stablehlo.compare GE, %same, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
  return %0 : tensor<i1>
}

// The padding wins no window, a tie goes to the first, and two windows may pick one element.
func.func private @bodies() {
  %x = stablehlo.constant dense<[-5.0, -1.0, -1.0]> : tensor<3xf32>
  %source = stablehlo.constant dense<[1.0, 10.0, 100.0]> : tensor<3xf32>
  %half = stablehlo.constant dense<0.5> : tensor<f32>
  %0 = "stablehlo.select_and_scatter"(%x, %source, %half) <{window_dimensions = array<i64: 2>, padding = dense<[[1, 0]]> : tensor<1x2xi64>}> ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %stays = func.call @is_no_less(%a, %b) : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %stays : tensor<i1>
  }, {
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %sum = stablehlo.add %a, %b : tensor<f32>
    stablehlo.return %sum : tensor<f32>
  }) : (tensor<3xf32>, tensor<3xf32>, tensor<f32>) -> tensor<3xf32>
  check.expect_eq_const %0, dense<[1.5, 110.5, 0.5]> : tensor<3xf32>
  %none = "stablehlo.reduce_window"(%x, %half) <{window_dimensions = array<i64: 9>}> ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    stablehlo.return %a : tensor<f32>
  }) : (tensor<3xf32>, tensor<f32>) -> tensor<0xf32>
  check.expect_eq_const %none, dense<> : tensor<0xf32>
  return
}

// The generators' published answers for a key and a counter of zero.
func.func private @random_bits() {
  %state = stablehlo.constant dense<0> : tensor<2xui64>
  %next, %threefry = stablehlo.rng_bit_generator %state, algorithm = THREE_FRY : (tensor<2xui64>) -> (tensor<2xui64>, tensor<2xui32>)
  check.expect_eq_const %threefry, dense<[0x6B200159, 0x99BA4EFE]> : tensor<2xui32>
  check.expect_eq_const %next, dense<[0, 1]> : tensor<2xui64>
  %_, %philox = stablehlo.rng_bit_generator %state, algorithm = PHILOX : (tensor<2xui64>) -> (tensor<2xui64>, tensor<4xui32>)
  check.expect_eq_const %philox, dense<[0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]> : tensor<4xui32>
  return
}

// CHECK: sdy.sharding_constraint %{{.*}} <@mesh, [{}]> : tensor<2xi32>
// CHECK: sdy.mesh @mesh = <["a"=1]>
func.func private @one_process() {
  %x = stablehlo.constant dense<[1, 2]> : tensor<2xi32>
  %token = stablehlo.create_token : !stablehlo.token
  %pair = stablehlo.tuple %token, %x : tuple<!stablehlo.token, tensor<2xi32>>
  %0 = stablehlo.get_tuple_element %pair[1] : (tuple<!stablehlo.token, tensor<2xi32>>) -> tensor<2xi32>
  %1 = "stablehlo.all_gather"(%0) <{all_gather_dim = 0, replica_groups = dense<0> : tensor<1x1xi64>}> : (tensor<2xi32>) -> tensor<2xi32>
  %2 = sdy.sharding_constraint %1 <@mesh, [{}]> : tensor<2xi32>
  stablehlo.custom_call @check.expect_eq(%2, %x) {has_side_effect = true} : (tensor<2xi32>, tensor<2xi32>) -> ()
  return
}

sdy.mesh @mesh = <["a"=1]>
