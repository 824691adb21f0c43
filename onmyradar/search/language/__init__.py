"""These modules find the terms, passages and excerpts of plain text, without the database."""
