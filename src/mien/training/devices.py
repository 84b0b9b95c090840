"""Where a network trains, and in what precision."""

import torch

from mien.errors import UsageError


def usable_device(name: str) -> torch.device:
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    choices = ["cpu", *(f"cuda:{index}" for index in range(torch.cuda.device_count()))]
    if (f"{name}:0" if name == "cuda" else name) not in choices:
        raise UsageError(f"there is no device {name!r} here; choose {' or '.join(choices)}")
    return torch.device(name)


def precision(device: torch.device) -> torch.autocast:
    """bfloat16 where the hardware has it; elsewhere it is far slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device.type, torch.bfloat16, enabled=native)
