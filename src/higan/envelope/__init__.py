"""From a secret to sealed bytes, and back."""
