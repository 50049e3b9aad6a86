"""The formats in which banks send statements: MT940, CAMT.053, OFX and BAI2."""
