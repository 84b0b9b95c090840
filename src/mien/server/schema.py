"""The types that OpenAPI gives for the server's answers."""

from typing import Annotated, Any, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from mien.results import answers
from mien.results.face import ANSWERS

Probability = Annotated[float, Field(ge=0, le=1)]


def _list_of(item: Any, length: int) -> Any:
    return Annotated[list[item], Field(min_length=length, max_length=length)]


def _object(name: str, fields: dict[str, Any]) -> Any:
    return TypedDict(name, fields)  # type: ignore[operator]


def _type_of(name: str, answer: answers.Answer) -> Any:
    value: Any = Probability
    if isinstance(answer, answers.Numbers):
        number = Probability if isinstance(answer, answers.Classes | answers.Labels) else float
        value = _object(name.title(), dict.fromkeys(answer.keys, number))
    elif isinstance(answer, answers.Points):
        value = _list_of(_list_of(float, 2), len(answer.keys) // 2)
    elif isinstance(answer, answers.Box):
        value = _list_of(float, len(answer.keys))
    described = Annotated[value, Field(description=answer.about)]
    return described if answer.by_default else NotRequired[described]


_CUSTOM = Annotated[dict[str, dict[str, Probability]], Field(description="Comes with `--model`")]
Face = _object(
    "Face",
    {name: _type_of(name, answer) for name, answer in ANSWERS.items()}
    | {"custom": NotRequired[_CUSTOM]},
)


class Result(TypedDict):
    """The faces of one picture, largest first. `source` is the upload's file name."""

    source: str | None
    width: int
    height: int
    error: str | None
    faces: list[Face]  # type: ignore[valid-type]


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
