"""The monitoring console: one renderer, shown as a live widget or written as a page."""
