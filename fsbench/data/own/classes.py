"""From a user's labels to class ids, and from a suite's `split` to a division of them."""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from difflib import get_close_matches
from typing import Any

import numpy as np
import pandas as pd

from fsbench.data.dataset import UNLABELLED, Split
from fsbench.data.readers.common import natural_order
from fsbench.data.readers.node_table import NO_LABEL
from fsbench.data.readers.sheet import whole_number
from fsbench.errors import UserError
from fsbench.validation import respelled

ROLES = "train", "validation", "test"


def label_text(label: object) -> str:
    """As the readers give a label that the user has typed."""
    return whole_number(unicodedata.normalize("NFC", str(label).strip()))


def number_classes(
    labels: np.ndarray, no_labels: Collection[str] = ()
) -> tuple[np.ndarray, tuple[str, ...]]:
    """Each example's class id, and the classes' names."""
    if labels.dtype.kind == "i":
        labels = np.where(labels == UNLABELLED, "", labels.astype(str))
    marks = {mark.casefold() for mark in no_labels}
    unwanted = [name for name in pd.unique(labels) if label_text(name).casefold() in marks]
    labels = np.where(pd.Series(labels).isin(unwanted), "", labels)
    names = pd.unique(labels[labels != ""])
    if not len(names):
        raise UserError("Every label is empty.")
    names = names[natural_order(names)]
    return pd.Index(names).get_indexer(labels), tuple(names.tolist())


def make_split(table: Mapping[str, Any] | None, names: Sequence[str]) -> Split:
    """Listed classes are set aside, and counts are drawn from the rest with a fixed seed."""
    if table is None:
        test = max(len(names) // 4, 2)
        validation = test if len(names) >= 8 else 0
        table = {
            "train": max(len(names) - test - validation, 2),
            "validation": validation,
            "test": test,
        }
    wanted = {"validation": 0, **respelled(table, dict.fromkeys(ROLES), "key of `split`")}
    ids = {name: label for label, name in enumerate(names)}
    roles: dict[int, str] = {}
    for role in ROLES:
        value = wanted.get(role)
        if not (isinstance(value, list) or (type(value) is int and value >= 0)):
            raise UserError(f"`split.{role}` must be a count of classes, or a list of labels.")
        for name in value if isinstance(value, list) else []:
            if roles.setdefault(label := _class_id(name, ids, role), role) != role:
                raise UserError(
                    f"`split` has the class '{name}' in both {roles[label]} and {role}."
                )

    rest = [
        label for label in np.random.default_rng(0).permutation(len(names)) if label not in roles
    ]
    # Test classes come first, so that they stay the same when the other counts change.
    counts = {role: wanted[role] for role in reversed(ROLES) if isinstance(wanted[role], int)}
    if (needed := len(roles) + sum(counts.values())) > len(names):
        raise UserError(f"`split` needs {needed} classes, and the data has {len(names)}.")
    for role, count in counts.items():
        roles |= dict.fromkeys(rest[:count], role)
        del rest[:count]
    train, validation_ids, test_ids = ([c for c in roles if roles[c] == role] for role in ROLES)
    if min(len(train), len(test_ids)) < 2:
        raise UserError("`split` needs at least 2 training classes and 2 test classes.")
    return Split.of(train, validation_ids, test_ids)


def _class_id(name: object, ids: Mapping[str, int], role: str) -> int:
    text = unicodedata.normalize("NFC", str(name).strip())
    text = text if text in ids else label_text(text)
    # Letter case may tell two classes apart, and matters only then.
    alike = (
        [text] if text in ids else [other for other in ids if other.casefold() == text.casefold()]
    )
    if len(alike) != 1:
        hint = "".join(f" Did you mean '{near}'?" for near in get_close_matches(text, ids, n=1))
        raise UserError(f"`split.{role}` names '{name}', which is not a class of the data.{hint}")
    return ids[alike[0]]


def label_notes(
    names: Sequence[str], no_labels: Collection[str] | None, of_nodes: bool
) -> list[str]:
    """On classes that may not be meant as such."""
    return _case_notes(names) + (_mark_notes(names, of_nodes) if no_labels is None else [])


def _case_notes(names: Sequence[str]) -> list[str]:
    spellings: dict[str, str] = {}
    return [
        f"The labels '{twin}' and '{label}' differ only in letter case, and are two classes."
        for label in names
        if (twin := spellings.setdefault(label.casefold(), label)) != label
    ]


def _mark_notes(names: Sequence[str], of_nodes: bool) -> list[str]:
    """Of classes that may stand for no label. A graph's class is often -1, and a node's seldom."""
    negative = [name for name in names if re.fullmatch(r"-\d+(\.0+)?", name)]
    marks = [name for name in names if NO_LABEL.fullmatch(name)]
    if len(negative) <= 2:  # more are a scale
        marks += [name for name in negative if of_nodes or name != "-1"]
    return [
        f"'{mark}' is read as a class. If it means no label, say unlabelled = [\"{mark}\"], and "
        "else unlabelled = []."
        for mark in marks
    ]
