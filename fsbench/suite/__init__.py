"""From a TOML file to a validated suite, and from that to runs."""
