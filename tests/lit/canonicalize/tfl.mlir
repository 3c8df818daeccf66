// The canonical forms of tfl ops.
// RUN: irtool opt %s --pass canonicalize --validate | FileCheck %s --implicit-check-not='{{tfl[.][a-z_0-9]+"?[( ]%}}'

// CHECK-LABEL: @neutral_constants(
// CHECK-NEXT: return %arg0 :
func.func @neutral_constants(%arg0: tensor<?x2xf32>) -> tensor<?x2xf32> {
  %cst = arith.constant dense<1.0> : tensor<f32>
  %cst_0 = arith.constant dense<0.0> : tensor<2xf32>
  %0 = tfl.add(%arg0, %cst_0) <{fused_activation_function = "NONE"}> : (tensor<?x2xf32>, tensor<2xf32>) -> tensor<?x2xf32>
  %cst_1 = arith.constant dense<0.0> : tensor<f32>
  %1 = tfl.sub(%0, %cst_1) <{fused_activation_function = "NONE"}> : (tensor<?x2xf32>, tensor<f32>) -> tensor<?x2xf32>
  %2 = tfl.mul(%cst, %1) <{fused_activation_function = "NONE"}> : (tensor<f32>, tensor<?x2xf32>) -> tensor<?x2xf32>
  %cst_2 = arith.constant dense<1.0> : tensor<f32>
  %3 = tfl.div(%2, %cst_2) <{fused_activation_function = "NONE"}> : (tensor<?x2xf32>, tensor<f32>) -> tensor<?x2xf32>
  return %3 : tensor<?x2xf32>
}

// CHECK-LABEL: @floor_division_by_one_stays(
// CHECK: tfl.floor_div
// CHECK-NEXT: return
func.func @floor_division_by_one_stays(%arg0: tensor<2xf32>) -> tensor<2xf32> {
  %cst = arith.constant dense<1.0> : tensor<f32>
  %0 = tfl.floor_div(%arg0, %cst) : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: @zero_on_the_left_stays(
// CHECK: tfl.sub
// CHECK-NEXT: return
func.func @zero_on_the_left_stays(%arg0: tensor<2xf32>) -> tensor<2xf32> {
  %cst = arith.constant dense<0.0> : tensor<f32>
  %0 = tfl.sub(%cst, %arg0) <{fused_activation_function = "NONE"}> : (tensor<f32>, tensor<2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: @reshapes_merge(
// CHECK-NEXT: return %arg0 :
func.func @reshapes_merge(%arg0: tensor<?x4xf32>) -> tensor<?x4xf32> {
  %cst = arith.constant dense<-1> : tensor<1xi32>
  %0 = "tfl.reshape"(%arg0, %cst) : (tensor<?x4xf32>, tensor<1xi32>) -> tensor<?xf32>
  %cst_0 = arith.constant dense<[-1, 4]> : tensor<2xi32>
  %1 = "tfl.reshape"(%0, %cst_0) : (tensor<?xf32>, tensor<2xi32>) -> tensor<?x4xf32>
  return %1 : tensor<?x4xf32>
}

// CHECK-LABEL: @two_unknown_sizes_stay(
// CHECK: tfl.reshape
// CHECK-NEXT: return
func.func @two_unknown_sizes_stay(%arg0: tensor<?x?xf32>, %arg1: tensor<2xi32>) -> tensor<?x?xf32> {
  %0 = "tfl.reshape"(%arg0, %arg1) : (tensor<?x?xf32>, tensor<2xi32>) -> tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}

// CHECK-LABEL: @whole_slice(
// CHECK-NEXT: return %arg0 :
func.func @whole_slice(%arg0: tensor<?x4xf32>) -> tensor<?x4xf32> {
  %cst = arith.constant dense<0> : tensor<2xi32>
  %cst_0 = arith.constant dense<[-1, 4]> : tensor<2xi32>
  %0 = "tfl.slice"(%arg0, %cst, %cst_0) : (tensor<?x4xf32>, tensor<2xi32>, tensor<2xi32>) -> tensor<?x4xf32>
  return %0 : tensor<?x4xf32>
}

// CHECK-LABEL: @no_padding(
// CHECK-NEXT: return %arg0 :
func.func @no_padding(%arg0: tensor<2xf32>) -> tensor<2xf32> {
  %cst = arith.constant dense<0> : tensor<1x2xi32>
  %0 = "tfl.pad"(%arg0, %cst) : (tensor<2xf32>, tensor<1x2xi32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: @narrow_indices(
// CHECK: tfl.slice{{.*}}tensor<1xi32>, tensor<1xi32>
// CHECK-NEXT: return
func.func @narrow_indices(%arg0: tensor<4xf32>) -> tensor<2xf32> {
  %cst = arith.constant dense<1> : tensor<1xi64>
  %cst_0 = arith.constant dense<2> : tensor<1xi64>
  %0 = "tfl.slice"(%arg0, %cst, %cst_0) : (tensor<4xf32>, tensor<1xi64>, tensor<1xi64>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: @empty_part(
// CHECK-NEXT: return %arg0 :
func.func @empty_part(%arg0: tensor<2xf32>, %arg1: tensor<0xf32>) -> tensor<2xf32> {
  %0 = "tfl.concatenation"(%arg0, %arg1) <{axis = 0 : i32, fused_activation_function = "NONE"}> : (tensor<2xf32>, tensor<0xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: @repacked(
// CHECK-NEXT: return %arg0 :
func.func @repacked(%arg0: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %0:2 = "tfl.unpack"(%arg0) <{axis = 1 : i32, num = 2 : i32}> : (tensor<2x2xf32>) -> (tensor<2xf32>, tensor<2xf32>)
  %1 = "tfl.pack"(%0#0, %0#1) <{axis = 1 : i32, values_count = 2 : i32}> : (tensor<2xf32>, tensor<2xf32>) -> tensor<2x2xf32>
  return %1 : tensor<2x2xf32>
}

// CHECK-LABEL: @packed_along_another_axis_stays(
// CHECK: tfl.unpack
// CHECK-NEXT: tfl.pack
// CHECK-NEXT: return
func.func @packed_along_another_axis_stays(%arg0: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %0:2 = "tfl.unpack"(%arg0) <{axis = 1 : i32, num = 2 : i32}> : (tensor<2x2xf32>) -> (tensor<2xf32>, tensor<2xf32>)
  %1 = "tfl.pack"(%0#0, %0#1) <{axis = 0 : i32, values_count = 2 : i32}> : (tensor<2xf32>, tensor<2xf32>) -> tensor<2x2xf32>
  return %1 : tensor<2x2xf32>
}

// CHECK-LABEL: @broadcast_that_repeats_nothing(
// CHECK: tfl.reshape
// CHECK-NEXT: return
func.func @broadcast_that_repeats_nothing(%arg0: tensor<2xf32>) -> tensor<1x2xf32> {
  %cst = arith.constant dense<[1, 2]> : tensor<2xi32>
  %0 = "tfl.broadcast_to"(%arg0, %cst) : (tensor<2xf32>, tensor<2xi32>) -> tensor<1x2xf32>
  return %0 : tensor<1x2xf32>
}

// CHECK-LABEL: @transpose_of_high_rank(
// CHECK: tfl.reshape
// CHECK-NEXT: tfl.transpose{{.*}}tensor<2x3x2xf32>
// CHECK-NEXT: tfl.reshape
// CHECK-NEXT: return
func.func @transpose_of_high_rank(%arg0: tensor<2x1x1x3x1x1x2xf32>) -> tensor<2x1x1x3x1x1x2xf32> {
  %cst = arith.constant dense<[6, 5, 4, 3, 2, 1, 0]> : tensor<7xi32>
  %0 = "tfl.transpose"(%arg0, %cst) : (tensor<2x1x1x3x1x1x2xf32>, tensor<7xi32>) -> tensor<2x1x1x3x1x1x2xf32>
  return %0 : tensor<2x1x1x3x1x1x2xf32>
}

// CHECK-LABEL: @zero_bias(
// CHECK: tfl.fully_connected{{.*}}none)
// CHECK-NEXT: return
func.func @zero_bias(%arg0: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %cst = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %cst_0 = arith.constant dense<0.0> : tensor<2xf32>
  %0 = "tfl.fully_connected"(%arg0, %cst, %cst_0) <{fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"}> : (tensor<3x2xf32>, tensor<2x2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  return %0 : tensor<3x2xf32>
}

// CHECK-LABEL: @loop_reads_an_invariant_from_outside(
// CHECK: %[[LOOP:.*]] = "tfl.while"(%arg0)
// CHECK: tfl.less{{.*}}%arg1
// CHECK: tfl.yield
// CHECK: tfl.add
// CHECK: tfl.yield
// CHECK: return %[[LOOP]], %arg1
func.func @loop_reads_an_invariant_from_outside(%start: tensor<i32>, %limit: tensor<i32>) -> (tensor<i32>, tensor<i32>) {
  %0:2 = "tfl.while"(%start, %limit) ({
  ^bb0(%i: tensor<i32>, %n: tensor<i32>):
    %more = tfl.less(%i, %n) : (tensor<i32>, tensor<i32>) -> tensor<i1>
    "tfl.yield"(%more) : (tensor<i1>) -> ()
  }, {
  ^bb0(%i: tensor<i32>, %n: tensor<i32>):
    %step = arith.constant dense<2> : tensor<i32>
    %next = tfl.add %i, %step {fused_activation_function = "NONE"} : tensor<i32>
    "tfl.yield"(%next, %n) : (tensor<i32>, tensor<i32>) -> ()
  }) : (tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
  return %0#0, %0#1 : tensor<i32>, tensor<i32>
}

// CHECK-LABEL: @known_branch(
// CHECK-NEXT: tfl.abs
// CHECK-NEXT: return
func.func @known_branch(%x: tensor<2xf32>) -> tensor<2xf32> {
  %no = arith.constant dense<false> : tensor<i1>
  %0 = "tfl.if"(%no) ({
    "tfl.yield"(%x) : (tensor<2xf32>) -> ()
  }, {
    %1 = "tfl.abs"(%x) : (tensor<2xf32>) -> tensor<2xf32>
    "tfl.yield"(%1) : (tensor<2xf32>) -> ()
  }) : (tensor<i1>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: @opaque_constant_stays(
// CHECK-NEXT: "tfl.pseudo_const"()
func.func @opaque_constant_stays() -> tensor<2xf32> {
  %0 = "tfl.pseudo_const"() {value = #tf_type<tensor_proto : "0x00"> : tensor<2xf32>} : () -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: @state_stays_variable(
// CHECK: tfl.pseudo_const{{.*}}tfl.is_variable
// CHECK-NEXT: return
func.func @state_stays_variable() -> tensor<2xf32> {
  %0 = "tfl.pseudo_const"() <{value = dense<1.0> : tensor<2xf32>}> {tfl.is_variable} : () -> tensor<2xf32>
  return %0 : tensor<2xf32>
}
