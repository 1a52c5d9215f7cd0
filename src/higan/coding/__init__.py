"""Codes that the methods share."""
