"""What the gallery and the server's page share: one look, one script, and no other file."""

import base64
import hashlib
import json
from collections.abc import Sequence
from html import escape
from importlib.resources import files

from mien.results.answers import LIKELY, Answer, Classes, Labels, Probability
from mien.results.face import ANSWERS
from mien.web.measures import PAGE_ANSWERS, caption_parts, is_probability, shown_digits

_SHARED = "web/shared"


def page_halves(title: str, folder: str, scripts: Sequence[str], policy: str) -> tuple[str, str]:
    """The start and end of the page in a `folder` of the package. Data may go between the two.

    Only its `scripts` can run, whatever the data holds. `policy` says what else it may load.
    """
    script = _asset(_SHARED, "faces.js") + "".join(_asset(folder, f"{name}.js") for name in scripts)
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = (
        f"default-src 'none'; script-src 'sha256-{digest}'; style-src 'unsafe-inline'; "
        f"base-uri 'none'; form-action 'none'; {policy}"
    )
    answers = [_declaration(name, ANSWERS[name]) for name in PAGE_ANSWERS]
    start = (
        "<!doctype html><html lang=en><meta charset=utf-8>"
        '<meta name=viewport content="width=device-width, initial-scale=1">'
        f'<meta http-equiv=Content-Security-Policy content="{policy}">'
        f"<title>{escape(title)}</title><link rel=icon href=data:,>"
        f"<style>{_asset(_SHARED, 'style.css')}{_asset(folder, 'style.css')}</style>"
        f"<body>{_asset(folder, 'body.html')}"
        f"{data_block('declared', {'answers': answers, 'likely': LIKELY})}"
    )
    return start, f"<script>{script}</script></body></html>"


def data_block(kind: str, data: object) -> str:
    """JSON for a page's script. With no `<` in it, no name can end the element."""
    text = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    return f"<script type=application/json class={kind}>{text}</script>\n"


def _declaration(name: str, answer: Answer) -> dict[str, object]:
    return {
        "name": name,
        "keys": answer.keys,
        "columns": answer.key_columns,
        "digits": shown_digits(answer),
        "isProbability": is_probability(answer),
        "isClasses": isinstance(answer, Classes),
        "isPlain": isinstance(answer, Probability),
        "likeliestColumn": answer.likeliest_column if isinstance(answer, Classes) else None,
        "caption": caption_parts(answer),
        "visible": answer.visible if isinstance(answer, Labels) else {},
    }


def _asset(folder: str, name: str) -> str:
    return files("mien").joinpath(folder, name).read_text(encoding="utf-8")
