"""Downloads, against a server on this machine that fails as real mirrors do."""

import hashlib
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from data.samples import as_tar, as_zip, contents, image, office
from mldan.datasets import download, lists
from mldan.datasets.manifest import digest_on_disk
from mldan.datasets.prepare import add
from mldan.errors import UserError
from mldan.plan.catalogue import built_in
from mldan.stages.dataset import ensure

QUOTA = b"<!DOCTYPE html><html><head><title>Quota exceeded</title></head></html>"
SCAN = b"""<!DOCTYPE html><form id="download-form" action="/good/a.tgz">
<input type="hidden" name="uuid" value="7"></form>"""


class Mirror(BaseHTTPRequestHandler):
    """The first part of the path says how it behaves."""

    def do_GET(self):
        server = self.server
        _, mood, name = self.path.partition("?")[0].split("/")
        server.asked.append((self.path, self.headers["Range"]))
        body, tag = server.files.get(name), server.tag
        if mood.startswith("wait") and len(server.asked) == 1:
            self.send_response(429)
            self.send_header("Retry-After", mood[4:])
            return self.end_headers()
        if mood in ("404", "503") or body is None:
            return self.send_error(503 if mood == "503" else 404)
        if mood == "quota-later" and self.headers["Range"]:
            mood = "html"
        body = {"html": QUOTA, "scan": SCAN, "altered": body + b"\0"}.get(mood, body)
        resumes = mood in ("good", "flaky") and self.headers["If-Range"] == tag
        start = int(self.headers["Range"][6:-1]) if resumes else 0
        self.send_response(206 if resumes else 200)
        if resumes:
            self.send_header("Content-Range", f"bytes {start}-{len(body) - 1}/{len(body)}")
        if mood != "unannounced":
            self.send_header("Content-Length", str(len(body) - start))
        if mood == "encoded":
            self.send_header("Content-Encoding", "gzip")
        self.send_header("ETag", tag)
        self.end_headers()
        short = mood in ("cut", "stall", "flaky", "unannounced", "quota-later")
        self.wfile.write(body[start : start + 1024] if short else body[start:])
        if mood == "stall":
            server.closing.wait()

    def do_CONNECT(self):
        self.send_error(407)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path, small_office):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Mirror)
    server.url = f"http://127.0.0.1:{server.server_port}"
    server.files = {"a.tgz": as_tar(tmp_path / "a.tgz", office()).read_bytes()}
    server.checksum = f"md5:{hashlib.md5(server.files['a.tgz']).hexdigest()}"
    server.asked, server.tag, server.closing = [], '"1"', threading.Event()
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    monkeypatch.delenv("MLDAN_OFFLINE")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(download, "PAUSE_SECONDS", 0)
    monkeypatch.setattr(download, "CHUNK", 512)
    yield server
    server.closing.set()
    server.shutdown()
    server.server_close()


@pytest.fixture
def mirrors(server, revise, monkeypatch):
    def use(*moods):
        if "stall" in moods:
            monkeypatch.setattr(download, "SILENT_SECONDS", 0.3)
        sources = [
            {
                "url": f"{server.url}/{mood}/{{name}}",
                "files": {"a.tgz": None if mood == "unannounced" else server.checksum},
            }
            for mood in moods
        ]
        revise("office31", sources=sources)

    return use


FAULTS = {
    "404": "HTTP 404",
    "503": "HTTP 503",
    "stall": "stalled",
    "cut": "cut off after 1,024 bytes",
    "unannounced": r"a\.tgz is cut off",
    "html": r"a web page \('Quota exceeded'\)",
    "altered": "wrong checksum",
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_falls_to_the_next_mirror(study, mirrors, server, fault):
    mirrors(fault, "good")
    ensure(study, "office31", ["A", "W"])
    assert digest_on_disk(study, "office31", "ADW")
    assert [server.asked[index][0] for index in (0, -1)] == [f"/{fault}/a.tgz", "/good/a.tgz"]
    assert not contents(study.cache_dir / "downloads")


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_at_the_last_mirror_is_a_clear_error(study, mirrors, fault):
    mirrors(fault)
    with pytest.raises(UserError, match=rf"/{fault}/a\.tgz: .*{FAULTS[fault]}.*\n.*data add"):
        ensure(study, "office31", ["A"])
    assert not study.data_dir.exists()
    assert not list(study.cache_dir.rglob("a.tgz"))


def test_a_transfer_that_keeps_breaking_is_resumed_to_its_end(study, mirrors, server):
    mirrors("flaky")
    ensure(study, "office31", ["A"])
    starts = range(1024, len(server.files["a.tgz"]), 1024)
    assert len(starts) > download.ATTEMPTS
    assert [asked for _, asked in server.asked] == [None, *(f"bytes={n}-" for n in starts)]


@pytest.mark.parametrize(("tag", "expected"), [('"1"', b"a" * 1024 + b"b" * 976), ('"2"', None)])
def test_a_later_command_resumes_only_the_same_version(server, tmp_path, tag, expected):
    server.files["file"] = b"a" * 2000
    with pytest.raises(UserError, match="Quota"):
        download.download(f"{server.url}/quota-later/file", tmp_path / "file")
    server.files["file"], server.tag = b"b" * 2000, tag
    download.download(f"{server.url}/good/file", tmp_path / "file")
    assert (tmp_path / "file").read_bytes() == (expected or b"b" * 2000)


@pytest.mark.parametrize(("mood", "last"), [("scan", "/good/a.tgz?uuid=7"), ("encoded", None)])
def test_a_virus_scan_form_and_a_false_encoding_are_got_past(study, mirrors, server, mood, last):
    mirrors(mood)
    ensure(study, "office31", ["A"])
    assert server.asked[-1][0] == (last or "/encoded/a.tgz")


@pytest.mark.parametrize("link", ["uc?id=0B4&resourcekey=0-k", "file/d/0B4/view?resourcekey=0-k"])
def test_drive_links_lead_to_the_file(link):
    assert download.direct_link(f"https://drive.google.com/{link}") == (
        "https://drive.usercontent.google.com/download"
        "?id=0B4&resourcekey=0-k&export=download&confirm=t"
    )


def test_the_users_mirrors_come_first(new_study, mirrors, server):
    mirrors("503")
    own = [f"{server.url}/altered/a.tgz#{server.checksum.replace(':', '=')}", f"{server.url}/good/"]
    ensure(new_study(mirrors={"office31": own}), "office31", ["A"])
    assert [path for path, _ in server.asked] == ["/altered/a.tgz", "/good/a.tgz"]


def test_an_archive_is_not_fetched_again_for_a_domain_it_lacks(new_study, server, tmp_path):
    server.files["b.zip"] = as_zip(tmp_path / "b.zip", office(codes="A")).read_bytes()
    study = new_study(mirrors={"office31": [f"{server.url}/good/b.zip"]})
    for _ in range(2):
        with pytest.raises(UserError, match=r"lacks W \(Webcam\):"):
            ensure(study, "office31", ["A", "W"])
    assert len(server.asked) == 1


def test_a_download_keeps_the_domain_that_the_user_supplied(study, mirrors, tmp_path):
    files = office(codes="A") | {"amazon/images/mug/frame_0.png": image("mine")}
    add(study, "office31", as_zip(tmp_path / "mine.zip", files))
    before = digest_on_disk(study, "office31", ["A"])
    mirrors("good")
    ensure(study, "office31", ["A", "W"])
    assert digest_on_disk(study, "office31", ["A"]) == before


def test_the_list_is_verified_before_any_image_is_fetched(study, revise, server, tmp_path):
    rows = b"/x/c/a.jpg 0\n/x/c/b.jpg 1\n"
    files = {"c/a.jpg": image(0), "c/b.jpg": image(1)}
    server.files = {"c.txt": rows[:13], "c.zip": as_zip(tmp_path / "c.zip", files).read_bytes()}
    file_list = {"name": "c.txt", "digest": lists.digest(lists.parse(rows))}
    revise(
        "imageclef",
        domains={"C": {"images": 2, "file_list": file_list}},
        classes=["bike", "bus"],
        lists_url=f"{server.url}/good/",
        sources=[{"url": f"{server.url}/good/{{name}}", "files": {"c.zip": None}}],
    )
    with pytest.raises(UserError, match="not the expected list"):
        ensure(study, "imageclef", ["C"])
    server.files["c.txt"] = rows
    ensure(study, "imageclef", ["C"])
    assert [path for path, _ in server.asked] == ["/good/c.txt", "/good/c.txt", "/good/c.zip"]


def test_a_full_disk_stops_at_once(study, mirrors, server, monkeypatch):
    mirrors("good", "flaky")
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=100))
    with pytest.raises(UserError, match=r"Downloading a\.tgz needs .* has 100B free"):
        ensure(study, "office31", ["A"])
    assert len(server.asked) == 1


def test_offline_asks_nobody(study, mirrors, server, monkeypatch):
    mirrors("good")
    monkeypatch.setenv("MLDAN_OFFLINE", "1")
    with pytest.raises(UserError, match="MLDAN_OFFLINE forbids downloads"):
        ensure(study, "office31", ["A"])
    assert not server.asked


def test_a_server_that_asks_for_a_pause_gets_it(server, tmp_path, monkeypatch):
    pauses = []
    monkeypatch.setattr(download.time, "sleep", pauses.append)
    download.download(f"{server.url}/wait30/a.tgz", tmp_path / "got", server.checksum)
    assert pauses == [30]
    server.asked.clear()
    with pytest.raises(UserError, match="try again in 60 minutes"):
        download.download(f"{server.url}/wait3600/a.tgz", tmp_path / "other")


def test_a_proxy_that_wants_a_password_is_named(server, tmp_path, monkeypatch):
    """The server plays the proxy, and is asked for itself."""
    secure = server.url.replace("http", "https")
    for name in ("https_proxy", "HTTPS_PROXY"):
        monkeypatch.setenv(name, server.url)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(UserError, match="the proxy failed: it answered 407"):
        download.download(f"{secure}/good/a.tgz", tmp_path / "got")
    hub = os.environ | {
        "HF_ENDPOINT": secure,
        "HF_HOME": str(tmp_path),
        "HF_HUB_CACHE": str(tmp_path),
        "HF_HUB_ETAG_TIMEOUT": "10",
    }
    script = (
        "from mldan.errors import plain_errors\n"
        "from mldan.models.weights import download_weights\n"
        "with plain_errors(): download_weights('timm/resnet18.tv_in1k', '')"
    )
    said = subprocess.run(
        [sys.executable, "-c", script], env=hub, capture_output=True, text=True
    ).stderr
    assert "407" in said and "Traceback" not in said


def test_no_source_is_a_closed_mirror():
    sources = [source for info in built_in().values() for source in info.sources]
    assert not [source for source in sources if "blob.core.windows.net" in source.url]
    assert all(source.by_hand for source in built_in()["imageclef"].sources)
