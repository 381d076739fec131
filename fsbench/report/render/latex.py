"""Tables as LaTeX floats, which need the packages booktabs and graphicx."""

import logging
import unicodedata

from fsbench.report.layout import Block, Cell, Row, Table

log = logging.getLogger(__name__)
_GREEK = {
    **{sign: unicodedata.name(sign).split()[-1].lower() for sign in "αβγδζηθικμνξπρστυχψω"},
    **{sign: unicodedata.name(sign).split()[-1].title() for sign in "ΓΔΘΞΠΣΥΦΨΩ"},
    **{"λ": "lambda", "Λ": "Lambda", "µ": "mu", "ϑ": "vartheta", "ς": "varsigma"},
    **{"ε": "varepsilon", "ϵ": "epsilon", "φ": "varphi", "ϕ": "phi"},
}
_MATHEMATICS = {
    **{"≤": "leq", "≥": "geq", "≠": "neq", "≈": "approx", "∼": "sim", "∞": "infty", "∈": "in"},
    **{"→": "to", "←": "gets", "↑": "uparrow", "↓": "downarrow", "∇": "nabla", "ℓ": "ell"},
}
_LAST_LATIN = "ž"  # pdfLaTeX knows the letters up to here, and the signs below
_KNOWN_SIGNS = "—‘’“”…•€"
_ESCAPES = str.maketrans(
    {
        **{sign: f"\\{sign}" for sign in "&%$#_{}"},
        **{sign: f"$\\{name}$" for sign, name in (_GREEK | _MATHEMATICS).items()},
        # These Greek letters look like Latin ones, and so have no command.
        **dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True)),
        **{digit: f"$_{value}$" for value, digit in enumerate("₀₁₂₃₄₅₆₇₈₉")},
        "−": "$-$",
        "¶": r"$^\P$",
        "°": r"$^\circ$",
        "◊": r"$^\diamond$",
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        "±": r"$\pm$",
        "×": r"$\times$",
        "†": r"$^\dagger$",
        "‡": r"$^\ddagger$",
        "§": r"$^\S$",
        "–": "--",
        "\n": " ",
    }
)


def render_latex(table: Table) -> str:
    text = "\n\n".join(map(_tabular, table.blocks)) if table.bare else _float(table)
    needs = r"\usepackage{booktabs}" if table.bare else r"\usepackage{booktabs,graphicx}"
    if signs := dict.fromkeys(s for s in text if s > _LAST_LATIN and s not in _KNOWN_SIGNS):
        engine = f"XeLaTeX or LuaLaTeX with fontspec, and a font that has {''.join(signs)}"
        log.warning(f"pdfLaTeX cannot set this table. It needs {engine}.")
        needs += f", and {engine}"
    return f"% Needs {needs}\n{text}"


def _float(table: Table) -> str:
    # LaTeX numbers the tables itself.
    title = table.title.partition(": ")[2] if table.title.startswith("Table ") else table.title
    # Shrinks a table that is too wide, and leaves a narrow one as it is.
    fitted = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
    return "\n".join(
        [
            r"\begin{table*}",
            r"\centering",
            rf"\caption{{{_escape(title)}}}",
            r"\smallskip",
            *(f"{fitted}\n{_tabular(block)}}}\\par\\medskip" for block in table.blocks),
            r"\parbox{\linewidth}{\footnotesize",
            *map(_escape, table.notes),
            "}",
            r"\end{table*}",
        ]
    )


def _tabular(block: Block) -> str:
    lines = [r"\toprule"]
    *groups, names = block.spans()
    for spans in groups:
        texts, rules, start = [], "", 2
        for text, count in spans:
            texts.append(rf"\multicolumn{{{count}}}{{c}}{{{_escape(text)}}}")
            if text:
                rules += rf"\cmidrule(lr){{{start}-{start + count - 1}}}"
            start += count
        lines += [_line("", texts), rules]
    lines.append(_line(block.corner, [_escape(text) for text, _ in names]))
    for section in block.sections:
        lines += [r"\midrule", *map(_row, section)]
    return "\n".join(
        [
            rf"\begin{{tabular}}{{l{'c' * len(block.columns)}}}",
            *filter(None, lines),
            r"\bottomrule",
            r"\end{tabular}",
        ]
    )


def _row(row: Row) -> str:
    label = rf"\quad\emph{{{_escape(row.label)}}}" if row.minor else _escape(row.label)
    # After a line's end, LaTeX would take either sign for an option.
    guard = "{}" if label.startswith(("[", "*", "(")) else ""
    return _line(guard + label, [*map(_cell, row.cells)])


def _cell(cell: Cell) -> str:
    text = _escape(cell.text)
    text = f"$-${text[1:]}" if cell.text.startswith("-") else text
    return {1: rf"\textbf{{{text}}}", 2: rf"\underline{{{text}}}"}.get(cell.rank, text)


def _line(first: str, texts: list[str]) -> str:
    return " & ".join([first, *texts]) + r" \\"


def _escape(text: str) -> str:
    return text.translate(_ESCAPES)
