"""Importers of Talend's components that transform rows."""
