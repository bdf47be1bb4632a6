import os
import threading
import unittest
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from uuid import uuid4

import psycopg
from psycopg.types.json import Json, Jsonb

VALUES = [
    True, -7, 70_000, -(2**63), 1.5e300, float("inf"), "naïve\t'\\", b"\x00\\\xff", None,
    Decimal("-12345.600"), Decimal("0.00001"), Decimal("1E+5"), 10**30, uuid4(),
    date(1999, 12, 31), time(1, 2, 3, 400), datetime(1969, 7, 20, 20, 17, 40, 123456),
    datetime(2024, 10, 27, 1, 30, tzinfo=timezone.utc), datetime(2024, 1, 1, tzinfo=timezone(timedelta(hours=-3))),
    timedelta(days=-2, seconds=5, milliseconds=6), timedelta(0), [1, None, 300], [date(2024, 1, 2)], [Decimal("1.5")],
]


class Psycopg(unittest.TestCase):
    def connect(self, **options):
        connection = psycopg.connect(os.environ["SKEIN_POSTGRES_URL"], user="test", **options)
        self.addCleanup(connection.close)
        return connection

    def test_values_come_back_in_every_format(self):
        connection = self.connect(options="-c TimeZone=Europe/Oslo")
        # Python never takes a time that its zone's clocks show twice as equal to one in another zone.
        plain = lambda value: value.timestamp() if getattr(value, "tzinfo", None) else value
        for placeholder in ("%s", "%t", "%b"):
            for binary in (False, True):
                with self.subTest(placeholder=placeholder, binary=binary):
                    sql = "SELECT " + ", ".join([placeholder] * len(VALUES))
                    row = connection.execute(sql, VALUES, binary=binary).fetchone()
                    self.assertEqual([plain(value) for value in row], [plain(value) for value in VALUES])
        self.assertEqual(connection.execute("SELECT %s, %b", [Json({"a": 1}), Jsonb([2])]).fetchone(), ({"a": 1}, [2]))

    def test_parameters_filter(self):
        sql = "SELECT n_name FROM tpch.tiny.nation WHERE n_nationkey = ANY(%s) AND n_name <> ALL(%s) AND n_name LIKE %s LIMIT %s"
        cursor = self.connect().execute(sql, [[1, 2, 7], ["BRAZIL"], "%R%Y", 5])
        self.assertEqual(cursor.fetchall(), [("GERMANY",)])
        self.assertEqual((cursor.description[0].name, cursor.description[0].display_size), ("n_name", 25))

    def test_transactions_and_prepared_statements(self):
        connection, other = self.connect(), self.connect(autocommit=True)
        count = lambda: other.execute("SELECT count(*) FROM accounts").fetchone()[0]
        connection.execute("CREATE TABLE accounts (id int PRIMARY KEY, name text)")
        connection.commit()
        connection.cursor().executemany("INSERT INTO accounts VALUES (%s, %s)", [(n, str(n)) for n in range(7)])
        self.assertEqual(count(), 0)
        connection.commit()
        with self.assertRaises(psycopg.errors.UniqueViolation):
            connection.execute("INSERT INTO accounts VALUES (%s, %s)", (1, "again"))
        with self.assertRaises(psycopg.errors.InFailedSqlTransaction):
            connection.execute("SELECT 1")
        connection.rollback()
        self.assertEqual(connection.execute("DELETE FROM accounts WHERE id < %s", [2]).rowcount, 2)
        connection.commit()
        with self.assertRaises(psycopg.errors.UniqueViolation):
            other.cursor().executemany("INSERT INTO accounts VALUES (%s, 'x')", [(0,), (6,)])
        self.assertEqual([count() for _ in range(7)], [5] * 7)

    def test_copy(self):
        cursor = self.connect().cursor()
        rows = [(1, "a\tb", b"\x01", [1, 2]), (2, None, None, None)]
        cursor.execute("CREATE TEMP TABLE loaded (id int, note text, data bytea, list int[])")
        with cursor.copy("COPY loaded FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
        with cursor.copy("COPY (TABLE loaded ORDER BY id) TO STDOUT") as copy:
            copy.set_types(["int4", "text", "bytea", "int4[]"])
            self.assertEqual(list(copy.rows()), rows)

    def test_cancel(self):
        connection, done = self.connect(autocommit=True), threading.Event()

        def keep_cancelling():
            while not done.wait(0.2):
                connection.cancel_safe()

        thread = threading.Thread(target=keep_cancelling)
        thread.start()
        try:
            with self.assertRaises(psycopg.errors.QueryCanceled):
                connection.execute("SELECT max(l_comment) FROM tpch.sf1000.lineitem")
        finally:
            done.set()
            thread.join()
        self.assertEqual(connection.execute("SELECT 1").fetchone(), (1,))
