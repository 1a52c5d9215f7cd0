"""The page, in headless Chromium."""

import base64
import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from test_web_api import COVER, PASSPHRASE, SECRET, pixels, serving

import higan
from higan.api.demo import SAMPLE_COVER, SAMPLE_SECRET
from higan.pictures.metrics import psnr

FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def tab():
    if not (chromium := shutil.which("chromium")):
        (pytest.fail if "CI" in os.environ else pytest.skip)("the browser tests need `chromium` on the PATH")
    with serving() as address, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=FLAGS)
        yield browser.new_page(base_url=address), address
        browser.close()


@pytest.fixture
def page(tab):
    """The page, fresh. It must raise no error and ask nothing of another server."""
    page, address = tab
    errors, requests = [], []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: errors.append(message.text))
    page.on("request", lambda request: requests.append(request.url))
    page.goto("/")
    yield page
    assert errors == []
    assert all(url.startswith((address, f"blob:{address}", "data:")) for url in requests)


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()
    return page.get_by_role("tabpanel", name=name)


def submit(panel, passphrase=PASSPHRASE):
    panel.get_by_label("Passphrase", exact=True).fill(passphrase)
    panel.get_by_label("Passphrase", exact=True).press("Enter")


def download(panel, folder):
    with panel.page.expect_download(timeout=60_000) as started:
        panel.get_by_role("link", name="Download").click(timeout=60_000)
    path = folder / started.value.suggested_filename
    started.value.save_as(path)
    return path


def hand_over(target, event, name, data):
    """Drop or paste a file."""
    script = """(target, [event, name, data]) => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([Uint8Array.from(atob(data), (letter) => letter.charCodeAt())], name));
        const options = { dataTransfer: transfer, clipboardData: transfer, bubbles: true };
        target.dispatchEvent(new (event === "drop" ? DragEvent : ClipboardEvent)(event, options));
    }"""
    target.evaluate(script, [event, name, base64.b64encode(data).decode()])


def test_hide_download_a_wrong_passphrase_and_reveal(page, tmp_path):
    hide = open_tab(page, "Hide")
    hide.get_by_role("button", name="Use the samples").click()
    expect(hide).to_contain_text(f"Holds {higan.capacity(SAMPLE_COVER)['neural'].summary}")
    expect(hide).to_contain_text("secret.png")
    submit(hide)
    stego = download(hide, tmp_path)
    assert not higan.reveal(stego, passphrase=PASSPHRASE).altered
    expect(hide).to_contain_text(f"{psnr(pixels(COVER), pixels(stego.read_bytes())):.1f} dB")

    residual = hide.get_by_alt_text("The difference between")
    strong = pixels(residual.get_attribute("src")).mean()
    hide.get_by_text("×5", exact=True).click()
    assert pixels(residual.get_attribute("src")).mean() == pytest.approx(strong / 4, rel=0.1)
    hide.get_by_role("slider").press("Home")
    expect(hide.get_by_alt_text("The cover")).to_have_css("clip-path", "inset(0px 100% 0px 0px)")
    page.set_viewport_size({"width": 320, "height": 640})
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    page.set_viewport_size({"width": 1280, "height": 720})

    hide.get_by_label("Passphrase", exact=True).fill("another")  # which the stego is not under
    expect(hide.get_by_role("link", name="Download")).to_be_hidden()

    reveal = open_tab(page, "Reveal")
    reveal.locator("[type=file]").set_input_files(stego)
    submit(reveal, "wrong")
    field = reveal.get_by_label("Passphrase", exact=True)
    expect(field).to_have_accessible_description("The passphrase is wrong.")
    expect(field).to_be_focused()
    submit(reveal)
    assert psnr(pixels(SECRET), pixels(download(reveal, tmp_path).read_bytes())) > 30
    expect(reveal.get_by_alt_text("The secret picture")).to_be_visible()
    expect(reveal).not_to_contain_text("is wrong")


def test_a_dropped_page_goes_through_a_chat_app_and_stays_text(page, tmp_path):
    markup = b"<script>console.log('ran')</script>"
    hide = open_tab(page, "Hide")
    hand_over(hide.locator(".drop").last, "drop", "<img src=x>&amp;.html", markup)
    hand_over(page.locator("body"), "paste", "holiday.png", COVER)
    expect(hide).to_contain_text("<img src=x>&amp;.html")
    hide.get_by_label("Through a chat app").check()
    submit(hide)
    stego = download(hide, tmp_path)
    assert (stego.name, stego.read_bytes()[:2]) == ("holiday.jpg", b"\xff\xd8")

    reveal = open_tab(page, "Reveal")
    reveal.locator("[type=file]").set_input_files(stego)
    submit(reveal)
    secret = download(reveal, tmp_path)
    assert (secret.name, secret.read_bytes()) == ("_img src=x_&amp;.html", markup)
    expect(reveal.locator(".result")).to_contain_text(secret.name)
    expect(reveal.locator(".result img")).to_have_count(0)


def test_errors_stand_beside_their_fields(page):
    hide = open_tab(page, "Hide")
    cover, secret = hide.locator("[type=file]").all()
    hide.get_by_role("button", name="Hide the secret").click()
    expect(cover).to_be_focused()
    expect(secret).to_have_accessible_description("Choose a secret.")
    cover.set_input_files({"name": "notes.txt", "mimeType": "text/plain", "buffer": b"words"})
    expect(hide.locator("[data-error=cover]")).to_contain_text("notes.txt is not a PNG")
    hide.get_by_label("The paper’s model").check()  # noqa: RUF001
    expect(hide.get_by_label("Passphrase", exact=True)).to_be_disabled()


def test_detect_by_keyboard(page, tmp_path):
    stego = higan.hide(SAMPLE_COVER, SAMPLE_SECRET, passphrase=PASSPHRASE).save(tmp_path / "stego.png")
    for key in ("Tab", "ArrowLeft", "Tab"):
        page.keyboard.press(key)
    detect = page.get_by_role("tabpanel", name="Detect")
    expect(detect.locator("[type=file]")).to_be_focused()
    for picture in (stego, SAMPLE_COVER):
        detection = higan.detect(picture)
        detect.locator("[type=file]").set_input_files(picture)
        detect.get_by_role("button", name="Look for signs").press("Enter")
        expect(detect.get_by_role("heading")).to_have_text(detection.verdict.capitalize())
        expect(detect).to_contain_text(f"Score {detection.score:.3f}")
