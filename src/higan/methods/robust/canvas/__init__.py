"""Format 2: a square canvas of blocks that is written where the cover hides it, and found by a template."""
