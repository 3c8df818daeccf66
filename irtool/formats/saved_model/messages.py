"""The protocol buffer messages of a SavedModel and its checkpoint, with the fields that irtool reads."""

from irtool.formats.graphdef.messages import message_maker

new_message = message_maker(
    {
        "SavedModel": "saved_model_schema_version=1:int64 meta_graphs=2:MetaGraph*",
        "MetaGraph": "meta_info_def=1:MetaInfo graph_def=2:Graph saver_def=3:Saver collection_def=4:NamedCollection*"
        " signature_def=5:NamedEndpoint* asset_file_def=6:Asset* object_graph_def=7:Objects",
        "Objects": "",
        "MetaInfo": "tags=4:string*",
        "Saver": "filename_tensor_name=1:string restore_op_name=3:string",
        "NamedCollection": "key=1:string value=2:Collection",
        "Collection": "node_list=1:NodeList any_list=5:PackedList",
        "NodeList": "value=1:string*",
        "PackedList": "value=1:Packed*",
        "Packed": "type_url=1:string value=2:bytes",
        "NamedEndpoint": "key=1:string value=2:Endpoint",
        "Endpoint": "inputs=1:NamedTensorInfo* outputs=2:NamedTensorInfo*",
        "NamedTensorInfo": "key=1:string value=2:TensorInfo",
        "TensorInfo": "name=1:string dtype=2:DataType tensor_shape=3:Shape",
        "Asset": "tensor_info=1:TensorInfo filename=2:string",
        "BundleHeader": "num_shards=1:int32 endianness=2:int32",
        "BundleEntry": "dtype=1:DataType shape=2:Shape shard_id=3:int32 offset=4:int64 size=5:int64 crc32c=6:fixed32"
        " slices=7:Slice*",
        "Slice": "extent=1:Extent*",
        "Extent": "start=1:int64 length=2:int64",
    }
)
