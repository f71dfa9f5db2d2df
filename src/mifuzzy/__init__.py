"""Readable fuzzy rules learned from data labelled by the bag, and the classic fuzzy toolbox."""

import lazy_loader

__version__ = "0.2.0"

# The public names are listed in `__init__.pyi`. Each loads on first use, to keep start-up short.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
