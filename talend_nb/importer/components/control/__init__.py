"""How Talend's components of this family are imported."""
