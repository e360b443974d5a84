"""Each kind of database, with a way to it that does not go through a job."""

import os
import sqlite3
from contextlib import closing

import duckdb
import psycopg
import pymysql
import pytest

from tests.runtime.databases.servers import PASSWORD, mariadb, postgres
from tests.support import job


@pytest.fixture(scope="session")
def postgres_port():
    with postgres() as server:
        yield server.port


@pytest.fixture(scope="session")
def mysql_port():
    with mariadb() as server:
        yield server.port


class Target:
    def __init__(self, kind, declaration, connect):
        self.kind, self.line, self.connect = kind, f"connection db = {declaration}\n", connect

    def sql(self, statement):
        with closing(self.connect()) as connection:
            cursor = connection.cursor()
            cursor.execute(statement)
            return [tuple(row) for row in cursor.fetchall()] if cursor.description else None

    def job(self, text, **choices):
        return job(self.line + job(text).text, **choices)


@pytest.fixture(params=["duckdb", "sqlite", "postgres", "mysql", "sqlalchemy"])
def db(request):
    kind = request.param
    if kind == "duckdb":
        return Target(kind, 'duckdb(path="t.duckdb")', lambda: duckdb.connect("t.duckdb"))
    if kind == "sqlite":
        return Target(kind, 'sqlite(path="t.db")', lambda: sqlite3.connect("t.db", isolation_level=None))
    return on_server(kind, request.getfixturevalue("mysql_port" if kind == "mysql" else "postgres_port"))


def on_server(kind, port):
    """A new database there."""
    name = f"test_{os.urandom(4).hex()}"
    login = {"host": "127.0.0.1", "port": port, "user": "etl", "password": PASSWORD, "autocommit": True}

    def connect(database=name):
        if kind == "mysql":
            return pymysql.connect(database=database, **login)
        return psycopg.connect(dbname=database or "postgres", **login)

    Target(kind, "", lambda: connect(None)).sql(f"CREATE DATABASE {name}")
    if kind == "sqlalchemy":
        return Target(kind, f'sqlalchemy(url="postgresql+psycopg://etl:{PASSWORD}@127.0.0.1:{port}/{name}")', connect)
    return Target(
        kind, f'{kind}(host="127.0.0.1", port={port}, database="{name}", user="etl", password="{PASSWORD}")', connect
    )
