"""Downloads, against a server on the loopback address."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest
from cohorts_helpers import cells, write_mapping

from cohortrisk.cohorts import download as downloads
from cohortrisk.cohorts import sources
from cohortrisk.cohorts.harmonize import harmonize
from cohortrisk.errors import InputError

CONTENT = b"ID,Age\na,50\n"
MAPPING = "{label: Survey, download: survey, id: ID, tables: {t: {find: people}}, variables: {age: Age}}"


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A shipped cohort whose one file is served here. `replies` come before the right one."""
    state = SimpleNamespace(replies=[], requests=0, cache=tmp_path / "cache")

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.requests += 1
            state.path = self.path
            status, body = state.replies.pop(0) if state.replies else (200, CONTENT)
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        entry = f"people.csv\t{hashlib.sha256(CONTENT).hexdigest()}\thttp://127.0.0.1:{server.server_port}/people.csv"
        (tmp_path / "survey_files.tsv").write_text(f"file\tsha256\turl\n{entry}\n")
        state.address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.delenv("COHORTRISK_MIRROR", raising=False)
        state.mapping = write_mapping(tmp_path, MAPPING)
        monkeypatch.setattr(sources, "MANIFESTS", tmp_path)
        monkeypatch.setattr(downloads, "shipped_files", lambda folder: {"survey": tmp_path / "mapping.yaml"})
        monkeypatch.setattr("pooch.core.time.sleep", lambda seconds: None)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield state
        server.shutdown()


def test_files_are_fetched_once_with_progress(site, capsys):
    expected = sources.source_files(site.mapping, site.cache)
    downloads.download(site.mapping, site.cache)
    assert list(site.cache.iterdir()) == expected == [site.cache / "people.csv"]
    assert "Downloading Survey: 100%" in capsys.readouterr().err
    downloads.download(site.mapping, site.cache)
    assert site.requests == 1
    assert cells(harmonize(site.mapping, site.cache).table["age"]) == [50]


def test_failures_are_retried_and_a_damaged_cache_is_replaced(site):
    site.cache.mkdir()
    (site.cache / "people.csv").write_text("damaged")
    site.replies = [(503, b""), (200, CONTENT[:5])]
    downloads.download(site.mapping, site.cache)
    assert (site.requests, (site.cache / "people.csv").read_bytes()) == (3, CONTENT)


@pytest.mark.parametrize(("reply", "reason"), [((404, b""), "cannot be reached"), ((200, b"new"), "checksum")])
def test_a_lasting_failure_leaves_no_file_and_names_the_way_round(site, reply, reason):
    site.replies = [reply] * (downloads.RETRIES + 1)
    with pytest.raises(InputError, match=rf"{reason}.*`data: \{{survey: FOLDER\}}`"):
        downloads.download(site.mapping, site.cache)
    assert not list(site.cache.iterdir())


@pytest.mark.parametrize(
    ("file", "whole", "broken"),
    [
        ("people.csv", CONTENT + b"b,60\n", b"<!DOCTYPE html>"),
        ("people.xpt", b"HEADER RECORD".ljust(160), b"HEADER RECORD".ljust(100)),
    ],
)
def test_a_file_without_a_checksum_may_be_revised_but_must_be_whole(site, tmp_path, file, whole, broken):
    (tmp_path / "survey_files.tsv").write_text(f"file\tsha256\turl\n{file}\t\t{site.address}/{file}\n")
    site.replies = [(200, broken), (200, whole)]
    with pytest.raises(InputError, match="not a whole data file"):
        downloads.download(site.mapping, site.cache)
    assert not list(site.cache.iterdir())
    for _ in range(2):
        downloads.download(site.mapping, site.cache)
    assert (site.requests, (site.cache / file).read_bytes()) == (2, whole)


def test_only_the_list_of_drugs_that_cdc_revises_has_no_checksum():
    assert [entry["file"] for entry in sources.manifest("nhanes") if not entry["sha256"]] == ["RXQ_DRUG.xpt"]


def test_a_mirror_replaces_the_address(site, monkeypatch):
    monkeypatch.setenv("COHORTRISK_MIRROR", f"{site.address}/mirror/")
    downloads.download(site.mapping, site.cache)
    assert site.path == "/mirror/people.csv"


def test_the_cache_has_a_folder_per_cohort(site, monkeypatch):
    monkeypatch.setattr("pooch.os_cache", lambda project: site.cache)
    assert downloads.download_to_cache(site.mapping) == site.cache / "survey"
    assert (site.cache / "survey/people.csv").read_bytes() == CONTENT


def test_a_colleagues_mapping_cannot_download(site):
    with pytest.raises(InputError, match="Only a shipped mapping may download"):
        downloads.download(site.mapping.model_copy(update={"label": "Mine"}), site.cache)
    assert site.requests == 0
