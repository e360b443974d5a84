"""The small files that the examples in the docs and in the components' help read."""

import duckdb
import xlsxwriter

from tests.support import write

ORDERS = """\
id,customer_id,ordered,amount,discount
1,10,25/03/2024,120.00,0.10
2,20,26/03/2024,15.50,0.00
3,99,27/03/2024,300.00,0.25
4,10,28/03/2024,80.25,0.00
"""
CUSTOMERS = "id,name,country\n10,Ada,uk\n20,Blaise,fr\n30,Carl,de\n"
BIG_ORDERS = """\
context:
    least: decimal(10,2) = 0
orders = tFileInputDelimited(path="orders.csv")
big = tFilterRow(orders):
    where amount >= context.least
result = tBufferOutput(big)
"""
OTHERS = {
    "orders.json": '{"orders": [{"id": 1, "address": {"city": "Paris"}}, {"id": 2, "address": null}]}',
    "orders.xml": '<orders day="2024-03-25"><order id="1"><address><city>Paris</city></address></order></orders>',
    "stock.txt": "1   Bolt    0.25\n2   Nut     0.10\n",
    "shop.properties": "# The shop\nurl=http://h/p?user=admin\nname : Caf\\u00e9\n",
    "people.ldif": "version: 1\n\ndn: cn=Ada,dc=example\ncn: Ada\nmail: a@example.org\nmail: b@example.org\n",
    "order.edi": "UNA:+,? 'UNB+UNOA:1+A+B+240325:1200+7'UNH+1+ORDERS:D:96A:UN'BGM+220+B10'DTM+137:20240325:102'"
    "LIN+1++40?+1:EN'QTY+21:5'QTY+59:1'PRI+AAA:1,50'LIN+2++402:EN'QTY+21:7'UNS+S'UNT+11+1'UNZ+1+7'",
}


def write_samples():
    write("big_orders.tjob", BIG_ORDERS)
    for folder in (".", "data"):
        write(f"{folder}/orders.csv", ORDERS)
        write(f"{folder}/customers.csv", CUSTOMERS)
    for name, content in OTHERS.items():
        write(name, content)
    with xlsxwriter.Workbook("orders.xlsx") as book:
        sheet = book.add_worksheet("Orders")
        for number, line in enumerate(ORDERS.splitlines()):
            sheet.write_row(number, 0, line.split(","))
    types = "{amount: 'decimal(10,2)', discount: 'decimal(3,2)'}"
    duckdb.connect().execute(f"COPY (FROM read_csv('orders.csv', types={types})) TO 'orders.parquet'")
