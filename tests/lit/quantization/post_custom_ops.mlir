// Only the option says that a custom op has no effects, so no run can confirm this.
// RUN: irtool opt %s --pass tfl-post-quantize=enable-no-side-effect=Pure=true | FileCheck %s

!real = tensor<2x2xf32>

// CHECK-LABEL: @unused_custom_ops(
// CHECK-NEXT: "Logs"
// CHECK-NEXT: return
func.func @unused_custom_ops(%x: !real) {
  %0 = "tfl.custom"(%x) {custom_code = "Pure", custom_option = #tfl<const_bytes : "0x">} : (!real) -> !real
  %1 = "tfl.custom"(%x) {custom_code = "Logs", custom_option = #tfl<const_bytes : "0x">} : (!real) -> !real
  return
}
