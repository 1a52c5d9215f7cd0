"""Format 1: a header in every block and a body in whole tiles. It is still written in small covers."""
