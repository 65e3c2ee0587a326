"""LaTeX: text that stays text, the templates, and pdflatex."""

import re
import subprocess
import tempfile
import unicodedata
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

# Each works in every font encoding and needs no package, so a table fits any paper's preamble.
_SYMBOLS = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\texttt{\char96}",
    # After a line break, these would be read as its options.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "→": r"$\rightarrow$",
    "±": r"$\pm$",
    "\N{EN DASH}": r"\textendash{}",
    "\N{EM DASH}": r"\textemdash{}",
    "\N{RIGHT SINGLE QUOTATION MARK}": "'",
    "ß": r"\ss{}",
    "æ": r"\ae{}",
    "Æ": r"\AE{}",
    "œ": r"\oe{}",
    "Œ": r"\OE{}",
    "ø": r"\o{}",
    "Ø": r"\O{}",
    "ł": r"\l{}",
    "Ł": r"\L{}",
}
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327",
        "`'^~=u.\"rHvdc",
        strict=True,
    )
)


class Raw(str):
    """LaTeX that is meant as LaTeX."""


class LatexError(Exception):
    """No PDF could be made. The tables and the page do not need one, so this becomes a hint."""


def escape(value: object) -> str:
    if isinstance(value, Raw):
        return value
    text = unicodedata.normalize("NFC", str(value))
    return "".join(map(_character, text)).replace("--", "-{}-")


@cache
def _character(character: str) -> str:
    if character in _SYMBOLS:
        return _SYMBOLS[character]
    if character.isspace():
        return " "
    base, *accents = list(unicodedata.normalize("NFD", character))
    if not (base.isascii() and base.isprintable()) or set(accents) - set(_ACCENTS):
        # pdflatex has no glyph for it, and would stop.
        return f"{{[}}U+{ord(character):04X}{{]}}"
    for accent in accents:
        base = f"\\{_ACCENTS[accent]}{{{base}}}"
    return base


@cache
def _templates() -> Environment:
    """Every value is escaped unless it is `Raw`. Jinja's usual braces would clash with TeX's."""
    templates = Environment(
        loader=PackageLoader("mldan.report"),
        block_start_string="<%",
        block_end_string="%>",
        variable_start_string="<<",
        variable_end_string=">>",
        comment_start_string="<#",
        comment_end_string="#>",
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        undefined=StrictUndefined,
        finalize=escape,
    )
    templates.filters["raw"] = Raw
    templates.filters["label"] = lambda name: Raw(re.sub(r"[^A-Za-z0-9_-]", "-", name))
    return templates


def render(template: str, **values: Any) -> str:
    return _templates().get_template(template).render(values)


def compile_pdf(source: str, folder: Path, log: Path) -> bytes:
    """Paths in `source` are relative to `folder`. One pass: the report has no references."""
    with tempfile.TemporaryDirectory() as scratch:
        tex = Path(scratch) / "report.tex"
        tex.write_text(source, encoding="utf-8")
        options = ["-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape"]
        command = ["pdflatex", *options, f"-output-directory={scratch}", str(tex)]
        try:
            done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
        except FileNotFoundError:
            raise LatexError(
                "pdflatex is not installed (Debian: texlive-latex-recommended and lmodern)."
            ) from None
        log.write_bytes(done.stdout)
        if done.returncode:
            lines = done.stdout.decode(errors="replace").splitlines()
            cause = next((line[2:] for line in lines if line.startswith("! ")), "no message")
            raise LatexError(f"pdflatex failed: {cause} Its output is in {log}.")
        return tex.with_suffix(".pdf").read_bytes()
