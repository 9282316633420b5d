import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from hasoc_kit.core.task import load_task
from hasoc_kit.util.downloads import download
from hasoc_kit.util.errors import HasocError

BODY = b"text,label\n" + b"".join(b"post number %d,%s\n" % (n, b"bad" if n % 2 else b"fine") for n in range(9000))
SHA = hashlib.sha256(BODY).hexdigest()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, wanted = self.server, self.headers.get("Range")
        server.asked.append(wanted)
        if not self.path.endswith("train.csv"):
            return self.send_error(404)
        start = int(wanted[6:-1]) if wanted and self.headers.get("If-Range") == server.tag else 0
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", str(len(server.body) - start))
        self.send_header("ETag", server.tag)
        self.end_headers()
        self.wfile.write(server.body[start : server.stop])

    def log_message(self, *args):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.body, server.tag, server.stop, server.asked = BODY, '"1"', None, []
        server.url = f"http://127.0.0.1:{server.server_port}/train.csv"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("changed", [False, True])
def test_a_broken_download_resumes_unless_the_file_changed(server, tmp_path, changed):
    target, server.stop = tmp_path / "file", 100_000
    with pytest.raises(HasocError, match="resumes"):
        download(server.url, target, description="")
    assert not target.exists()
    server.stop = None
    if changed:
        server.body, server.tag = BODY[::-1], '"2"'
    assert download(server.url, target, description="").read_bytes() == server.body
    assert server.asked[1].startswith("bytes=")


def test_a_good_file_is_not_fetched_again(server, tmp_path):
    for _ in range(2):
        download(server.url, tmp_path / "file", sha256=SHA, description="")
    assert len(server.asked) == 1


@pytest.mark.parametrize(
    ("ending", "options", "message"),
    [("", {"sha256": "0" * 64}, SHA), ("x", {}, "HTTP 404"), ("", {"limit": 10}, "limit")],
)
def test_a_bad_download_leaves_no_file(server, tmp_path, ending, options, message):
    with pytest.raises(HasocError, match=message):
        download(server.url + ending, tmp_path / "file", description="", **options)
    assert not (tmp_path / "file").exists()


def declare(home, server, more=""):
    (home / "open.toml").write_text(
        'languages = ["en"]\nsubtasks.A = { columns = ["label"], labels = ["fine", "bad"] }\n'
        f'[source]\nlicence = "CC0"\ncitation = "Nobody 2000"\n{more}\n'
        f'downloads = [{{ url = "{server.url}", sha256 = "{SHA}" }}]'
    )


def test_fetch_shows_the_terms_and_then_adds_the_data(server, cli, home):
    declare(home, server)
    output = cli("data", "fetch", "open.toml").stdout
    assert output.index("CC0") < output.index("Nobody 2000") < output.index("9,000")
    assert "9,000 posts" in cli("data", "check", "--edition", "open").stdout


def test_nothing_is_downloaded_before_registration_is_confirmed(server, cli, home, monkeypatch):
    declare(home, server, "registration = true")
    refusal = cli("data", "fetch", "open.toml", code=1)
    assert "CC0" in refusal.stdout
    assert "--yes" in refusal.stderr
    monkeypatch.setattr("hasoc_kit.cli.data._is_interactive", lambda: True)
    cli("data", "fetch", "open.toml", input="n\n", code=1)
    assert server.asked == []
    assert "9,000" in cli("data", "fetch", "open.toml", input="y\n").stdout
    assert "9,000" in cli("data", "fetch", "open.toml", "--yes").stdout
    assert load_task("hasoc2019").source.registration


def test_fetch_says_where_to_register(cli):
    message = cli("data", "fetch", "hasoc2020", code=1).stderr
    assert "registration" in message
    assert "hasocfire.github.io" in message
