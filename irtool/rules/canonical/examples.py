"""Examples with regions, blocks, handles or scalars, which a lambda cannot build. Several rules fire on each."""

INTEGER_CASTS = """func.func @f(%x: i8) -> (i8, i32) {
  %0 = arith.extui %x : i8 to i16
  %1 = arith.trunci %0 : i16 to i8
  %2 = arith.extsi %0 : i16 to i32
  return %1, %2 : i8, i32
}"""

BLOCKS = """func.func @f(%c: i1, %x: f32, %y: f32) -> f32 {
  %true = arith.constant true
  cf.assert %true, "holds"
  cf.cond_br %true, ^choose, ^end(%x : f32)
^choose:
  cf.cond_br %c, ^relay(%x : f32), ^relay(%y : f32)
^relay(%z: f32):
  cf.br ^end(%z : f32)
^unreached:
  cf.br ^end(%y : f32)
^end(%chosen: f32):
  return %chosen : f32
}"""

STRUCTURED = """func.func private @same(%x: f32) -> f32 { return %x : f32 }
func.func @f(%n: index, %x: f32) -> f32 {
  %true = arith.constant true
  %one = arith.constant 1 : index
  %same = func.constant @same : (f32) -> f32
  %0 = func.call_indirect %same(%x) : (f32) -> f32
  %1 = scf.if %true -> f32 { scf.yield %0 : f32 } else { scf.yield %x : f32 }
  %2 = scf.for %i = %n to %n step %one iter_args(%y = %1) -> f32 { scf.yield %x : f32 }
  return %2 : f32
}"""

TF_BRANCHES = """!f = tensor<f32>
func.func private @same(%x: !f) -> !f { return %x : !f }
func.func @f(%x: !f, %y: !f) -> (!f, !f) {
  %no = arith.constant dense<false> : tensor<i1>
  %0 = "tf.If"(%no, %x) {then_branch = @same, else_branch = @same, is_stateless = true, output_shapes = []}
    : (tensor<i1>, !f) -> !f
  %1:2 = "tf.IfRegion"(%no) ({ "tf.Yield"(%0, %x) : (!f, !f) -> () }, { "tf.Yield"(%0, %y) : (!f, !f) -> () })
    {is_stateless = true} : (tensor<i1>) -> (!f, !f)
  return %1#0, %1#1 : !f, !f
}"""

_LOOP = """!i = tensor<i32>
!unread = UNREAD
func.func @f(%x: !i) -> !i {
  %three = arith.constant dense<3> : !i
  %one = arith.constant dense<1> : !i
  %0:4 = "WHILE"(%three, %one, %x, %x) ({
  ^bb0(%n: !i, %step: !i, %unread: !unread, %idle: !i):
    %go = arith.cmpi sgt, %n, %one : !i
    TEST
  }, {
  ^bb0(%n: !i, %step: !i, %unread: !unread, %idle: !i):
    %less = arith.subi %n, %step : !i
    %more = arith.addi %idle, %n : !i
    "YIELD"(%less, %step, %n, %more) : (!i, !i, !i, !i) -> ()
  }) {is_stateless = true} : (!i, !i, !i, !i) -> (!i, !i, !unread, !i)
  return %0#0 : !i
}"""


def loop(name: str, end: str, unread: str = "!i", forwards: bool = False) -> str:
    """A loop with a counter, an invariant, a value that nothing reads and one that only its own update reads."""
    state, types = (", %n, %step, %unread, %idle", ", !i" * 4) if forwards else ("", "")
    text = _LOOP.replace("TEST", f'"YIELD"(%go{state}) : (tensor<i1>{types}) -> ()')
    return text.replace("WHILE", name).replace("YIELD", end).replace("UNREAD", unread)


TFL_LOOP = loop("tfl.while", "tfl.yield")
TFL_BRANCH = """!f = tensor<f32>
func.func @f(%x: !f, %y: !f) -> !f {
  %no = arith.constant dense<false> : tensor<i1>
  %0 = "tfl.if"(%no) ({ "tfl.yield"(%x) : (!f) -> () }, { "tfl.yield"(%y) : (!f) -> () }) : (tensor<i1>) -> !f
  return %0 : !f
}"""

GRAPHS = """!f = tensor<f32>
func.func @f(%x: !f) -> !f {
  %0 = tf_executor.graph { tf_executor.fetch %x : !f }
  %1 = tf_executor.graph {
    %ready = tf_executor.ControlTrigger
    %same, %unused = tf_executor.island { tf_executor.yield %0 : !f }
    %y, %done = tf_executor.island(%ready) wraps "tf.Neg"(%same) : (!f) -> !f
    tf_executor.fetch %y : !f
  }
  return %1 : !f
}"""

HANDLES = """!f = tensor<3xf32>
!handle = tensor<!tf_type.resource<!f>>
func.func @f(%x: !f) -> (!f, !f, tensor<1xi32>) {
  %0 = "tf.VarHandleOp"() {container = "", shared_name = "v"} : () -> !handle
  "tf.AssignVariableOp"(%0, %x) : (!handle, !f) -> ()
  %1 = "tf_device.cluster"() ({ tf_device.return %0 : !handle }) : () -> !handle
  %2 = "tf.Cast"(%1) : (!handle) -> tensor<!tf_type.resource>
  %3 = "tf.ReadVariableOp"(%2) : (tensor<!tf_type.resource>) -> !f
  %4 = "tf_device.launch"() ({ tf_device.return %x : !f }) {device = "d"} : () -> !f
  %5 = "tf.VariableShape"(%0) : (!handle) -> tensor<1xi32>
  return %3, %4, %5 : !f, !f, tensor<1xi32>
}"""

OLD_OPS = """!f = tensor<f32>
func.func private @first(%x: !f, %y: !f) -> !f { return %x : !f }
func.func @f(%x: tensor<3xf32>, %zero: !f) -> (!f, tensor<i64>) {
  %0 = "tf.XlaReduce"(%x, %zero) {dimensions_to_reduce = [0], reducer = @first} : (tensor<3xf32>, !f) -> !f
  %1 = "tf.HashTable"() {key_dtype = i32, value_dtype = i32} : () -> tensor<*x!tf_type.stringref>
  %2 = "tf.LookupTableSize"(%1) : (tensor<*x!tf_type.stringref>) -> tensor<i64>
  return %0, %2 : !f, tensor<i64>
}"""

ASSERTION = """func.func @f(%x: tensor<f32>) -> tensor<f32> {
  %true = arith.constant dense<true> : tensor<i1>
  "tf.Assert"(%true, %x) : (tensor<i1>, tensor<f32>) -> ()
  return %x : tensor<f32>
}"""

LIST = """!list = tensor<!tf_type.variant<tensor<3xf32>>>
func.func @f(%x: tensor<2x3xf32>, %i: tensor<i32>) -> tensor<3xf32> {
  %shape = arith.constant dense<3> : tensor<1xi32>
  %0 = "tf.TensorListFromTensor"(%x, %shape) : (tensor<2x3xf32>, tensor<1xi32>) -> !list
  %1 = "tf.TensorListGetItem"(%0, %i, %shape) : (!list, tensor<i32>, tensor<1xi32>) -> tensor<3xf32>
  return %1 : tensor<3xf32>
}"""

SHAPES = """func.func @f(%x: tensor<?x3xf32>) -> tensor<2xindex> {
  %1 = shape.shape_of %x : tensor<?x3xf32> -> !shape.shape
  %2 = shape.to_extent_tensor %1 : !shape.shape -> tensor<2xindex>
  return %2 : tensor<2xindex>
}"""

TFR = """!t = !tfr.tensor
!q = tensor<2x!quant.uniform<i8:f32, 0.5>>
func.func @casts(%x: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xi32>, !shape.shape, !tfr.attr) {
  %0 = "tfr.cast"(%x) : (tensor<2xf32>) -> !t
  %1 = "tfr.cast"(%0) : (!t) -> tensor<2xf32>
  %2 = "tfr.cast"(%1) : (tensor<2xf32>) -> tensor<2xf32>
  %3 = "tfr.cast"(%0) : (!t) -> tensor<2xi32>
  %4 = tfr.get_shape %0 -> !shape.shape
  %5 = tfr.get_element_type %0 -> !tfr.attr
  return %2, %3, %4, %5 : tensor<2xf32>, tensor<2xi32>, !shape.shape, !tfr.attr
}
func.func @attributes() -> (!t, i1, index, index) {
  %zero = arith.constant 0 : index
  %half = tfr.constant [0.5 : f32] -> !tfr.attr
  %list = "tfr.build_list"(%zero) : (index) -> !tfr.attr
  %0 = "tfr.constant_tensor"(%half) : (!tfr.attr) -> !t
  %1 = tfr.equal %half, %half -> i1
  %2 = tfr.get_length %list -> index
  %3 = tfr.get_element %list[%zero] : (!tfr.attr, index) -> index
  return %0, %1, %2, %3 : !t, i1, index, index
}
func.func @quantization(%x: !q) -> (!t, !t, !t) {
  %zero = arith.constant 0 : i64
  %out = arith.constant 0.125 : f32
  %half = arith.constant dense<0.5> : tensor<f32>
  %in = "tfr.cast"(%half) : (tensor<f32>) -> !t
  %0 = "tfr.cast"(%x) : (!q) -> !t
  %1 = tfr.quant_raw_data(%0) : (!t) -> !t
  %scale, %zp = tfr.quant_qparam(%0) : (!t) -> (!t, !t)
  %scales = "tfr.build_list"(%in, %in) : (!t, !t) -> !tfr.tensor_list
  %2 = tfr.quant_scale_factor(%out, %scales) : (f32, !tfr.tensor_list) -> !t
  %3 = tfr.quant_rescale(%1, %2, %zero) : (!t, !t, i64) -> !t
  return %3, %scale, %zp : !t, !t, !t
}"""
