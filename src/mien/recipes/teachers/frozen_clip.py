"""OpenAI's CLIP, frozen, which judges sex and age far better than the shipped networks can."""

import tempfile
from pathlib import Path

import numpy as np
import timm
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression
from timm.models.vision_transformer import VisionTransformer, checkpoint_filter_fn
from torch import nn

from mien.geometry import Array, Crop
from mien.models.probability import softmax
from mien.models.runtime import open_session, quantisation_tools
from mien.training.export import export

# Six patches a side in place of seven save a quarter of the time.
CROP = Crop(192, 192, span=2.0, drop=-0.1)
_WEIGHTS = ("timm/vit_base_patch32_clip_224.openai", "open_clip_model.safetensors")
_CENTRE, _SPREAD = (122.8, 116.7, 104.1), (68.5, 66.6, 70.3)
# Ages are fitted as the logarithm of this many years more, on which scale the errors are even.
_AGE_OFFSET, _AGE_ERROR = 8.0, 0.13


class Encoder:
    """Its picture tower in int8, which takes 0.6 of the time."""

    def __init__(self) -> None:
        tower = timm.create_model(
            "vit_base_patch32_clip_quickgelu_224", img_size=CROP.width, num_classes=512
        )
        assert isinstance(tower, VisionTransformer)
        tower.load_state_dict(checkpoint_filter_fn(load_file(hf_hub_download(*_WEIGHTS)), tower))
        tower.head = nn.Identity()
        model = export(tower, torch.zeros(2, 3, CROP.height, CROP.width), "planes", ["features"])
        # The inputs of the layers that narrow again hold outliers, which eight bits would lose.
        narrowing = {w.name for w in model.graph.initializer if tuple(w.dims) == (3072, 768)}
        kept = [node.name for node in model.graph.node if narrowing & set(node.input)]
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "int8.onnx")
            quantisation_tools().quantize_dynamic(
                model, path, ["MatMul"], per_channel=True, reduce_range=True, nodes_to_exclude=kept
            )
            self._session = open_session(path.read_bytes())

    def features(self, pixels: Array) -> Array:
        planes = ((pixels - _CENTRE) / _SPREAD).astype(np.float32).transpose(0, 3, 1, 2)
        return self._session.run(None, {"planes": planes})[0]


class Judge:
    """Sex and age from CLIP's features, fitted on faces for which both are known."""

    def __init__(self, features: Array, male: Array, years: Array) -> None:
        self._centre = features.astype(np.float32).mean(axis=0)
        self._spread = np.linalg.norm(features - self._centre, axis=1).mean()
        scaled, ages = self._scaled(features), np.log(years + _AGE_OFFSET)
        self._sex = LogisticRegression(alpha=0.1, max_iter=500).fit(scaled, male)
        self._mean_age = ages.mean()
        self._age = KernelRidge(0.1, kernel="rbf", gamma=0.3).fit(scaled, ages - self._mean_age)

    def male(self, features: Array) -> Array:
        return self._sex.predict_proba(self._scaled(features))[:, 1]

    def years(self, features: Array) -> Array:
        ages = self._age.predict(self._scaled(features)) + self._mean_age
        return np.maximum(np.exp(ages) - _AGE_OFFSET, 0)

    def _scaled(self, features: Array) -> Array:
        return (features - self._centre) / self._spread


def age_shares(estimates: Array, years: Array) -> Array:
    """How likely each of the `years` is, for each of the judge's estimates."""
    gaps = np.log((years + _AGE_OFFSET) / (estimates[:, None] + _AGE_OFFSET)) / _AGE_ERROR
    return softmax(-0.5 * gaps**2 - np.log(years + _AGE_OFFSET))
