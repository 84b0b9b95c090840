"""The types that OpenAPI gives for the server's answers."""

from typing import Annotated, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from mien.results import ATTRIBUTES, EXPRESSIONS, Age, Sex

Probability = Annotated[float, Field(ge=0, le=1)]
Point = Annotated[list[float], Field(min_length=2, max_length=2)]
Attributes = TypedDict("Attributes", dict.fromkeys(ATTRIBUTES, Probability))  # type: ignore[misc]
Expression = TypedDict("Expression", dict.fromkeys(EXPRESSIONS, Probability))  # type: ignore[misc]


class Face(TypedDict):
    """Coordinates are pixels of the upright picture. `custom` comes with `--model`."""

    box: Annotated[list[float], Field(min_length=4, max_length=4, description="x1, y1, x2, y2")]
    score: Probability
    landmarks: Annotated[list[Point], Field(min_length=68, max_length=68, description="iBUG order")]
    attributes: Attributes
    expression: Expression
    age: Age
    sex: Sex
    custom: NotRequired[dict[str, dict[str, Probability]]]


class Result(TypedDict):
    """The faces of one picture, largest first. `source` is the upload's file name."""

    source: str | None
    width: int
    height: int
    error: str | None
    faces: list[Face]


class Refusal(TypedDict):
    """`detail` names the cause."""

    detail: str


class Health(TypedDict):
    """`models` holds the names under which the models of `--model` answer."""

    status: str
    version: str
    models: list[str]


UPLOAD = {
    "required": True,
    "content": {
        "multipart/form-data": {
            "schema": {
                "type": "object",
                "required": ["file"],
                "properties": {"file": {"type": "string", "format": "binary"}},
            }
        }
    },
}
