import csv
import io
import json
import os
import pty
import re
import signal
import socket
import subprocess
from contextlib import suppress

import polars as pl
import pytest
from typer.main import get_command
from typer.testing import CliRunner

from stumpwise.app.cli.main import cli
from stumpwise.app.payloads.predictions import PredictOptions
from stumpwise.app.payloads.training import TrainOptions
from tests.app.servers import STUMPWISE, environment, fresh_name, train, wait_for

QUICK = ["--algorithm", "samme", "--max-depth", "2", "--n-estimators", "10"]
HOSTILE = "[red]x[/b]:smile:\x1b]0;owned\x07\x9b2J"


@pytest.fixture(scope="module")
def run(server):
    def run(*arguments, exit_code=0, input=None):
        result = CliRunner().invoke(
            cli, list(map(str, arguments)), input, {"STUMPWISE_URL": server.url}, False
        )
        assert result.exit_code == exit_code, result.output
        return result

    return run


@pytest.fixture(scope="module")
def name(run, penguins):
    name = fresh_name()
    shown = run("train", penguins, "--target", "species", "--name", name, *QUICK).stdout
    assert re.search(
        rf"Model +{name}:1.*Adelie, Chinstrap.*\naccuracy +[\d.]+ +[\d.]+", shown, re.S
    )
    return name


def on_a_terminal(server, *arguments):
    ours, theirs = pty.openpty()
    env = environment(url=server.url) | {"COLUMNS": "200", "TERM": "xterm"}
    with subprocess.Popen([STUMPWISE, *map(str, arguments)], env=env, stdout=theirs, stderr=theirs):
        os.close(theirs)
        shown = b""
        with suppress(OSError):  # how a terminal says that it was closed
            while chunk := os.read(ours, 65536):
                shown += chunk
    os.close(ours)
    return shown.decode()


def test_options_reach_the_server(run, penguins):
    options = ["--ignore", "year,sex", "--categorical", "island", "--max-features", "1.0"]
    options += ["--class-weight", '{"Adelie": 2}', "--na-values", "-1", "--na-values", "?"]
    result = run(
        "train", "-", "--target", "species", "--json", *QUICK, *options, input=penguins.read_bytes()
    )
    card = json.loads(result.stdout)
    assert [column["name"] for column in card["ignored"]] == ["sex", "year"]
    assert (card["params"]["max_features"], card["params"]["class_weight"]) == (1.0, {"Adelie": 2})


def test_the_commands_offer_every_option_of_the_server():
    offered = {name: {p.name for p in c.params} for name, c in get_command(cli).commands.items()}
    assert TrainOptions.model_fields.keys() - offered["train"] == {"dataset"}
    assert PredictOptions.model_fields.keys() <= offered["predict"]


def test_predictions_come_in_each_format(run, name, penguins, tmp_path):
    expected = json.loads(run("predict", name, penguins, "--json").stdout)["predictions"]
    piped = list(csv.DictReader(io.StringIO(run("predict", name, penguins).stdout)))
    assert [row["prediction"] for row in piped] == expected
    assert len(expected) == 344
    readers = {"csv": pl.read_csv, "jsonl": pl.read_ndjson, "parquet": pl.read_parquet}
    for suffix, read in readers.items():
        path = tmp_path / f"scored.{suffix}"
        assert not run("predict", name, penguins, "-o", path, "--id-columns", "year").stdout
        assert read(path).columns[:2] == ["year", "prediction"]
        assert read(path)["prediction"].to_list() == expected


def test_real_pipes(server, name, penguins):
    copy = fresh_name()
    script = f"""set -eo pipefail
        {STUMPWISE} export {name} -o - | {STUMPWISE} import - --name {copy} > /dev/null
        sed s/Torgersen/Atlantis/ {penguins} | {STUMPWISE} predict {copy} - | wc -l"""
    done = subprocess.run(
        ["bash", "-c", script], env=environment(url=server.url), capture_output=True, text=True
    )
    assert done.stdout.strip() == "345"
    assert re.fullmatch(r"Warning: Unseen categories .*Atlantis.*\n", done.stderr)


def test_models_and_jobs(run, name, penguins):
    assert re.search(rf"(?m)^{name}:1 +species +samme +10 +accuracy", run("models").stdout)
    assert name in [card["name"] for card in json.loads(run("models", "--json").stdout)]
    assert json.loads(run("models", name, "--json").stdout)["n_rounds"] == 10

    job = run("train", penguins, "--target", "sex", "--no-wait", *QUICK).stdout.strip()
    assert json.loads(run("jobs", job, "--wait", "--json").stdout)["target"] == "sex"
    assert re.search(rf"{job} +succeeded", run("jobs", "--limit", 1).stdout)
    assert "Error: " in run("jobs", job, "--cancel", exit_code=1).stderr
    run("jobs", "--cancel", exit_code=2)


def test_export_names_its_file(run, name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run("export", name, "--format", "onnx").stdout == f"{name}-v1.onnx\n"
    run("export", name, "-o", "again.onnx")
    assert (tmp_path / "again.onnx").read_bytes() == (tmp_path / f"{name}-v1.onnx").read_bytes()
    assert "not a Stumpwise model" in run("import", "again.onnx", exit_code=1).stderr


def test_failures_are_one_line_and_an_exit_code(run, name, penguins):
    missing = run("train", "absent.csv", "--target", "y", exit_code=1)
    assert missing.stderr == "Error: absent.csv: No such file or directory.\n"
    assert "species" in run("train", penguins, "--target", "specie", exit_code=1).stderr
    assert "no/such" in run("predict", name, penguins, "-o", "no/such.csv", exit_code=1).stderr
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        absent = run("models", "--url", f"127.0.0.1:{unheard.getsockname()[1]}", exit_code=3)
    assert "`stumpwise serve`" in absent.stderr
    assert not absent.stdout


def test_users_text_is_neither_markup_nor_an_escape_code(server, api, tmp_path):
    rows = [{HOSTILE: i, f"y{HOSTILE}": HOSTILE if i < 5 else "plain"} for i in range(10)]
    name = train(api, rows=rows, target=f"y{HOSTILE}")["name"]
    good, bad = tmp_path / "good.csv", tmp_path / "bad.csv"
    pl.DataFrame(rows).write_csv(good)
    pl.DataFrame({HOSTILE: [HOSTILE]}).write_csv(bad)
    for arguments in (
        ["models", name],
        ["predict", name, good, "--explain", "--id-columns", HOSTILE],
        ["predict", name, good, "--format", "csv"],
        ["predict", name, bad],
    ):
        shown = on_a_terminal(server, *arguments)
        assert "[red]x[/b]:smile:\\" in shown
        assert not re.search("[\x1b\x07\x9b]", re.sub("\x1b\\[[01]m", "", shown))
    assert "\x9b" not in on_a_terminal(server, "models", name, "--json")


def test_ctrl_c_cancels_the_job(server, api, penguins):
    name = fresh_name()
    endless = ["--algorithm", "logit", "--max-depth", "6", "--n-estimators", "100000"]
    command = [STUMPWISE, "train", penguins, "--target", "sex", "--name", name, *endless]

    def jobs():
        return [job for job in api.get("/jobs").json()["items"] if job["name"] == name]

    with subprocess.Popen(command, env=environment(url=server.url)) as process:
        wait_for(lambda: any(job["progress"]["done"] for job in jobs()))
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130
    assert jobs()[0]["status"] == "cancelled"
