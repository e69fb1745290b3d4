"""Place value: sums, differences and products of numerals whose characters are opaque.

Unlike the other built-in laws, this one reads the characters of tokens, so it can construct a token
that was never taught. Positional notation and the three operations are given; the base, the digit
values, the sign character and the choice of operation are fitted.
"""
