"""The data files, as small stand-ins with hashes of their own, and a server on this machine."""

import gzip
import hashlib
import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest

pytest.importorskip("sklearn")
pytest.importorskip("torch")

from mazeworld.lab.eci import data, download_mnist

IMAGES = "mnist/t10k-images-idx3-ubyte.gz"


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "standard"


@pytest.fixture(autouse=True)
def arrays(folder, monkeypatch):
    rng, made, known = np.random.default_rng(0), {}, {}
    for key, file in data.FILES.items():
        count = 170 if key.startswith("train") else 40
        shape = (count, *file.shape[1:])
        made[key] = rng.integers(256 if len(shape) > 1 else 10, size=shape, dtype=np.uint8)
        content = np.array([0x800 + len(shape), *shape], ">u4").tobytes() + made[key].tobytes()
        packed = gzip.compress(content, mtime=0)
        (folder / file.name).parent.mkdir(parents=True, exist_ok=True)
        (folder / file.name).write_bytes(packed)
        hashes = (hashlib.md5(data).hexdigest() for data in (packed, content))
        known[key] = data.IdxFile(file.name, shape, *hashes)
    monkeypatch.setattr(data, "FILES", known)
    monkeypatch.setattr(data, "SITES", {})  # So that no test can reach the real sites.
    return made


@pytest.fixture
def mirror(folder, monkeypatch):
    pytest.importorskip("pooch")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_files_may_be_packed_again_or_unpacked(folder, arrays):
    repacked, labels = folder / IMAGES, folder / "mnist/train-labels-idx1-ubyte.gz"
    repacked.write_bytes(gzip.compress(gzip.decompress(repacked.read_bytes()), 1, mtime=99))
    labels.with_suffix("").write_bytes(gzip.decompress(labels.read_bytes()))
    labels.unlink()
    np.testing.assert_equal(data.read_mnist(folder), arrays)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda packed: packed[:-200], "cut short"),
        (lambda packed: packed[:-4], "cut short"),
        (lambda packed: packed[:10] + bytes(50) + packed[60:], "damaged"),
        (lambda packed: b"<html>Forbidden</html>", "damaged"),
        (lambda packed: b"", "too short"),
        (lambda packed: gzip.compress(gzip.decompress(packed)[:-1]), "too short"),
        (lambda packed: packed + gzip.compress(bytes(10**6)), "differs"),
    ],
)
def test_a_damaged_file_is_named(cli, folder, damage, cause):
    (folder / IMAGES).write_bytes(damage((folder / IMAGES).read_bytes()))
    assert cli("eci", "--data", folder).refused(str(folder / IMAGES), cause)


def test_the_other_sets_file_of_the_same_name_is_refused(cli, folder):
    shutil.copy(folder / f"fashion-{IMAGES}", folder / IMAGES)
    assert cli("eci", "--data", folder).refused(str(folder / IMAGES), "not the standard")


def test_a_missing_file_is_named(cli, folder):
    (folder / IMAGES).unlink()
    assert cli("eci", "--data", folder).refused(str(folder / IMAGES), "missing", "--download")


@pytest.mark.slow
def test_the_command_downloads_and_runs(cli, mirror, tmp_path):
    result = cli("eci", "--data", tmp_path / "new", "--download", "--mirror", mirror, "--json").json
    assert (result["data"], result["epochs"]) == ("mnist", 3)
    assert set(result["auroc"]["spd"]) == {"noise", "fashion", "held_out"}


def test_each_set_has_its_site_and_only_missing_files_are_fetched(mirror, arrays, tmp_path):
    data.SITES.update({name: f"{mirror}/{name}" for name in ("mnist", "fashion-mnist")})
    new = download_mnist(tmp_path / "new")
    np.testing.assert_equal(data.read_mnist(new), arrays)
    (new / IMAGES).write_bytes(b"mine")
    download_mnist(new)
    assert (new / IMAGES).read_bytes() == b"mine"


def test_a_bad_download_is_named_and_not_kept(cli, folder, mirror, tmp_path):
    command = ("eci", "--data", tmp_path / "new", "--download", "--mirror", mirror)
    (folder / IMAGES).write_bytes(b"something else")
    assert cli(*command).refused(IMAGES, "MD5")
    (folder / IMAGES).unlink()
    assert cli(*command).refused(IMAGES, "HTTP 404")
    kept = sorted(path.name[:12] for path in (tmp_path / "new/mnist").iterdir())
    assert kept == ["train-images", "train-labels"]


def test_a_mirror_needs_download_and_a_web_address(cli, mirror, tmp_path):
    assert cli("eci", "--mirror", mirror).refused("add --download")
    assert cli("eci", "--data", tmp_path, "--download", "--mirror", "here").refused("http://")
