"""The names of Java statements, which can also print, set the job's state and fill an output row."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from difflib import get_close_matches

from talend_nb.errors import DefinitionError
from talend_nb.expressions import trees
from talend_nb.expressions.java import conversions, decimals
from talend_nb.expressions.java.conversions import assigned, cast, joined
from talend_nb.expressions.java.names import FALSE, PRINTED, TRUE, JavaNames, PrintingNames, global_key
from talend_nb.expressions.java.syntax import Syntax, name_of, unescaped
from talend_nb.expressions.java.terms import BOXES, VOID, Term, blank, constant, from_value, java_type, term
from talend_nb.expressions.java.work import Work, fixed
from talend_nb.expressions.library import files
from talend_nb.expressions.library.calls import changes, evaluate
from talend_nb.expressions.scope import Scope, Value, find_name
from talend_nb.expressions.trees import Tree
from talend_nb.runtime.java.objects import EVERY_GLOBAL
from talend_nb.runtime.steps.stateful import FILES, LOG_LEVELS, PUTS
from talend_nb.runtime.types.schema import Column, decimal_digits, sql_type

STATE, WRITTEN, INPUT, OUTPUT = "state ", "written ", "input ", "output "
"""How the entries of `values` that are no local variables start."""
_CHANGES = {
    "File.delete": (("File",), "remove"),
    "File.mkdir": (("File",), "make_one"),
    "File.mkdirs": (("File",), "make"),
    "Files.delete": (("Path",), "remove"),
    "Files.deleteIfExists": (("Path",), "remove"),
    "Files.createDirectories": (("Path",), "make"),
    "Files.write": (("Path", "byte[]"), "bytes"),
}
"""The methods that change a file: their arguments, and the order to give."""


def written_keys(code: Syntax, scope: Scope) -> set[str]:
    """The keys of the job's state that the code may set."""
    targets = [node["left"] for node in code.find("assignment_expression")]
    targets += [node.children[0] for node in code.find("update_expression")]
    names = [match[1] for node in targets if (match := re.fullmatch(r"context\s*\.\s*(\w+)", node.text))]
    keys = {
        scope.key(owner, node.text)
        for node in targets
        if (owner := scope.declarer(node.text)) and not scope.locals[owner][node.text].is_helper
    }
    for call in code.find("method_invocation"):
        this, arguments = call["object"].text if call.get("object") else "", call["arguments"].children
        if (owner := scope.declarer(this)) and changes(scope.locals[owner][this].type, call["name"].text):
            keys.add(scope.key(owner, this))
        if arguments and arguments[0].kind == "string_literal":
            if (this, call["name"].text) in (("globalMap", "put"), ("globalMap", "remove")):
                keys.add(global_key(scope, unescaped(arguments[0])))
            names += [unescaped(arguments[0])] * (this == "context" and not call["name"].text.startswith("get"))
        elif arguments and this == "globalMap" and call["name"].text in ("put", "remove"):
            keys.add(EVERY_GLOBAL)
    return keys | {f"context.{find_name(name, scope.state['context'])}" for name in names}


class Program(PrintingNames):
    """`declare` is told the column that SQL sees for each global that is put."""

    def __init__(self, work: Work, declare: Callable[[Column], object], outputs: dict[str, Column] | None = None):
        super().__init__(work)
        self.outputs = outputs
        """The output row's columns, if there is one. Unless it is `closed`, assignments add to them."""
        self.closed = False
        self.propagates = True
        self._declare = declare
        self._readers: dict[str, Callable[[], Term]] = {}

    def is_value(self, name: str) -> bool:
        return super().is_value(name) or self.work.scope.declarer(name) is not None

    def before(self, name: str, like: Term) -> Term | None:
        if name.startswith(WRITTEN):
            return FALSE
        if name.startswith(PRINTED):
            return constant("")
        return self._readers[name]() if name in self._readers else None

    def _input(self, name: str) -> Value | None:
        table = next(iter(self.work.scope.tables.values()), {})
        return table[found] if (found := find_name(name, table)) else None

    def _is_output(self, owner: str) -> bool:
        """Any name will do for the output link, except what looks like a slip for another."""
        slip = get_close_matches(owner, ("context", "input_row"), cutoff=0.85)
        return self.outputs is not None and not slip and not self.work.scope.knows(owner)

    def _entry(self, owner: Syntax, field: Syntax) -> str:
        """The entry of `values` for `owner.field`. Its reader is then known."""
        scope, name = self.work.scope, name_of(field)
        if self.outputs is not None and self._is_output(owner.text):
            name = find_name(name, self.outputs) or name
            if self.closed and name not in self.outputs:
                Scope(scope.binder, tables={owner.text: dict.fromkeys(self.outputs, Value(VOID.tree, "null"))}).member(
                    owner.text, name, owner.span, field.span
                )
            self._readers.setdefault(OUTPUT + name, lambda: self._unassigned(name))
            return OUTPUT + name
        known = next(iter(scope.tables)) if owner.text == "input_row" and scope.tables else owner.text
        if table := find_name(known, scope.tables):
            entry = INPUT + (find_name(name, scope.tables[table]) or name)
        else:
            entry = STATE + scope.key(known, find_name(name, scope.state.get(known, ())) or name)

        def read() -> Term:
            value = self.work.scope.member(known, name, owner.span, field.span)
            self.work.read[f"{owner.text}.{field.text}"] = value
            return from_value(value)

        self._readers[entry] = read
        return entry

    def _unassigned(self, name: str) -> Term:
        assert self.outputs is not None
        column, source = self.outputs[name], self._input(name)
        empty = from_value(Value(trees.cast(VOID.tree, column.type), column.type))
        type = java_type(column.type, column.nullable)
        if self.propagates and source and conversions.fits(from_value(source), type):
            return cast(self.work, from_value(source), type) if from_value(source).type != type else from_value(source)
        return blank(type) if type in BOXES else empty

    def member(self, owner: Syntax, field: Syntax) -> Term:
        entry = self._entry(owner, field)
        if entry.startswith(OUTPUT) and entry.removeprefix(OUTPUT) not in (self.outputs or ()):
            return super().member(owner, field)
        if entry in self.values and entry.startswith(STATE + "context.") and self._is_secret(entry):
            self._readers[entry]()
        return self.values.get(entry) or self._readers[entry]()

    def _is_secret(self, entry: str) -> bool:
        column = self.work.scope.state["context"].get(entry.removeprefix(STATE + "context."))
        return column is not None and column.type == "password"

    def bare(self, node: Syntax) -> Term:
        owner = None if node.text in self.values else self.work.scope.declarer(node.text)
        entry = owner and STATE + self.work.scope.key(owner, node.text)
        return self.values[entry] if entry in self.values else super().bare(node)

    def assign(self, target: Syntax, value: Term) -> Term:
        work = self.work
        if target.text in self.values:
            self.require_no_secret()
            return super().assign(target, value)
        if owner := work.scope.declarer(target.text):
            self.require_no_secret()
            entry, declared = STATE + work.scope.key(owner, target.text), work.scope.locals[owner][target.text]
            if declared.is_helper:
                raise DefinitionError(f"{target.text} can be changed only where it is declared", target.span)
            self._readers[entry] = lambda: self.local(owner, target.text)
            return self._write(entry, stored(work, assigned(work, value, declared.type)))
        if target.kind != "field_access" or target["object"].kind != "identifier":
            self.bare(target) if target.kind == "identifier" else None
            raise DefinitionError("this cannot be assigned to", target.span)
        entry = self._entry(target["object"], target["field"])
        if entry.startswith(OUTPUT):
            return self._fill(entry, value)
        if entry.startswith(INPUT):
            return self.set(entry, assigned(work, value, self._readers[entry]().type))
        if not entry.startswith(STATE + "context."):
            self._readers[entry]()
            raise DefinitionError("this cannot be assigned to", target.span, "Keep a value with globalMap.put.")
        return self._set_variable(target["field"], name_of(target["field"]), value)

    def _fill(self, entry: str, value: Term) -> Term:
        assert self.outputs is not None
        name = entry.removeprefix(OUTPUT)
        column = self.outputs.get(name)
        retyped = column and not self.closed and not conversions.fits(value, java_type(column.type, column.nullable))
        if column is None or (retyped and self.work.when is None):
            type = {"null": "String", "Object": "String"}.get(value.type, value.type)
            value = conversions.printed(self.work, value) if value.type == "Object" else value
            sql = "varchar" if type == "String" else value.column_type
            column = self.outputs[name] = Column(name, sql)
            self.values.pop(entry, None)
        type = java_type(column.type, column.nullable)
        return self.set(entry, value if value.type == type else assigned(self.work, value, type))

    def _set_variable(self, place: Syntax, name: str, value: Term) -> Term:
        work, variables = self.work, self.work.scope.state["context"]
        if (found := find_name(name, variables)) is None:
            work.scope.member("context", name, place.span, place.span)
        column, entry = variables[found or name], f"{STATE}context.{found}"
        if column.type != "password":
            self.require_no_secret()
        self._readers[entry] = lambda: from_value(self.work.scope.member("context", name, place.span, place.span))
        type = java_type(column.type)
        if decimal_digits(column.type) and value.is_number:  # `rate = 0.2` is a decimal here, and a double to Java
            value = evaluate(work, 'x == null ? null : new BigDecimal("" + x)', x=value)
        value = assigned(work, value, type if value.type == "null" else java_type(column.type, value.type not in BOXES))
        if type == "BigDecimal":
            value = decimals.rounded_to(work, value, column.type)
        return self._write(entry, replace(value, type=type))

    def _write(self, entry: str, value: Term) -> Term:
        self.values[WRITTEN + entry.removeprefix(STATE)] = TRUE
        return self.set(entry, value)

    def require_no_secret(self) -> None:
        if self.work.has_secret:
            raise DefinitionError("a password can be given only to another password", hint="Use it in an option.")

    def any_global(self, key: Term) -> Term:
        self._require_settled(any(name.startswith(f"{STATE}global.") for name in self.values))
        return super().any_global(key)

    def _require_settled(self, pending: bool = False) -> None:
        """What is put is stored when its statement ends. Only for keys that are written out is it known sooner."""
        if pending or PRINTED + PUTS in self.values:
            hint = "Put and read in separate statements, outside any block or loop."
            raise DefinitionError("globalMap cannot be read after a put here, since a key is computed", hint=hint)

    def _order(self, channel: str, *parts: Term) -> Term:
        self.require_no_secret()
        listed = trees.call("json_array", *(trees.cast(part.tree, "varchar") for part in parts))
        return self.print(channel, self.work.sql("CAST($x AS varchar)", "String!", x=listed), "\n")

    def global_value(self, key: str) -> Term:
        self._require_settled()
        self._readers[STATE + key] = lambda: JavaNames.global_value(self, key)
        return self.values.get(STATE + key) or super().global_value(key)

    def service(self, owner: str, name: Syntax, arguments: Sequence[Term]) -> Term:
        work, method = self.work, name.text
        if owner == "log" and method in LOG_LEVELS and arguments:
            return self.print(method, arguments[0], "\n")
        if (owner, method, len(arguments)) in (("globalMap", "put", 2), ("globalMap", "remove", 1)):
            if arguments[0].constant is None:
                value = cast(work, arguments[1], "Object") if arguments[1:] else blank("Object")
                return self._order(PUTS, joined(work, [constant(""), arguments[0]]), value)
            return self._put(str(arguments[0].constant), arguments[1] if arguments[1:] else None)
        if owner == "context" and method in ("setProperty", "put") and len(arguments) == 2:
            return self._set_variable(name, fixed(arguments[0], "the name"), arguments[1])
        if owner == "context" and method == "synchronizeContext":
            return VOID
        return super().service(owner, name, arguments)

    def _put(self, name: str, value: Term | None) -> Term:
        self.require_no_secret()
        key = global_key(self.work.scope, name)
        if not key.startswith("global."):
            raise DefinitionError(f"{name} is set by its component", hint="Choose another key.")
        if value and value.type != "null" and not value.is_helper:
            self._declare(Column(name, value.column_type))
        self._readers[STATE + key] = lambda: JavaNames.global_value(self, key)
        in_variable = self.outputs is None and self.work.scope.binder.per_row  # elsewhere the old value is seldom used
        previous = self.global_value(key) if in_variable else VOID
        self._write(STATE + key, cast(self.work, value, "Object") if value else blank("Object"))
        return previous

    def stateful_call(self, name: str, arguments: Sequence[Term]) -> Term | None:
        if name.startswith("Writer.") and not self.work.scope.binder.per_row:
            return self._writer(name.removeprefix("Writer."), arguments)
        owner, _, method = name.partition(".")
        if owner in ("File", "Files") and method in files.LOOKS:
            self._require_written()
        if name in _CHANGES and not self.work.scope.binder.per_row:
            return self._change(name, arguments)
        counts = {"Numeric.sequence": 3, "Numeric.resetSequence": 2, "Numeric.removeSequence": 1}
        if self.work.scope.binder.per_row or counts.get(name) != len(arguments):
            return None
        key = f"sequence.{fixed(arguments[0], 'the name of a sequence in tJava')}"
        read = self._readers[STATE + key] = lambda: term(trees.state(key, "int"), "Integer")
        numbers = [assigned(self.work, one, "int") for one in arguments[1:]]
        value = numbers[0] if numbers else blank("Integer")
        if len(numbers) == 2:
            last = self.values.get(STATE + key) or read()
            value = evaluate(self.work, "last == null ? start : last + step", last=last, start=value, step=numbers[1])
        return self._write(STATE + key, cast(self.work, value, "Integer"))

    def _require_written(self) -> None:
        """A file is changed when its statement ends."""
        if PRINTED + FILES in self.values:
            hint = "Change it and look at it in separate statements, outside any block or loop."
            raise DefinitionError(
                "a file cannot be looked at here, since this statement may have changed it", hint=hint
            )

    def _writable(self, path: Term, exception: str) -> Term:
        path = self.work.hold(self.work.required(path))
        fine = files.asked(self.work, path, "can_write", "boolean")
        self.work.fail("$x IS NOT TRUE", f"{exception}: no file can be written at", path, x=fine)
        return path

    def _change(self, name: str, arguments: Sequence[Term]) -> Term | None:
        work, (types, order) = self.work, _CHANGES[name]
        if tuple(one.type for one in arguments) != types:
            return None
        if order == "bytes":
            path = self._writable(arguments[0], "IOException")
            self._order(FILES, path, constant(order), work.required(arguments[1]))
            return path
        self._require_written()
        path = work.hold(work.required(arguments[0]))
        fine = work.hold(files.asked(work, path, f"can_{order}", "boolean"))
        if name.startswith("Files."):
            needless = {"Files.deleteIfExists": "Files.notExists(x)", "Files.createDirectories": "Files.isDirectory(x)"}
            harmless = evaluate(work, needless.get(name, "false"), x=path)
            work.fail("NOT ($x OR $y)", f"IOException: {name} cannot be done with", path, x=fine, y=harmless)
        self.branch(fine, lambda: self._order(FILES, path, constant(order), constant("")))
        return path if name == "Files.createDirectories" else fine

    def _writer(self, method: str, arguments: Sequence[Term]) -> Term | None:
        """A writer is the name of its file. Any method but `new` has it for its first argument."""
        work, types = self.work, [one.primitive for one in arguments]
        if method == "new" and types in (["Writer"], ["Writer", "boolean"], ["Writer", "int"]):
            return arguments[0]
        if method == "new" and types[:1] in (["String"], ["File"]) and types[1:] in ([], ["boolean"]):
            path = self._writable(arguments[0], "FileNotFoundException")
            mode = evaluate(work, 'x ? "a" : "w"', x=arguments[1]) if arguments[1:] else constant("w")
            self._order(FILES, path, mode, constant(""))
            return replace(path, type="Writer", constant=None)
        if method in ("close", "flush") and len(arguments) == 1:
            return VOID
        ending = [constant("\n")] * (method in ("println", "newLine"))
        if method in ("print", "println", "newLine") or (method in ("write", "append") and types[1:] == ["String"]):
            text = joined(work, [constant(""), *arguments[1:2], *ending])
            return self._order(FILES, work.required(arguments[0]), constant("a"), text)
        return None


def stored(work: Work, value: Term) -> Term:
    """The value in the one SQL type that a variable of its Java type has."""
    if value.type == "BigDecimal":
        return replace(decimals.as_text(work, value), constant=None)
    return cast(work, value, "Date") if value.type == "Date" else value


def loaded(tree: Tree, like: Term) -> Term:
    """A stored variable, read again."""
    sql = sql_type(like.sql)
    return Term(trees.cast(tree, sql), like.type, like.sql, like.type not in BOXES, endless=like.endless)
