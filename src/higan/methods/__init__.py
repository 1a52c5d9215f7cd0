"""The hiding methods."""
