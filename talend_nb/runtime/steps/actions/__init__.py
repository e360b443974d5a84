"""Steps that act once, or repeat a subjob, and have no rows."""
