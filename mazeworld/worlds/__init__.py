"""Any finite world as tables, the oracle's sweep, and other people's worlds."""
