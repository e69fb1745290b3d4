"""Formats fractions so that only 0 prints as 0% and only 1 as 100%."""


def format_percent(fraction: float, decimals: int = 1) -> str:
    """Return `fraction`, from 0 to 1, as a percentage with `decimals` decimal places.

    >>> [format_percent(fraction) for fraction in (0, 0.0001, 0.5, 0.9999, 1)]
    ['0.0%', '<0.1%', '50.0%', '>99.9%', '100.0%']
    """
    text, resolution = f"{fraction:.{decimals}%}", 10.0 ** -(decimals + 2)
    if fraction > 0 and text == f"{0:.{decimals}%}":
        return f"<{resolution:.{decimals}%}"
    if fraction < 1 and text == f"{1:.{decimals}%}":
        return f">{1 - resolution:.{decimals}%}"
    return text


def round_fraction(fraction: float, decimals: int) -> float:
    """Return `fraction` rounded to `decimals` places, but never to 0 or 1 from between them.

    >>> [round_fraction(fraction, 3) for fraction in (0.0001, 0.12345, 0.9999, 1.0)]
    [0.001, 0.123, 0.999, 1.0]
    """
    if 0 < fraction < 1:
        resolution = 10.0**-decimals
        fraction = min(max(fraction, resolution), 1 - resolution)
    return round(fraction, decimals)
