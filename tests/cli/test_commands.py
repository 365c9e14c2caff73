import inspect
import json
import re
import subprocess
import sys
from dataclasses import fields, is_dataclass
from typing import get_args

import pytest
import xarray as xr

import gamete
from gamete.cli.main import app, run
from gamete.inference.options import SamplingOptions

SUMMARY = {"mean", "sd", "q2.5", "q50", "q97.5", "mcse", "ess", "rhat"}


def strict(text):
    return json.loads(text, parse_constant=pytest.fail)


def commands(group=app):
    for name in group:
        if not name.startswith("-"):
            command = group[name]
            yield from [command.default_command] if command.default_command else commands(command)


@pytest.mark.parametrize("command", list(commands()))
def test_options_are_the_functions_keywords(command):
    options = set()
    for name, parameter in inspect.signature(command).parameters.items():
        group = next(iter(get_args(parameter.annotation)), None)
        options |= {field.name for field in fields(group)} if is_dataclass(group) else {name}
    function = getattr(gamete, re.search(r"call\(\s*gamete\.(\w+)", inspect.getsource(command))[1])
    keywords = set(inspect.signature(function).parameters) - {"more"}  # of positional inputs
    if "sampling" in keywords:
        keywords = keywords - {"sampling"} | set(SamplingOptions.__annotations__)
    assert options - {"json"} == keywords


def test_an_unknown_keyword_is_named_with_the_nearest():
    with pytest.raises(TypeError, match=r"map_qtl.. has no keyword 'chain'. Did you mean 'chains'"):
        gamete.map_qtl(example=True, chain=2)


def test_help_loads_no_heavy_library():
    script = (
        "import sys; from gamete.cli.main import run; run(['qtl', '--help']); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "--pheno" in loaded
    assert not {"numpy", "pandas", "numba", "matplotlib"} & set(loaded)


def test_simulate_then_map(tmp_path, capsys):
    assert run(["simulate", "cross", "--qtl", "2:40:-0.8", "--out", str(tmp_path / "sim")]) == 0
    capsys.readouterr()
    out = tmp_path / "fit"
    assert run(["qtl", str(tmp_path / "sim" / "cross.csv"), "--json", "--out", str(out)]) == 0
    captured = capsys.readouterr()
    document = strict(captured.out)
    trait = document["traits"]["trait"]
    assert captured.err == "" and document["inputs"][0]["name"] == "cross.csv"
    assert trait["converged"] and sum(trait["n_qtl"].values()) == pytest.approx(1)
    assert trait["loci"][0]["chr"] == "2" and set(trait["loci"][0]["additive"]) >= SUMMARY
    assert strict((out / "result.json").read_text())["traits"] == document["traits"]
    with xr.open_datatree(out / "posterior.nc") as tree:
        assert tree["posterior"]["n_qtl"].dims == tree["posterior"]["h2"].dims == ("chain", "draw")
    assert (out / "report.html").read_text().count("<figure") >= 6


def test_the_example_shows_the_answer_first(capsys):
    assert run(["qtl", "--example", "--no-epistasis"]) == 0
    text = capsys.readouterr().out
    assert text.index("3 loci have probability") < text.index("Converged") < text.index("(BB - AA)")


def test_an_unconverged_run_is_written_and_exits_3(tmp_path):
    assert run(["qtl", "--example", "--draws", "20", "--out", str(tmp_path)]) == 3
    assert strict((tmp_path / "result.json").read_text())["converged"] is False


@pytest.mark.parametrize(
    "arguments",
    [
        ["qtl"],
        ["qtl", "absent.csv"],
        ["qtl", "--example", "--draws", "x"],
        ["qlt"],
        ["qtl", "--no"],
    ],
)
def test_bad_input_is_one_error_and_exit_2(arguments, capsys):
    assert run(arguments) == 2
    captured = capsys.readouterr()
    assert captured.out == "" and captured.err.startswith("Error: ")


def test_a_users_file_is_not_overwritten(tmp_path, capsys):
    (tmp_path / "loci.csv").write_text("mine")
    assert run(["qtl", "--example", "--out", str(tmp_path)]) == 2
    assert "loci.csv" in capsys.readouterr().err and (tmp_path / "loci.csv").read_text() == "mine"


def test_names_stay_text_in_the_report_and_tables(tmp_path):
    path = tmp_path / "cross.csv"
    gamete.write_cross(gamete.simulate_cross(qtl="1:30:1").cross, path)
    path.write_text(path.read_text().replace("trait", "=<script>$x^{$").replace("D1M", "<img>"))
    assert run(["qtl", str(path), "--out", str(tmp_path / "fit")]) == 0
    page = (tmp_path / "fit" / "report.html").read_text()
    assert "&lt;img&gt;" in page and "<script>" not in page and "<img>" not in page
    assert "\n=" not in (tmp_path / "fit" / "loci.csv").read_text()


@pytest.mark.parametrize("command", [["qtl"], ["qtl", "--method", "bic"], ["scan"], ["check"]])
def test_a_new_process_gives_the_same_answer_from_cached_kernels(command, capsys):
    arguments = [*command, "--example", "--json", *["--draws", "20"] * (command[0] == "qtl")]
    run(arguments)
    fresh = subprocess.run([sys.executable, "-m", "gamete", *arguments], capture_output=True)
    assert strict(fresh.stdout) == strict(capsys.readouterr().out)
