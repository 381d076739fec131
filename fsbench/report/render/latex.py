"""Tables as LaTeX floats, which need the packages booktabs and graphicx."""

from fsbench.report.layout import Block, Cell, Row, Table

_ESCAPES = str.maketrans(
    {
        **{sign: f"\\{sign}" for sign in "&%$#_{}"},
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
    # LaTeX numbers the tables itself.
    title = table.title.partition(": ")[2] if table.title.startswith("Table ") else table.title
    return "\n".join(
        [
            r"% Needs \usepackage{booktabs,graphicx}",
            r"\begin{table*}",
            r"\centering",
            rf"\caption{{{_escape(title)}}}",
            r"\smallskip",
            *map(_block, table.blocks),
            r"\parbox{\linewidth}{\footnotesize",
            *map(_escape, table.notes),
            "}",
            r"\end{table*}",
        ]
    )


def _block(block: Block) -> str:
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
            # Shrinks a table that is too wide, and leaves a narrow one as it is.
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{l{'c' * len(block.columns)}}}",
            *filter(None, lines),
            r"\bottomrule",
            r"\end{tabular}}\par\medskip",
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
