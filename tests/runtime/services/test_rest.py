import base64
import json
import sys
import threading
from decimal import Decimal
from pathlib import Path

import pytest

from talend_nb import JobError
from tests.runtime.services.support import example, failure, files_holding
from tests.support import TINY, job, python, read, rows, write


def ids(url, options=""):
    return f'r = tRESTClient(url="{url}"{options and ", "}{options}):\n    id: int\n'


def test_the_example(web):
    web.routes["/orders"] = {"orders": [{"id": 1, "address": {"city": "Orléans"}}]}
    assert rows(example("tRESTClient"), "orders", params={"api": web.url, "token": "t0k"}) == [(1, "Orléans")]
    assert web.seen[0].headers["Authorization"] == "Bearer t0k"


def test_an_answer_comes_whole_or_with_inferred_columns(web):
    web.routes["/"] = text = '{"a": [{"id": 1, "zip": "007", "n": 1.10}]}'
    assert rows(f'r = tRESTClient(url="{web.url}/")', "r") == [(200, text)]
    [(id, zip, n)] = rows(f'r = tRESTClient(url="{web.url}/", loop="$.a[*]")', "r")
    assert (id, zip, Decimal(str(n))) == (1, "007", Decimal("1.1"))


@pytest.mark.parametrize(
    "options", ["", 'next="$.url"', 'paging="cursor", next="$.at"', 'paging="page", first_page=0', 'paging="offset"']
)
def test_all_pages_are_read(web, options):
    def page(request):
        start = int(request.query.get("cursor", request.query.get("offset", 2 * int(request.query.get("page", 0)))))
        more = {"at": start + 2, "url": f"/?cursor={start + 2}"} if start < 3 else {}
        headers = {"Link": f'<{more["url"]}>; rel="next"'} if more and not options else {}
        return 200, {"items": [{"id": n} for n in range(5)[start : start + 2]], **more}, headers

    web.routes["/"] = page
    assert rows(ids(web.url, f'loop="$.items[*]", {options}'), "r") == [(n,) for n in range(5)]


def test_paging_that_never_ends_fails(web):
    web.routes["/"] = (200, [{"id": 1}], {"Link": '</>; rel="next"'})
    assert "circle" in failure(ids(web.url + "/"))
    assert "same as the one before" in failure(ids(web.url, 'paging="page"'))


def test_retry_after_is_honoured_and_a_post_is_not_repeated_blindly(web):
    replies = iter([(429, "", {"Retry-After": "1"}), (502, "", {}), [{"id": 1}]])
    web.routes["/"] = lambda request: next(replies)
    assert any("again in 1 s" in message.text for message in job(ids(web.url)).run().messages)
    web.routes["/"], web.seen[:] = (502, "down", {}), []
    assert "answered 502 Bad Gateway: down" in failure(ids(web.url, 'method="POST"'))
    assert len(web.seen) == 1


def test_a_timeout(web):
    over = threading.Event()
    web.routes["/"] = lambda request: over.wait(20) and []
    assert "did not answer within 0.1 seconds" in failure(ids(web.url, "timeout=0.1, retries=0"))
    over.set()


def test_each_row_has_its_answers_or_leaves_by_the_error_port(web):
    write("in.csv", "k\n" + "".join(f"k{n}\n" for n in range(20)) + "gone\nodd\n")
    web.routes |= {f"/k{n}": [{"id": n}, {"id": -n}] for n in range(20)} | {"/odd": [{"id": "x"}]}
    text = f"""
        keys = tFileInputDelimited(path="in.csv", header=1)
        r = tRESTClient(keys, url="{web.url}/${{keys.k}}"):
            id: int
        good = tFileOutputDelimited(r, path="good.csv")
        bad = tFileOutputDelimited(r.error, path="bad.csv")
    """
    assert rows(text, "r") == [(f"k{n}", sign * n) for n in range(20) for sign in (1, -1)]
    gone, odd = rows(text, "r.error")
    assert (gone[0], gone[1], gone[3]) == ("gone", 404, "no such thing")
    assert 'column "id"' in odd[2]
    job(text).run(settings=TINY)
    assert (len(read("good.csv").splitlines()), len(read("bad.csv").splitlines())) == (41, 3)


def test_values_stay_text_and_a_preview_never_posts(web):
    web.routes["*"] = "ok"
    value = 'a/../b?c=1&d#"é\\'
    text = f"""
        context:
            v: varchar
        r = tRESTClient(url="{web.url}/x/${{context.v}}", method="POST", query=["q=${{context.v}}"],
                        headers=["X-V: ${{context.v}}"], body='{{"a": "${{context.v}}", "b": ${{context.v}}}}')
    """
    with pytest.raises(JobError, match="needs a run"):
        rows(text, "r", params={"v": value})
    assert "line break" in failure(text, params={"v": "a\r\nX-Other: 1"})
    assert "cannot be part" in failure(text, params={"v": ".."})
    assert web.seen == []
    job(text).run(params={"v": value})
    [request] = web.seen
    assert request.path == "/x/a%2F..%2Fb%3Fc%3D1%26d%23%22%C3%A9%5C"
    assert (request.query, json.loads(request.body)) == ({"q": value}, {"a": value, "b": value})


@pytest.mark.parametrize("header", ["Location", "Link"])
def test_credentials_stay_with_their_server(web, other_web, header):
    away = other_web.url + "/"
    web.routes["/"] = (302, "", {header: away}) if header == "Location" else (200, [], {header: f"<{away}>; rel=next"})
    other_web.routes["/"] = [{"id": 2}]
    assert rows(ids(web.url, 'user="u", password="pw9", headers=["X-Key: k9"]'), "r") == [(2,)]
    assert web.seen[0].headers["Authorization"] == "Basic " + base64.b64encode(b"u:pw9").decode()
    assert not {"Authorization", "X-Key"} & set(other_web.seen[0].headers)


def test_secrets_reach_no_message_log_or_export(web, monkeypatch):
    web.routes["/"] = lambda request: (401, request.headers["Authorization"] + request.headers["X-Api-Key"], {})
    text = ids(web.url, 'token="hunter2", headers=["X-Api-Key: hunter3"], query=["key=hunter4"]')
    assert "hunter" not in failure(text)
    job(text).export("job.py")
    assert files_holding("hunter") == []
    for name, value in {"": "t", "_2": "X-Api-Key: k", "_3": "key=q"}.items():
        monkeypatch.setenv(f"TJOB_R_SECRET{name}", value)
    web.routes["/"] = [{"id": 1}]
    result = python("job.py")
    assert result.returncode == 0, result.stderr
    assert (web.seen[-1].headers["Authorization"], web.seen[-1].query) == ("Bearer t", {"key": "q"})


def test_a_missing_library_gets_its_install_command(web, monkeypatch):
    monkeypatch.setitem(sys.modules, "requests", None)
    assert 'pip install "talend_nb[http]"' in failure(ids(web.url))


def test_a_download_is_whole_or_changes_nothing(web):
    web.routes["/prices.csv"] = "a\n1\n"
    example("tFileFetch").run(params={"api": web.url})
    web.routes["/prices.csv"] = (200, "a\n", {"Content-Length": 99})
    with pytest.raises(JobError, match="failed"):
        example("tFileFetch").run(params={"api": web.url})
    assert [path.read_text() for path in Path("downloads").iterdir()] == ["a\n1\n"]


def test_a_key_in_the_url_is_neither_shown_nor_exported(web):
    text = ids(f"{web.url}/a?x=1&api_key=hunter2")
    assert "hunter" not in failure(text)
    job(text).export("job.py")
    assert files_holding("hunter") == []


def test_columns_that_are_looked_for_in_the_wrong_place_fail(web):
    web.routes["/"] = {"items": [{"id": 1}]}
    assert 'the answer has no "id"' in failure(ids(web.url))
    assert "has nothing at $.item[*]" in failure(ids(web.url, 'loop="$.item[*]"'))


def test_a_download_is_read_by_the_next_subjob(web):
    web.routes["/p.csv"] = "a\n1\n2\n"
    run = job(f"""
        get = tFileFetch(url="{web.url}/p.csv")
        prices = tFileInputDelimited(path="${{get.PATH}}")
        show = tLogRow(prices)
        OnSubjobOk get -> prices
    """).run()
    assert (run.counts["prices"], len(web.seen)) == (2, 1)


def test_certificates_are_verified(secure_web, tls):
    secure_web.routes["/"] = [{"id": 1}]
    assert "certificate verify failed" in failure(ids(secure_web.url))
    assert rows(ids(secure_web.url, tls.option), "r") == [(1,)]


@pytest.mark.parametrize(("url", "said"), [('"${a.u}/x"', "${u} has no value"), ("`a.u`", "the URL is null")])
def test_a_row_with_a_null_url_leaves_by_the_error_port(url, said):
    text = f"""
        a = tFixedFlowInput():
            u = CAST(NULL AS varchar)
        r = tRESTClient(a, url={url}, query=["a=1"])
    """
    assert rows(text, "r.error") == [(None, None, said, None)]
