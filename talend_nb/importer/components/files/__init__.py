"""Importers of Talend's file components."""
