"""Imports Talend's jobs. Each component's own part is in a module `from_talend` beside it."""
