"""Learning agents: what they predict, and how they choose their actions."""

__all__: list[str] = []
