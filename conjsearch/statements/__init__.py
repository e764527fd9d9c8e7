"""Statements as users give them: in a file, by a bundled name, or with settings changed."""
