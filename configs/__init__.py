"""The named methods and the studies, as TOML."""
