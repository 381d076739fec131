"""Which column of a user's table is which: by the usual headings, or as `columns` says."""

from collections.abc import Mapping
from dataclasses import replace

from fsbench.data.readers.sheet import Sheet
from fsbench.data.readers.tables import Headings, TextFile, simplified
from fsbench.errors import UserError

Columns = Mapping[str, str | int]  # by role, a heading, or a number from 1 if there is no header
NODE_HEADINGS = {"id": ("id", "nodeid", "node", "name"), "label": ("label", "class", "category")}
EDGE_HEADINGS = {
    "source": ("source", "src", "from", "sourceid", "srcid", "fromnodeid", "node1"),
    "target": ("target", "dst", "to", "targetid", "dstid", "tonodeid", "node2"),
}


def spellings(usual: Headings, columns: Columns) -> Headings:
    return {
        role: [simplified(str(columns[role]))] if role in columns else names
        for role, names in usual.items()
    }


def by_number(file: TextFile, usual: Headings, columns: Columns) -> Sheet | None:
    """The file without a header, if `columns` gives numbers for it."""
    given = {role: columns[role] for role in usual if role in columns}
    places = {role: number - 1 for role, number in given.items() if isinstance(number, int)}
    if not places:
        return None
    if len(places) < len(given):
        raise UserError(
            f"Give `columns` both {' and '.join(given)} as headings, or both as numbers."
        )
    sheet = file.without_header({0, 1, *places.values()})
    if (most := max(places.values())) >= (width := sheet.cells.shape[1]):
        raise UserError(
            f"`columns` has the number {most + 1}, and {file.name} has {width} columns."
        )
    return replace(sheet, roles=places)


def check_named(file: TextFile, usual: Headings, columns: Columns) -> None:
    """Raise, since no header was found, if `columns` says that there is one."""
    if columns.keys() & usual.keys():
        wanted = " and ".join(f"'{columns.get(role, role)}'" for role in usual)
        raise UserError(
            f"{file.name} has no header with {wanted}. {first_row(file)} Check `columns`."
        )


def first_row(file: TextFile) -> str:
    row, cells = next(file.rows(), (1, []))
    more = ", ..." if len(cells) > 8 else ""
    return f"Row {row} has: {', '.join(cell[:30] for cell in cells[:8]) or 'nothing'}{more}."
