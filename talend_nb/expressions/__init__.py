"""Expressions, compiled to typed sqlglot trees that never throw. What can fail is reported beside them."""
