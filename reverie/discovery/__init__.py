"""Induction of templates, symmetry and laws from the taught facts.

Tokens are opaque integer ids in this package, except in a `TokenLaw`. A mechanism becomes active
only after it has predicted taught facts that it was not fitted to.
"""
