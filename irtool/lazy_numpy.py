"""NumPy, imported when something of it is first used. It takes a third of a short run, and many need none of it.

A class body or a table names a function as `np.later.add`, which imports nothing.
"""

from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    import numpy as later
    from numpy import *  # noqa: F403
    from numpy.typing import ArrayLike as ArrayLike
    from numpy.typing import DTypeLike as DTypeLike
    from numpy.typing import NDArray

    Array: TypeAlias = NDArray[Any]
    DType: TypeAlias = later.dtype[Any]
    Ufunc: TypeAlias = later.ufunc
else:
    Array = ArrayLike = DType = DTypeLike = Ufunc = Any

    def __getattr__(name):
        if name.startswith("__"):
            raise AttributeError(name)
        import numpy

        found = globals()[name] = getattr(numpy, name)
        return found

    class _Function:
        """As an attribute of a class it is NumPy's function itself. Elsewhere it stands in for that."""

        def __init__(self, name):
            self.__name__ = name

        def __get__(self, instance=None, owner=None):
            return __getattr__(self.__name__)

        def __call__(self, *arguments, **keywords):
            return self.__get__()(*arguments, **keywords)

        def __eq__(self, other):
            return self.__get__() == other

        def __hash__(self):
            return hash(self.__get__())

    class _Later:
        def __getattr__(self, name):
            return _Function(name)

    later = _Later()
