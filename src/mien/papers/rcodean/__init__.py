"""R-Codean on CelebA and LFWA, with its baselines and ablations."""

from collections.abc import Iterator

from mien.papers.aligned_faces import align_faces
from mien.papers.baselines import RESNET, pretrained_resnet
from mien.papers.experiment import Experiment
from mien.papers.measuring import Figures, percent, spread
from mien.papers.page import Block, Plate, table
from mien.papers.rcodean import charts, paper
from mien.papers.rcodean.runs import BASELINES, READINGS, RETRAINED, SEEDS, SHARES, Runs

TITLE = "R-Codean, ours beside the paper's"


def run(experiment: Experiment) -> Iterator[Block]:
    datasets = [experiment.dataset("celeba"), experiment.optional_dataset("lfw")]
    sets = [Runs(experiment, align_faces(experiment, dataset)) for dataset in datasets if dataset]
    for runs in sets:
        runs.publish_headline()
    yield from _means(experiment, sets)
    yield from _widths(sets[0])
    yield from _attributes(sets[0])
    yield from _ablations(sets[0])
    yield from _readings(sets[0])
    yield from _insight(sets[0])


def _means(experiment: Experiment, sets: list[Runs]) -> Iterator[Block]:
    results = {"R-Codean": [runs.headline() for runs in sets]}
    results["R-Codean, on the baselines' budget"] = [
        runs.changed("seed 1", {"seed": 1}) for runs in sets
    ]
    has_resnet = _has_resnet(experiment)
    for name in BASELINES:
        if has_resnet or "ResNet" not in name:
            results[name] = [runs.baseline(name) for runs in sets]
    rows = []
    for name in {**results, **paper.MEANS}:
        cells: list[str | tuple[str, str]] = [name]
        for index in range(len(sets)):
            cells.append(percent(results[name][index]) if name in results else "-")
            cells.append(f"{paper.MEANS[name][index]:.2f}%" if name in paper.MEANS else "-")
        rows.append(cells)
    names = [runs.sample.dataset.name for runs in sets]
    headers = [header for name in names for header in (name, f"{name}, paper")]
    yield table("Mean accuracy", ["model", *headers], rows)
    for name, runs in zip(names, sets, strict=True):
        yield (
            f"{name}: 64 x 64 grey pixels of {runs.headline()['faces']:,} training faces. "
            f"R-Codean: {_budget(runs, small=False)}. Baselines: {_budget(runs, small=True)}."
        )
    yield "The paper had 160,000 CelebA faces to train on. VGG-Face's weights are not available."


def _widths(runs: Runs) -> Iterator[Block]:
    rows: list[list[str | tuple[str, str]]] = []
    for result in runs.widths():
        cost = runs.cost(result["width"])
        rows.append([_width_name(result["width"]), percent(result, "held out"), percent(result)])
        rows[-1] += [percent(result, "calibration_error"), f"{cost['bytes'] / 1e6:.0f}"]
        rows[-1] += [f"{cost['ms']:.1f}"]
    headers = ["l", "held-out accuracy", "test accuracy", "calibration error", "MB", "ms a face"]
    yield table("Width", headers, rows)
    yield (
        "On CelebA. The headline is the row that does best on held-out training faces. Times are "
        "the model file's on one core, where the paper gives under 1 s."
    )


def _has_resnet(experiment: Experiment) -> bool:
    try:
        pretrained_resnet()
    except OSError:
        experiment.note(f"Skipped: the ResNet baselines, since timm could not download {RESNET}.")
        return False
    return True


def _attributes(runs: Runs) -> Iterator[Block]:
    ours, stacked = (
        {name: 100 * accuracy for name, accuracy in result["labels"].items()}
        for result in (runs.headline(), runs.baseline("stacked autoencoder"))
    )
    series = {"ours": ours, "paper": paper.BY_ATTRIBUTE, "our stacked autoencoder": stacked}
    yield Plate("Accuracy by attribute", charts.attribute_bars(series), "On CelebA.")
    rows = [[name, *(f"{part[name]:.2f}%" for part in series.values())] for name in ours]
    yield table("The 40 attributes", ["attribute", *series], rows)


def _ablations(runs: Runs) -> Iterator[Block]:
    whole = runs.whole()
    results: dict[str, Figures] = {"the whole pipeline": whole, **whole["rows"]}
    results |= {name: runs.changed(name, changes) for name, changes in RETRAINED.items()}
    rows: list[list[str | tuple[str, str]]] = []
    for name in {**paper.ABLATIONS, **results}:
        change = 100 * (results[name]["accuracy"][0] - whole["accuracy"][0])
        rows.append([name, percent(results[name]), f"{change:+.2f}", "-", "-"])
        if theirs := paper.ABLATIONS.get(name):
            rows[-1][3:] = f"{theirs:.2f}%", f"{theirs - paper.MEANS['R-Codean'][0]:+.2f}"
    yield table("Ablations", ["variant", "ours", "change", "paper", "paper's change"], rows)
    seeded = [whole, *(runs.changed(f"seed {seed}", {"seed": seed}) for seed in SEEDS)]
    yield f"On CelebA, each with {_budget(runs, small=True)}. {spread(seeded)}"

    shares = {share: runs.changed(f"share {share:.0%}", {}, share) for share in SHARES} | {1: whole}
    yield table(
        "Share of the training data",
        ["share", "faces", "ours", "paper"],
        [
            [f"{share:.0%}", f"{result['faces']:,}", percent(result), _papers_share(share)]
            for share, result in shares.items()
        ],
    )
    ours = {share: 100 * result["accuracy"][0] for share, result in shares.items()}
    caption = "The vote gets the same share of its faces. Each run takes the same number of steps."
    yield Plate("Accuracy against training data", charts.share_curve(ours, paper.BY_SHARE), caption)


def _readings(runs: Runs) -> Iterator[Block]:
    results = {"the ablations' settings": runs.whole()}
    results |= {name: runs.changed(name, changes) for name, changes in READINGS.items()}
    rows = [(name, percent(result, "held out")) for name, result in results.items()]
    yield table("What the paper leaves open", ["reading", "held-out accuracy"], rows)
    yield (
        "Each row changes one thing from alpha = beta = 1, plain norms, lambda = 0.01 times each "
        "layer's mean weight, and the ablations' l. These are training faces that were held out, "
        "and not test faces, since the defaults are chosen by them."
    )


def _insight(runs: Runs) -> Iterator[Block]:
    headline, test = runs.headline(), runs.sample.split("test")
    yield Plate(
        "Patch weights",
        charts.weight_maps(runs.sample.split("train"), headline["weights"]),
        "Each point has the mean weight of the patches that cover it.",
    )
    yield Plate(
        "Misclassified faces",
        charts.mistake_grid(test, headline["mistakes"]),
        "The surest mistakes on the test faces. Some are the label's.",
    )


def _budget(runs: Runs, small: bool) -> str:
    settings = runs.settings(small)
    width = _width_name((settings if small else runs.headline())["width"])
    return (
        f"l = {width}, {settings['autoencoder_epochs']:g} epochs for autoencoders and "
        f"{settings['epochs']:g} for classifiers"
    )


def _width_name(width: int) -> str:
    return str(width or "the input's size")


def _papers_share(share: float) -> str:
    return f"{paper.BY_SHARE[share]:.2f}%" if share in paper.BY_SHARE else "-"
