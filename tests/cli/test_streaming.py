"""Rows by launch are written in pieces, which must make the same document as the whole."""

import json

import pytest
from click.testing import CliRunner

from benchmarks.exports import write_details
from gpuanat.analysis.summary import launch_rows
from gpuanat.cli import main
from gpuanat.render.documents import streams


def by_launch(*arguments):
    return CliRunner().invoke(main, ["classify", *map(str, arguments), "--by", "launch"])


@pytest.mark.parametrize("output", ["json", "csv"])
def test_small_pieces_make_the_same_document(tmp_path, monkeypatch, output):
    for seed in range(2):
        write_details(tmp_path / f"{seed}.csv", 0.2, seed)
    whole = by_launch(tmp_path, "--format", output, "--jobs", 1)
    monkeypatch.setattr(launch_rows, "_ROWS_AT_ONCE", 3)
    monkeypatch.setattr(streams, "_ROWS_IN_A_PIECE", 2)
    streamed = by_launch(tmp_path, "--format", output)
    assert streamed.exit_code == 0
    assert streamed.stdout == whole.stdout
    assert streamed.stdout.count("unrolled_elementwise_kernel") > 12


def test_a_bad_file_leaves_the_json_whole(tmp_path):
    write_details(tmp_path / "good.csv", 0.1)
    (tmp_path / "empty.csv").touch()
    result = by_launch(tmp_path, "--format", "json")
    document = json.loads(result.stdout)
    assert result.exit_code == 2
    assert len(document["errors"]) == 1
    (profile,) = document["profiles"]
    assert [row["id"] for row in profile["kernels"]] == list(range(profile["launches"]))
