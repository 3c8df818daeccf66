"""The protocol buffer messages of a GraphDef."""

import io
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from irtool.errors import Error, needing_extra
from irtool.ir import IRError
from irtool.ir.locations import FileLocation

with needing_extra("graphdef", "GraphDefs and SavedModels"):
    from google.protobuf import descriptor_pb2, descriptor_pool, message, message_factory, text_format

DATA_TYPES = [
    *("INVALID", "FLOAT", "DOUBLE", "INT32", "UINT8", "INT16", "INT8", "STRING", "COMPLEX64", "INT64", "BOOL", "QINT8"),
    *("QUINT8", "QINT32", "BFLOAT16", "QINT16", "QUINT16", "UINT16", "COMPLEX128", "HALF", "RESOURCE", "VARIANT"),
    *("UINT32", "UINT64", "FLOAT8_E5M2", "FLOAT8_E4M3FN", "FLOAT8_E4M3FNUZ", "FLOAT8_E4M3B11FNUZ", "FLOAT8_E5M2FNUZ"),
    *("INT4", "UINT4", "INT2", "UINT2"),
]
"""By number. That of a reference to one is `REFERENCE` more."""
REFERENCE = 100
# These are never read, so their numbers do not matter.
_FULL_TYPES = (
    "UNSET VAR ANY PRODUCT NAMED FOR_EACH CALLABLE TENSOR ARRAY OPTIONAL LITERAL ENCODED SHAPE_TENSOR BOOL UINT8 UINT16"
    " UINT32 UINT64 INT8 INT16 INT32 INT64 HALF FLOAT DOUBLE BFLOAT16 COMPLEX64 COMPLEX128 STRING DATASET RAGGED"
    " ITERATOR MUTEX_LOCK LEGACY_VARIANT"
)

# Each field is `name=number:type`. A star repeats it. A map is a repeated pair, as it is in the file.
# The fields that irtool ignores are here too, so that a misspelled one in text is an error and not a lost value.
_MESSAGES = {
    "Graph": "node=1:Node* library=2:Library version=3:int32 versions=4:Versions debug_info=5:DebugInfo",
    "Versions": "producer=1:int32 min_consumer=2:int32 bad_consumers=3:int32*",
    "Node": "name=1:string op=2:string input=3:string* device=4:string attr=5:NamedValue*"
    " experimental_debug_info=6:Origins experimental_type=7:FullType",
    "NamedValue": "key=1:string value=2:Value",
    "Value": "list=1:List s=2:bytes i=3:int64 f=4:float b=5:bool type=6:DataType shape=7:Shape tensor=8:Tensor"
    " placeholder=9:string func=10:Reference",
    "List": "s=2:bytes* i=3:int64* f=4:float* b=5:bool* type=6:DataType* shape=7:Shape* tensor=8:Tensor*"
    " func=9:Reference*",
    "Reference": "name=1:string attr=2:NamedValue*",
    "Shape": "dim=2:Dim* unknown_rank=3:bool",
    "Dim": "size=1:int64 name=2:string",
    "Tensor": "dtype=1:DataType tensor_shape=2:Shape version_number=3:int32 tensor_content=4:bytes float_val=5:float*"
    " double_val=6:double* int_val=7:int32* string_val=8:bytes* scomplex_val=9:float* int64_val=10:int64*"
    " bool_val=11:bool* dcomplex_val=12:double* half_val=13:int32* resource_handle_val=14:Handle*"
    " variant_val=15:Variant* uint32_val=16:uint32* uint64_val=17:uint64* float8_val=18:bytes",
    "Handle": "device=1:string container=2:string name=3:string hash_code=4:uint64 maybe_type_name=5:string"
    " dtypes_and_shapes=6:Held*",
    "Held": "dtype=1:DataType shape=2:Shape",
    "Variant": "type_name=1:string metadata=2:bytes tensors=3:Tensor*",
    "Library": "function=1:Function* gradient=2:Gradient* registered_gradients=3:OpGradient*",
    "Gradient": "function_name=1:string gradient_func=2:string",
    "OpGradient": "gradient_func=1:string registered_op_type=2:string",
    "Function": "signature=1:Signature node_def=3:Node* ret=4:NamedText* attr=5:NamedValue* control_ret=6:NamedText*"
    " arg_attr=7:NumberedValues* resource_arg_unique_id=8:NumberedNumber*",
    "NamedText": "key=1:string value=2:string",
    "NumberedValues": "key=1:uint32 value=2:Values",
    "NumberedNumber": "key=1:uint32 value=2:uint32",
    "Values": "attr=1:NamedValue*",
    "Signature": "name=1:string input_arg=2:Argument* output_arg=3:Argument* attr=4:Parameter* summary=5:string"
    " description=6:string deprecation=8:Deprecation is_aggregate=16:bool is_stateful=17:bool is_commutative=18:bool"
    " allows_uninitialized_input=19:bool control_output=20:string* is_distributed_communication=21:bool",
    "Argument": "name=1:string description=2:string type=3:DataType type_attr=4:string number_attr=5:string"
    " type_list_attr=6:string handle_data=7:Held* is_ref=16:bool experimental_full_type=17:FullType",
    "Parameter": "name=1:string type=2:string default_value=3:Value description=4:string has_minimum=5:bool"
    " minimum=6:int64 allowed_values=7:Value",
    "Deprecation": "version=1:int32 explanation=2:string",
    "FullType": "type_id=1:FullTypeId args=2:FullType* s=3:string i=4:int64",
    "Origins": "original_node_names=1:string* original_func_names=2:string*",
    "DebugInfo": "files=1:string* traces=2:NamedTrace* frames_by_id=4:NumberedFrame* name_to_trace_id=5:NamedNumber*"
    " traces_by_id=6:NumberedTrace*",
    "NamedTrace": "key=1:string value=2:Trace",
    "NumberedTrace": "key=1:fixed64 value=2:Trace",
    "NumberedFrame": "key=1:fixed64 value=2:Frame",
    "NamedNumber": "key=1:string value=2:fixed64",
    "Trace": "file_line_cols=1:Frame* frame_id=2:fixed64*",
    "Frame": "file_index=1:int32 line=2:int32 col=3:int32 func=4:string code=5:string",
}


def message_maker(further: Mapping[str, str]) -> Callable[[str], Any]:
    """A function that makes an empty message by its name, which is a GraphDef's or one of `further`."""

    @cache
    def pool() -> Any:
        made = descriptor_pool.DescriptorPool()
        made.Add(_described({**_MESSAGES, **further}))
        return made

    return lambda name: message_factory.GetMessageClass(pool().FindMessageTypeByName(name))()


def _described(messages: Mapping[str, str]) -> Any:
    field_kinds: Any = descriptor_pb2.FieldDescriptorProto
    file = descriptor_pb2.FileDescriptorProto(name="graph.proto")
    data_type, full_type = file.enum_type.add(name="DataType"), file.enum_type.add(name="FullTypeId")
    for number, name in enumerate(DATA_TYPES):
        data_type.value.add(name=f"DT_{name}", number=number)
        data_type.value.add(name=f"DT_{name}_REF", number=number + REFERENCE)
    for number, name in enumerate(_FULL_TYPES.split()):
        full_type.value.add(name=f"TFT_{name}", number=number)
    for name, fields in messages.items():
        described = file.message_type.add(name=name)
        for field, tag, type in (each.replace("=", ":").split(":") for each in fields.split()):
            label = field_kinds.LABEL_REPEATED if type.endswith("*") else field_kinds.LABEL_OPTIONAL
            type = type.rstrip("*")
            kind = {"type_name": type} if type[0].isupper() else {"type": getattr(field_kinds, f"TYPE_{type.upper()}")}
            described.field.add(name=field, number=int(tag), label=label, **kind)
    return file


_new = message_maker({})


def filled(empty: Any, contents: bytes, file: str, what: str, *, as_text: bool = False, partly: bool = False) -> Any:
    """The message `empty`, read from `contents`. With `partly`, text may have fields that the message lacks."""
    try:
        if as_text:
            text_format.MergeLines(
                io.TextIOWrapper(io.BytesIO(contents), "utf-8-sig"), empty, allow_unknown_field=partly
            )
        else:
            empty.ParseFromString(contents)
    except text_format.ParseError as error:
        place = FileLocation(file, error.GetLine() or 1, error.GetColumn() or 1)
        raise IRError(f"this is no {what} in text: {str(error).rpartition(': ')[2][:200]}", place) from None
    except (message.DecodeError, UnicodeError, RecursionError):
        raise Error(f"this is no {what}, or it is truncated or corrupt") from None
    return empty


def parse_graph(contents: bytes, file: str, *, as_text: bool) -> Any:
    graph = filled(_new("Graph"), contents, file, "GraphDef", as_text=as_text)
    if not graph.node and not graph.library.function:
        raise Error("this is no GraphDef, or it has no nodes")
    return checked(graph)


def checked(graph: Any) -> Any:
    for node in (*graph.node, *(each for function in graph.library.function for each in function.node_def)):
        texts = (node.name, node.op, node.device, *node.input, *(each.key for each in node.attr))
        if not (node.name and node.op and all(isinstance(text, str) for text in texts)):
            raise Error("this is no GraphDef, or it is corrupt: a node lacks a name or an op, or they are no text")
    return graph


def varint(data: bytes | memoryview, at: int) -> tuple[int, int]:
    """The number that starts at `at` with seven bits to a byte, and where it ends."""
    number = 0
    for count, byte in enumerate(data[at : at + 10]):
        number |= (byte & 0x7F) << 7 * count
        if byte < 0x80:
            return number, at + count + 1
    raise ValueError("a length is cut short")
