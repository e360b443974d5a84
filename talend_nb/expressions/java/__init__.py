"""The Java front end: Talend's expressions and statements, type-checked and compiled to SQL that gives Java's values.

`syntax` parses, `expression` and `statements` walk the result, and `Work` gathers the SQL and the ways in which it
fails. The methods that can be called are in `expressions/library`.
"""
