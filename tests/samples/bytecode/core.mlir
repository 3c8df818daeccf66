// The .mlirbc files beside this are from `mlir-opt --allow-unregistered-dialect --emit-bytecode --emit-bytecode-version=N`.
func.func @count(%n: i32, %go: i1) -> (i32, tensor<2xf32>) {
  %one = arith.constant 1 : i32
  %weights = arith.constant dense_resource<weights> : tensor<2xf32>
  cf.br ^loop(%n : i32)
^loop(%i: i32):
  %next = arith.subi %i, %one overflow<nsw> : i32
  cf.cond_br %go, ^loop(%next : i32), ^done
^done:
  %again:2 = func.call @count(%next, %go) : (i32, i1) -> (i32, tensor<2xf32>)
  return %again#0, %weights : i32, tensor<2xf32>
}
"my.graph"() ({
  "my.use"(%later) : (tensor<?x2x!quant.uniform<i8:f32:1, {0.5:-3, 2.0}>>) -> () loc(callsite("inner" at "a.py":3:4 to :9))
  %later = "my.define"() : () -> tensor<?x2x!quant.uniform<i8:f32:1, {0.5:-3, 2.0}>> loc(fused<"why">["a", "b"])
}) {numbers = [-1 : i8, 255 : ui8, -5 : i128, 1.5 : bf16, array<i64: 1, -2>], names = [@a::@b, "é", unit, #my.own<1>],
    elements = [dense<[true, false, true]> : tensor<3xi1>, dense<[1, -2]> : tensor<2xi4>, dense<["a", "b"]> : tensor<2x!my.text>,
                sparse<[[0, 1]], [2.0]> : tensor<2x2xf32>],
    types = [tuple<none, index>, tensor<*xcomplex<f32>>, memref<2x?xf32, 1>, vector<2x[4]xf16>]} : () -> ()
{-# dialect_resources: {builtin: {weights: "0x400000000000803F00000040"}} #-}
