// RUN: irtool opt %s --pass symbol-dce | FileCheck %s --implicit-check-not=@ping --implicit-check-not=@pong

// CHECK: func.func @main
func.func @main() {
  call @called() : () -> ()
  return
}

// CHECK: func.func private @called
func.func private @called() {
  "my.op"() {handlers = [{on_error = @named_in_an_attribute}]} : () -> ()
  return
}

// CHECK: func.func private @named_in_an_attribute
func.func private @named_in_an_attribute()

func.func private @ping() {
  call @pong() : () -> ()
  return
}

func.func private @pong() {
  call @ping() : () -> ()
  return
}
