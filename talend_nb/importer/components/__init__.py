"""How each of Talend's components is imported, by family."""
