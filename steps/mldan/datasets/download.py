"""One URL to one verified file, across stalls, cut-off transfers and restarts."""

import os
import re
import time
from contextlib import suppress
from html.parser import HTMLParser
from itertools import chain
from pathlib import Path
from urllib.parse import parse_qsl, urlencode, urljoin, urlsplit

import requests
import urllib3

from mldan.console import progress, say
from mldan.datasets.members import is_web_page
from mldan.errors import UserError
from mldan.files import file_digest
from mldan.machine import need_space

CONNECT_SECONDS = 10.0
SILENT_SECONDS = 60.0
PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 1.0, 120.0
ATTEMPTS = 3  # In a row that gain nothing.
CHUNK = 1 << 16


class Offline(UserError):
    """No other mirror would help."""


class _Interrupted(Exception):
    """Another attempt may succeed, after the pause that the server asked for."""

    def __init__(self, problem: str, pause: float = 0.0) -> None:
        super().__init__(problem)
        self.pause = pause


def download(url: str, path: Path, checksum: str | None = None) -> None:
    """`path` appears only whole and verified. `checksum` is like `md5:HEX` or `sha256:HEX`."""
    if path.exists():
        return
    if os.environ.get("MLDAN_OFFLINE", "0") not in ("", "0"):
        raise Offline("MLDAN_OFFLINE forbids downloads")
    say(f"Downloading {url}")
    path.parent.mkdir(parents=True, exist_ok=True)
    part = path.with_name(f".part-{path.name}")
    with requests.Session() as session:
        session.headers["Accept-Encoding"] = "identity"
        _persist(session, direct_link(url), part, checksum is not None)
    if checksum:
        algorithm, _, expected = checksum.lower().partition(":")
        if (found := file_digest(part, algorithm)) != expected:
            part.unlink()
            raise UserError(f"wrong checksum: {path.name} has {algorithm} {found}, not {expected}")
    part.replace(path)


def direct_link(url: str) -> str:
    """A Google Drive sharing link leads to a page; this is the file behind it."""
    parts = urlsplit(url)
    if parts.hostname != "drive.google.com":
        return url
    query = {key: value for key, value in parse_qsl(parts.query) if key in ("id", "resourcekey")}
    if shared := re.match(r"/file/d/([^/]+)", parts.path):
        query = {"id": shared[1], **query}
    query |= {"export": "download", "confirm": "t"}
    return f"https://drive.usercontent.google.com/download?{urlencode(query)}"


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _persist(session: requests.Session, url: str, part: Path, has_checksum: bool) -> None:
    failures, furthest = 0, _size(part)
    while True:
        pause = 0.0
        try:
            return _transfer(session, url, part, has_checksum)
        except _Interrupted as error:
            problem, pause = str(error), error.pause
        except (requests.ReadTimeout, urllib3.exceptions.ReadTimeoutError):
            problem = f"stalled: no data for {SILENT_SECONDS:g} s"
        except requests.exceptions.SSLError as error:
            raise UserError(f"no secure connection: {error}") from None
        except requests.exceptions.ProxyError as error:
            answer = re.search(r"failed: (\d{3}[^'\"]*)", str(error))
            problem = f"it answered {answer[1]}" if answer else "it cannot be reached"
            raise UserError(f"the proxy failed: {problem}. Check HTTPS_PROXY.") from None
        except requests.ConnectionError:
            problem = "cannot connect"
        except requests.RequestException as error:
            raise UserError(str(error)) from None
        except urllib3.exceptions.HTTPError:
            problem = f"cut off after {_size(part):,} bytes"
        failures = 0 if _size(part) > furthest else failures + 1
        furthest = max(furthest, _size(part))
        if failures == ATTEMPTS:
            raise UserError(problem)
        time.sleep(max(pause, PAUSE_SECONDS * failures))


def _transfer(
    session: requests.Session, url: str, part: Path, has_checksum: bool, confirmed: bool = False
) -> None:
    # Pieces may be joined only if the server, or later the checksum, vouches for one version.
    version_file = part.with_name(f"{part.name}.version")
    version = version_file.read_text(encoding="utf-8") if version_file.exists() else ""
    have = _size(part) if version or has_checksum else 0
    headers = {"Range": f"bytes={have}-", "If-Range": version or None} if have else {}
    timeout = (CONNECT_SECONDS, SILENT_SECONDS)
    with session.get(url, headers=headers, stream=True, timeout=timeout) as response:
        start = _start(response, have, part)
        # Undecoded, since servers label .gz files as gzip-encoded.
        chunks = response.raw.stream(CHUNK, decode_content=False)
        first = next(chunks, b"")
        if not start and is_web_page(first):
            page = _Page()
            page.feed(first.decode(errors="replace"))
            if page.action and not confirmed:
                link = f"{urljoin(response.url, page.action)}?{urlencode(page.fields)}"
                return _transfer(session, link, part, has_checksum, confirmed=True)
            raise UserError(f"sent a web page ('{page.title.strip()}') instead of the file")
        length = response.raw.tell() + (response.raw.length_remaining or 0)
        name = part.name.removeprefix(".part-")
        need_space(part.parent, length, f"Downloading {name}")
        with (
            part.open("ab" if start else "wb") as file,
            progress(name, start + length, "B", start) as bar,
        ):
            if not start:
                version_file.write_text(_version(response), encoding="utf-8")
            for chunk in chain([first], chunks):
                file.write(chunk)
                bar.update(len(chunk))


def _start(response: requests.Response, have: int, part: Path) -> int:
    """Where in the file the response begins."""
    status = response.status_code
    if status == 200:
        return 0
    if status == 206 and response.headers.get("Content-Range", "").startswith(f"bytes {have}-"):
        return have
    if status in (206, 416):
        part.unlink(missing_ok=True)
        raise _Interrupted("cannot resume")
    problem = f"HTTP {status} {response.reason}"
    if status not in (408, 429) and status < 500:
        raise UserError(problem)
    pause = 0.0
    with suppress(urllib3.exceptions.InvalidHeader):
        pause = urllib3.Retry().get_retry_after(response.raw) or 0.0
    if pause > LONGEST_PAUSE_SECONDS:
        raise UserError(f"{problem}: it asks to try again in {pause / 60:.0f} minutes")
    raise _Interrupted(problem, pause)


def _version(response: requests.Response) -> str:
    tag = response.headers.get("ETag", "")
    return tag if tag.startswith('"') else response.headers.get("Last-Modified", "")


class _Page(HTMLParser):
    """A page's title, and the form with which Drive offers a file too large to scan for viruses."""

    def __init__(self) -> None:
        super().__init__()
        self.title = ""
        self.action: str | None = None
        self.fields: dict[str, str] = {}

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        values = {key: value or "" for key, value in attrs}
        if tag == "form" and values.get("id") == "download-form":
            self.action = values.get("action")
        elif tag == "input" and values.get("type") == "hidden":
            self.fields[values.get("name", "")] = values.get("value", "")

    def handle_data(self, data: str) -> None:
        if self.lasttag == "title" and not self.title:
            self.title = data
