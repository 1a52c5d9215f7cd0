"""From a secret to sealed bytes, and back: `payload` packs, `credentials` give keys, `sealing` seals."""
