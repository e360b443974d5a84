"""Importers of Talend's components that talk to servers."""
