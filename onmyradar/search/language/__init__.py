"""Plain text, without the database: its terms, passages and excerpts."""
