"""Quotes stored text in a load, so that it cannot pass for a heading or an instruction."""

MARK = "  > "


def quote(body: str) -> str:
    """Return the body with the quote mark before every line.

    Every kind of line break counts, so no text can step outside the quote.
    """
    return "".join(f"{MARK}{line}\n" for line in body.splitlines())
