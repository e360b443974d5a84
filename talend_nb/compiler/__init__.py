"""Checks a job and turns it into a Plan; previews it; exports it."""
