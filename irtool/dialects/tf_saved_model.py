"""What a SavedModel holds besides functions."""

from irtool.ir import Elements, Flag, Op, Symbol, Type


class GlobalTensor(Symbol, name="tf_saved_model.global_tensor"):
    type_: Type
    value: Elements | None = None
    is_mutable: Flag = False

    def verify(self) -> None:
        if self.value and not self.type_.is_compatible(self.value.type):
            raise self.error(f"has the type {self.type_}, but a value of type {self.value.type}")
        if not self.is_mutable and self.type_.static_shape is None:
            raise self.error(f"is immutable, so it needs a static shape, not {self.type_}")


class Asset(Symbol, name="tf_saved_model.asset"):
    filename: str


class SessionInitializer(Op, name="tf_saved_model.session_initializer", results=""):
    initializers: tuple
