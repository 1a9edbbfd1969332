"""The default data set, from a stand-in for the Hugging Face Hub on loopback."""

import hashlib
import io
import json
import os
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest

from pytest_ifevalcode.benchmarks.ifevalcode import HUB_NAME, HUB_REVISION
from tests.background import served
from tests.benchmarks.test_octobench import task
from tests.project import nodeids_in, row, said

FILE = "data/train-00000-of-00001.parquet"


def commit(id, day):
    return {"id": id, "authors": [], "date": f"{day}T00:00:00.000Z", "title": "", "message": ""}


class Hub(BaseHTTPRequestHandler):
    """It has only the pinned revision."""

    def do_GET(self):
        path, parquet = urlsplit(self.path).path, self.server.parquet
        self.server.paths.append(path)
        file = {"type": "file", "path": FILE, "size": len(parquet), "oid": "0" * 40}
        name, revision = self.server.data_set
        api = f"/api/datasets/{name}"
        about = {"id": name, "sha": revision, "siblings": [{"rfilename": FILE}]}
        pages = {
            f"{api}/commits/main": [
                commit("1" * 40, "2027-01-01"),
                commit(revision, "2026-03-01"),
                commit("2" * 40, "2026-01-01"),
            ],
            f"/datasets/{name}/resolve/{revision}/OctoBench.jsonl": json.dumps(task()).encode(),
            f"{api}/revision/{revision}": about,
            f"{api}/tree/{revision}": [{"type": "directory", "path": "data", "oid": "0" * 40}]
            + [file] * ("recursive=true" in self.path.lower()),
            f"{api}/tree/{revision}/data": [file],
            f"{api}/paths-info/{revision}": [file],
            f"/datasets/{name}/resolve/{revision}/{FILE}": parquet,
        }
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        page = pages.get(path)
        body = page if isinstance(page, bytes) else json.dumps(page).encode()
        self.send_response(404 if page is None else 200)
        self.send_header("X-Error-Code", "EntryNotFound" if page is None else "")
        self.send_header("X-Repo-Commit", revision)
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    do_HEAD = do_POST = do_GET

    def log_message(self, *_):
        pass


def as_parquet(rows):
    import pyarrow.parquet

    content = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), content)
    return content.getvalue()


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with served(ThreadingHTTPServer(("127.0.0.1", 0), Hub)) as server:
        server.data_set, server.paths = (HUB_NAME, HUB_REVISION), []
        server.parquet = as_parquet([row(0), row(17, programming_language="Java")])
        address = f"http://127.0.0.1:{server.server_port}"
        for name in [name for name in os.environ if name.startswith("HF_")]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("HF_ENDPOINT", address)
        # Whatever else `datasets` may ask for goes no further than here.
        monkeypatch.setenv("https_proxy", address)
        monkeypatch.setenv("HF_UPDATE_DOWNLOAD_COUNTS", "0")
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
        yield server


def collected(project, *arguments, **settings):
    """In a new process, as `datasets` reads the Hub's address when it is imported."""
    return nodeids_in(project.run("--collect-only", "-q", *arguments, **settings))


def test_the_pinned_data_set_is_the_default_and_is_fetched_once(project, hub):
    for fetches in (True, False):
        hub.paths.clear()
        assert collected(project, "-m", "correctness", dataset=None, model="openai/any") == [
            "ifevalcode::test_correctness[python-0]",
            "ifevalcode::test_correctness[java-17]",
        ]
        assert bool(hub.paths) == fetches


def test_octobench_is_pinned_by_date(project, hub):
    hub.data_set = ("MiniMaxAI/OctoBench", "a" * 40)
    assert collected(project, dataset="octobench", model="openai/any", grader="openai/any") == [
        "ifevalcode::test_instruction[any-note-SP_brief]",
        "ifevalcode::test_instruction[any-note-signs]",
    ]


def test_with_no_hub_the_error_names_the_other_ways(project, hub, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    result = project.run(dataset=None, model="openai/any")
    assert result.ret == 3
    for words in ("Hugging Face Hub", "--ifevalcode-dataset=starter", "--ifevalcode-dataset=PATH"):
        assert words in said(result)
