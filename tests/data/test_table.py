"""The one table reader, on files as people save them."""

import csv
import gzip
import io
import sqlite3
import subprocess
import sys
from datetime import date, datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ai4fire import InputError
from ai4fire.data.cells import read_date
from ai4fire.data.table import read_table

CLEAN = "id,day,acres\n007,2021-03-04,1200.5\nNone,2021-03-25,3\nNA,2021-12-01,\n"
SAVED = {
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "continental": "ID;Day;Acres\n007;04.03.2021;1.200,5\nNone;25.03.2021;3\nNA;01.12.2021;\n",
    "american": 'Id,DAY,acres\n007,3/4/2021,"1,200.5"\nNone,3/25/2021,3\nNA,12/1/21,n/a\n',
    "worded": " id | day | acres \n007|4 Mar 2021| 1 200.5\nNone|March 25, 2021|3\nNA|1-Dec-2021|-\n",
    "zoned": "id,day,acres\n007,2021-03-04 14:30 PST,1200.5\nNone,2021-03-25 Thu,3\nNA,2021-12-01 14h30 CET,\n",
    "weekdays": "id,day,acres\n007,Thu 03/04/2021,1200.5\nNone,Thursday 3/25/2021 1430 hrs,3\nNA,12/1/21 2 p.m. MST,\n"
    + "Total (3 fires),,1203.5\n",
    "titled": "Generated fires,,\nSaved on Monday,,\n,,\n"
    + CLEAN.replace("\nNone", "\n\n,,\nNone")
    + "Total,,1203.5\n",
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "pasted twice": CLEAN.replace("NA,", "id,day,acres\nNA,"),
}


def contents(path):
    table = read_table(path, ["id", "day", "acres"])
    days = table.dates("day").astype("datetime64[D]").tolist()
    return table.text("id"), days, np.nan_to_num(table.numbers("acres"), nan=-1).tolist()


EXPECTED = (["007", "None", "NA"], [date(2021, 3, 4), date(2021, 3, 25), date(2021, 12, 1)], [1200.5, 3, -1])


@pytest.mark.parametrize("how", SAVED)
def test_ordinary_variants_read_like_the_clean_file(tmp_path, how):
    (path := tmp_path / "fires.csv").write_bytes(SAVED[how].encode())
    assert contents(path) == EXPECTED


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "jsonl", "json", "sqlite", "csv.gz"])
def test_other_formats(tmp_path, suffix):
    frame, path = (
        pd.read_csv(io.StringIO(CLEAN), dtype={"id": str}, keep_default_na=False, na_values=[""]),
        tmp_path / f"t.{suffix}",
    )
    writers = {
        "xlsx": lambda: frame.assign(day=pd.to_datetime(frame.day)).to_excel(path, index=False),
        "parquet": lambda: frame.to_parquet(path),
        "jsonl": lambda: frame.to_json(path, orient="records", lines=True),
        "json": lambda: frame.to_json(path, orient="records"),
        "sqlite": lambda: frame.to_sql("fires", sqlite3.connect(path), index=False),
        "csv.gz": lambda: frame.to_csv(path, index=False),
    }
    writers[suffix]()
    assert contents(path) == EXPECTED


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"id,day,acres\n", "has a header but no rows"),
        (CLEAN.encode("utf-16"), "is not UTF-8 text"),
        (b"id,day,acres\n1,3/4/2021,2\n", "line 2, column 'day': '3/4/2021' may be day-first or month-first"),
        (b"id,day,acres\n1,13/4/2021,2\n2,4/13/2021,2\n", "line 3, column 'day': '4/13/2021' is written another way"),
        (b"id;day;acres\n1;2021-03-04;1.200\n", "may hold a decimal mark or a thousands mark"),
        (b"id,day,acres\n1,2021-03-04,1,200\n", "line 2: has 4 cells, but the header has 3"),
        (b'id,day,acres\n"1,2021-03-04,2\n2,2021-03-04,2\n', "line 2: a quote is opened and never closed"),
        (b"id,day,acres\n1,Thu 3/4/2021 9:00 PST,2\n", "may be day-first or month-first"),
        (b"id,day,acres\n1,3/4/2021 9:00 utc+1 x,2\n", "is not a date"),
        (b"id,day,acres\n1,2021-02-30,2\n", "is not a date"),
        (b"id,day,acres\n1,2021-03-04,2 ha\n", "the unit 'ha' is not expected"),
        (b'id,day,acres\n"1,2",2021-03-04,"1,200"\n', "may hold a decimal mark or a thousands mark"),
        (b"id,day,acres\n#1,2021-03-04,1,200\n", "line 2: has 4 cells"),
        (b"id,day,acres\n1,2021-03-04,--2\n", "is not a number"),
        (b"id,day,acres\n1,2021-03-04,(2\n", "is not a number"),
        (b"id,day,acres,acres\n1,2021-03-04,2,3\n", "names acres twice"),
    ],
)
def test_what_is_ambiguous_or_broken_is_named(tmp_path, content, message):
    (path := tmp_path / "fires.csv").write_bytes(content)
    with pytest.raises(InputError, match=r"fires\.csv") as refusal:
        contents(path)
    assert message in str(refusal.value)


@pytest.mark.parametrize(
    ("line", "kept"),
    [
        ("# 2,How many?,5", True),
        ("Total,How many in all?,5,", True),
        (",Total?,5,", True),
        ("# saved on Monday", False),
        ("# saved on Monday, by a script", False),
        ("Total:,,5,", False),
    ],
)
def test_a_whole_row_is_no_comment_or_total(tmp_path, line, kept):
    (path := tmp_path / "q.csv").write_text(f"id,question,answer,note\n1,Q,1,\n{line}\n")
    assert read_table(path, ["question", "answer"]).text("answer") == ["1", *["5"] * kept]


def test_a_typed_number_keeps_its_point_whatever_the_text_around_it(tmp_path):
    (path := tmp_path / "t.jsonl").write_text(
        '{"a": 1.234, "b": 1.234, "note": "1,5"}\n{"a": "$3", "b": "1,5", "note": NaN}'
    )
    table = read_table(path)
    assert (table.numbers("a").tolist(), table.text("note")) == ([1.234, 3], ["1,5", ""])
    with pytest.raises(InputError, match="others in the column have a decimal comma"):
        table.numbers("b")


def test_quoted_decimal_commas_in_answers(tmp_path):
    (path := tmp_path / "q.csv").write_text('question,answer\nQ,"1,250"\nR,"5,5"\nS,"oak, fir"\n')
    assert read_table(path).answers("answer") == ["1.250", "5.5", "oak, fir"]


cell = st.text(st.sampled_from('ab7 ,;\t|"\né'), max_size=8).map(lambda text: f"x{text}x")


@given(st.lists(st.tuples(cell, cell), min_size=1, max_size=6), st.sampled_from(",;\t|"))
def test_any_text_survives_any_separator(tmp_path_factory, rows, separator):
    with (path := tmp_path_factory.getbasetemp() / "any.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=separator).writerows([("question", "answer"), *rows])
    table = read_table(path, ["question", "answer"])
    assert list(zip(table.text("question"), table.text("answer"), strict=True)) == rows


def test_a_large_file_reads_as_a_small_one_does_and_names_its_line(tmp_path):
    body = CLEAN.partition("\n")[2]
    (path := tmp_path / "large.csv").write_text(CLEAN + body * 30_000)
    assert contents(path) == tuple(column * 30_001 for column in EXPECTED)
    path.write_text(CLEAN + body * 30_000 + "\n9,2021-01-01,many\n")
    with pytest.raises(InputError, match="line 90006, column 'acres'"):
        contents(path)


def endless_line(path):
    path.write_bytes(b"question,answer\n" + b"x" * 2**26)


def sparse_giant(path):
    with path.open("wb") as file:
        file.truncate(2**31 + 1)


def gzip_bomb(path):
    path.write_bytes(gzip.compress(b"question,answer\n") + gzip.compress(b"q,a\n" * 2**22) * 129)


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap is Linux's")
@pytest.mark.parametrize(
    ("name", "write", "message"),
    [
        ("line.csv", endless_line, "line 2: is longer than 2,000,000 characters"),
        ("giant.csv", sparse_giant, "holds more than 2 GB"),
        ("bomb.csv.gz", gzip_bomb, "holds more than 2 GB"),
        ("wide.csv", lambda path: path.write_text("question,answer" + ",c" * 9000 + "\nq,a"), "the limit is 2,000"),
        ("deep.jsonl", lambda path: path.write_text('{"question": ' + "[" * 200_000), "is nested too deeply"),
    ],
)
def test_input_past_a_limit_is_refused_under_a_memory_cap(tmp_path, name, write, message):
    write(tmp_path / name)
    capped = "import resource as r; r.setrlimit(r.RLIMIT_DATA, (2**30, 2**30)); from ai4fire.cli import main; main()"
    command = [sys.executable, "-c", capped, "build", "custom", "--source", name]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 2 and message in result.stderr and "Traceback" not in result.stderr


def test_a_workbook_reads_as_its_author_sees_it(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["held", "total"])
    for value, form in [(0.35, "0%"), (0.35, "0.0%_)"), (35, r"0\%"), (35, '0"%"'), (None, "0%")]:
        book.active.append([value, "=A2*2"])
        book.active.cell(book.active.max_row, 1).number_format = form
    book.copy_worksheet(book.active).sheet_state = "hidden"
    book.save(path := tmp_path / "held.xlsx")
    assert read_table(path, ["held"], optional=()).numbers("held", units={"%": 1}).tolist() == [35] * 4
    with pytest.raises(InputError, match="cell B2: is a formula with no stored result"):
        read_table(path, ["held", "total"])


@given(st.datetimes(datetime(1970, 1, 1), datetime(2068, 1, 1)), st.booleans(), st.sampled_from(["", " PDT", " UTC+2"]))
def test_a_weekday_or_zone_changes_no_date(moment, day_first, zone):
    moment = moment.replace(second=0, microsecond=0)
    for form in ("%Y-%m-%d", "%d/%m/%Y" if day_first else "%m/%d/%Y", "%d %b %Y", "%b %d, %Y", "%Y-%b-%d"):
        for around in ("%a {} %H:%M", "%A, {} %I:%M %p", "{} %a %H:%M"):
            assert read_date(moment.strftime(around.format(form)) + zone, day_first) == moment
