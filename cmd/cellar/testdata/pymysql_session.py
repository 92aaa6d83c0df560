"""A session with PyMySQL's default settings, which include no autocommit. Takes a port and root's password."""
import datetime
import decimal
import sys

import pymysql


def connect(**options):
    return pymysql.connect(host="127.0.0.1", port=int(sys.argv[1]), user="root", password=sys.argv[2], **options)


def fetch(connection, statement, *values):
    with connection.cursor() as cursor:
        cursor.execute(statement, values)
        return cursor.fetchall()


def expect(got, want):
    if got != want:
        raise AssertionError(f"got {got!r}, want {want!r}")


writer = connect()
fetch(writer, "CREATE DATABASE shop")
writer.select_db("shop")
fetch(writer, "CREATE TABLE t (id INT PRIMARY KEY, s VARCHAR(20), b BLOB, d DECIMAL(6,2), at DATETIME(6), span TIME)")
rows = (
    (1, "it's \\ 🍇", b"\x00\xff'", decimal.Decimal("-1.50"), datetime.datetime(2024, 2, 29, 1, 2, 3, 4), datetime.timedelta(hours=30)),
    (2, None, None, None, None, None),
)
with writer.cursor() as cursor:
    expect(cursor.executemany("INSERT INTO t VALUES (%s, %s, %s, %s, %s, %s)", rows), 2)

reader = connect(database="shop")
expect(fetch(reader, "SELECT * FROM t"), ())
writer.commit()
expect(fetch(reader, "SELECT * FROM t"), ())
reader.rollback()
expect(fetch(reader, "SELECT * FROM t WHERE id >= %s ORDER BY id", 1), rows)

try:
    fetch(writer, "INSERT INTO t (id) VALUES (1)")
except pymysql.IntegrityError as error:
    expect(error.args[0], 1062)
else:
    raise AssertionError("a duplicate key was accepted")
writer.ping(reconnect=False)
