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
from mien.results.rows import Columns, Row, face_row, table_columns

_MAX_LENGTH = 1000
_TOKEN = re.compile(
    r"""(?P<text>"[^"]*"|'[^']*')|`(?P<quoted>[^`]*)`"""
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

_Read = Callable[[Row], Any]


class Where:
    def __init__(self, text: str, columns: Columns | None = None) -> None:
        self.text = text
        self._columns = columns or table_columns()
        self._names = list(self._columns)
        if len(text) > _MAX_LENGTH:
            raise UsageError(f"--where is longer than {_MAX_LENGTH} characters")
        try:
            source = _TOKEN.sub(self._as_python, " ".join(text.splitlines())).strip()
            self._holds = self._condition(ast.parse(source, mode="eval").body)
        except (SyntaxError, RecursionError) as error:
            raise UsageError(
                f'cannot read --where {text!r}; write it like "smiling > 0.8 and age < 30", with '
                "comparisons (< <= > >= == !=), + - * /, and, or, not and parentheses"
            ) from error

    def apply(self, result: Result) -> Result | None:
        """The result with only its matching faces, or None if it has none. Errors stay."""
        faces = tuple(face for face in result.faces if self._holds(face_row(result, face)))
        return replace(result, faces=faces) if faces or result.error else None

    def _as_python(self, token: re.Match[str]) -> str:
        """Columns become `_3`, since `5_o_clock_shadow` is no Python name."""
        if token["text"]:
            return repr(token["text"][1:-1])
        if token["number"]:
            return f" {float(token['number'])} "
        word = token["quoted"] if token["word"] is None else token["word"]
        if word.lower() in ("and", "or", "not"):
            return f" {word.lower()} "
        # A custom model's label may go without the model's name, where that is unambiguous.
        for matches in (
            [name for name in self._names if name == word],
            [name for name in self._names if name.lower() == word.lower()],
            [name for name in self._names if name.lower().endswith(f".{word.lower()}")],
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
                links = list(map(self._comparison, [left, *others], relations, others))
                return lambda row: all(link(row) for link in links)
        raise SyntaxError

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
                if self._columns[column] is str:
                    return lambda row: row[column] or "", True
                return lambda row: nan if row[column] is None else row[column], False
            case ast.Constant(value=float() | str() as constant):
                return lambda row: constant, isinstance(constant, str)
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
