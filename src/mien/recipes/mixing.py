"""Views made of two faces, so that a network cannot learn its few pictures by heart."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator
from PIL import Image

from mien.geometry import Array
from mien.training.faces import LabelledFaces, View

_BLENDED_TARGETS = {"sex", "age", "expression", "attributes", "teachable"}
# Hair, hats and clothes mislead now and then, and the face must then win.
_OTHER_SEX_CHANCE = 0.15
_HOSTS_TO_CHOOSE_FROM = 16


def blended(views: Sequence[View], chance: float, random: Generator) -> list[View]:
    """Mixup (Zhang et al. 2018): some views show their neighbour faintly, and share its labels."""
    return [
        _blend(view, other, random.uniform(0, 0.5))
        if random.random() < chance and _can_blend(view, other)
        else view
        for view, other in zip(views, [*views[1:], *views[:1]], strict=True)
    ]


def host_for(
    faces: LabelledFaces, row: int, hosts: LabelledFaces, random: Generator
) -> tuple[Image.Image, Array]:
    """The picture and frame of a whole head of about this face's age, and mostly of its sex."""
    rows = random.integers(len(hosts), size=_HOSTS_TO_CHOOSE_FROM)
    male = abs(faces.targets["sex"][row] - (random.random() < _OTHER_SEX_CHANCE))
    years, host_years = (
        faces.targets["age"][row].argmax(),
        hosts.targets["age"][rows].argmax(axis=1),
    )
    gaps = 2 * abs(hosts.targets["sex"][rows] - male) + abs(np.log((host_years + 5) / (years + 5)))
    chosen = rows[gaps.argmin()]
    return hosts.open(chosen), hosts.frames[chosen]


def _can_blend(view: View, other: View) -> bool:
    """A blend teaches nothing about eyes, and judged ones are too few to lose."""
    return all(one.targets["teachable"] for one in (view, other)) and not view.targets.get("judged")


def _blend(view: View, other: View, share: float) -> View:
    own, others = view.targets, other.targets
    targets = {
        name: own[name] + share * (1.0 * others[name] - own[name])
        for name in _BLENDED_TARGETS & own.keys() & others.keys()
    }
    return replace(view, image=Image.blend(view.image, other.image, share), targets=targets)
