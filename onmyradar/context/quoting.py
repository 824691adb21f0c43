MARK = "  > "


def quote(body: str) -> str:
    """Every line gets the mark, whatever ends the line before, so no text can step outside the quote."""
    return "".join(f"{MARK}{line}\n" for line in body.splitlines())
