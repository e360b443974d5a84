"""Typed trees as Spark's SQL, by a table of our own. Transpiling would give other values, and say nothing."""
