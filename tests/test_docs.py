"""Every `bash` and `python` block of the README and docs/ runs against a real server.

A page starts in a fresh folder with examples/ and penguins.csv, and with a model `penguins`.
The line before a block may be `<!-- not run: REASON -->`, or `<!-- fails -->` for an error.
"""

import gc
import os
import re
import shutil
import subprocess
import sys
import warnings
from pathlib import Path

import pytest

from stumpwise import Client, StumpwiseError
from tests.app.conftest import shared_server
from tests.app.servers import PENGUINS, environment

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(
    r"^(?: *<!-- (?P<mark>not run: [^\n]+|fails) -->\n+)?"
    r"(?P<indent> *)```(?P<language>\w*)\n(?P<code>.*?)^(?P=indent)```$",
    re.M | re.S,
)
# Variables pass from one block to the next through a file.
SHELL = """set -aeo pipefail
[ ! -f .variables ] || source .variables
curl() {{ command curl --silent --show-error --fail-with-body --noproxy 127.0.0.1 "$@"; }}
{code}
export -p > .variables
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """One of its own, since the pages use fixed names."""
    for server in shared_server("sqlite", tmp_path_factory.mktemp("docs")):
        with Client(server.url) as client:
            client.train(PENGUINS, target="species", name="penguins")
        yield server


def examples_of(page):
    text = page.read_text()
    for block in BLOCK.finditer(text):
        assert block["language"] not in ("sh", "shell", "console", "py"), "tag it bash or python"
        if block["language"] in ("bash", "python") and block["mark"] in (None, "fails"):
            code = re.sub(f"(?m)^{block['indent']}", "", block["code"])
            line = text.count("\n", 0, block.start("code"))
            yield f"{page.name}:{line}", block["language"], code, block["mark"] == "fails"


def run_page(page, url, folder, monkeypatch):
    shutil.copytree(ROOT / "examples", folder / "examples")
    shutil.copy(PENGUINS, folder)
    monkeypatch.chdir(folder)
    # Whatever an example starts stays inside the page's folder.
    settings = environment(url=url, database_url=f"sqlite:///{folder / 'page.db'}")
    settings["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{settings['PATH']}"
    for name in os.environ.keys() - settings.keys():
        monkeypatch.delenv(name)
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    variables = {}
    try:
        for place, language, code, fails in examples_of(page):
            code = re.sub(r"(localhost|127\.0\.0\.1):8000", url.removeprefix("http://"), code)
            error = run_bash(code) if language == "bash" else run_python(code, place, variables)
            assert bool(error) == fails, f"{place}\n{code}\n{error or 'It should have failed.'}"
    finally:
        with warnings.catch_warnings(action="ignore"):  # Examples leave their clients open.
            variables.clear()
            gc.collect()


def run_bash(code):
    done = subprocess.run(
        ["bash", "-c", SHELL.format(code=code)],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=150,
    )
    return done.returncode and f"exit {done.returncode}\n{done.stdout[-2000:]}{done.stderr[-2000:]}"


def run_python(code, place, variables):
    try:
        with warnings.catch_warnings(action="ignore", category=ResourceWarning):
            exec(compile(code, place, "exec"), variables)
    except StumpwiseError as error:
        return repr(error)


@pytest.mark.parametrize("page", [p for p in PAGES if any(examples_of(p))], ids=lambda p: p.name)
def test_the_examples_run(page, server, tmp_path, monkeypatch):
    run_page(page, server.url, tmp_path, monkeypatch)


@pytest.mark.parametrize(
    "text",
    [
        "```bash\ncurl localhost:8000/models/absent | cat\ntrue\n```",
        "```python\nimport stumpwise\nstumpwise.Client().model('absent')\n```",
        "<!-- fails -->\n```bash\ncurl localhost:8000/health\n```",
    ],
)
def test_a_wrong_example_is_caught(text, server, tmp_path, monkeypatch):
    (tmp_path / "page.md").write_text(text)
    with pytest.raises(AssertionError, match=r"page\.md:\d"):
        run_page(tmp_path / "page.md", server.url, tmp_path, monkeypatch)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_between_pages_lead_somewhere(page):
    text = BLOCK.sub("", page.read_text())
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]
