"""Tables in, results out.

The public names are listed in `__init__.pyi`, where editors find their types. Each is imported when
first used, so that importing the package loads no pandas.
"""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)  # pyright: ignore[reportUnsupportedDunderAll]
