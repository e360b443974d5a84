from datetime import date
from decimal import Decimal

import pytest
from lxml import etree

from talend_nb import JobError
from tests.runtime.services.support import example, failure
from tests.support import errors, job, read, rows, write

WSDL = """<definitions xmlns="http://schemas.xmlsoap.org/wsdl/" xmlns:s="http://schemas.xmlsoap.org/wsdl/soap/"
 xmlns:x="http://www.w3.org/2001/XMLSchema" xmlns:t="urn:shop" targetNamespace="urn:shop">
<types><x:schema targetNamespace="urn:shop" elementFormDefault="qualified">
 <x:element name="ListOrders"><x:complexType><x:sequence><x:element name="city" type="x:string"/>
 </x:sequence></x:complexType></x:element>
 <x:element name="Orders"><x:complexType><x:sequence>
  <x:element name="order" minOccurs="0" maxOccurs="unbounded"><x:complexType><x:sequence>
   <x:element name="amount" type="x:decimal"/><x:element name="day" type="x:date" minOccurs="0"/>
  </x:sequence><x:attribute name="id" type="x:int"/></x:complexType></x:element>
 </x:sequence></x:complexType></x:element>
</x:schema></types>
<message name="in"><part name="p" element="t:ListOrders"/></message>
<message name="out"><part name="p" element="t:Orders"/></message>
<portType name="P"><operation name="ListOrders"><input message="t:in"/><output message="t:out"/></operation></portType>
<binding name="B" type="t:P"><s:binding style="document" transport="http://schemas.xmlsoap.org/soap/http"/>
 <operation name="ListOrders"><s:operation soapAction="list"/>
 <input><s:body use="literal"/></input><output><s:body use="literal"/></output></operation></binding>
<service name="S"><port name="P" binding="t:B"><s:address location="{}/call"/></port></service></definitions>"""
ENVELOPE = '<e:Envelope xmlns:e="http://schemas.xmlsoap.org/soap/envelope/"><e:Body>{}</e:Body></e:Envelope>'
ORDERS = """<Orders xmlns="urn:shop"><order id="1"><amount>1.10</amount><day>2024-02-29</day></order>
<order id="2"><amount>2</amount></order></Orders>"""


@pytest.fixture
def shop(web):
    web.routes |= {"/soap": WSDL.format(web.url), "/call": ENVELOPE.format(ORDERS)}
    return web


def test_the_example(shop):
    assert example("tSOAP").run(params={"shop": shop.url}).counts["orders"] == 2


@pytest.mark.parametrize("local", [False, True])
def test_the_columns_come_from_the_wsdl_and_only_a_run_calls(shop, local):
    wsdl = write("shop.wsdl", shop.routes["/soap"]) if local else f"{shop.url}/soap"
    text = f"""
        s = tSOAP(wsdl="{wsdl}", operation="ListOrders", arguments=["city=<a>&b"])
        save = tFileOutputParquet(s, path="out.parquet")
    """
    with pytest.raises(JobError, match="needs a run"):
        rows(text, "s")
    assert all(request.method == "GET" for request in shop.seen)
    job(text).run()
    assert etree.fromstring(shop.seen[-1].body).findtext(".//{urn:shop}city") == "<a>&b"
    expected = [(1, Decimal("1.1"), date(2024, 2, 29)), (2, Decimal(2), None)]
    assert rows('p = tFileInputParquet(path="out.parquet")', "p") == expected


def test_a_fault_leaves_by_the_error_port(shop):
    shop.routes["/call"] = (500, ENVELOPE.format("<e:Fault><faultstring>no such city</faultstring></e:Fault>"), {})
    job(f"""
        towns = tFixedFlowInput():
            town = 'Oz'
        s = tSOAP(towns, wsdl="{shop.url}/soap", operation="ListOrders", arguments=["city=${{towns.town}}"])
        save = tFileOutputDelimited(s.error, path="bad.csv", separator=",")
    """).run()
    assert "Oz,500,the service answered with a fault: no such city" in read("bad.csv")


def test_mistakes_are_explained(shop, other_web):
    start = f's = tSOAP(wsdl="{shop.url}/soap", '
    assert 'Did you mean "ListOrders"' in errors(start + 'operation="ListOrder")')
    assert "It takes: city" in failure(start + 'operation="ListOrders", arguments=["town=x"])')
    shop.routes["/soap"] = WSDL.format(other_web.url)
    assert "another server" in failure(start + 'operation="ListOrders", arguments=["city=x"], token="t0k")')
    assert other_web.seen == []
