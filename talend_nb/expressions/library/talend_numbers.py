"""Numeric, Mathematical, Relational and DataOperation."""

from talend_nb.errors import DefinitionError
from talend_nb.expressions import trees
from talend_nb.expressions.java.terms import Term, term
from talend_nb.expressions.java.work import Work, fixed
from talend_nb.expressions.library.calls import evaluate
from talend_nb.expressions.library.table import Class

numeric = Class("Numeric", static=True)


@numeric("Integer sequence(String name, int start, int step)", "The next number of the named sequence, in input order")
def _sequence(work: Work, name: Term, start: Term, step: Term) -> Term:
    when = trees.all_of(work.scope.when, work.when, work.unthrown)
    return term(work.scope.binder.sequence(name.tree, start.tree, step.tree, when), "Integer", nullable=False)


@numeric("void removeSequence(String name)", "In tJava: makes the sequence start again")
@numeric("void resetSequence(String name, int value)", "In tJava: makes the sequence go on from this value")
def _reset(work: Work, *values: Term) -> Term:
    raise DefinitionError("a sequence can be reset only in tJava", hint="To count within groups, name it by the key.")


@numeric("Integer random(int least, int most)", "A random whole number, both ends included")
def _random(work: Work, least: Term, most: Term) -> Term:
    work.fail("$b < $a", "RuntimeException: Max value should be bigger than min value", a=least, b=most)
    return evaluate(work, "Integer.valueOf((int) (a + Math.floor(Math.random() * (b + 1.0 - a))))", a=least, b=most)


@numeric("BigDecimal convertString2BigDecimal(String format, String digits)", "With the point that `9V99` implies")
def _implied(work: Work, format: Term, text: Term) -> Term:
    places = fixed(format, "the format").partition("V")[2].count("9")
    return evaluate(work, f'new BigDecimal(s).divide(new BigDecimal("{10**places}"))', s=text)


numeric.java(
    "Float convertImpliedDecimalFormat(String format, String digits)",
    "(float) convertString2BigDecimal(format, digits).doubleValue()",
    "As convertString2BigDecimal, but a Float",
)

mathematical = Class("Mathematical", static=True)
for _name in ("abs", "acos", "asin", "atan", "cos", "cosh", "exp", "sin", "sinh", "sqrt", "tan", "tanh"):
    mathematical.java(f"double {_name.upper()}(double a)", f"Math.{_name}(a)", f"As Math.{_name}")
for _name, _sign in (("AND", "&"), ("OR", "|"), ("XOR", "^")):
    mathematical.java(f"int BIT{_name}(int a, int b)", f"a {_sign} b", f"The bitwise {_name.lower()}")
_A, _B = "Double.parseDouble(a)", "Double.parseDouble(b)"
for _signature, _java, _help in (
    ("int BITNOT(int a)", "~a", "With every bit turned"),
    ("double LN(double a)", "Math.log(a)", "The natural logarithm"),
    ("double NEG(double a)", "-a", "With the other sign"),
    ("int DIV(double a, double b)", "(int) (a / b)", "The whole part of the quotient"),
    ("int SDIV(int a, int b)", "a / b", "The whole part of the quotient"),
    ("double MOD(double a, double b)", "a % b", "The remainder"),
    ("double RND(double a)", "a * Math.random()", "A random number from 0 up to a"),
    ("int INT(String? text)", "Integer.parseInt(text)", "The whole number that the text spells"),
    ("double REAL(String a)", _A, "The number that the text spells"),
    ("int NUM(String text)", 'text.matches("[0-9]+") ? 1 : 0', "1 if it is all digits, else 0"),
    (
        "String FFIX(double a, int places)",
        '"" + Math.round(a * Math.pow(10, places)) / Math.pow(10, places)',
        "Rounded",
    ),
    ("String FFLT(double a)", "FFIX(a, 14)", "Rounded to 14 places"),
    ("double SADD(String a, String b)", f"{_A} + {_B}", "The sum of two texts"),
    ("String SSUB(String a, String b)", f'"" + ({_A} - {_B})', "The difference of two texts"),
    ("double SMUL(String a, String b)", f"{_A} * {_B}", "The product of two texts"),
    ("int SCMP(String a, String b)", f"{_A} == {_B} ? 0 : {_A} > {_B} ? 1 : -1", "-1, 0 or 1, comparing as numbers"),
):
    mathematical.java(_signature, _java, _help)

relational = Class("Relational", static=True)
relational.java("boolean ISNULL(any value)", "value == null", "Whether it is null")
relational.java("int isNull(any value)", "value == null ? 1 : 0", "1 if it is null, else 0")
relational.java("boolean NOT(boolean value)", "!value", "The opposite")

operation = Class("DataOperation", static=True)
operation.add("char CHAR(int digit)", "chr(if($digit BETWEEN 0 AND 9, $digit + 48, 0))", "The digit as a character")
operation.java("String DTX(int number)", "Integer.toHexString(number)", "In hexadecimal digits")
operation.java("int XTD(String? digits)", "Integer.parseInt(digits, 16)", "The number that hexadecimal digits spell")
operation.java("long FIX(double number)", "Math.round(number)", "The nearest whole number")
