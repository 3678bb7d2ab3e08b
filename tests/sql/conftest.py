import sqlite3
from contextlib import closing

import pandas as pd
import pytest

from ai4fire.tasks.sql import task


@pytest.fixture(scope="session")
def sql_build():
    return lambda source, **options: task.build(source, task.options(**options))


@pytest.fixture(scope="session")
def sql_source(tmp_path_factory):
    return task.sample.write(tmp_path_factory.mktemp("sql"))


@pytest.fixture(scope="session")
def sql_frame(sql_source):
    with closing(sqlite3.connect(sql_source)) as database:
        return pd.read_sql("SELECT * FROM Fires", database)


@pytest.fixture(scope="session")
def sql_items(sql_build, sql_source):
    return sql_build(sql_source)
