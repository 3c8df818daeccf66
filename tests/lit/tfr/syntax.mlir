// RUN: irtool opt %s | irtool opt --mlir-print-op-generic | irtool opt | FileCheck %s

// CHECK: tfr.func @tf__stack_(!tfr.tensor_list<N, T>, i64 {tfr.default = 0 : i64, tfr.name = "axis"}) -> !tfr.tensor<T> attributes {N, T}
tfr.func @tf__stack_(!tfr.tensor_list<[N,T]>, i64{tfr.name="axis", tfr.default=0}) -> !tfr.tensor<T> attributes{N, T}

// CHECK-LABEL: tfr.func @tf__fold(
// CHECK:      %[[N:.*]] = tfr.get_length %arg0 -> index
// CHECK-NEXT: %[[FIRST:.*]] = tfr.get_element %arg0[%c0] : (!tfr.tensor_list, index) -> !tfr.tensor
// CHECK-NEXT: %[[TYPE:.*]] = tfr.get_element_type %[[FIRST]] -> !tfr.attr
// CHECK-NEXT: %[[HALF:.*]] = tfr.constant f16 -> !tfr.attr
// CHECK-NEXT: %[[SAME:.*]] = tfr.equal %[[TYPE]], %[[HALF]] -> i1
// CHECK-NEXT: scf.if %[[SAME]] {
// CHECK-NEXT:   tfr.call @tf__log(%[[FIRST]]) {device = "cpu"} : (!tfr.tensor) -> ()
// CHECK-NEXT: }
// CHECK-NEXT: scf.for %arg1 = %c1 to %[[N]] step %c1 iter_args(%arg2 = %[[FIRST]]) -> (!tfr.tensor) {
// CHECK-NEXT:   %scale, %zp = tfr.quant_qparam(%arg2) : (!tfr.tensor) -> (!tfr.tensor, !tfr.tensor)
// CHECK-NEXT:   scf.yield %scale : !tfr.tensor
tfr.func @tf__fold(%xs: !tfr.tensor_list) -> !tfr.tensor {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %n = tfr.get_length %xs -> index
  %first = tfr.get_element %xs[%zero] : (!tfr.tensor_list, index) -> !tfr.tensor
  %type = tfr.get_element_type %first -> !tfr.attr
  %half = tfr.constant f16 -> !tfr.attr
  %same = tfr.equal %type, %half -> i1
  scf.if %same {
    tfr.call @tf__log(%first) {device = "cpu"} : (!tfr.tensor) -> ()
  }
  %last = scf.for %i = %one to %n step %one iter_args(%x = %first) -> !tfr.tensor {
    %both:2 = tfr.quant_qparam(%x) : (!tfr.tensor) -> (!tfr.tensor, !tfr.tensor)
    scf.yield %both#0 : !tfr.tensor
  }
  tfr.return %last : !tfr.tensor
}
