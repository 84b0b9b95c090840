"""The few words that drawings and the terminal show for a face."""

from mien.results import ATTRIBUTES, Face

# What anyone can see. Judgements such as `attractive` or `chubby` appear only in the data.
VISIBLE = {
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
_JUDGEMENTS = set(ATTRIBUTES) - set(VISIBLE)
LIKELY = 0.6


def age(face: Face) -> str:
    return f"{face.age.years:.0f} ({face.age.low:.0f}-{face.age.high:.0f})"


def sex(face: Face) -> str:
    name = "male" if face.sex.male > 0.5 else "female"
    return f"{name} {_percent(max(face.sex.male, face.sex.female))}"


def expression(face: Face) -> str:
    name = face.expression.likeliest
    return f"{name} {_percent(face.expression[name])}"


def visible(face: Face) -> list[str]:
    words = [word for name, word in VISIBLE.items() if face.attributes[name] > LIKELY]
    if 1 - face.attributes["no_beard"] > LIKELY and not {"mustache", "goatee"} & set(words):
        words.append("facial hair")
    return words


def custom(face: Face) -> list[str]:
    """What the user's own models find likely."""
    return [
        f"{printable(label)} {_percent(probability)}"
        for answers in face.custom.values()
        for label, probability in answers.items()
        if probability > 0.5 and label not in _JUDGEMENTS
    ]


def track(face: Face) -> str:
    return "" if face.track is None else f"#{face.track} "


def printable(text: str) -> str:
    """Text that cannot steer a terminal or break a line."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def _percent(probability: float) -> str:
    # Rounding up to 100% would claim a certainty that no answer has.
    return f"{min(probability, 0.99):.0%}"
