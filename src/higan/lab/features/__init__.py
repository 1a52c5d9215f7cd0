"""Steganalysis without a network: features of JPEGs and of pixels, a linear classifier, and J-UNIWARD."""
