"""`--vectors cc`, against a server on loopback."""

import gzip
import logging
import threading
import tomllib
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from gensim.models.fasttext import FastText, save_facebook_model

from hasoc_kit.embeddings import build_vectors, official
from hasoc_kit.util.errors import HasocError
from hasoc_kit.util.workspace import Workspace, shipped

WORDS = ["haus", "garten"]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body, start = self.server.body, int(self.headers.get("Range", "bytes=0-")[6:-1])
        self.server.requests.append((self.path, start))
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", str(len(body) - start))
        self.send_header("Content-Range", f"bytes {start}-{len(body) - 1}/{len(body)}")
        self.send_header("ETag", '"vectors"')
        self.end_headers()
        self.wfile.write(body[start : self.server.hang_up_at])

    def log_message(self, *args):
        pass


@pytest.fixture(scope="module")
def model():
    return FastText([WORDS], vector_size=4, min_count=1, bucket=20_000, epochs=1, workers=1)


@pytest.fixture(autouse=True)
def server(model, tmp_path, monkeypatch):
    """Serves the packed model, and is the only address in the manifest."""
    save_facebook_model(model, str(tmp_path / "model.bin"))
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.body, server.requests = gzip.compress((tmp_path / "model.bin").read_bytes()), []
        server.hang_up_at = None
        manifest = (shipped("embeddings") / "manifest.toml").read_text(encoding="utf-8")
        site = tomllib.loads(manifest)["cc"]["url"].rpartition("/")[0]
        local = manifest.replace(site, f"http://127.0.0.1:{server.server_port}")
        (tmp_path / "manifest.toml").write_text(local, encoding="utf-8")
        monkeypatch.setattr(official, "shipped", lambda name: tmp_path)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def fetch(home):
    def build(lang="de"):
        return build_vectors(Workspace(home), [WORDS], tokenize=str.split, source="cc", lang=lang, dim=1, epochs=1)

    return build


def downloads(home):
    return [path.name for path in (home / "embeddings").glob("*cc.*") if path.suffix != ".lock"]


def test_it_says_the_size_and_downloads_once(fetch, server, model, home, caplog):
    with caplog.at_level(logging.INFO, "hasoc_kit"):
        built = fetch()
    assert "about 4.5 GB" in caplog.text
    np.testing.assert_allclose(built.vectors.lookup(WORDS), model.wv[WORDS], rtol=0, atol=1e-6)
    assert fetch().cached
    assert server.requests == [("/cc.de.300.bin.gz", 0)]
    assert downloads(home) == ["cc.de.300.bin"]


def test_an_interrupted_download_resumes(fetch, server, home):
    server.hang_up_at = 200_000
    with pytest.raises(HasocError, match=r"cc\.de\.300\.bin\.gz"):
        fetch()
    assert "cc.de.300.bin" not in downloads(home)
    server.hang_up_at = None
    assert fetch().coverage.types == 1
    assert 0 < server.requests[-1][1] <= 200_000


def test_a_damaged_download_is_deleted_and_fetched_again(fetch, server, home):
    whole = server.body
    server.body = whole[:-8] + bytes(8)
    with pytest.raises(HasocError, match=r"cc\.de\.300\.bin\.gz was damaged"):
        fetch()
    assert downloads(home) == []
    server.body = whole
    assert fetch().coverage.types == 1


def test_an_archive_in_the_folder_is_used(fetch, server, home):
    (home / "embeddings").mkdir()
    (home / "embeddings" / "cc.de.300.bin.gz").write_bytes(server.body)
    assert fetch().coverage.types == 1
    assert (server.requests, downloads(home)) == ([], ["cc.de.300.bin"])


def test_an_unlisted_language_is_refused(fetch, server):
    with pytest.raises(HasocError, match=r"'xx', only for .*de, .*--vectors FILE"):
        fetch("xx")
    assert server.requests == []
