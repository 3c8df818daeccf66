"""The protocol buffer messages of a GraphDef, with the fields that irtool reads."""

from functools import cache
from typing import Any

from irtool.errors import Error, needing_extra
from irtool.ir import IRError
from irtool.ir.locations import FileLocation

with needing_extra("graphdef", "GraphDef files"):
    from google.protobuf import descriptor_pb2, descriptor_pool, message, message_factory, text_format

DATA_TYPES = [
    *("INVALID", "FLOAT", "DOUBLE", "INT32", "UINT8", "INT16", "INT8", "STRING", "COMPLEX64", "INT64", "BOOL", "QINT8"),
    *("QUINT8", "QINT32", "BFLOAT16", "QINT16", "QUINT16", "UINT16", "COMPLEX128", "HALF", "RESOURCE", "VARIANT"),
    *("UINT32", "UINT64", "FLOAT8_E5M2", "FLOAT8_E4M3FN", "FLOAT8_E4M3FNUZ", "FLOAT8_E4M3B11FNUZ", "FLOAT8_E5M2FNUZ"),
    *("INT4", "UINT4", "INT2", "UINT2"),
]
"""By number. That of a reference to one is `REFERENCE` more."""
REFERENCE = 100

# Each field is `name=number:type`. A star repeats it. A map is a repeated pair, as it is in the file.
_MESSAGES = {
    "Graph": "node=1:Node* library=2:Library version=3:int32 versions=4:Versions",
    "Versions": "producer=1:int32 min_consumer=2:int32 bad_consumers=3:int32*",
    "Node": "name=1:string op=2:string input=3:string* device=4:string attr=5:NamedValue*",
    "NamedValue": "key=1:string value=2:Value",
    "Value": "list=1:List s=2:bytes i=3:int64 f=4:float b=5:bool type=6:DataType shape=7:Shape tensor=8:Tensor"
    " placeholder=9:string func=10:Reference",
    "List": "s=2:bytes* i=3:int64* f=4:float* b=5:bool* type=6:DataType* shape=7:Shape* tensor=8:Tensor*"
    " func=9:Reference*",
    "Reference": "name=1:string attr=2:NamedValue*",
    "Shape": "dim=2:Dim* unknown_rank=3:bool",
    "Dim": "size=1:int64",
    "Tensor": "dtype=1:DataType tensor_shape=2:Shape tensor_content=4:bytes float_val=5:float* double_val=6:double*"
    " int_val=7:int32* string_val=8:bytes* scomplex_val=9:float* int64_val=10:int64* bool_val=11:bool*"
    " dcomplex_val=12:double* half_val=13:int32* uint32_val=16:uint32* uint64_val=17:uint64* float8_val=18:bytes",
    "Library": "function=1:Function* gradient=2:Gradient*",
    "Gradient": "function_name=1:string gradient_func=2:string",
    "Function": "signature=1:Signature node_def=3:Node* ret=4:NamedText* attr=5:NamedValue* control_ret=6:NamedText*",
    "NamedText": "key=1:string value=2:string",
    "Signature": "name=1:string input_arg=2:Argument* output_arg=3:Argument* is_stateful=17:bool",
    "Argument": "name=1:string type=3:DataType",
}


@cache
def _graph_class() -> Any:
    field_kinds: Any = descriptor_pb2.FieldDescriptorProto
    file = descriptor_pb2.FileDescriptorProto(name="graph.proto")
    data_type = file.enum_type.add(name="DataType")
    for number, name in enumerate(DATA_TYPES):
        data_type.value.add(name=f"DT_{name}", number=number)
        data_type.value.add(name=f"DT_{name}_REF", number=number + REFERENCE)
    for name, fields in _MESSAGES.items():
        described = file.message_type.add(name=name)
        for field, tag, type in (each.replace("=", ":").split(":") for each in fields.split()):
            label = field_kinds.LABEL_REPEATED if type.endswith("*") else field_kinds.LABEL_OPTIONAL
            type = type.rstrip("*")
            kind = {"type_name": type} if type[0].isupper() else {"type": getattr(field_kinds, f"TYPE_{type.upper()}")}
            described.field.add(name=field, number=int(tag), label=label, **kind)
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Graph"))


def parse_graph(contents: bytes, file: str, *, as_text: bool) -> Any:
    graph = _graph_class()()
    try:
        if as_text:
            text_format.Merge(contents.decode("utf-8-sig"), graph, allow_unknown_field=True)
        else:
            graph.ParseFromString(contents)
    except text_format.ParseError as error:
        place = FileLocation(file, error.GetLine() or 1, error.GetColumn() or 1)
        raise IRError(f"this is no GraphDef in text: {str(error).rpartition(': ')[2][:200]}", place) from None
    except (message.DecodeError, UnicodeError, RecursionError):
        raise Error("this is no GraphDef, or it is truncated or corrupt") from None
    if not graph.node:
        advice = "; a SavedModel must first be frozen" if "saved_model" in file else ""
        raise Error(f"this is no GraphDef, or it has no nodes{advice}")
    for node in (*graph.node, *(each for function in graph.library.function for each in function.node_def)):
        texts = (node.name, node.op, node.device, *node.input, *(each.key for each in node.attr))
        if not (node.name and node.op and all(isinstance(text, str) for text in texts)):
            raise Error("this is no GraphDef, or it is corrupt: a node lacks a name or an op, or they are no text")
    return graph
