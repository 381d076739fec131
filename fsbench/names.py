"""Matching what users type against the names that exist."""

from collections.abc import Collection, Iterable, Mapping
from difflib import SequenceMatcher, get_close_matches

from fsbench.errors import UserError


def resolve(name: str, valid: Iterable[str], kind: str) -> str:
    """The valid name that `name` spells, in any letter case, or an error with the nearest one."""
    valid = [*dict.fromkeys(valid)]
    if name.strip() in valid:  # before any that differs in case alone
        return name.strip()
    spellings = {candidate.casefold(): candidate for candidate in valid}
    typed = name.strip().casefold()
    if typed in spellings:
        return spellings[typed]
    if not spellings:
        raise UserError(f"Unknown {kind} '{name}': there are none to choose from.")
    nearest = [candidate for candidate in spellings if _is_near(typed, candidate)]
    nearest = get_close_matches(typed, nearest, n=1, cutoff=0)
    hint = f" Did you mean '{spellings[nearest[0]]}'?" if nearest else ""
    raise UserError(f"Unknown {kind} '{name}'.{hint} Choose from: {', '.join(valid)}.")


def _is_near(typed: str, name: str) -> bool:
    """Whether it is the name with a slip of the fingers, or cut short."""
    is_its_start = len(typed) > 2 and name.startswith(typed)
    is_shuffled = sorted(typed) == sorted(name)
    return is_its_start or is_shuffled or SequenceMatcher(None, typed, name).ratio() >= 0.75


def resolve_all(names: Iterable[str], valid: Collection[str], kind: str) -> list[str]:
    """Each name once, in order."""
    names = [names] if isinstance(names, str) else names
    return list(dict.fromkeys(resolve(name, valid, kind) for name in names))


def spell_values(values: Mapping[str, object]) -> str:
    """Parameters as users write them: gamma=0.25, residual=false."""
    return ", ".join(
        f"{key}={str(value).lower() if isinstance(value, bool) else value}"
        for key, value in values.items()
    )


def describe_values(values: Mapping[str, object]) -> str:
    """The same in brackets, to follow a name. Nothing if there are none."""
    return f" ({spell_values(values)})" if values else ""
