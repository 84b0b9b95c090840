"""Ways to learn a user's own labels. Each is a scikit-learn style estimator."""

import importlib
from typing import TYPE_CHECKING, Any

from mien.errors import UsageError, alternatives, needs_extra

if TYPE_CHECKING:
    from mien.methods.finetune import Finetune as Finetune
    from mien.methods.head import Head as Head
    from mien.methods.method import Method
    from mien.methods.pixel_boost import PixelBoost as PixelBoost
    from mien.methods.rcodean import RCodean as RCodean
    from mien.methods.small_vgg import SmallVGG as SmallVGG
    from mien.methods.squeezenet import SqueezeNet as SqueezeNet

# For each name that `--method` takes: the estimator, and the extra that it needs.
METHODS = {
    "head": ("Head", "learn"),
    "finetune": ("Finetune", "train"),
    "rcodean": ("RCodean", "train"),
    "squeezenet": ("SqueezeNet", "train"),
    "pixel-boost": ("PixelBoost", "learn"),
    "small-vgg": ("SmallVGG", "train"),
}


def method_named(name: str) -> "type[Method]":
    if name not in METHODS:
        raise UsageError(f"there is no method {name!r}; choose {alternatives(METHODS)}")
    estimator, extra = METHODS[name]
    with needs_extra(extra, f"The method {name}"):
        module = importlib.import_module(f"{__name__}.{name.replace('-', '_')}")
    return getattr(module, estimator)


def __getattr__(attribute: str) -> Any:
    # Importing on demand keeps PyTorch out of the methods that do without it.
    for name, (estimator, _) in METHODS.items():
        if estimator == attribute:
            return method_named(name)
    raise AttributeError(f"module {__name__!r} has no attribute {attribute!r}")
