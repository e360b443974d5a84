"""Messages, values, logs and other single steps."""

from __future__ import annotations

from talend_nb.components import registry
from talend_nb.importer.studio.draft import identifier
from talend_nb.importer.studio.java import literal_text, tidy
from talend_nb.importer.studio.part import Part, imports
from talend_nb.language.model.values import Code, Field, Name
from talend_nb.runtime.control.catchers import caught_columns


@imports("tPrejob", "tPostjob", "tChronometerStart", "tReplicate")
def without_settings(part: Part) -> None:
    part.write()


@imports("tWarn", "tDie")
def message(part: Part) -> None:
    """tDie's code is always the exit code. With EXIT_JVM any failure stops the job, and tPostjob still runs."""
    if part.flag("EXIT_JVM"):
        part.draft.stops_at_failure = True
    priority = {"1": "trace", "2": "debug", "3": "info", "4": "warning", "5": "error", "6": "fatal"}
    part.write(
        message=part.text("MESSAGE") or "", code=part.number("CODE"), priority=priority.get(part.raw("PRIORITY"))
    )


@imports("tAssert")
def assertion(part: Part) -> None:
    part.write(condition=Code(part.java("EXPRESSION") or "true"), description=part.text("DESCRIPTION"))


@imports("tSleep")
def sleep(part: Part) -> None:
    part.write(seconds=part.number("PAUSE"))


@imports("tChronometerStop")
def chronometer_stop(part: Part) -> None:
    """The duration is printed in our words."""
    part.ignore("SINCE_BEGINNING DISPLAY_COMPONENT_NAME DISPLAY_READABLE_DURATION")
    start = Name(identifier(part.raw("STARTER"))) if part.flag("SINCE_STARTER") else None
    part.write(start=start, caption=part.text("CAPTION"), show=part.flag("DISPLAY", True))


@imports("tSetGlobalVar")
def set_global(part: Part) -> None:
    """It becomes Java, in which a global can hold a value of any type."""
    pairs = ([tidy(row.get(cell, "")) for cell in ("KEY", "VALUE")] for row in part.rows("VARIABLES"))
    code = "\n".join(part.expression(f"globalMap.put({key}, {value or 'null'})") + ";" for key, value in pairs)
    part.write(code, becomes="tJavaRow" if part.inputs else "tJava")


@imports("tContextLoad")
def context_load(part: Part) -> None:
    """A key that is no context variable is passed over."""
    part.ignore("PRINT_OPERATIONS DISABLE_WARNINGS DISABLE_INFO")
    dies = part.flag("DIEONERROR") & (not part.flag("DISABLE_ERROR"))
    if dies and part.raw("NOT_LOAD_OLD_VARIABLE") == "Error":
        part.refuse("NOT_LOAD_OLD_VARIABLE")
    unknown = "fail" if dies and part.raw("LOAD_NEW_VARIABLE") == "Error" else "ignore"
    part.write(on_unknown=unknown, on_error="skip")


@imports("tContextDump")
def context_dump(part: Part) -> None:
    """Passwords are always masked."""
    part.ignore("HIDE_PASSWORD")
    part.write()
    part.gives([Field("key", "varchar"), Field("value", "varchar")])


@imports("tSystem")
def system(part: Part) -> None:
    """A value that is filled into a command is always one argument, even if it has spaces."""
    part.ignore("USE_SINGLE_COMMAND")
    words = tuple(part.as_text(row.get("VALUE", "")) or "" for row in part.rows("ARRAY_COMMAND"))
    ways = {part.raw("OUTPUT"), part.raw("ERROROUTPUT")}
    if "NORMAL_OUTPUT" in ways or (part.outputs and not part.inputs):
        part.refuse("OUTPUT")
    settings = (
        (literal_text(row.get(cell, "")) for cell in ("PARAM_NAME", "PARAM_VALUE")) for row in part.rows("PARAMS")
    )
    environment = tuple(f"{name}={value}" if name and value is not None else None for name, value in settings)
    if None in environment:
        part.refuse("PARAMS")
    part.write(
        command=words if part.flag("USE_ARRAY_COMMAND") else part.text("COMMAND"),
        directory=part.text("DIRECTORY") if part.flag("ROOTDIR") else None,
        environment=tuple(filter(None, environment)),
        show=any("CONSOLE" in way for way in ways),
        on_error="ignore",
    )


@imports("tLogCatcher", "tAssertCatcher", "tStatCatcher", "tFlowMeterCatcher")
def catcher(part: Part) -> None:
    """Its subjob runs between the passes of others, on all that has happened since. Failures are in our words."""
    part.ignore("CATCH_TACTIONFAILURE")
    kinds = {
        "tLogCatcher": ("JAVA_EXCEPTION", "TDIE", "TWARN"),
        "tAssertCatcher": ("JAVA_EXCEPTION", "TDIE", "TASSERT"),
    }
    options = {f"catch_{kind.lower()}": part.flag(f"CATCH_{kind}", True) for kind in kinds.get(part.node.type, ())}
    if part.node.type == "tStatCatcher":
        options["components"] = any(node.text("TSTATCATCHER_STATS") == "true" for node in part.draft.nodes.values())
    part.write(**options)  # type: ignore[arg-type]
    columns = caught_columns(vars(registry.find(part.node.type))["table"])
    part.gives([Field(column.name, column.type, column.pattern) for column in columns])


@imports("tFlowMeter")
def flow_meter(part: Part) -> None:
    if part.raw("ABSOLUTE") not in ("", "Absolute") or part.rows("THRESHLODS"):
        part.refuse("ABSOLUTE")
    part.write(label=part.input.link if part.flag("USEROWLABEL", True) else part.literal("METTERLABEL"))
