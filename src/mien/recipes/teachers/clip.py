"""OpenAI's CLIP under new heads. It has fifty times a shipped network's weights."""

import timm
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from timm.models.vision_transformer import VisionTransformer, checkpoint_filter_fn
from torch import Tensor, nn
from torch.nn import functional

from mien.results import ATTRIBUTES, EXPRESSIONS
from mien.training.networks import AGES

ARCHITECTURE = "vit_base_patch16_clip_quickgelu_224"
_WEIGHTS = ("timm/vit_base_patch16_clip_224.openai", "open_clip_model.safetensors")
_CENTRE, _SPREAD = 114.5, 68.5
# A patch of 16 pixels would otherwise hold a whole eye.
_ENLARGEMENT = 1.5
# The tower wants a low learning rate, at which new heads would hardly move.
_HEAD_GAIN = 5
_WIDTHS = {
    "attributes": len(ATTRIBUTES),
    "expression": len(EXPRESSIONS),
    "age": AGES,
    "eyes": 2,
    "covers": 2,
}


class TeacherNetwork(nn.Module):
    """It takes the crops of either face network. `covers` is `occluded` and `wearing_mask`."""

    OUTPUTS = tuple(_WIDTHS)

    def __init__(self, pretrained: bool = False) -> None:
        super().__init__()
        tower = timm.create_model(ARCHITECTURE, dynamic_img_size=True, drop_path_rate=0.1)
        assert isinstance(tower, VisionTransformer)
        tower.reset_classifier(0)
        if pretrained:
            weights = checkpoint_filter_fn(load_file(hf_hub_download(*_WEIGHTS)), tower)
            tower.load_state_dict({name: weights[name] for name in tower.state_dict()})
        self.tower = tower
        self.heads = nn.Linear(2 * tower.embed_dim, sum(_WIDTHS.values()))
        for weight in self.heads.parameters():
            nn.init.zeros_(weight)

    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        planes = (pixels.permute(0, 3, 1, 2).float() - _CENTRE) / _SPREAD
        planes = functional.interpolate(planes, scale_factor=_ENLARGEMENT, mode="bilinear")
        tokens = self.tower.forward_features(planes)
        features = torch.cat([tokens[:, 0], tokens[:, 1:].mean(dim=1)], dim=1)
        return (_HEAD_GAIN * self.heads(features).float()).split(list(_WIDTHS.values()), dim=1)
