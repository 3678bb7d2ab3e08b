"""The download, against a loopback server that lists generated frames as HPWREN's does."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import unquote

import pytest

import ai4fire

OAK, PINE, OLD = "20260601_OakFire_rm-n-mobo-c", "20260705-PineFire-hp-s-mobo-c", "20250101_Fire_69bravo-e-mobo-c"
PREFIX = "/cdn.hpwren.ucsd.edu/HPWREN-FIgLib-Data/"


@pytest.fixture
def hpwren(figlib, fresh_cache, monkeypatch):
    site = SimpleNamespace(folder=figlib(OAK, PINE, OLD), asked=[], instead={})
    (site.folder / "Tar").mkdir()
    (site.folder / "20260801_EmptyFire_sp-e-mobo-c").mkdir()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            path = site.folder / unquote(self.path.removeprefix(PREFIX))
            site.asked.append(path)
            if path.name == "index.html":
                links = (each.name + "/index.html" * each.is_dir() for each in path.parent.iterdir())
                body = "".join(f"<br><a href={link}>{link}</a>" for link in links).encode()
            else:
                body = site.instead.get(path, path.read_bytes())
            if body is None or "+" in self.path:
                return self.send_error(403)
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            return self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("AI4FIRE_MIRROR", f"http://127.0.0.1:{server.server_port}")
        yield site
        server.shutdown()


def frames_asked(site):
    return [path for path in site.asked if path.suffix == ".jpg"]


def test_the_download_takes_only_what_the_design_needs_and_gives_the_folders_items(hpwren, tmp_path):
    downloaded = ai4fire.build("smoke", None, tmp_path / "downloaded")
    local = ai4fire.build("smoke", hpwren.folder, tmp_path / "local", options={"since": "2026-01-01"})
    assert len(downloaded) == 12 and downloaded.to_dict() == local.to_dict()
    assert len(frames_asked(hpwren)) == 16
    assert len(ai4fire.build("smoke", None, tmp_path / "older", options={"since": "2025-01-01"})) == 18
    assert len(frames_asked(hpwren)) == 24


@pytest.mark.parametrize(("served", "cause"), [(None, "403"), (b"<html>busy</html>", "is not an image")])
def test_a_missing_frame_fails_the_download_which_then_resumes(hpwren, cli, served, cause):
    lost = next((hpwren.folder / PINE).glob("*+01500.jpg"))
    hpwren.instead[lost] = served
    said = cli("fetch", "smoke", code=2).err
    assert cause in said and lost.name in unquote(said)
    hpwren.instead.clear()
    hpwren.asked.clear()
    cli("fetch", "smoke")
    assert frames_asked(hpwren) == [lost]


def test_the_pinned_list_fixes_the_frames_and_their_content(hpwren, figlib, cli, tmp_path, monkeypatch):
    pins = Path(cli("fetch", "smoke", "--json").json[0]["path"])
    figlib("20260901_NewFire_lp-w-mobo-c")
    hpwren.asked.clear()
    assert len(ai4fire.build("smoke", None, tmp_path / "again")) == 12 and not hpwren.asked

    monkeypatch.setenv("AI4FIRE_CACHE", str(tmp_path / "another machine"))
    changed, other = sorted((hpwren.folder / OAK).glob("*+00[39]00.jpg"))
    hpwren.instead[changed] = other.read_bytes()
    assert "SHA256" in cli("build", "smoke", "--source", pins, "--out", tmp_path / "items", code=2).err
    hpwren.instead.clear()
    assert len(ai4fire.build("smoke", pins, tmp_path / "items")) == 12


def test_deleting_the_list_finds_newer_fires(hpwren, figlib, cli, tmp_path):
    Path(cli("fetch", "smoke", "--json").json[0]["path"]).unlink()
    figlib("20260901_NewFire_lp-w-mobo-c")
    assert len(ai4fire.build("smoke", None, tmp_path / "items")) == 18
    assert "none of the 5 sequences" in cli("fetch", "smoke", "--option", "since=2030-01-01", code=2).err


def test_a_list_cannot_name_a_file_outside_the_library(cli, tmp_path):
    (pins := tmp_path / "frames.sha256").write_text(f"{'0' * 64}  ../1780341600_-02400.jpg\n")
    assert "line 1" in cli("build", "smoke", "--source", pins, "--out", tmp_path / "items", code=2).err
