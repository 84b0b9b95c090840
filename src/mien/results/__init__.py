"""What an analysis returns: its types, the one declaration of each answer, and flat rows."""

from mien.results.face import Face
from mien.results.result import Result
from mien.results.values import ATTRIBUTES, EXPRESSIONS, Age, Probabilities, Sex

__all__ = ["ATTRIBUTES", "EXPRESSIONS", "Age", "Face", "Probabilities", "Result", "Sex"]
