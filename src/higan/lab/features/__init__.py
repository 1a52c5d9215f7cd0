"""JPEG steganalysis without a network: DCTR features, a linear classifier, and the J-UNIWARD control."""
