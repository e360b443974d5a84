"""The best known methods of StringUtils, from Apache Commons Lang. They take null."""

from talend_nb.expressions.library.table import Class

texts = Class("StringUtils", static=True)

texts.java("String EMPTY", '""', "Empty text")
texts.java("boolean isEmpty(String? s)", "s == null || s.isEmpty()", "Whether it is null or empty")
texts.java("boolean isNotEmpty(String? s)", "!isEmpty(s)", "Whether it is neither null nor empty")
texts.java("boolean isBlank(String? s)", "s == null || s.isBlank()", "Whether it is null or only white space")
texts.java("boolean isNotBlank(String? s)", "!isBlank(s)", "Whether it has more than white space")
texts.java("String defaultString(String? s)", 's == null ? "" : s', "With a stand-in for null")
texts.java("String? defaultString(String? s, String? other)", "s == null ? other : s")
texts.java(
    "String? defaultIfEmpty(String? s, String? other)", "isEmpty(s) ? other : s", "With a stand-in if it is empty"
)
texts.java(
    "String? defaultIfBlank(String? s, String? other)", "isBlank(s) ? other : s", "With a stand-in if it is blank"
)
texts.java("String? trim(String? s)", "s == null ? null : s.trim()", "Without white space at its ends")
texts.java("String trimToEmpty(String? s)", "defaultString(trim(s))", "Trimmed, and empty for null")
texts.java("String? trimToNull(String? s)", "defaultIfEmpty(trim(s), null)", "Trimmed, and null if it is then empty")
texts.java("String? upperCase(String? s)", "s == null ? null : s.toUpperCase()", "In capitals")
texts.java("String? lowerCase(String? s)", "s == null ? null : s.toLowerCase()", "In small letters")
texts.java("int length(String? s)", "s == null ? 0 : s.length()", "The number of characters")
texts.java("boolean equals(String? a, String? b)", "Objects.equals(a, b)", "Whether they are equal, or both null")
texts.java(
    "boolean contains(String? s, String? part)",
    "s != null && part != null && s.contains(part)",
    "Whether it holds a part",
)
for _side, _padded in (("left", "%s + s"), ("right", "s + %s")):
    _padding = '("" + pad).repeat(Math.max(0, size - s.length()))'
    texts.java(
        f"String? {_side}Pad(String? s, int size, char pad)",
        f"s == null ? null : {_padded % _padding}",
        "Padded to a size",
    )
    texts.java(f"String? {_side}Pad(String? s, int size)", f"{_side}Pad(s, size, ' ')")
    _padding = 'defaultIfEmpty(pad, " ").repeat(Math.max(0, size)).substring(0, Math.max(0, size - s.length()))'
    texts.java(f"String? {_side}Pad(String? s, int size, String? pad)", f"s == null ? null : {_padded % _padding}")
