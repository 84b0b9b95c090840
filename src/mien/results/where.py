"""`--where`: a condition on a face's columns. It is parsed, and never run as code."""

import ast
import difflib
import operator
import re
from collections.abc import Callable
from dataclasses import replace
from math import nan
from typing import Any

from mien.errors import UsageError
from mien.results import Result
from mien.results.answers import Classes
from mien.results.face import ANSWERS
from mien.results.rows import (
    PLACE_COLUMNS,
    Columns,
    Row,
    face_rows,
    picture_row,
    places,
    table_columns,
)

_MAX_LENGTH = 1000
_TOKEN = re.compile(
    r"""(?P<text>"[^"]*"|'[^']*')|`(?P<quoted>[^`]*)`"""
    r"|(?P<function>(?i:all|any|count|abs))(?=\s*\()"
    r"|(?P<number>(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?(?![\w.]))|(?P<word>\w[\w.]*|#)"
)
_COMPARISONS: dict[type, Callable[[Any, Any], bool]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    # A missing number is NaN, for which no comparison may hold.
    ast.NotEq: lambda first, second: first < second or first > second,
}
_ARITHMETIC: dict[type, Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: lambda top, bottom: top / bottom if bottom else nan,
}
_OVER_FACES: dict[str, Callable[[list[bool]], float]] = {
    # Nobody who asks that all smile wants the landscapes.
    "all": lambda holds: bool(holds) and all(holds),
    "any": any,
    "count": sum,
}
# Only these columns come before a user's label of the same name, so that no new one can hide it.
_FIRST_ANSWERS = ("box", "score", "landmarks", "attributes", "expression", "age", "sex")
_RESERVED = table_columns(_FIRST_ANSWERS).keys() - PLACE_COLUMNS.keys()
_OF_THE_PICTURE = {*picture_row(Result(None)), "faces"}

_Read = Callable[[Row], Any]


class Where:
    def __init__(self, text: str, columns: Columns | None = None) -> None:
        self.text = text
        self._columns = columns or table_columns()
        self._names = list(self._columns)
        self._totals: list[tuple[Callable[[list[bool]], float], _Read]] = []
        # The columns that are named outside all(), any() and count().
        self._outside: set[str] = set()
        if len(text) > _MAX_LENGTH:
            raise UsageError(f"--where is longer than {_MAX_LENGTH} characters")
        try:
            source = _TOKEN.sub(self._as_python, " ".join(text.splitlines())).strip()
            self._holds = self._condition(ast.parse(source, mode="eval").body)
        except (SyntaxError, RecursionError) as error:
            raise UsageError(
                f'cannot read --where {text!r}; write it like "smiling > 0.8 and age < 30", with '
                "comparisons (< <= > >= == !=), + - * /, and, or, not, parentheses, "
                "abs(), all(), any() and count()"
            ) from error
        counts_faces = bool(self._totals) or "faces" in self._outside
        self._judges_faceless = counts_faces and self._outside <= _OF_THE_PICTURE

    def apply(self, result: Result) -> Result | None:
        """The result with only its matching faces, or None if it has none. Errors stay."""
        rows, totals = face_rows(result), Row()
        # Inner ones come first, and each is worked out once, however deep it lies.
        for index, (combine, holds) in enumerate(self._totals):
            totals[f"#{index}"] = combine([holds(row | totals) for row in rows])
        if not rows:
            row = picture_row(result) | totals | {"faces": 0}
            return result if result.error or (self._judges_faceless and self._holds(row)) else None
        kept = [index for index, row in enumerate(rows) if self._holds(row | totals)]
        cells = result.extra_cells or places(result.faces)
        faces = tuple(result.faces[index] for index in kept)
        if faces or result.error:
            return replace(result, faces=faces, extra_cells=[cells[index] for index in kept])
        return None

    def _as_python(self, token: re.Match[str]) -> str:
        """Columns become `_3`, since `5_o_clock_shadow` is no Python name."""
        if token["text"]:
            return repr(token["text"][1:-1])
        if token["number"]:
            return f" {float(token['number'])} "
        if token["function"]:
            return f" {token['function'].lower()}"
        word = token["quoted"] if token["word"] is None else token["word"]
        if word.lower() in ("and", "or", "not"):
            return f" {word.lower()} "
        # A custom model's label may go without the model's name, where that is unambiguous.
        labels = [name for name in self._names if name.lower().endswith(f".{word.lower()}")]
        for matches in (
            [] if word.lower() in _RESERVED or "." in word else labels,
            [name for name in self._names if name == word],
            [name for name in self._names if name.lower() == word.lower()],
            labels,
        ):
            if len(matches) == 1:
                return f" _{self._names.index(matches[0])} "
            if matches:
                raise UsageError(f"--where names {word!r}, which could be {' or '.join(matches)}")
        for name, answer in ANSWERS.items():
            if word.lower() in answer.columns():
                raise UsageError(f"--where names {word!r}, which needs {name} in --answers")
        close = difflib.get_close_matches(word.lower(), self._names, 1, 0.55)
        hint = f"did you mean {close[0]}?" if close else "text needs quotes around it"
        raise UsageError(f"--where names {word!r}, which is no column; {hint}")

    def _condition(self, node: ast.expr) -> _Read:
        match node:
            case ast.BoolOp(op=joint, values=values):
                parts = [self._condition(value) for value in values]
                combine = all if isinstance(joint, ast.And) else any
                return lambda row: combine(part(row) for part in parts)
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                part = self._condition(operand)
                return lambda row: not part(row)
            case ast.Compare(left=left, ops=relations, comparators=others):
                links = list(
                    map(self._comparison, [left, *others], relations, others, strict=False)
                )
                return lambda row: all(link(row) for link in links)
            case ast.Call(func=ast.Name(id="all" | "any" as name), args=[inner], keywords=[]):
                return self._over_faces(name, inner)
        raise SyntaxError

    def _over_faces(self, function: str, condition: ast.expr) -> _Read:
        outside = set(self._outside)
        holds = self._condition(condition)
        self._outside = outside
        self._totals.append((_OVER_FACES[function], holds))
        return operator.itemgetter(f"#{len(self._totals) - 1}")

    def _comparison(self, left: ast.expr, relation: ast.cmpop, right: ast.expr) -> _Read:
        (first, first_is_text), (second, second_is_text) = self._value(left), self._value(right)
        if type(relation) not in _COMPARISONS:
            raise SyntaxError
        if first_is_text != second_is_text:
            raise UsageError(f"--where {self.text!r} compares text with a number")
        for column, constant in ((left, right), (right, left)):
            if isinstance(column, ast.Name) and isinstance(constant, ast.Constant):
                _check_class(self._names[int(column.id[1:])], constant.value)
        compare = _COMPARISONS[type(relation)]
        return lambda row: compare(first(row), second(row))

    def _value(self, node: ast.expr) -> tuple[_Read, bool]:
        """How to read a value from a row, and whether it is text."""
        match node:
            case ast.Name(id=name) if re.fullmatch(r"_\d+", name):
                column = self._names[int(name[1:])]
                self._outside.add(column)
                if self._columns[column] is str:
                    return lambda row: row[column] or "", True
                return lambda row: nan if row[column] is None else row[column], False
            case ast.Constant(value=float() | str() as constant):
                return lambda row: constant, isinstance(constant, str)
            case ast.Call(func=ast.Name(id="count"), args=[inner], keywords=[]):
                return self._over_faces("count", inner), False
            case ast.Call(func=ast.Name(id="abs"), args=[inner], keywords=[]):
                read, is_text = self._value(inner)
                if not is_text:
                    return lambda row: abs(read(row)), False
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return self._value(ast.BinOp(ast.Constant(0.0), ast.Sub(), operand))
            case ast.BinOp(left=left, op=sign, right=right) if type(sign) in _ARITHMETIC:
                (first, first_is_text), (second, second_is_text) = map(self._value, (left, right))
                if not (first_is_text or second_is_text):
                    return lambda row: _ARITHMETIC[type(sign)](first(row), second(row)), False
        raise SyntaxError


def _check_class(column: str, text: object) -> None:
    for answer in ANSWERS.values():
        is_its_column = isinstance(answer, Classes) and answer.likeliest_column == column
        if is_its_column and text not in answer.keys:
            raise UsageError(f"{text!r} is no {column}; use one of {', '.join(answer.keys)}")
