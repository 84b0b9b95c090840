"""The types that OpenAPI gives for the server's answers."""

from collections.abc import Iterable
from typing import Annotated, Any, NotRequired, TypedDict

from pydantic import Field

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
    return Annotated[value, Field(description=answer.about)]


_CUSTOM = Annotated[dict[str, dict[str, Probability]], Field(description="Comes with `--model`")]


def result(names: Iterable[str]) -> Any:
    """The type of a picture's result, whose faces have these answers."""
    fields = {name: _type_of(name, ANSWERS[name]) for name in names}
    face = _object("Face", fields | {"custom": NotRequired[_CUSTOM]})
    picture = {"source": str | None, "width": int, "height": int, "error": str | None}
    described = _object("Result", picture | {"faces": list[face]})  # type: ignore[valid-type]
    described.__doc__ = "The faces of one picture, largest first. `source` is the upload's name."
    return described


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
