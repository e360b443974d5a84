"""Bytes, and what jobs do with them: character sets, Base64 and digests. A byte[] is kept as text, in hex."""

from __future__ import annotations

from talend_nb.errors import DefinitionError
from talend_nb.expressions.java.terms import Term, constant, helper
from talend_nb.expressions.java.work import Work, fixed
from talend_nb.expressions.library.calls import evaluate
from talend_nb.expressions.library.table import Class

_CHARSETS = {"UTF_8": "UTF-8", "ISO_8859_1": "ISO-8859-1", "US_ASCII": "US-ASCII", "UTF_16LE": "UTF-16LE"}
_DIGESTS = {"MD5": "md5", "SHA": "sha1", "SHA1": "sha1", "SHA256": "sha256", "SHA384": "sha384", "SHA512": "sha512"}
_IN_SQL = ("md5", "sha1", "sha256")

Class("byte[]").add("int length", "CAST(length($this) // 2 AS int)", "The number of bytes; `bytes[0]` is the first")

charset, standard = Class("Charset"), Class("StandardCharsets", static=True)
for _field, _name in _CHARSETS.items():
    standard.add(f"Charset {_field}", lambda work, name=_name: helper("Charset", name), "A character set")
charset.add(
    "static Charset forName(String name)", lambda work, name: helper("Charset", fixed(name, "the name")), "By its name"
)
charset.java("static Charset defaultCharset()", "StandardCharsets.UTF_8", "UTF-8")
charset.add("String name()", lambda work, it: constant(it.constant), "Its name")

string = Class("String")
string.add("byte[] getBytes()", "lower(hex(encode($this)))", "Its bytes, in UTF-8 unless another set is given")
string.java("byte[] getBytes(Charset set)", "it.getBytes(set.name())")
string.java("String new(byte[] bytes)", 'new String(bytes, "UTF-8")', "The text that bytes spell")
string.java("String new(byte[] bytes, Charset set)", "new String(bytes, set.name())")


@string("byte[] getBytes(String set)")
def _encoded(work: Work, text: Term, set: Term) -> Term:
    if str(set.constant).upper() in ("UTF-8", "UTF8"):
        return evaluate(work, "text.getBytes()", text=text)
    return work.checked(work.python("text_encode", "byte[]", text, set), "UnsupportedEncodingException:", set)


@string("String new(byte[] bytes, String set)")
def _decoded(work: Work, data: Term, set: Term) -> Term:
    return work.checked(work.python("text_decode", "String", data, set), "UnsupportedEncodingException:", set)


base64, encoder, decoder = Class("Base64"), Class("Base64.Encoder"), Class("Base64.Decoder")
base64.add("static Base64.Encoder getEncoder()", lambda work: helper("Base64.Encoder", ""), "Java's own")
base64.add("static Base64.Decoder getDecoder()", lambda work: helper("Base64.Decoder", ""), "Java's own")
encoder.add("String encodeToString(byte[] bytes)", "base64(unhex($bytes))", "As Base64")
encoder.java("byte[] encode(byte[] bytes)", "it.encodeToString(bytes).getBytes()", "As Base64")
decoder.java("byte[] decode(byte[] text)", "it.decode(new String(text))", "What Base64 stands for")


@decoder("byte[] decode(String text)")
def _from_base64(work: Work, it: Term, text: Term) -> Term:
    return work.checked(work.python("text_base64", "byte[]", text), "IllegalArgumentException: not Base64:", text)


_COMMONS = "That of Commons Codec"
base64.add("Base64 new()", lambda work: helper("Base64", ""), _COMMONS)
for _signature, _result in (
    ("static byte[]? encodeBase64", "encode"), ("byte[]? encode", "encode"),
    ("String? encodeAsString", "encodeToString"),
    ("static String? encodeBase64String", "encodeToString"), ("String? encodeToString", "encodeToString"),
):  # fmt: skip
    base64.java(
        f"{_signature}(byte[]? bytes)", f"bytes == null ? null : Base64.getEncoder().{_result}(bytes)", _COMMONS
    )

Class("Hex").add("static String encodeHexString(byte[] bytes)", "$bytes", "Two small letters or digits for each byte")
converter = Class("DatatypeConverter", static=True)
converter.add("String printHexBinary(byte[] bytes)", "upper($bytes)", "Two capitals or digits for each byte")
converter.add("String printBase64Binary(byte[] bytes)", "base64(unhex($bytes))", "As Base64")

integer = Class("BigInteger")


@integer("BigInteger new(int sign, byte[] bytes)", "With the sign 1, only to be printed in hex")
def _magnitude(work: Work, sign: Term, data: Term) -> Term:
    if fixed(sign, "the sign") != 1:
        raise DefinitionError("only the sign 1 is supported")
    return work.sql("coalesce(nullif(ltrim($x, '0'), ''), '0')", "BigInteger!", x=data)


@integer("String toString(int radix)", "With the radix 16")
def _in_hex(work: Work, number: Term, radix: Term) -> Term:
    if fixed(radix, "the radix") != 16:
        raise DefinitionError("only the radix 16 is supported")
    return work.sql("$x", "String!", x=number)


digest = Class("MessageDigest")
"""Its value is the bytes that it has been given, and its algorithm."""


@digest("static MessageDigest getInstance(String algorithm)", "MD5, SHA-1, SHA-256, SHA-384 or SHA-512")
def _digest(work: Work, algorithm: Term) -> Term:
    if (name := str(fixed(algorithm, "the algorithm")).upper().replace("-", "")) not in _DIGESTS:
        raise DefinitionError(f'the algorithm "{algorithm.constant}" is not supported')
    return helper("MessageDigest", (_DIGESTS[name], constant("")))


@digest("void update(byte[] bytes)", "Gives it more bytes")
def _update(work: Work, it: Term, data: Term) -> Term:
    name, before = it.constant
    return helper("MessageDigest", (name, work.hold(work.sql("$a || $b", "byte[]!", a=before, b=data))))


@digest("void reset()", "Forgets its bytes")
def _reset(work: Work, it: Term) -> Term:
    return helper("MessageDigest", (it.constant[0], constant("")))


@digest("byte[] digest(byte[] bytes)")
@digest("byte[] digest()", "The digest of all its bytes, which it then forgets")
def _finish(work: Work, it: Term, data: Term | None = None) -> Term:
    name, given = (_update(work, it, data) if data else it).constant
    if name in _IN_SQL:
        return work.sql(f"{name}(unhex($x))", "byte[]!", x=given)
    return work.python("text_digest", "byte[]", given, name)


digests = Class("DigestUtils", static=True)
for _name in dict.fromkeys(_DIGESTS.values()):
    _text = f'Hex.encodeHexString(MessageDigest.getInstance("{_name}").digest(bytes))'
    digests.java(f"String {_name}Hex(byte[] bytes)", _text, "The digest, in hex")
    digests.java(f"String {_name}Hex(String text)", f"{_name}Hex(text.getBytes())")
