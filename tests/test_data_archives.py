"""Downloads from a loopback server, and archives that were fetched by hand."""

import hashlib
import io
import json
import os
import tarfile
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest
from support import cli

from descbench import Archive, Dataset, InputError, StageError
from descbench.data import store, unpacking
from descbench.data.downloads import adopt, download

FILES = {"wrapper/Toy/list.txt": b"listed", "wrapper/Toy/images/1.png": b"picture"}


def packed(path, files=FILES):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w") as zipped:
            for name, content in files.items():
                zipped.writestr(name, content)
    else:
        with tarfile.open(path, "w:gz") as tarred:
            for name, content in files.items():
                member = tarfile.TarInfo(name)
                if isinstance(content, Path):
                    member.type, member.linkname, content = tarfile.SYMTYPE, str(content), b""
                member.size = len(content)
                tarred.addfile(member, io.BytesIO(content))
    return path


def toy(name="toy.tgz", urls=(), checksum=None):
    class Toy(Dataset):
        name = "toy"

        def parts(self):
            return {"all": ["toy/Toy/list.txt"]}

    Toy.archives = [Archive(f"toy/{name}", ["toy/Toy"], urls, checksum)]
    return Toy()


def files_in(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.setenv("DESCBENCH_DATA", str(tmp_path / "data"))
    return tmp_path / "data"


@pytest.fixture
def site(tmp_path, monkeypatch):
    """The address at which the folder `site` is served."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_download_tries_each_address_checks_and_unpacks(tmp_path, site, data):
    content = packed(tmp_path / "site/toy.tgz").read_bytes()
    dataset = toy(urls=[f"{site}/moved.tgz", f"{site}/toy.tgz"], checksum=f"md5:{hashlib.md5(content).hexdigest()}")
    told = []
    assert download(dataset, lambda *news: told.append(news)) == dataset.archives
    assert files_in(data) == ["toy/Toy/images/1.png", "toy/Toy/list.txt", "toy/toy.tgz"]
    assert told[-1][2] == told[-1][1] >= len(content)
    assert download(dataset, print) == []


def test_a_download_with_the_wrong_checksum_leaves_nothing(tmp_path, site, data):
    packed(tmp_path / "site/toy.tgz")
    with pytest.raises(StageError, match=r"(?s)does not match.*by hand"):
        download(toy(urls=[f"{site}/toy.tgz"], checksum="sha256:" + "0" * 64), print)
    assert files_in(data) == []


def test_an_error_page_is_not_kept_as_an_archive(tmp_path, site, data):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/toy.tgz").write_text("<html>No robots</html>")
    with pytest.raises(StageError, match="by hand"):
        download(toy(urls=[f"{site}/toy.tgz"]), print)
    assert files_in(data) == []


def test_the_command_downloads_from_a_mirror(tmp_path, site):
    def icdar2003():
        return next(
            each for each in json.loads(cli("data", "--json").stdout)["datasets"] if each["name"] == "icdar2003"
        )

    packed(tmp_path / "site/icdar2003/TrialTrain/char.zip", {"char.xml": b"<imagelist/>", "char/1/1.jpg": b""})
    failed = cli("data", "download", "icdar2003", "--mirror", site, status=1)
    assert f"{site}/icdar2003/TrialTest/char.zip" in failed.stderr
    assert (icdar2003()["present"], icdar2003()["missing"]) == (["train"], ["test"])
    by_hand = packed(tmp_path / "char.zip", {"char.xml": b"<imagelist/>", "char/1/1.jpg": b""})
    assert "--as" in cli("data", "unpack", by_hand, status=2).stderr
    cli("data", "unpack", by_hand, "--as", "icdar2003/TrialTest/char.zip")
    assert "is ready" in cli("data", "download", "icdar2003", "--mirror", site).stderr


@pytest.mark.parametrize("place", ["toy/toy.tgz", "toy.tgz", "toy/toy.zip"])
def test_an_archive_in_the_data_folder_is_unpacked_on_first_use(data, place, capsys):
    dataset = toy(packed(data / place).name, checksum="md5:0")
    assert dataset.locate("toy/Toy/list.txt").read_bytes() == b"listed"
    assert "checksum is not the known" in capsys.readouterr().err
    assert dataset.find("toy/Toy/images/1.png") == data / "toy/Toy/images/1.png"
    assert not capsys.readouterr().err


def test_a_read_only_data_folder_is_left_alone(data, monkeypatch):
    archive = packed(data / "toy.tgz")
    # Permissions do not bind a test that runs as root.
    monkeypatch.setattr(store.os, "access", lambda path, _: not Path(path).is_relative_to(data))
    found = toy().locate("toy/Toy/list.txt")
    assert found.is_relative_to(os.environ["DESCBENCH_CACHE"])
    assert files_in(data) == ["toy.tgz"]
    with pytest.raises(InputError, match="read-only"):
        adopt(archive, toy().archives)


def test_an_archive_completes_a_partial_copy_and_replaces_nothing(tmp_path, data):
    (data / "toy/Toy").mkdir(parents=True)
    (data / "toy/Toy/list.txt").write_text("mine")
    adopt(packed(tmp_path / "toy.tgz"), toy().archives)
    assert files_in(data) == ["toy/Toy/images/1.png", "toy/Toy/list.txt"]
    assert (data / "toy/Toy/list.txt").read_text() == "mine"


@pytest.mark.parametrize("name", ["toy.tgz", "toy.zip"])
@pytest.mark.parametrize("member", ["../escaped", "Toy\\..\\..\\escaped", "{}/escaped"])
def test_members_cannot_leave_the_folder(tmp_path, name, member):
    archive = packed(tmp_path / name, FILES | {member.format(tmp_path): b"x"})
    with pytest.raises(InputError, match="outside"):
        adopt(archive, toy(name).archives)
    assert files_in(tmp_path) == [name]


def test_links_are_not_made(tmp_path, data):
    adopt(packed(tmp_path / "toy.tgz", {"Toy/link": tmp_path, "Toy/link/escaped": b"x"}), toy().archives)
    assert files_in(tmp_path) == ["data/toy/Toy/link/escaped", "toy.tgz"]


@pytest.mark.parametrize("name", ["toy.tgz", "toy.zip"])
def test_damaged_wrong_and_oversized_archives_leave_nothing(tmp_path, name, monkeypatch):
    archive = packed(tmp_path / name, FILES | {"wrapper/Toy/big": hashlib.shake_128().digest(50_000)})
    os.truncate(archive, 30_000)
    with pytest.raises(InputError, match="damaged"):
        adopt(archive, toy(name).archives)
    with pytest.raises(InputError, match="holds no Toy"):
        adopt(packed(archive, {"other": b""}), toy(name).archives)
    monkeypatch.setattr(unpacking, "MAX_BYTES", 10)
    with pytest.raises(InputError, match="holds more than"):
        adopt(packed(archive), toy(name).archives)
    assert files_in(tmp_path) == [name]
