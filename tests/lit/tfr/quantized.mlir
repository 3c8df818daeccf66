// RUN: irtool opt %s --pass tfr-to-tf --split-input-file --verify-diagnostics | FileCheck %s

tfr.func @tf__centered(%x: !tfr.tensor) -> !tfr.tensor {
  %int = tfr.constant i32 -> !tfr.attr
  %raw = tfr.quant_raw_data(%x) : (!tfr.tensor) -> !tfr.tensor
  %scale, %zp = tfr.quant_qparam(%x) : (!tfr.tensor) -> (!tfr.tensor, !tfr.tensor)
  %0 = tfr.call @tf__cast(%raw, %int) : (!tfr.tensor, !tfr.attr) -> !tfr.tensor
  %1 = tfr.call @tf__sub(%0, %zp) : (!tfr.tensor, !tfr.tensor) -> !tfr.tensor
  tfr.return %1 : !tfr.tensor
}

!in = tensor<4x!quant.uniform<i8:f32, 0.5:7>>
!out = tensor<4x!quant.uniform<i16:f32, 0.5>>

// CHECK-LABEL: @main(
// CHECK-NEXT: %[[ZERO:.*]] = "tf.Const"() <{value = dense<7> : tensor<i32>}>
// CHECK-NEXT: quant.scast %arg0 {{.*}} to tensor<4xi8>
// CHECK-NEXT: %[[WIDE:.*]] = "tf.Cast"
// CHECK-NEXT: "tf.Sub"(%[[WIDE]], %[[ZERO]])
// CHECK-NEXT: "tf.EnsureShape"
// CHECK-NEXT: %[[STORED:.*]] = "tf.Cast"{{.*}} -> tensor<4xi16>
// CHECK-NEXT: quant.scast %[[STORED]]
func.func @main(%x: !in) -> !out {
  %0 = "tf.Centered"(%x) : (!in) -> !out
  return %0 : !out
}

// -----

tfr.func @tf__integers(%x: !tfr.tensor) -> !tfr.tensor {
  %raw = tfr.quant_raw_data(%x) : (!tfr.tensor) -> !tfr.tensor
  tfr.return %raw : !tfr.tensor
}
func.func @not_quantized(%x: tensor<4xf32>) -> tensor<4xi8> {
  // expected-error @+1 {{'tfr.quant_raw_data' cannot be resolved}}
  %0 = "tf.Integers"(%x) : (tensor<4xf32>) -> tensor<4xi8>
  return %0 : tensor<4xi8>
}
