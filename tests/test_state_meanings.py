"""Variables, tables and lists as a run sees them, and what the long tail of tf ops tells of its results."""

import numpy as np
import pytest

from irtool.analysis.interpreter import CannotRunError, interpret
from irtool.dialects import tf, tfl
from irtool.ir import Block, Effects, Source, TensorType, f32, i32
from irtool.semantics import Tensor
from irtool.symbolic import symbol
from irtool.syntax import parse_module

ALIASES = """
!f = tensor<f32>
!i = tensor<i32>
!pair = tensor<2xf32>
!any = tensor<*xf32>
!list = tensor<!tf_type.variant<tensor<*xf32>>>
!handle = tensor<!tf_type.resource<tensor<2xf32>>>
"""
B = symbol("B")


def run(text, *arguments):
    function = parse_module(Source("test", ALIASES + text)).lookup("main")
    return [result.data.tolist() for result in interpret(function, arguments)]


def floats(values):
    return Tensor.of(values, f32)


def evaluate(kind, *operands, **fields):
    op = kind(*Block([each.type for each in operands]).arguments, **fields)
    return op.typed(TensorType(None, f32)).evaluate(operands)


def test_handles_of_one_name_share_a_variable_and_reads_are_snapshots():
    text = """func.func @main(%x: !pair) -> (!pair, !pair, tensor<i1>) {
      %a = "tf.VarHandleOp"() {shared_name = "total"} : () -> !handle
      %b = "tf.VarHandleOp"() {shared_name = "total"} : () -> !handle
      %other = "tf.VarHandleOp"() {shared_name = "total", container = "elsewhere"} : () -> !handle
      "tf.AssignVariableOp"(%a, %x) : (!handle, !pair) -> ()
      %before = "tf.ReadVariableOp"(%b) : (!handle) -> !pair
      "tf.AssignAddVariableOp"(%b, %x) : (!handle, !pair) -> ()
      %after = "tf.ReadVariableOp"(%a) : (!handle) -> !pair
      %set = "tf.VarIsInitializedOp"(%other) : (!handle) -> tensor<i1>
      return %before, %after, %set : !pair, !pair, tensor<i1>
    }"""
    assert run(text, floats([1, 2])) == [[1, 2], [2, 4], False]


def test_a_variable_has_a_value_only_after_the_initializer():
    text = """func.func @main() -> !pair {
      INITIALIZE
      %v = "tfl.var_handle"() {shared_name = "v"} : () -> !handle
      %0 = "tfl.read_variable"(%v) : (!handle) -> !pair
      return %0 : !pair
    }
    func.func @start() {
      %v = "tfl.var_handle"() {shared_name = "v"} : () -> !handle
      %0 = arith.constant dense<[3.0, 4.0]> : !pair
      "tfl.assign_variable"(%v, %0) : (!handle, !pair) -> ()
      return
    }"""
    assert run(text.replace("INITIALIZE", '"tfl.call_once"() {session_init_function = "start"} : () -> ()')) == [[3, 4]]
    with pytest.raises(CannotRunError, match="nothing was assigned"):
        run(text.replace("INITIALIZE", ""))


def test_a_table_gives_the_default_for_a_missing_key():
    text = """!table = tensor<!tf_type.resource>
    func.func @main(%values: !pair, %default: !f) -> (tensor<3xf32>, tensor<i64>) {
      %keys = arith.constant dense<["cat", "dog"]> : tensor<2x!tf_type.string>
      %asked = arith.constant dense<["dog", "eel", "cat"]> : tensor<3x!tf_type.string>
      %t = "tf.HashTableV2"() {key_dtype = !tf_type.string, value_dtype = f32} : () -> !table
      "tf.LookupTableImportV2"(%t, %keys, %values) : (!table, tensor<2x!tf_type.string>, !pair) -> ()
      %0 = "tf.LookupTableFindV2"(%t, %asked, %default) : (!table, tensor<3x!tf_type.string>, !f) -> tensor<3xf32>
      %1 = "tf.LookupTableSizeV2"(%t) : (!table) -> tensor<i64>
      return %0, %1 : tensor<3xf32>, tensor<i64>
    }"""
    assert run(text, floats([1, 2]), floats(-1)) == [[2, -1, 1], 2]


LISTS = """func.func @main(%x: !pair, %at: !i) -> (!any, !any, !i, !any) {
  %unknown = arith.constant dense<-1> : !i
  %two = arith.constant dense<2> : !i
  %0 = "tf.TensorListReserve"(%unknown, %two) : (!i, !i) -> !list
  %1 = "tf.TensorListSetItem"(%0, %at, %x) : (!list, !i, !pair) -> !list
  %2 = "tf.TensorListPushBack"(%1, %x) : (!list, !pair) -> !list
  %all = "tf.TensorListStack"(%2, %unknown) : (!list, !i) -> !any
  %3 = "tf.TensorListFromTensor"(%all, %unknown) : (!any, !i) -> !list
  %4, %last = "tf.TensorListPopBack"(%3, %unknown) : (!list, !i) -> (!list, !any)
  %length = "tf.TensorListLength"(%1) : (!list) -> !i
  %none = arith.constant dense<> : tensor<0xi64>
  %joined:2 = "tf.TensorListConcatV2"(%4, %unknown, %none) : (!list, !i, tensor<0xi64>) -> (!any, tensor<?xi64>)
  return %all, %last, %length, %joined#0 : !any, !any, !i, !any
}"""


def test_lists_are_values_whose_unset_items_are_zeros():
    assert run(LISTS, floats([5, 6]), Tensor.of(1, i32)) == [[[0, 0], [5, 6], [5, 6]], [5, 6], 2, [0, 0, 5, 6]]


@pytest.mark.parametrize("index", [-1, 2])
def test_a_list_refuses_an_index_outside_it(index):
    with pytest.raises(CannotRunError, match=r"needs an index in \[0, 2\)"):
        run(LISTS, floats([5, 6]), Tensor.of(index, i32))


def test_a_false_assertion_stops_the_run():
    text = 'func.func @main(%c: tensor<i1>) { "tf.Assert"(%c, %c) : (tensor<i1>, tensor<i1>) -> () return }'
    assert run(text, Tensor.of(True)) == []
    with pytest.raises(CannotRunError, match="its condition is false"):
        run(text, Tensor.of(False))


@pytest.mark.parametrize(
    ("kind", "effects"),
    [(tf.ReadVariableOp, Effects.READS), (tf.VariableShape, Effects.READS), (tf.RandomUniform, Effects.WRITES)],
)
def test_effects(kind, effects):
    assert kind(*Block([TensorType((), i32)]).arguments).side_effects() is effects


@pytest.mark.parametrize("kind", [tf.RandomUniform, tf.TruncatedNormal, tfl.RandomStandardNormal])
def test_random_numbers_have_a_shape_and_no_contents(kind):
    (result,) = evaluate(kind, Tensor.of_dims([B, 3], i32))
    assert (result.shape, result.is_concrete) == ((B, 3), False)


def test_xla_convolves_by_its_dimension_numbers():
    features_first = "\x18\x01\x32\x01\x02\x40\x01\x50\x01\x5a\x01\x02\x62\x01\x02"
    window = (Tensor.of(each, i32) for each in ([1], [[1, 0]], [1], [2], 1))
    operands = floats([[[1, 2, 3, 4]]]), floats([[[10, 1]]]), *window
    (result,) = evaluate(tf.XlaConvV2, *operands, dimension_numbers=features_first, precision_config="")
    assert result.data.tolist() == [[[2, 13, 24]]]


def test_xla_gathers_rows():
    operands = Tensor(f32, (9, 5)), Tensor(i32, (B, 1)), Tensor.of([1, 5], i32)
    numbers = "\x0a\x01\x01\x12\x01\x00\x1a\x01\x00\x20\x01"
    assert evaluate(tf.XlaGather, *operands, dimension_numbers=numbers, indices_are_sorted=False)[0].shape == (B, 5)


def test_solving_undoes_the_adjoint():
    matrix, solution = np.array([[2, 1], [0, 4]]), np.array([[1], [3]])
    (result,) = evaluate(tf.MatrixSolve, floats(matrix), floats(matrix.T @ solution), adjoint=True)
    assert result.data.tolist() == solution.tolist()
