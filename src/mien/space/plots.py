"""The plots of a discrimination."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mien.files import replacing
from mien.space.faces import as_bytes
from mien.space.fisher import Discrimination
from mien.space.sheets import signed

_SIDES = (("#d55e00", "^"), ("#0072b2", "o"))


def draw_plane(axes: Axes, discrimination: Discrimination) -> None:
    """Each face by its two scores. Either discriminant alone divides at its line."""
    for side, (colour, marker) in enumerate(_SIDES):
        x, y = (
            discrimination.scores[part][discrimination.inside == side]
            for part in ("appearance", "geometry")
        )
        axes.scatter(x, y, 14, colour, marker=marker, alpha=0.65, linewidths=0)
    for line in (axes.axhline, axes.axvline):
        line(0, color="grey", linewidth=0.8)
    axes.set(xlabel="appearance score", ylabel="geometry score")
    for text in axes.legend(axes.collections, discrimination.names).get_texts():
        text.set_parse_math(False)


def write_discrimination(discrimination: Discrimination, path: Path) -> None:
    """The Fisher face, the two mean faces and the plane."""
    figure = Figure(figsize=(11, 5.5), layout="constrained")
    panels = figure.subplot_mosaic("FFPPP;FFPPP;01PPP")
    pictures = (signed(discrimination.fisher_face[None])[0], *discrimination.class_means.pictures)
    titles = ("Fisher face", *discrimination.names)
    for panel, picture, title in zip("F01", pictures, titles, strict=True):
        panels[panel].imshow(as_bytes(picture), "gray", vmin=0, vmax=255, interpolation="lanczos")
        panels[panel].set_title(title, parse_math=False)
        panels[panel].set_axis_off()
    draw_plane(panels["P"], discrimination)
    right = ", ".join(
        f"{part} {share.value:.1%}" for part, share in discrimination.accuracy.items()
    )
    panels["P"].set_title(
        f"{len(discrimination.rows):,} faces, {discrimination.basis}\nright by {right}"
    )
    with replacing(path) as partial:
        figure.savefig(partial, format="png", dpi=110)
