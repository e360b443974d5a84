"""tJava, tJavaRow, tJavaFlex, tPython and tPythonRow; running variables and sequences."""

from decimal import Decimal
from itertools import accumulate

import pytest

from talend_nb import JobError
from talend_nb.runtime.steps.statements import Statement
from tests.support import TINY, errors, job, python, read, rows, write

VALUES = [5, 3, 8, 1, 9, 2, 7, 4, 6, 10, 12, 11]
SOURCE = """
        job(expressions="java")
        context:
            total = 0
            last = "none"
            secret: password = "hunter2"
        row1 = tFileInputDelimited(path="in.csv"):
            n: int not null
            s: varchar
"""


@pytest.fixture(autouse=True)
def numbers():
    write("in.csv", "n,s\n" + "".join(f"{n},{'ab'[n % 2]}\n" for n in VALUES))


def column(text, ref, index=-1):
    found = [row[index] for row in rows(job(SOURCE + text), ref)]
    assert found == [row[index] for row in rows(job(SOURCE + text, settings=TINY), ref)]
    return found


def printed(text, capsys):
    job(text, settings=TINY).run()
    return capsys.readouterr().out


def test_tjava_prints_and_keeps_state(capsys):
    text = """
        context:
            limit = 3
        a = tJava():
            int doubled = context.limit * 2;  // a comment
            boolean big = doubled > 5;
            context.limit += 1;
            globalMap.put("rate", 1.5e7);
            System.out.println(contextStr + " " + doubled + " " + globalMap.get("rate") + globalMap.get("none"));
        b = tJava():
            System.out.printf("%03d %s%n", context.limit, (Double) globalMap.get("rate") / 2);
        c = tJava():
            System.out.println("not this");
        RunIf a -> b when big
        RunIf a -> c when not a.big
    """
    assert printed(text, capsys) == "Default 6 1.5E7null\n004 7500000.0\n"


def test_global_map_finds_the_keys_of_components(capsys):
    text = """
        each = tFlowToIterate(few.filter as row2)
        few = tFilterRow(row1):
            where row1.n > 10
        say = tJava():
            System.out.println(((Integer) globalMap.get("row2.n") + 1) + (String) globalMap.get("row2.s"));
        end = tJava():
            System.out.println(globalMap.get("row1_NB_LINE"));
        Iterate each -> say
        RunIf row1 -> end when ((Integer) globalMap.get("row1_NB_LINE")) > 0
    """
    assert sorted(printed(SOURCE + text, capsys).split()) == ["12", "12b", "13a"]


def test_what_was_printed_before_a_failure_shows(capsys):
    text = """
        a = tJava():
            for (int i = 2; i >= 0; i--) System.out.println(6 / i);
            System.out.println("never");
    """
    with pytest.raises(JobError, match=r"line 2: .* ArithmeticException: division by zero"):
        job(text).run()
    assert capsys.readouterr().out == "3\n6\n"


def test_a_loop_without_end_is_stopped(monkeypatch):
    monkeypatch.setattr("talend_nb.expressions.java.statements.MOST_ROUNDS", 50)
    with pytest.raises(JobError, match="has not ended after 50 rounds"):
        job("a = tJava():\n    int i = 0;\n    while (i >= 0) { i++; }").run()


def test_a_pure_tjavarow_fuses():
    text = """
        r = tJavaRow(row1):
            if (input_row.n > 8) continue;
            output_row.s = input_row.s.toUpperCase();
            output_row.half = input_row.n / 2;
    """
    assert rows(SOURCE + text, "r") == [(n, "AB"[n % 2], n // 2) for n in VALUES if n <= 8]
    made = job(SOURCE + text + '    o = tFileOutputDelimited(r, path="o.csv")')
    assert sum(type(step) is Statement for step in made.compile(made.environment()).plan.subjobs[0].steps) == 1


def test_tjavarow_with_a_schema():
    text = """
        schema out:
            n: bigint
            zero: int not null
            price: decimal(6,2)
        r = tJavaRow(row1, schema=out, propagate=PROPAGATE):
            row2.price = new BigDecimal(row1.n).divide(new BigDecimal(8));
    """
    assert rows(SOURCE + text.replace("PROPAGATE", "true"), "r")[0] == (5, 0, Decimal("0.63"))
    assert rows(SOURCE + text.replace("PROPAGATE", "false"), "r")[0] == (None, 0, Decimal("0.63"))
    assert 'Did you mean "price"' in errors(SOURCE + text.replace("PROPAGATE", "true").replace(".price", ".prize"))


def test_state_is_as_if_row_by_row():
    text = """
        early = tMap(row1):
            output out:
                row1.*
                before = context.total
        odd = tFilterRow(early.out):
            where early.n % 2 == 1
        r = tJavaRow(odd.filter):
            context.total += input_row.n;
            if (input_row.n > 6) globalMap.put("big", input_row.n);
        late = tMap(r):
            output out:
                result = r.before + " " + context.total + " " + globalMap.get("big")
    """
    expected, total, big = [], 0, "null"
    for n in (n for n in VALUES if n % 2):
        big = n if n > 6 else big
        expected.append(f"{total} {total + n} {big}")
        total += n
    assert column(text, "late.out") == expected


def test_rows_print_in_order_and_leave_the_last_state(capsys):
    text = """
        r = tJavaRow(row1):
            if (input_row.n < 4) { context.last = "n" + input_row.n; System.out.println(input_row.n); }
            Integer seen = (Integer) globalMap.get("seen");
            globalMap.put("seen", seen == null ? 1 : seen + 1);
        end = tJava():
            System.out.println(context.last + " " + globalMap.get("seen"));
        OnSubjobOk r -> end
    """
    assert printed(SOURCE + text, capsys) == "3\n1\n2\nn2 12\n"


def test_state_that_branches_share_is_refused():
    text = """
        a = tJavaRow(row1):
            context.total++;
        b = tJavaRow(row1):
            context.total++;
    """
    assert "context.total changes from row to row in another branch" in errors(SOURCE + text)


def test_tjavaflex_keeps_its_variables(capsys):
    text = """
        f = tJavaFlex(row1):
            start:
                long sum = 0;
                BigDecimal money = BigDecimal.ZERO;
                StringBuilder all = new StringBuilder();
            main:
                sum += row1.n;
                money = money.add(new BigDecimal("0.10"));
                all.append(row1.s);
                row2.sum = sum;
            end:
                System.out.println(sum + " " + money + " " + all);
    """
    assert column(text, "f") == list(accumulate(VALUES))
    capsys.readouterr()
    assert printed(SOURCE + text, capsys) == f"78 1.20 {''.join('ab'[n % 2] for n in VALUES)}\n"


def test_tjavaflex_makes_rows():
    text = """
        f = tJavaFlex():
            start:
                String[] names = {"a", "b", "c"};
                for (int i = 0; i < names.length; i++) {
            main:
                row1.key = i;
                row1.name = names[i];
            end:
                }
    """
    assert rows(text, "f") == [(0, "a"), (1, "b"), (2, "c")]


@pytest.mark.parametrize(
    ("dialect", "step"),
    [("java", "row1.s.equals(Var.previous) ? Var.run + 1 : 1"), ("sql", "if(row1.s = Var.previous, Var.run + 1, 1)")],
)
def test_running_variables(dialect, step):
    text = f"""
        m = tMap(row1, expressions="{dialect}"):
            var:
                total: int not null = Var.total + row1.n
                run: int not null = {step}
                previous: varchar = row1.s
            output out:
                Var.total
                Var.run
    """
    assert column(text, "m.out", 0) == list(accumulate(VALUES))
    assert column(text, "m.out") == [1, 2, 1, 1, 2, 1, 1, 1, 2, 3, 4, 1]


def test_a_failed_row_leaves_a_running_variable_as_it_was():
    text = """
        m = tMap(row1):
            var:
                total: int not null = Var.total + 60 / (row1.n - 8)
            output out:
                Var.total
            output bad(catch="error"):
                row1.n
    """
    assert column(text, "m.out") == list(accumulate(int(60 / (n - 8)) for n in VALUES if n != 8))


def test_sequences_follow_the_rows():
    text = """
        m = tMap(row1):
            output odd:
                where row1.n % 2 == 1
                shared = Numeric.sequence("s", 1, 1)
            output out:
                own = Numeric.sequence("t", 10, -5)
                by_key = Numeric.sequence(row1.s, 1, 1)
                shared = Numeric.sequence("s", 1, 1)
    """
    assert column(text, "m.out", 0) == list(range(10, -50, -5))
    assert column(text, "m.out", 1) == [sum(m % 2 == n % 2 for m in VALUES[: i + 1]) for i, n in enumerate(VALUES)]
    assert column(text, "m.out") == list(accumulate(1 + n % 2 for n in VALUES))


def test_a_sequence_goes_on_from_tjava():
    text = """
        a = tJava():
            Numeric.resetSequence("s", 100);
        m = tMap(row1, expressions="sql"):
            output out:
                id = CASE WHEN n > 9 THEN Numeric.sequence('s', 1, 1) END
        OnSubjobOk a -> m
    """
    assert column(text, "m.out") == [None] * 9 + [101, 102, 103]


def test_a_password_stays_out_of_rows_and_output(capsys):
    assert "password" in errors(SOURCE + '        a = tJava():\n            globalMap.put("x", context.secret);')
    text = SOURCE + "        a = tJava():\n            System.out.println(context.secret);"
    assert printed(text, capsys) == "********\n"


def test_the_script_needs_no_parser():
    text = """
        r = tJavaRow(row1):
            context.total += input_row.n;
            output_row.s = String.format("%e", context.total * 1.0).replaceAll("(?<=\\\\d)0+e", "e");
        o = tFileOutputDelimited(r, path="o.csv")
        end = tJava():
            System.out.println(context.total);
        OnSubjobOk r -> end
    """
    job(SOURCE.replace(' = "hunter2"', "") + text).export("x.pyz")
    result = python("-X", "importtime", "x.pyz")
    assert result.stdout == "78\n"
    assert not any(name in result.stderr for name in ("sqlglot", "tree_sitter", "pandas"))
    assert read("o.csv").endswith("11,7.8e+01\n")


def test_tpython(capsys):
    text = """
        p = tPython():
            context.total = globalMap["row1_NB_LINE"] * 2
            globalMap["many"] = context.total > 5
            print(job.context, context.total)
        q = tJava():
            System.out.println(context.total);
        OnSubjobOk row1 -> p
        RunIf p -> q when (Boolean) globalMap.get("many")
    """
    assert printed(SOURCE + text, capsys) == "Default 24\n24\n"


def test_python_mistakes_name_their_line():
    assert "line 3: this is not Python" in errors("p = tPython():\n    x = 1\n    if x\n        pass")
    with pytest.raises(JobError, match="line 3: ZeroDivisionError"):
        job("p = tPython():\n    x = 0\n    1 / x").run()


PYTHON_ROWS = """
        p = tPythonRow(row1, columns=["rank: int"], whole=true):
            df["rank"] = df["n"].rank()
            df = df[df["n"] > 9]
        o = tFileOutputDelimited(p, path="o.csv")
"""


def test_tpythonrow():
    job(SOURCE + PYTHON_ROWS, settings=TINY).run()
    assert read("o.csv") == "n,s,rank\n10,a,10\n12,a,12\n11,b,11\n"
    with pytest.raises(JobError, match="needs a run"):
        job(SOURCE + PYTHON_ROWS).preview("p")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [(".rank()", " / 4", "does not fit int"), ('["rank: int"]', "[]", '"rank" of df is not declared')],
)
def test_tpythonrow_loses_nothing(old, new, message):
    with pytest.raises(JobError, match=message):
        job(SOURCE + PYTHON_ROWS.replace(old, new)).run()


def test_state_sequences_and_lookups_together():
    write("l.csv", "s,k\na,1\nb,100\nb,200\n")
    text = """
        l = tFileInputDelimited(path="l.csv")
        m = tMap(row1):
            where row1.n != 9
            lookup l(match="MATCH", join="inner"):
                s = row1.s
            var:
                id = Numeric.sequence("s", 1, 1)
                total: bigint not null = Var.total + l.k
            output out:
                where row1.n > 1
                text = Var.id + ":" + Var.total + ":" + Numeric.sequence("s", 1, 1)
    """
    for match, odd in (("first", [100]), ("all", [100, 200])):
        expected, drawn, total = [], 0, 0
        joined = [(n, k) for n in VALUES if n != 9 for k in (odd if n % 2 else [1])]
        for n, k in joined:
            drawn, total = drawn + 1 + (n > 1), total + k
            expected += [f"{drawn - 1}:{total}:{drawn}"] * (n > 1)
        assert column(text.replace("MATCH", match), "m.out") == expected


def test_state_is_shared_with_tsetglobalvar():
    text = """
        r = tJavaRow(row1):
            output_row.seen = (Integer) globalMap.getOrDefault("x", 0);
            globalMap.put("x", output_row.seen + 1);
        g = tSetGlobalVar(r):
            x = (Integer) globalMap.get("x") * 2
    """
    assert column(text, "g") == [2 ** (n + 1) - 2 for n in range(len(VALUES))]


def test_no_rows_change_nothing(capsys):
    write("in.csv", "n,s\n")
    text = """
        r = tJavaRow(row1):
            int id = Numeric.sequence("s", 1, 1);
            context.total += id;
            for (int i = 0; i < input_row.n; i++) System.out.print(i);
        end = tJava():
            System.out.println(context.total);
        OnSubjobOk r -> end
    """
    assert printed(SOURCE + text, capsys) == "0\n"


def test_later_rows_see_the_final_state_after_a_sort():
    text = """
        r = tJavaRow(row1):
            context.total += input_row.n;
        sorted = tSortRow(r):
            by r.n
        m = tMap(sorted):
            output out:
                total = context.total
    """
    assert column(text, "m.out") == [sum(VALUES)] * len(VALUES)


def test_actions_and_join_conditions_see_each_rows_state():
    text = """
        r = tJavaRow(row1):
            context.total += input_row.n;
    """
    warned = job(SOURCE + text + '    w = tWarn(r, message="${context.total}")').run()
    assert [int(message.text) for message in warned.messages if message.origin == "w"] == list(accumulate(VALUES))
    joined = """
        m = tMap(r):
            lookup row1(match="first"):
                on row1.n == context.total
            output out:
                row1.n
    """
    assert column(text + joined, "m.out") == [5, 8] + [0] * 10


def test_a_slip_for_context_is_no_output_row():
    assert 'Did you mean "context"' in errors(SOURCE + "        r = tJavaRow(row1):\n            contxt.total = 1;")


def test_a_tmap_variable_can_set_state():
    text = """
        m = tMap(row1):
            var:
                sum = row1.n > 8 ? context.total = 0 : (context.total += row1.n)
                previous: int = globalMap.put("n", row1.n)
            output out:
                Var.previous
                total = context.total
    """
    assert column(text, "m.out", 0) == [None, *VALUES[:-1]]
    assert column(text, "m.out") == list(accumulate(VALUES, lambda total, n: 0 if n > 8 else total + n))


def test_computed_keys_of_global_map(capsys):
    write("in.csv", "n,s\n1,a/b\n2,c\n")
    text = """
        keep = tJavaRow(row1):
            globalMap.put("name" + row1.n, row1.s);
        show = tJava():
            for (int i = 1; i < 4; i++) System.out.println(globalMap.get("name" + i));
            globalMap.put("" + globalMap.get("name1"), 1.5);
            System.out.print((Double) globalMap.get("a/b") * 2 + " ");
            System.out.println(globalMap.get("row1_" + "nb_line".toUpperCase()));
        OnSubjobOk row1 -> show
    """
    job(SOURCE + text).run()
    assert capsys.readouterr().out == "a/b\nc\nnull\n3.0 2\n"


@pytest.mark.parametrize(
    "code",
    [
        'x = tJava():\n            for (int i = 0; i < 2; i++) globalMap.put("k" + i, globalMap.get("k0"));',
        'x = tJavaRow(row1):\n            output_row.old = "" + globalMap.get("a"); globalMap.put(row1.s, 1);',
        'x = tJavaRow(row1):\n            output_row.old = "" + globalMap.get(row1.s); globalMap.put("a", 1);',
    ],
)
def test_a_computed_key_is_refused_where_it_could_read_a_stale_value(code):
    assert "a key is computed" in errors(f"{SOURCE}        {code}\n")


def test_tjava_writes_files_only_in_a_run(capsys):
    text = """
        job(expressions="java")
        x = tJava():
            BufferedWriter out = new BufferedWriter(new FileWriter("a.txt"));
            for (int i = 0; i < 2; i++) { out.write("é" + i); out.newLine(); }
            out.close();
            try {
                new PrintWriter(new FileWriter("a.txt", true)).println(1.5f);
                new FileWriter("none/b.txt").write("lost");
            } catch (IOException e) {
                System.out.println("no folder");
            }
        after = tFixedFlowInput():
            n = 1
        OnSubjobOk x -> after
    """
    write("a.txt", "old")
    job(text).preview("after")
    assert read("a.txt") == "old"
    job(text).run()
    assert (read("a.txt"), capsys.readouterr().out) == ("é0\né1\n1.5\n", "no folder\n")


def test_tjava_looks_at_files_and_changes_them(capsys):
    text = """
        job(expressions="java")
        x = tJava():
            File old = new File("old.txt");
            System.out.println(old.exists() + " " + old.length() + " " + new File("a/b").mkdirs());
            java.nio.file.Path path = java.nio.file.Paths.get("a", "b", "new.txt");
            String text = new String(Files.readAllBytes(old.toPath()), StandardCharsets.ISO_8859_1);
            Files.write(path, text.toUpperCase().getBytes(StandardCharsets.UTF_8));
            System.out.println(old.delete() + " " + new File("a").isDirectory());
            System.out.println(old.exists() + " " + Files.deleteIfExists(old.toPath()));
            System.out.println(new File("a").delete());
    """
    write("old.txt", "é")
    assert "separate statements" in errors(text)
    job(text.replace(' + " " + new File("a").isDirectory()', "")).run()
    assert (read("a/b/new.txt"), capsys.readouterr().out) == ("Ã©", "true 2 true\ntrue\nfalse false\nfalse\n")


def test_bytes_pass_through_columns_and_the_methods_of_commons():
    text = """
        job(expressions="java")
        a = tFixedFlowInput():
            raw = "abc".getBytes()
        b = tJavaRow(a):
            output_row.again = Base64.encodeBase64(input_row.raw);
            output_row.sum = org.apache.commons.codec.digest.DigestUtils.md5Hex(input_row.raw);
            output_row.text = StringUtils.leftPad(new String(input_row.raw), 6, "xy") + StringUtils.trimToNull(" ");
    """
    assert rows(text, "b") == [(b"abc", b"YWJj", "900150983cd24fb0d6963f7d28e17f72", "xyxabcnull")]


def test_a_routine_prints_where_it_is_reached(capsys):
    write("in.csv", "n\n1\n2\n3\n4\n")
    job("""
        job(expressions="java")
        routine Loud.twice(n: bigint) -> bigint:
            if (n != 3) System.out.println("got " + n);
            return n * 2;
        a = tFileInputDelimited(path="in.csv")
        m = tMap(a):
            output out:
                where a.n > 1
                a.n
                twice = Loud.twice(a.n)
        save = tFileOutputDelimited(m.out, path="out.csv")
        last = tJava():
            System.out.println("then " + Loud.twice(7L));
        OnSubjobOk a -> last
    """).run()
    assert capsys.readouterr().out == "got 2\ngot 4\ngot 7\nthen 14\n"
    assert read("out.csv") == "n,twice\n2,4\n3,6\n4,8\n"
