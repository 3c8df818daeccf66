// RUN: irtool opt %s --pass stablehlo-call-decompositions=keep-named=true --validate | FileCheck %s

!x = tensor<2xf32>
!open = tensor<?xf32>

// CHECK-LABEL: @main(
// CHECK-NEXT: stablehlo.composite "odml.rms_norm"
// CHECK-NEXT: call @fixed(
// CHECK-NEXT: call @open(
func.func @main(%x: !x, %y: !open) -> (!x, !open) {
  %0 = stablehlo.composite "odml.rms_norm" %x {decomposition = @fixed} : (!x) -> !x
  %1 = stablehlo.composite "chlo.sinh" %0 {decomposition = @fixed} : (!x) -> !x
  %2 = stablehlo.composite "odml.rms_norm" %y {decomposition = @open} : (!open) -> !open
  return %1, %2 : !x, !open
}

func.func private @fixed(%x: !x) -> !x {
  %0 = stablehlo.tanh %x : !x
  return %0 : !x
}

func.func private @open(%x: !open) -> !open {
  %0 = stablehlo.tanh %x : !open
  return %0 : !open
}
