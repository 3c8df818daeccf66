"""TFLite's flatbuffers, through the schema classes that LiteRT ships."""

from irtool.files import StrPath, replacing
from irtool.formats.extras import update_extras
from irtool.formats.tflite.container import read_model, write_model
from irtool.formats.tflite.exporter import export_module
from irtool.formats.tflite.importer import import_model
from irtool.formats.tflite.settings import Settings
from irtool.ir import Op

__all__ = ["Settings", "read", "write"]


def read(path: StrPath) -> Op:
    model, attachments, newer_table = read_model(path)
    update_extras(module := import_model(model, attachments), newer_table=newer_table)
    return module


def write(module: Op, path: StrPath, settings: Settings | None = None) -> None:
    settings = settings or Settings()
    if settings.custom_ops or settings.flex_ops:
        from irtool.formats.tflite.custom_ops import wrap_foreign_ops

        wrap_foreign_ops(module, custom=settings.custom_ops, flex=settings.flex_ops)
    model, attachments = export_module(module, settings)
    with replacing(path) as file:
        write_model(model, attachments, file)
