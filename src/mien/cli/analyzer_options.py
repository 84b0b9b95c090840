"""The options of an `Analyzer`, which `analyze` and `serve` share."""

from pathlib import Path
from typing import Annotated

from typer import Option

Models = Annotated[
    list[Path] | None,
    Option(metavar="FILE", help="Add the answers of a model from mien train. Repeatable."),
]
MinScore = Annotated[
    float, Option(metavar="P", help="The least probability that a find is a face.")
]
MinFace = Annotated[float, Option(metavar="PX", help="The least size of a face.")]
MaxSide = Annotated[
    int | None,
    Option(metavar="PX", help="Seek faces at this size, not at 640 and finer where needed."),
]
Threads = Annotated[
    int | None, Option(metavar="N", help="Pictures at once. Default: every usable core.")
]
