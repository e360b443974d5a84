"""The small files that the examples in the docs and in the components' help read."""

import duckdb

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


def write_samples():
    write("big_orders.tjob", BIG_ORDERS)
    for folder in (".", "data"):
        write(f"{folder}/orders.csv", ORDERS)
        write(f"{folder}/customers.csv", CUSTOMERS)
    types = "{amount: 'decimal(10,2)', discount: 'decimal(3,2)'}"
    duckdb.connect().execute(f"COPY (FROM read_csv('orders.csv', types={types})) TO 'orders.parquet'")
