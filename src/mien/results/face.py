"""A face, whose fields declare the answers. Every output derives from these declarations."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any

from mien.errors import UsageError, alternatives
from mien.results.answers import (
    LIKELY,
    Answer,
    Box,
    Classes,
    Labels,
    Numbers,
    Points,
    Probability,
    Smoothing,
    with_percent,
)
from mien.results.values import (
    ATTRIBUTES,
    BLENDSHAPES,
    EXPRESSIONS,
    Age,
    Eyes,
    Pose,
    Probabilities,
    Quality,
    Sex,
    Values,
)
from mien.text import printable

if TYPE_CHECKING:
    from PIL import Image

    from mien.media.sources import Source

# What anyone can see. Judgements such as `attractive` or `chubby` appear only in the data.
_VISIBLE = {
    "smiling": "smiling",
    "eyeglasses": "glasses",
    "wearing_hat": "hat",
    "wearing_necktie": "necktie",
    "wearing_earrings": "earrings",
    "wearing_necklace": "necklace",
    "mustache": "mustache",
    "goatee": "goatee",
    "bald": "bald",
    "bangs": "bangs",
    "black_hair": "black hair",
    "blond_hair": "blond hair",
    "brown_hair": "brown hair",
    "gray_hair": "gray hair",
}
# Each point of an upper lid, and the one below it.
_EYELIDS = ((37, 41), (38, 40), (43, 47), (44, 46))
_JUDGEMENTS = set(ATTRIBUTES) - set(_VISIBLE)


def _other_facial_hair(attributes: Probabilities) -> list[str]:
    is_named = max(attributes.mustache, attributes.goatee) > LIKELY
    return ["facial hair"] if 1 - attributes.no_beard > LIKELY and not is_named else []


def _shut_eyes(eyes: Probabilities) -> list[str]:
    return ["eyes shut"] if 1 - max(eyes.left_open, eyes.right_open) > LIKELY else []


def _both_sexes(description: Any) -> Any:
    male = description.attributes[:, [ATTRIBUTES.index("male")]].round(4)
    return male * (-1, 1) + (1, 0)


def _declare(answer: Answer) -> Any:
    return field(default=None, metadata={"answer": answer})


@dataclass(frozen=True, slots=True, repr=False)
class Face:
    """One face. An answer that `answers=` left out is None.

    `custom` goes by model. In a video, `track` stays the same while the face stays in view.
    `channels` is the order in which `crop` reads an array.
    """

    box: tuple[float, float, float, float] = _declare(
        Box(
            about="x1, y1, x2, y2, in pixels of the upright picture",
            keys=("x1", "y1", "x2", "y2"),
            network="detector",
            compute=lambda detections: detections.boxes,
            decimals=1,
            in_summary=True,
        )
    )
    score: float = _declare(
        Probability(
            about="The probability that it is a face",
            keys=("score",),
            network="detector",
            compute=lambda detections: detections.scores,
        )
    )
    landmarks: tuple[tuple[float, float], ...] = _declare(
        Points(
            about="68 points in the iBUG order",
            keys=[f"landmark_{point}_{axis}" for point in range(68) for axis in "xy"],
            network="face",
            decimals=1,
            # The jaw, each brow, the nose, each eye and the mouth.
            smoothing=Smoothing(
                jitter=0.005, parts=(0, 17, 22, 27, 36, 42, 48), kept_gaps=_EYELIDS
            ),
        )
    )
    attributes: Probabilities = _declare(
        Labels(
            about="The probability of each of CelebA's attributes",
            keys=ATTRIBUTES,
            visible=_VISIBLE,
            more_words=_other_facial_hair,
            in_summary=True,
        )
    )
    expression: Probabilities = _declare(
        Classes(
            about="The probability of each expression",
            keys=EXPRESSIONS,
            likeliest_column="expression",
            in_summary=True,
        )
    )
    age: Age = _declare(
        Numbers(
            about="Apparent age in years, with an 80% interval",
            keys=("years", "low", "high"),
            renamed={"years": "age", "low": "age_low", "high": "age_high"},
            into=Age,
            decimals=1,
            template="{years:.0f} ({low:.0f}-{high:.0f})",
            in_summary=True,
        )
    )
    sex: Sex = _declare(
        Classes(
            about="Apparent sex",
            keys=("female", "male"),
            # It is the attribute of that name.
            renamed={"male": None},
            into=Sex,
            compute=_both_sexes,
        )
    )
    pose: Pose = _declare(
        Numbers(
            about="The head's angles in degrees",
            keys=("yaw", "pitch", "roll"),
            into=Pose,
            network="face",
            decimals=1,
            in_summary=True,
            smoothing=Smoothing(jitter=1.5, period=360),
        )
    )
    eyes: Eyes = _declare(
        Labels(
            about="The probabilities that both eyes are open, and that each of the person's own is",
            keys=("open", "left_open", "right_open"),
            renamed={
                "open": "eyes_open",
                "left_open": "left_eye_open",
                "right_open": "right_eye_open",
            },
            into=Eyes,
            network="face",
            more_words=_shut_eyes,
        )
    )
    quality: Quality = _declare(
        Numbers(
            about="Sharpness and brightness from 0 to 1, and the probabilities that the face is "
            "partly hidden, that it wears a mask, and that the landmarks lie on its features",
            keys=("sharpness", "brightness", "occluded", "wearing_mask", "landmark_score"),
            into=Quality,
            network="face",
        )
    )
    blendshapes: Values = _declare(
        Numbers(
            about="The strength of each of the face's movements, from 0 to 1",
            keys=BLENDSHAPES,
            network="face",
            by_default=False,
        )
    )
    custom: Mapping[str, Probabilities] = field(default_factory=dict, hash=False)
    track: int | None = None
    channels: str = field(default="rgb", compare=False)

    def answers(self) -> list[tuple[str, Answer, Any]]:
        """The name, declaration and value of each answer that the face has."""
        held = ((name, answer, getattr(self, name)) for name, answer in ANSWERS.items())
        return [one for one in held if one[2] is not None]

    def to_dict(self) -> dict[str, Any]:
        """The face as the command writes it in JSON."""
        data = {name: answer.to_json(value) for name, answer, value in self.answers()}
        if self.custom:
            data["custom"] = {model: dict(labels) for model, labels in self.custom.items()}
        return data if self.track is None else data | {"track": self.track}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Face":
        answers = {
            name: answer.build(list(answer.numbers(data[name])))
            for name, answer in ANSWERS.items()
            if name in data
        }
        custom = {model: Probabilities(labels) for model, labels in data.get("custom", {}).items()}
        return cls(**answers, custom=custom, track=data.get("track"))

    def crop(self, image: "Source", size: int | None = None, style: str = "mien") -> "Image.Image":
        """The face, level and centred as `--crops` saves it, from the picture that it is in."""
        from mien.drawing.crop_styles import Cropping
        from mien.drawing.crops import styled
        from mien.media.channels import in_rgb
        from mien.media.picture import Picture

        with Picture(in_rgb(image, self.channels)) as picture:
            return next(styled(picture, [self], Cropping(style, size)))

    def words(self) -> list[str]:
        """What the user's own models find likely, and what is plainly visible."""
        words = [
            with_percent(printable(label), probability)
            for labels in self.custom.values()
            for label, probability in labels.items()
            if probability > 0.5 and label not in _JUDGEMENTS
        ]
        for _, answer, value in self.answers():
            words += answer.words(value) if isinstance(answer, Labels) else []
        return words

    def captions(self) -> list[list[str]]:
        """The lines that a drawing may show, from the fullest choice to the briefest."""
        held = ((ANSWERS[name], getattr(self, name)) for name in _CAPTION_ORDER)
        shown = [(answer, value) for answer, value in held if value is not None]
        full = [answer.caption(value) for answer, value in shown]
        brief = [answer.brief(value) for answer, value in shown]
        full, brief, words = map(_in_pairs, (full, brief[:3], self.words()))
        track = "" if self.track is None else f"#{self.track} "
        return [
            [(track + "".join(lines[:1])).strip(), *lines[1:]]
            for lines in (full + words, full or words[:1], brief)
            if lines or track
        ]

    def __repr__(self) -> str:
        lines = next(iter(self.captions()), [])
        return f"<Face at {self.box}, {', '.join([f'score {self.score}', *lines])}>"


ANSWERS: dict[str, Answer] = {
    one.name: one.metadata["answer"] for one in fields(Face) if one.metadata
}
DEFAULT_ANSWERS = tuple(name for name, answer in ANSWERS.items() if answer.by_default)
ANSWER_CHOICES = ("box", *(name for name, one in ANSWERS.items() if one.network != "detector"))


def starting_with(*first: str) -> list[str]:
    """The names of all the answers."""
    return list(dict.fromkeys([*first, *ANSWERS]))


COLUMN_ORDER = starting_with("box", "score", "age", "sex", "expression", "attributes")
_CAPTION_ORDER = [name for name in starting_with("sex", "age") if ANSWERS[name].caption_width]


def chosen_answers(names: Iterable[str] | None) -> tuple[str, ...]:
    """The answers that these names ask for, and the detector's, which every face has."""
    if names is None:
        return DEFAULT_ANSWERS
    wanted = [name.strip() for name in (names.split(",") if isinstance(names, str) else names)]
    for name in wanted:
        if name not in ANSWERS:
            raise UsageError(f"{name!r} is no answer; choose from {alternatives(ANSWER_CHOICES)}")
    return tuple(
        name for name, answer in ANSWERS.items() if name in wanted or answer.network == "detector"
    )


def _in_pairs(words: list[str]) -> list[str]:
    return [", ".join(words[start : start + 2]) for start in range(0, len(words), 2)]
