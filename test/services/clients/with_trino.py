import os
import unittest
from datetime import date, datetime, time
from decimal import Decimal
from urllib.parse import urlparse
from uuid import uuid4
from zoneinfo import ZoneInfo

import sqlalchemy as sa
import trino
from trino.transaction import IsolationLevel

SERVER = urlparse(os.environ["SKEIN_URL"])


def connect(**options):
    return trino.dbapi.connect(host=SERVER.hostname, port=SERVER.port, user="test", **options)


def rows(connection, sql, parameters=None):
    return connection.cursor().execute(sql, parameters).fetchall()


class Dbapi(unittest.TestCase):
    def test_values_come_back(self):
        values = [
            True, 7, 2**62, 1.5, float("inf"), "it's", b"\x00\xff", None, Decimal("-1.50"), uuid4(), date(2024, 1, 2),
            time(1, 2, 3, 400), datetime(2024, 1, 2, 3, 4, 5, 6), datetime(2024, 1, 2, tzinfo=ZoneInfo("Europe/Oslo")),
            [1, None], {"a": 1}, (1, "a"),
        ]
        for legacy in (False, True):
            cursor = connect(legacy_prepared_statements=legacy).cursor()
            self.assertEqual(cursor.execute("SELECT " + ", ".join("?" * len(values)), values).fetchall(), [values])
            self.assertEqual((cursor.description[8].precision, cursor.description[8].scale), (3, 2))

    def test_session_and_errors(self):
        connection = connect()
        rows(connection, "USE tpch.tiny")
        self.assertEqual(len(rows(connection, "SELECT * FROM orders WHERE o_orderkey > ?", [0])), 15_000)
        self.assertEqual([column.type for column in connection.cursor().describe("SELECT r_name FROM region")], ["varchar(25)"])
        with self.assertRaises(trino.exceptions.TrinoUserError) as caught:
            rows(connection, "SELECT nope FROM region")
        self.assertEqual((caught.exception.error_name, caught.exception.error_location), ("COLUMN_NOT_FOUND", (1, 8)))

    def test_transactions(self):
        rows(connect(), "CREATE TABLE entries (a integer)")
        connection = connect(isolation_level=IsolationLevel.REPEATABLE_READ)
        rows(connection, "INSERT INTO entries VALUES 1")
        connection.rollback()
        cursor = connection.cursor()
        cursor.execute("INSERT INTO entries VALUES 2, 3").fetchall()
        self.assertEqual((cursor.rowcount, rows(connect(), "TABLE entries")), (2, []))
        connection.commit()
        self.assertEqual(rows(connect(), "TABLE entries ORDER BY 1"), [[2], [3]])

    def test_cancel(self):
        cursor = connect().cursor()
        cursor.execute("SELECT * FROM UNNEST(sequence(1, 10000)), UNNEST(sequence(1, 10000))").fetchone()
        cursor.cancel()
        state = "SELECT error_code FROM system.runtime.queries WHERE query_id = ? AND state = 'FAILED'"
        found = next(filter(None, (rows(connect(), state, [cursor.query_id]) for _ in range(200))))
        self.assertEqual(found, [["USER_CANCELED"]])


class SqlAlchemy(unittest.TestCase):
    def test_reflection(self):
        engine = sa.create_engine(f"trino://test@{SERVER.netloc}/warehouse/public")
        with engine.connect() as connection:
            for sql in (
                "CREATE SCHEMA IF NOT EXISTS shop",
                "CREATE TABLE shop.items (id bigint NOT NULL, price decimal(8,2), tags array(varchar)) COMMENT 'for sale'",
                "CREATE OR REPLACE VIEW shop.cheap SECURITY DEFINER AS SELECT id FROM shop.items",
            ):
                connection.execute(sa.text(sql))
            inspector = sa.inspect(connection)
            self.assertIn("tpch", engine.dialect.get_catalog_names(connection))
            self.assertIn("shop", inspector.get_schema_names())
            self.assertEqual((inspector.get_table_names("shop"), inspector.get_view_names("shop")), (["items"], ["cheap"]))
            self.assertEqual(inspector.get_view_definition("cheap", "shop"), "SELECT id FROM shop.items")
            self.assertFalse(inspector.has_table("absent", "shop"))

            items = sa.Table("items", sa.MetaData(), schema="shop", autoload_with=connection)
            self.assertEqual(items.comment, "for sale")
            self.assertEqual(
                [(column.name, str(column.type), column.nullable) for column in items.columns],
                [("id", "BIGINT", False), ("price", "DECIMAL(8, 2)", True), ("tags", "ARRAY", True)],
            )
            connection.execute(items.insert(), [{"id": n, "price": Decimal(n) / 4, "tags": ["a"]} for n in range(4)])
            page = sa.select(items).where(items.c.price > 0).order_by(items.c.id).offset(1).limit(1)
            self.assertEqual(connection.execute(page).all(), [(2, Decimal("0.50"), ["a"])])
