"""What the gallery and the server's page share: one look, one script, and no other file."""

import base64
import hashlib
import json
from html import escape
from importlib.resources import files

from mien.results.answers import LIKELY, Answer, Classes, Labels, Numbers, Probability
from mien.results.face import ANSWERS, COLUMN_ORDER

# Coordinates are drawn, and not listed.
PAGE_ANSWERS = [name for name in COLUMN_ORDER if isinstance(ANSWERS[name], Numbers | Probability)]


def page_halves(title: str, package: str, name: str, may_fetch: bool = False) -> tuple[str, str]:
    """The page from `NAME.html` in a package's `web` folder, and the end that runs `NAME.js`.

    Data may go between the two. The policy lets only that script run, whatever the data holds.
    """
    script = _asset("mien", "faces.js") + _asset(package, f"{name}.js")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = (
        f"default-src 'none'; script-src 'sha256-{digest}'; style-src 'unsafe-inline'; "
        "img-src data: blob:; base-uri 'none'; form-action 'none'"
    ) + ("; connect-src 'self'" if may_fetch else "")
    answers = [_declaration(name, ANSWERS[name]) for name in PAGE_ANSWERS]
    start = (
        "<!doctype html><html lang=en><meta charset=utf-8>"
        '<meta name=viewport content="width=device-width, initial-scale=1">'
        f'<meta http-equiv=Content-Security-Policy content="{policy}">'
        f"<title>{escape(title)}</title><link rel=icon href=data:,>"
        f"<style>{_asset('mien', 'page.css')}</style>"
        f"<body>{_asset(package, f'{name}.html')}"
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
        "isProbability": isinstance(answer, Probability | Classes | Labels),
        "isClasses": isinstance(answer, Classes),
        "isPlain": isinstance(answer, Probability),
        "template": answer.template if isinstance(answer, Numbers) else "",
        "visible": answer.visible if isinstance(answer, Labels) else {},
    }


def _asset(package: str, name: str) -> str:
    return files(package).joinpath("web", name).read_text(encoding="utf-8")
