"""Undo and redo, over whole texts."""

from dataclasses import dataclass

_DEPTH = 200


@dataclass(frozen=True)
class History:
    past: tuple[str, ...] = ()
    future: tuple[str, ...] = ()
    typing: bool = False
    """Whether the latest change was typed. A spell of typing is one step to undo."""

    def changed(self, old: str, new: str, typed: bool = False) -> "History":
        if old == new or (typed and (self.typing or old.rstrip() == new.rstrip())):
            return self
        return History((*self.past[-_DEPTH:], old), (), typed)

    def undo(self, text: str) -> tuple["History", str]:
        return (History(self.past[:-1], (*self.future, text)), self.past[-1]) if self.past else (self, text)

    def redo(self, text: str) -> tuple["History", str]:
        return (History((*self.past, text), self.future[:-1]), self.future[-1]) if self.future else (self, text)
