"""Stored data and its decoded cache: changes, copies, kills and company."""

import io
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from data.samples import CLASSES, as_folder, contents, image, office
from mldan.cache import ImageCache
from mldan.datasets import arrays
from mldan.datasets.manifest import digest_on_disk
from mldan.datasets.prepare import add
from mldan.errors import UserError
from mldan.images.decode import decode
from mldan.plan import catalogue
from mldan.stages.dataset import ensure
from workflow.studies import zero_half


@pytest.fixture
def added(study, small_office, tmp_path):
    add(study, "office31", as_folder(tmp_path / "copy", office()))
    ensure(study, "office31", "ADW")
    return study


@pytest.fixture
def own(new_study, tmp_path):
    root = as_folder(tmp_path / "own", office("{domain}/{label}/{index}.png"))
    domains = {"shop": root / "amazon", "desk": root / "webcam"}
    return new_study(benchmarks={"mine": {"domains": domains}})


def own_digest(study):
    return digest_on_disk(study, "mine", ["shop", "desk"])


def test_each_image_is_decoded_beside_its_label(added):
    images = arrays.images(added, "office31", "D", "train", 5)
    labels, classes = (
        arrays.labels(added, "office31", "D", "test"),
        arrays.classes(added, "office31"),
    )
    assert (images.shape, images.dtype, labels.dtype) == ((6, 5, 5, 3), np.uint8, np.int64)
    assert not images.flags.writeable
    assert {(each.tobytes(), classes[n]) for each, n in zip(images, labels, strict=True)} == {
        (decode(io.BytesIO(content), 5).tobytes(), name.split("/")[2])
        for name, content in office(codes="D").items()
    }
    assert arrays.images(added, "office31", "D", "test", 5).filename == images.filename
    assert (arrays.picture(added, "office31", "D", "test", 3, 5) == images[3]).all()


def test_decoding_resumes_where_it_stopped_and_happens_once(added, monkeypatch):
    whole = arrays.images(added, "office31", "A", "train", 4)
    expected, path = np.array(whole), whole.filename
    del whole
    os.truncate(path.rename(path.with_suffix(".unfinished")), 4 * 48 + 7)
    decoded = []
    monkeypatch.setattr(arrays, "decode", lambda *given: decoded.append(1) or decode(*given))
    for _ in range(2):
        assert (arrays.images(added, "office31", "A", "train", 4) == expected).all()
    assert len(decoded) == 2


@pytest.mark.parametrize("spoil", [lambda path: os.truncate(path, 10), zero_half])
def test_a_damaged_cache_is_made_again(added, spoil):
    expected = np.array(images := arrays.images(added, "office31", "A", "train", 4))
    spoil(images.filename)
    assert (arrays.images(added, "office31", "A", "train", 4) == expected).all()


@pytest.mark.parametrize("spoil", [lambda path: os.truncate(path, 5000), zero_half])
def test_damaged_features_count_as_absent(tmp_path, spoil):
    values = {str(number): bytes([number + 1]) * 4096 for number in range(50)}
    (cache := ImageCache(tmp_path / "features")).add(values.items())
    spoil(cache.path)
    assert cache.read(values).items() < values.items()
    cache.add(values.items())
    assert cache.read(values) == values


@pytest.mark.parametrize("inside", ["staging/office31", "downloads/office31"])
def test_adding_deletes_nothing_of_the_users_in_the_cache(study, small_office, inside):
    copy = as_folder(study.cache_dir / inside, office())
    before = contents(copy)
    add(study, "office31", copy)
    assert contents(copy) == before


def test_a_change_is_noticed_despite_its_size_and_date_and_adding_repairs_it(added, tmp_path):
    (pack,) = added.data_dir.glob("office31/D.*")
    before = pack.stat()
    pack.write_bytes(pack.read_bytes()[:-1] + b"!")
    os.utime(pack, ns=(before.st_atime_ns, before.st_mtime_ns))
    ensure(added, "office31", ["A", "W"])
    with pytest.raises(UserError, match=rf"{pack.name} has changed .* mldan data add office31"):
        ensure(added, "office31", ["A", "D"])
    add(added, "office31", tmp_path / "copy")
    ensure(added, "office31", ["A", "D"])


def test_a_copy_with_fresh_dates_is_the_same_data(added, tmp_path):
    before = digest_on_disk(added, "office31", "ADW")
    shutil.copytree(
        added.data_dir.rename(tmp_path / "old"), added.data_dir, False, None, shutil.copy
    )
    ensure(added, "office31", "ADW")
    assert digest_on_disk(added, "office31", "ADW") == before


def test_packs_outlive_a_mislaid_or_newer_manifest(added):
    manifest = added.data_dir / "office31" / "manifest.json"
    manifest.write_text(manifest.read_text().replace('"version": 1', '"version": 2'))
    with pytest.raises(UserError, match="newer mldan"):
        ensure(added, "office31", ["A"])
    manifest.unlink()
    with pytest.raises(UserError, match="lacks A"):
        ensure(added, "office31", ["A"])
    assert len(contents(added.data_dir)) == 3


KILLED = """
import os, sys
from mldan.stages.dataset import ensure
from mldan.plan.study import Study

def die(event, arguments):
    if event == sys.argv[2] and sys.argv[3] in str(arguments[event == "os.rename"]):
        os.kill(os.getpid(), 9)

study = Study.model_validate_json(sys.argv[1])
sys.addaudithook(die)
ensure(study, "mine", ["shop", "desk"])
"""


@pytest.mark.parametrize(
    "moment",
    [
        ("os.rename", "staging/mine/desk"),
        ("os.rename", "data/mine/shop"),
        ("os.rename", "manifest.json"),
        ("os.remove", "data/mine/shop"),
    ],
)
def test_a_kill_leaves_nothing_to_clear_by_hand(own, new_study, tmp_path, moment):
    ensure(own, "mine", ["shop", "desk"])
    as_folder(tmp_path / "own", {"amazon/mug/new.png": image(1), "webcam/mug/new.png": image(2)})
    killed = subprocess.run([sys.executable, "-c", KILLED, own.model_dump_json(), *moment])
    assert killed.returncode == -signal.SIGKILL
    clean = new_study("clean", benchmarks=own.benchmarks)
    for study in (own, clean):
        ensure(study, "mine", ["shop", "desk"])
    assert contents(own.data_dir) == contents(clean.data_dir)


def test_many_jobs_may_prepare_at_once(own):
    def job(code):
        ensure(own, "mine", [code])
        return arrays.images(own, "mine", code, "train", 4).tobytes()

    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(job, ["shop", "desk"] * 3))
    assert results == results[:2] * 3
    assert len(contents(own.data_dir)) == 3


def test_an_own_benchmark_follows_its_folders(own, tmp_path):
    assert catalogue.dataset(own, "mine").tasks == ("shop-desk", "desk-shop")
    planned = own_digest(own)
    ensure(own, "mine", ["shop", "desk"])
    assert arrays.classes(own, "mine") == list(CLASSES)
    mug = tmp_path / "own" / "amazon" / "mug"
    (mug / "0.png").rename(mug / "renamed.png")
    assert own_digest(own) == planned
    as_folder(mug, {"more/new.png": image("new")})
    assert own_digest(own) != planned
    ensure(own, "mine", ["shop"])
    assert len(arrays.labels(own, "mine", "shop", "train")) == 7


def test_an_own_benchmark_works_from_its_copy_and_says_so(own, tmp_path, capsys):
    ensure(own, "mine", ["shop", "desk"])
    before = own_digest(own)
    shutil.rmtree(tmp_path / "own")
    assert own_digest(own) == before
    assert arrays.classes(own, "mine") == list(CLASSES)
    assert "amazon does not exist" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "webcam does not exist"),
        (office("train/{label}/{index}.png", "W") | {"val/mug/a.png": image(0)}, "holds splits"),
        (office("{label}s/{index}.png", "W"), "missing classes: back_pack.*extra classes: back_p"),
        (office("{label}/{index}.png", "W") | {"a.png": image(0)}, "outside any class"),
        (office("{label}/{index}.png", "W") | {"mug/a.png": b""}, r"mug/a\.png: not an image"),
    ],
)
def test_faults_in_own_folders_are_named(own, tmp_path, files, message):
    shutil.rmtree(tmp_path / "own" / "webcam")
    as_folder(tmp_path / "own" / "webcam", files)
    with pytest.raises(UserError, match=message):
        ensure(own, "mine", ["shop", "desk"])
    assert not own.data_dir.exists()


def test_names_in_the_configuration_are_checked(new_study):
    taken = new_study(benchmarks={"digits": {"domains": {"a": "a", "b": "b"}}})
    with pytest.raises(UserError, match="'digits' is a built-in dataset"):
        catalogue.names(taken)
    with pytest.raises(UserError, match="mirrors: unknown dataset 'visda17'"):
        catalogue.names(new_study(mirrors={"visda17": []}))


def test_the_demo_is_repeatable_balanced_and_follows_its_recipe(new_study, revise):
    first, second = new_study("first"), new_study("second")
    codes = list(catalogue.dataset(first, "demo").domains)
    assert digest_on_disk(first, "demo", codes) is None
    for study in (first, second):
        ensure(study, "demo", codes)
    assert contents(first.data_dir) == contents(second.data_dir)
    for code in codes:
        assert np.bincount(arrays.labels(first, "demo", code, "train")).tolist() == [60] * 10
    before = digest_on_disk(first, "demo", codes)
    revise("demo", recipe=0, each={"images": 10})
    assert digest_on_disk(first, "demo", codes) != before
    ensure(first, "demo", codes)
    assert len(arrays.labels(first, "demo", "Pen", "train")) == 10
