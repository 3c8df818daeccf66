// RUN: irtool opt %s --pass tf-canonicalize-compile-and-replicate-attributes --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @spellings(
func.func @spellings() {
  // CHECK-NEXT: {_replication_info = "step", _xla_compile_device_type = "TPU"}
  "tf.NoOp"() {_tpu_replicate = "step", _XlaMustCompile = true} : () -> ()
  // CHECK-NEXT: {_xla_compile_device_type = "GPU", device
  "tf.NoOp"() {_XlaMustCompile = true, device = "/job:worker/replica:0/task:1/device:GPU:3"} : () -> ()
  // CHECK-NEXT: {_xla_compile_device_type = "CPU", device
  "tf.NoOp"() {_XlaMustCompile = true, device = "/cpu:0"} : () -> ()
  // CHECK-NEXT: {_xla_compile_device_type = "", device
  "tf.NoOp"() {_XlaMustCompile = true, device = "/job:worker"} : () -> ()
  // CHECK-NEXT: "tf.NoOp"() :
  "tf.NoOp"() {_XlaMustCompile = false} : () -> ()
  return
}

// -----

func.func @contradiction() {
  // expected-error @+1 {{says that it is compiled}}
  "tf.NoOp"() {_XlaMustCompile = false, _xla_compile_device_type = "GPU"} : () -> ()
  return
}

// -----

func.func @no_device() {
  // expected-error @+1 {{needs a device such as}}
  "tf.NoOp"() {_XlaMustCompile = true, device = "somewhere"} : () -> ()
  return
}

// -----

func.func @no_compiler() {
  // expected-error @+1 {{needs a CPU, GPU or TPU}}
  "tf.NoOp"() {_XlaMustCompile = true, device = "/device:DSP:0"} : () -> ()
  return
}
