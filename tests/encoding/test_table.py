import numpy as np
import pytest

from encoding import EncodingError, read_table

CLEAN = "x0,x1,f0,f1\n0,0,1.5,-2\n0,1,1234.25,0.5\n1,0,3,7\n1,1,0.001,8\n"


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_table(path, **{"fitness": "f*", **options})

    return read


def semicolons(text):
    return text.replace(",", ";").replace(".", ",")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        semicolons(CLEAN),
        "sep=;\n" + semicolons(CLEAN),
        semicolons(CLEAN).replace("1234", "1.234"),
        semicolons(CLEAN).replace("1234", "1\u00a0234").replace("-", "\u2212"),
        '"' + semicolons(CLEAN).replace(";", '","').replace("\n", '"\n"')[:-1],
        CLEAN.replace("1234.25", '"1,234.25"').replace("0.001", "1E-3"),
        "Runs of May,,,\n\n" + CLEAN.replace("\n1,0", "\n,,,\n1,0") + "\n\n",
        CLEAN.replace("\n", ",,\n"),
        ",x0,x1,f0,f1\n0,0,0,1.5,-2\n1,0,1,1234.25,0.5\n2,1,0,3,7\n3,1,1,0.001,8\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(read, text):
    table = read(text)
    assert [variable.name for variable in table.samples.space.variables] == ["x0", "x1"]
    assert table.samples.levels.tolist() == [[0, 0], [0, 1], [1, 0], [1, 1]]
    assert table.samples.fitness.tolist() == [[1.5, -2], [1234.25, 0.5], [3, 7], [0.001, 8]]
    assert table.rows.tolist() == [0, 1, 2, 3]


def test_a_mark_that_may_be_decimal_or_thousands_is_asked_about_only_if_it_matters(read):
    text = "x;f\n0;1,234\n1;987\n"
    with pytest.raises(EncodingError, match=r"line 2, column 'f': '1,234'.*--decimal"):
        read(text)
    assert read(text, decimal=",").samples.fitness.ravel().tolist() == [1.234, 987]
    assert read(text, decimal=".").samples.fitness.ravel().tolist() == [1234, 987]
    assert read("x;f\n0;1,234\n1;9,870\n").samples.fitness.ravel().tolist() == [1.234, 9.87]


def test_missing_fitness_is_noted_and_rows_keep_their_numbers(read):
    table = read("x,f0,f1\na,1,NA\nb,,\nb,2,3\nb,4,\n")
    assert table.rows.tolist() == [0, 2, 3]
    np.testing.assert_equal(table.samples.distinct().fitness, [[1, np.nan], [3, 3]])
    assert [note.split()[-1] for note in table.notes] == ["bad.", "1.", "1."]


def test_solutions_may_have_only_names(read):
    space = read("id,f0\n001,1\n010,2\n100,3\n").samples.space
    assert [(variable.name, variable.values) for variable in space.variables] == [
        ("id", ("001", "010", "100"))
    ]


def test_minimising_and_choosing_variables(read):
    samples = read(CLEAN, fitness=["f1"], variables="x*", minimise=True).samples
    assert samples.fitness.ravel().tolist() == [2, -0.5, -7, -8]
    assert samples.space.size == 4


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "needs a row of column names"),
        ("x0,f0\n", "needs a row of column names"),
        (CLEAN.encode("utf-16"), "not a CSV file in UTF-8"),
        (CLEAN.replace("f", "g"), r"No column .* matches 'f\*'. Its columns are: x0, x1, g0, g1"),
        (CLEAN.replace("f1", "f0"), "more than one column is named 'f0'"),
        (CLEAN.replace(".", ","), "line 2: 5 cells under 4 column names. Decimal commas"),
        (CLEAN[:-3], "line 5: 3 cells"),
        (CLEAN.replace(",7", ",seven"), "line 4, column 'f1': 'seven' is not a number"),
        (CLEAN.replace("\n1,0", "\n1,"), "line 4, column 'x1': '' leaves a variable without a value"),
        (CLEAN + "Mean,0.5,5,5\n", "line 6: the last row sums up"),
        (CLEAN + "2,2,1238.751,13.5\n", "line 6: the last row sums up"),
        (CLEAN + "l,1,5,5\n", "line 6, column 'x0': 'l' is not a number"),
        (semicolons(CLEAN).replace("0,5", "0.5"), "line 3, column 'f1': '0.5' has a decimal point"),
        ("x,f\n0,NA\n1,NA\n", "no fitness value"),
    ],
)
def test_a_faulty_table_is_refused_with_the_place_and_the_cause(read, text, message):
    with pytest.raises(EncodingError, match=message):
        read(text)
