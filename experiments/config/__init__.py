"""From a YAML file to checked settings.

The public names are listed in `__init__.pyi`. Each is imported when first used, because the tasks
that an experiment holds are themselves built on this package's `settings`.
"""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)  # pyright: ignore[reportUnsupportedDunderAll]
