"""Importers of Talend's database components."""
