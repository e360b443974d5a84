"""SQL databases. `base.py` says what each kind must do, and `links.py` when its work is committed."""
