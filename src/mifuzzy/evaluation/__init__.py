"""Cross-validation by bag or group, baselines, alarm thresholds, and what each rule stands for."""

import lazy_loader

# The names are in `__init__.pyi`. Describing rules needs no scikit-learn, and fitting no forest.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
