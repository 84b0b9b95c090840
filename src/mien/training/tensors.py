"""Moving pictures and weights into and out of PyTorch."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from safetensors.torch import load_file, save
from torch import Tensor, nn

from mien.files import replacing
from mien.geometry import Array

_CHUNK = {"cpu": 64, "cuda": 512}


def as_batch(images: Sequence[Image.Image] | Sequence[Array], network: nn.Module) -> Tensor:
    """Pictures of one size as (batch, height, width, 3) bytes, on the network's device."""
    pixels = np.stack([np.asarray(image) for image in images])
    return torch.from_numpy(pixels).to(next(network.parameters()).device)


@torch.no_grad()
def run_in_chunks(
    network: nn.Module, images: Sequence[Image.Image] | Sequence[Array]
) -> list[Array]:
    """Each of the network's outputs for any number of pictures."""
    size = _CHUNK[next(network.parameters()).device.type]
    chunks = [
        network(as_batch(images[start : start + size], network))
        for start in range(0, len(images), size)
    ]
    return [torch.cat(column).float().cpu().numpy() for column in zip(*chunks, strict=True)]


def store_weights(network: nn.Module, path: Path) -> None:
    halved = {
        name: tensor.to(torch.float16).contiguous()
        for name, tensor in network.state_dict().items()
        if tensor.is_floating_point()
    }
    with replacing(path) as partial:
        partial.write_bytes(save(halved))


def load_weights(network: nn.Module, path: Path) -> nn.Module:
    network.load_state_dict(network.state_dict() | load_file(path))
    return network.eval()


def blend_weights(network: nn.Module, other: nn.Module, share: float) -> None:
    """Move the network's weights by `share` of the way to the other's."""
    own, others = (
        [tensor for tensor in part.state_dict().values() if tensor.is_floating_point()]
        for part in (network, other)
    )
    torch._foreach_lerp_(own, others, share)
