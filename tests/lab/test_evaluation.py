import json

import numpy as np
import pytest
import torch
from PIL import Image
from skimage import data

import higan
from higan.lab import run as runs
from higan.lab.embedders import Embedder
from higan.lab.evaluation import Settings, evaluate, evaluate_files
from higan.lab.features import dctr, ridge
from higan.lab.networks import Dctr
from higan.lab.networks.base import from_pixels
from higan.lab.photos import PROTOCOLS, Split
from higan.lab.recipe import load_recipe
from higan.lab.report import tables, write_report


def test_the_protocols_resize_crop_or_leave_a_photo(photo, tmp_path):
    pixels, path = photo("coffee", 120, 80), tmp_path / "a.png"
    Image.fromarray(pixels).save(path)
    assert np.array_equal(PROTOCOLS["native"](path, 64).pixels, pixels)
    assert np.array_equal(PROTOCOLS["crop"](path, 64).pixels, pixels[8:72, 28:92])
    assert PROTOCOLS["crop"](path, 96).size == PROTOCOLS["resize"](path, 96).size == (96, 96)


def test_a_report_at_native_size_states_its_conditions_and_what_it_left_out(photo, tmp_path):
    for number, size in enumerate([(240, 200), (90, 120), (170, 260), (100, 100)]):
        Image.fromarray(photo("coffee", *size)).save(tmp_path / f"{number}.png")
    settings = Settings(protocol="native", seed=7, command="higan evaluate here")
    neural, lsb = results = evaluate(tmp_path, [Embedder("neural"), Embedder("lsb")], ["detector"], settings)
    assert (neural.signature, lsb.signature) == ("neural", None)
    assert neural.means()["stego_ssim"] < neural.means()["stego_ms_ssim"] < 1
    assert "secret_ms_ssim" not in neural.means()  # too small for five scales
    conditions = neural.summary()["conditions"]
    assert [conditions[name] for name in ("folder", "protocol", "seed")] == [str(tmp_path), "native", 7]
    printed = "\n".join(table.as_markdown() for table in tables(results))
    for text in (printed, write_report(results, tmp_path, force=False).read_text()):
        assert "higan evaluate here" in text
        assert text.count("Public signatures are left out") == 1


def test_saved_pairs_measure_alike_as_another_tools_files(photos, run):
    first = run(
        "evaluate", photos, "--method", "neural", "--size", 96, "--pairs", 3, "--save-pairs", "p", "--json"
    )
    roles = {"covers": "cover", "stegos": "stego", "secrets": "secret", "revealed": "revealed"}
    second = run(
        "evaluate",
        *(f"--{flag}=p/neural/{role}" for flag, role in roles.items()),
        "--detector=detector",
        "--json",
    )
    ours, theirs = json.loads(first.stdout)["neural"], json.loads(second.stdout)["stego"]
    for name in ("pairs", "stego_psnr", "secret_psnr", "secret_ssim", "residual_correlation"):
        assert theirs[name] == ours[name]
    assert theirs["public_signature"] == "neural"
    assert 0 <= theirs["detectors"]["detector"]["auc"] <= 1
    assert theirs["conditions"]["command"].startswith("higan evaluate --covers=")


@pytest.mark.parametrize(
    "arguments",
    [
        "photos --detector detector",
        "--covers photos",
        "photos --secrets photos",
        "--covers a --stegos b --jpeg 9",
    ],
)
def test_evaluate_never_guesses_what_to_score(photos, run, arguments):
    assert run("evaluate", *arguments.split()).returncode == higan.UsageError.exit_code


def test_a_missing_stego_is_named(photos, tmp_path):
    (tmp_path / "none").mkdir()
    with pytest.raises(higan.InputError, match=r"no picture named like .*00\.png"):
        evaluate_files({"cover": photos, "stego": tmp_path / "none"}, [], Settings())


@pytest.mark.parametrize("orientation", [3, 6])
def test_a_stego_that_lost_its_orientation_tag_still_meets_its_cover(photo, tmp_path, orientation):
    image, exif = Image.fromarray(photo("coffee", 64, 48)), Image.Exif()
    exif[0x0112] = orientation
    for role, tags in (("cover", exif), ("stego", b"")):
        (tmp_path / role).mkdir()
        image.save(tmp_path / role / "a.jpg", exif=tags)
    result = evaluate_files({role: tmp_path / role for role in ("cover", "stego")}, [], Settings())
    assert result.means()["stego_rmse"] == 0


def test_stealth_is_measured_in_a_jpeg_and_its_files_are_saved(photo, tmp_path):
    for number, name in enumerate(["gravel", "chelsea"]):
        Image.fromarray(photo(name, 512, 512)).save(tmp_path / f"{number}.jpg", quality=90)
    settings = Settings(protocol="native", save_pairs=tmp_path / "pairs")
    (result,) = evaluate(tmp_path, [Embedder("stealth", format="JPEG")], [], settings)
    assert result.means()["decoded"] == 1
    assert (tmp_path / "pairs/stealth/cover/00000.jpg").read_bytes() == (tmp_path / "0.jpg").read_bytes()
    assert higan.reveal(tmp_path / "pairs/stealth/stego/00000.jpg", key=bytes(32)).method == "stealth"


def test_the_dctr_network_is_the_ridge_on_the_features():
    pairs = list(
        np.random.default_rng(0).normal(0, [[[[1]]], [[[1.2]]]], (6, 2, 32, 40, 1)).astype(np.float32)
    )
    features = np.array([[dctr.dctr(luma[..., 0], 1) for luma in pair] for pair in pairs])
    weights, bias = ridge.fit(features[:, 0], features[:, 1])
    network = Dctr()
    network.solve(pairs)
    logits = network(from_pixels(torch.from_numpy(pairs[0]))).detach()
    assert logits == pytest.approx(features[0] @ weights + bias, abs=0.02)


@pytest.mark.parametrize(
    ("network", "settings"), [("dctr", {}), ("jpeg-xunet", {"crop": 32, "steps": 200, "lr": 0.005})]
)
def test_a_jpeg_detector_learns_jpeg_pairs_and_ends_with_its_test(tmp_path, network, settings):
    covers, stegos, run, said = tmp_path / "covers", tmp_path / "stegos", tmp_path / "run", []
    covers.mkdir(), stegos.mkdir()
    for number in range(20):
        path = covers / f"{number}.jpg"
        Image.fromarray(data.astronaut()[3 * number :, 5 * number :][:203, :205]).save(path, quality=80)
        _, stego = Embedder("juniward", rate=1.5).hide(*[higan.pictures.read_picture(path)] * 2)
        (stegos / path.name).write_bytes(stego.source)
    runs.train(covers, run, load_recipe(network, {"size": 96}, settings), against=stegos, tell=said.append)
    assert "test, 2 pairs: accuracy" in said[-2]
    assert json.loads((run / "test.json").read_text())["auc"] == 1

    result = evaluate_files({"cover": covers, "stego": stegos}, [str(run)], Settings())
    assert [row["cover"] for row in result.rows] == Split.of_run(run).test
    assert result.verdicts["run"].accuracy == 1
    assert higan.detect(stegos / result.rows[0]["cover"], model=run).flagged
    with pytest.raises(higan.InputError, match="JPEG files"):
        higan.detect(data.astronaut(), model=run)
