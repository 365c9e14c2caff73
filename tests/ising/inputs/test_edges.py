import numpy as np
import pandas as pd
import pytest

from gamete.core.errors import InputError
from gamete.ising.inputs.edges import read_edges

NAMES = ["a", "b", "c", "007"]
EDGES = [[0, 1], [1, 3]]


def edges_of(source, names=NAMES):
    return read_edges(source, names)[0].edges.tolist()


@pytest.mark.parametrize(
    "text",
    [
        "a,b\nb,007\n",
        "a b\nb 007\n",
        "My edges\na,b\nb,007\n",
        "B\tA\n7\tb\na\tb\n",
        "gene1,gene2\na,b\nb,007\n",
        "a,b,0.5\nb,007,2\n",
        "first,second,estimate,se\na,b,0.5,1\nb,007,-2,1\n",
        "weight,to,from\n7,a,b\n1,b,007\n",
        '"","V1","V2"\n"1","a","b"\n"2","b","007"\n',
        "a pp b\nb pp 007\n",
        ",a,b,c,007\nb,1,1,0,1\na,1,1,0,0\nc,0,0,1,0\n007,0,1,0,1\n",
        "a,b,007\nFALSE,TRUE,FALSE\nFALSE,FALSE,TRUE\nFALSE,FALSE,FALSE\n",
    ],
)
def test_files(tmp_path, text):
    (path := tmp_path / "edges.txt").write_text(text)
    assert edges_of(path) == EDGES


def test_objects():
    pairs = [("b", "a"), (7, "b")]
    matrix = pd.DataFrame(0, NAMES, NAMES)
    matrix.loc["a", "b"] = matrix.loc["007", "b"] = 1
    frames = pd.DataFrame(pairs), pd.DataFrame(pairs, columns=["u", "v"]), matrix[::-1]
    indexed = frames[1].assign(weight=0.5).set_index(["u", "v"])
    for source in (pairs, np.array(pairs), indexed, *frames):
        assert edges_of(source) == EDGES
    assert len(edges_of(None)) == 6
    assert edges_of([("A", "b")], ["a", "A", "b"]) == [[1, 2]]


def test_no_edges_and_numbers_as_names(tmp_path):
    (path := tmp_path / "edges.csv").write_text("first,second\n")
    for source in ([], path, pd.read_csv(path), pd.DataFrame()):
        assert read_edges(source, NAMES)[0].edges.shape == (0, 2)
    path.write_text("1,2\n2,3\n3,1\n")
    assert edges_of(path, ["1", "2", "3"]) == [[0, 1], [0, 2], [1, 2]]


def test_faults(tmp_path):
    (path := tmp_path / "edges.csv").write_text("a,bb\nc,C\na,b\n")
    with pytest.raises(InputError, match=r"(?s)row 1: 'bb' is not.*row 2: 'c' is paired"):
        read_edges(path, NAMES)
    with pytest.raises(InputError, match="header=None"):
        read_edges(pd.DataFrame([("b", "c")], columns=["a", "b"]), NAMES)
    with pytest.raises(InputError, match="pair of names"):
        read_edges(["ab", "bc"], NAMES)
