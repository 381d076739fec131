"""Limits on input, far above real use. They turn an absurd file into a quick refusal."""

LIMITS = {
    "nodes": 20_000_000,
    "edges": 200_000_000,
    "features": 1_000_000,
    "bytes": 4 * 2**30,  # of one file, or of an archive once unpacked
}


def check_limits(**counts: int) -> None:
    for name, count in counts.items():
        if count > LIMITS[name]:
            raise ValueError(f"it has {count:,} {name}, and the limit is {LIMITS[name]:,}")
