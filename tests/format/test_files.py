"""Profiles and pages go wherever pandas' own writers do."""

import io
import os
import stat
import tempfile
import threading

import fsspec
import pandas as pd
import pytest
from fsspec.implementations.memory import MemoryFileSystem

from pdsurprise import Profile

SIZES = pd.Series(["S", "東京"] * 20, name="size")
PROFILE = SIZES.surprise.profile()
on_posix = pytest.mark.skipif(os.name != "posix", reason="it needs pipes and owners")


def test_a_url_is_no_local_folder(tmp_path, monkeypatch, memory):
    monkeypatch.chdir(tmp_path)
    PROFILE.save(f"{memory}/p[1].json")
    assert Profile.load(f"{memory}/p[1].json") == PROFILE
    SIZES.surprise.compare(PROFILE).to_html(f"{memory}/page.html")
    assert "東京".encode() in fsspec.filesystem("memory").cat_file(f"{memory}/page.html")
    assert not list(tmp_path.iterdir())


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    PROFILE.save("~/p.json")
    assert Profile.load("~/p.json") == Profile.load(tmp_path / "p.json") == PROFILE


@pytest.mark.parametrize("make", [io.BytesIO, io.StringIO, tempfile.NamedTemporaryFile])
def test_an_open_file_is_written_read_and_left_open(make):
    with make() as file:
        PROFILE.save(file)
        file.seek(0)
        assert Profile.load(file) == PROFILE
        SIZES.surprise.compare(PROFILE).to_html(file)
        file.seek(0)
        assert "<!doctype html>" in str(file.read())


def test_storage_options_reach_the_file_system(tmp_path, memory):
    class Locked(MemoryFileSystem):
        def __init__(self, token):
            super().__init__()
            assert token == "open sesame"

    fsspec.register_implementation("locked", Locked, clobber=True)
    url, options = memory.replace("memory", "locked") + "/p.json", {"token": "open sesame"}
    PROFILE.save(url, storage_options=options)
    assert Profile.load(url, storage_options=options) == PROFILE
    with pytest.raises(ValueError, match="storage_options is for a URL"):
        PROFILE.save(tmp_path / "p.json", storage_options=options)


@on_posix
def test_a_pipe_stays_a_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    writer = threading.Thread(target=PROFILE.save, args=[pipe])
    writer.start()
    with pipe.open("rb") as file:
        assert Profile.load(file) == PROFILE
    writer.join()
    assert stat.S_ISFIFO(pipe.stat().st_mode)


@on_posix
def test_a_file_keeps_its_owner_or_refuses_to_be_written(tmp_path):
    (path := tmp_path / "p.json").write_text("old")
    path.chmod(0o444)
    if os.getuid() == 0:
        os.chown(path, 1234, 1234)
        PROFILE.save(path)
        assert (path.stat().st_uid, stat.S_IMODE(path.stat().st_mode)) == (1234, 0o444)
    else:
        with pytest.raises(PermissionError, match=r"p\.json"):
            PROFILE.save(path)
        assert path.read_text() == "old"
