"""The page, in headless Chromium."""

# ruff: noqa: RUF001
import base64
import os
import re
import shutil
from functools import cache
from io import BytesIO

import numpy as np
import pytest
from PIL import Image, ImageDraw
from playwright.sync_api import expect, sync_playwright
from test_web_api import (
    COVER,
    COVERS,
    JPEG,
    PASSPHRASE,
    SECRET,
    holds,
    noise,
    photo,
    pixels,
    png,
    serving,
    unzipped,
)

import higan
from higan.api.demo import SAMPLE_COVER
from higan.methods import DEFAULT_METHOD, FOR_CHAT_APPS, METHODS
from higan.methods.robust.tiled.grids import LONGEST_FIXED_SIDE
from higan.pictures import Upload
from higan.pictures.metrics import psnr
from higan.web.gate import MAX_REQUEST_BYTES

FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",  # emulating one would take most of the tests' time
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]
JARGON = re.compile(
    r"stego|stealth|robust|neural(?! network)|\brate\b|--\w|\w=\w|`|command line|undefined|NaN"
)
expect.set_options(timeout=60_000)


def needed(program):
    if not (path := shutil.which(program)):
        (pytest.fail if "CI" in os.environ else pytest.skip)(
            f"the browser tests need `{program}` on the PATH"
        )
    return path


@pytest.fixture(scope="module")
def tab():
    with serving() as address, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=needed("chromium"), args=FLAGS)
        page = browser.new_page(base_url=address, permissions=["clipboard-read", "clipboard-write"])
        page.set_default_timeout(60_000)
        yield page, address
        browser.close()


@pytest.fixture
def page(tab):
    """The page, fresh. It must raise no error, ask nothing of another server, and show no jargon."""
    page, address = tab
    errors, requests = [], []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: errors.append(message.text))
    page.on("request", lambda request: requests.append(request.url))
    page.set_viewport_size({"width": 1280, "height": 720})
    page.emulate_media(color_scheme="light", forced_colors="none")
    page.goto("/")
    yield page
    assert errors == []
    assert all(url.startswith((address, f"blob:{address}", "data:")) for url in requests)
    said = page.locator("[role=tabpanel]").evaluate_all("""(panels) => panels.map((panel) => {
        const copy = panel.cloneNode(true);
        copy.querySelectorAll("bdi, pre, #generated").forEach((users) => users.remove());
        return copy.textContent;
    })""")
    assert not JARGON.findall(" ".join(said))


class Tab:
    def __init__(self, page, name):
        page.get_by_role("tab", name=name).click()
        self.page, self.panel = page, page.get_by_role("tabpanel", name=name)
        self.button = self.panel.locator("submit-row .primary")
        self.link = self.panel.get_by_role("link", name="Download")

    def __getitem__(self, field):
        return self.panel.locator(f"[name={field}]")

    def choose(self, **fields):
        """Each is a path, a (name, bytes) or a list of those."""
        for field, files in fields.items():
            self[field].set_input_files(_payloads(files))
        return self

    def tick(self, label):
        self.panel.get_by_label(re.compile(rf"^\s*{label}")).first.check()

    def press(self, name):
        self.panel.get_by_role("button", name=name).click()

    def error(self, field):
        return self.panel.locator(f"[data-error={field}]")

    def submit(self, passphrase=PASSPHRASE):
        if passphrase:
            self["passphrase"].fill(passphrase)
        self.button.click()
        return self

    def download(self):
        with self.page.expect_download() as started:
            self.link.click()
        return started.value.suggested_filename, started.value.path().read_bytes()


def _payloads(files):
    if isinstance(files, tuple):
        return {"name": files[0], "mimeType": "application/octet-stream", "buffer": files[1]}
    return [*map(_payloads, files)] if isinstance(files, list) else files


def found_in(file, **lock):
    return higan.reveal(Upload(file[1], file[0]), **lock or {"passphrase": PASSPHRASE})


def hidden(secret, method=None):
    cover = Upload(JPEG, "cover")
    return higan.hide(cover, secret, passphrase=PASSPHRASE, format="jpg", method=method).to_bytes()


@cache
def note(method=None):
    return hidden(b"a note", method)


def drop(page, target, *paths):
    """As the system does it, so that folders are real."""
    target.scroll_into_view_if_needed()
    box, session = target.bounding_box(), page.context.new_cdp_session(page)
    data = {"items": [], "files": [*map(str, paths)], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        session.send(
            "Input.dispatchDragEvent", {"type": step, "x": box["x"] + 9, "y": box["y"] + 9, "data": data}
        )


def paste(page, picture):
    copy = """async (data) => navigator.clipboard.write([new ClipboardItem({
        "image/png": new Blob([Uint8Array.from(atob(data), (c) => c.charCodeAt())], { type: "image/png" }),
    })])"""
    page.evaluate(copy, base64.b64encode(picture).decode())
    page.keyboard.press("Control+V")


def test_the_samples_go_there_and_back_under_a_generated_passphrase(page):
    hide = Tab(page, "Hide")
    hide.press("Use the samples")
    expect(hide.panel).to_contain_text("The picture is compressed to fit")
    hide.press("Generate")
    expect(page.locator("#generated")).to_be_visible()
    passphrase = page.locator("#generated code").inner_text()
    stego = hide.submit(None).download()
    found = found_in(stego, passphrase=passphrase)
    assert (stego[0], found.method) == (SAMPLE_COVER.name, DEFAULT_METHOD)
    expect(hide.panel).to_contain_text(f"{psnr(pixels(SAMPLE_COVER.read_bytes()), pixels(stego[1])):.1f} dB")
    hide.panel.get_by_role("slider").press("Home")
    expect(hide.panel.get_by_alt_text("The cover")).to_have_css("clip-path", "inset(0px 100% 0px 0px)")
    page.set_viewport_size({"width": 320, "height": 640})
    assert page.evaluate("document.documentElement.scrollWidth") <= 320

    hide["passphrase"].fill("another")  # which the download is not under
    expect(hide.link).to_be_hidden()
    expect(page.locator("#generated")).to_be_hidden()
    assert Tab(page, "Reveal").choose(stego=stego).submit(passphrase).download()[1] == found.to_bytes()


def test_a_message_goes_to_a_key_and_stays_text(page):
    reveal = Tab(page, "Reveal")
    reveal.tick("With a key")
    with page.expect_download() as key:
        reveal.press("Make a key")
    public = page.locator("#public textarea").input_value()

    hide, message = Tab(page, "Hide").choose(cover=("a.heic", JPEG)), "<img src=x>\n  at six"
    hide.tick("Message")
    hide["text"].fill(message)
    hide.tick("With a key")
    hide["recipient"].fill(public[:-1])
    expect(hide.submit(None).error("recipient")).to_contain_text("not a public key")
    hide["recipient"].fill(public)
    stego = hide.submit(None).download()
    assert (stego[0], found_in(stego, identity=key.value.path()).text) == ("a.jpg", message)

    Tab(page, "Reveal").choose(stego=stego).submit(None)
    expect(reveal.panel.locator(".result pre")).to_have_js_property("textContent", message)
    expect(reveal.panel.locator(".result img")).to_have_count(0)


def test_dropped_folders_travel_in_parts(page, tmp_path):
    size = sum(holds(cover).quiet_bytes for _, cover in COVERS) - 500
    files = {"papers/.env": b"1", "papers/deep/er.bin": noise(size)}
    for name, data in {**files, **{f"photos/{n}": d for n, d in [*COVERS, ("notes.txt", b"")]}}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(data)
    hide = Tab(page, "Hide").choose(cover=COVERS[0])
    drop(page, hide.panel.locator(".drop").last, tmp_path / "papers")
    expect(hide.error("secret")).to_contain_text("more cover")
    drop(page, hide.panel.locator(".drop").first, tmp_path / "photos")
    expect(hide.panel).to_contain_text("3 files")
    *parts, last = unzipped(hide.submit().download()[1]).items()
    expect(hide.panel.get_by_text("Unpack the zip")).to_be_visible()

    reveal = Tab(page, "Reveal").choose(stego=parts).submit()
    expect(reveal.error("stego")).to_contain_text(re.compile(r"Found 2 of 3 parts. Missing: part \d"))
    with page.expect_file_chooser() as chooser:
        reveal.press("Add")
    chooser.value.set_files(_payloads(last))
    assert unzipped(reveal.submit().download()[1]) == files
    expect(reveal.panel).to_contain_text("papers/deep/er.bin")


def test_the_folder_button_keeps_even_one_files_path(page, tmp_path):
    (folder := tmp_path / "album").mkdir()
    (folder / "a.txt").write_text("alone")
    hide = Tab(page, "Hide").choose(cover=COVERS[0])
    with page.expect_file_chooser() as chooser:
        hide.press("Secret: Folder")
    chooser.value.set_files(folder)
    assert found_in(hide.submit().download()).files == {"album/a.txt": b"alone"}
    drop(page, hide.panel.locator(".drop").first, folder)
    expect(hide.error("cover")).to_have_text("That folder holds no pictures.")


def test_the_meter_offers_to_go_past_the_quiet_limit(page):
    limit, hide = holds(JPEG).quiet_bytes, Tab(page, "Hide")
    hide.choose(cover=("a.jpg", JPEG), secret=("half", noise(limit // 2)))
    expect(hide.panel.get_by_role("meter")).to_have_attribute("aria-valuenow", "50")
    expect(hide["allow_detectable"]).to_be_hidden()
    hide.choose(secret=("more", noise(limit + 300)))
    expect(hide.error("secret")).to_contain_text("Add about 1 more cover like it, or tick")
    expect(hide.submit()["secret"]).to_be_focused()
    hide.tick("Go past the quiet limit")
    assert found_in(hide.submit().download()).data == noise(limit + 300)
    expect(hide.panel.locator(".notices")).to_contain_text("a detector may find it")


def test_a_near_miss_through_a_chat_app_is_told_in_bytes_and_mended_by_a_cover(page):
    cover, hide = photo("coffee", "JPEG", (636, 480)), Tab(page, "Hide")
    room = holds(cover, FOR_CHAT_APPS).file_bytes
    assert room > 10_000  # which the page would round to kilobytes
    hide.tick("Through a chat app")
    hide.choose(cover=("a.jpg", cover), secret=("b", noise(room + 1)))
    advice = f"{room:,} bytes. Add about 1 more cover like it, or try “As a file”."
    expect(hide.error("secret")).to_contain_text(advice)
    hide.choose(cover=[("a.jpg", cover), COVERS[1], ("c.pdf", b"%PDF")])
    expect(page.locator("#room")).to_contain_text("1 cover cannot be used")
    expect(hide.error("secret")).to_be_empty()


def test_the_choices_say_what_the_methods_can_do(page):
    for name, traits in METHODS.items():
        data = page.locator(f"[name=method][value={name}]").evaluate("(choice) => ({ ...choice.dataset })")
        assert ("keyed" in data, "anySecret" in data) == (traits.keyed, traits.takes_files)
        assert (data.get("format") != "png") == traits.writes_jpeg
        if name == FOR_CHAT_APPS:
            largest = holds(photo("coffee", "JPEG", (LONGEST_FIXED_SIDE,) * 2), name).file_bytes
            assert largest <= int(data["ceiling"])


def test_a_file_that_changed_on_disk_must_be_chosen_again(page, tmp_path):
    (path := tmp_path / "notes.txt").write_text("old")
    hide = Tab(page, "Hide").choose(cover=("a.jpg", JPEG), secret=path)
    assert found_in(hide.submit().download()).data == b"old"
    for words, press_first in [("newer", False), ("newest", True)]:
        path.write_text(words)
        os.utime(path, (len(words),) * 2)
        if press_first:
            expect(hide.submit(None).error("secret")).to_contain_text("Choose it again")
        with page.expect_file_chooser() as chooser:
            hide.panel.locator(".drop").last.click()
        chooser.value.set_files(path)
        expect(hide.link).to_be_hidden()
        expect(hide.error("secret")).to_be_empty()
        assert found_in(hide.submit(None).download()).data == words.encode()


def test_stray_drags_and_pastes_leave_the_secret_alone(page):
    hide = Tab(page, "Hide").choose(secret=("mine.png", SECRET))
    paste(page, COVER)
    expect(hide.panel.locator(".chosen").first).to_contain_text("image.png")
    expect(hide.submit().link).to_be_visible()
    for picture in hide.panel.locator("[data-slot=residual], .contents img").all():
        for target in (picture, hide.panel.locator(".drop").last):
            picture.drag_to(target, target_position={"x": 30, "y": 30})
    expect(hide.link).to_be_visible()
    hide["passphrase"].focus()
    paste(page, COVER)
    hide.panel.get_by_role("heading").click()
    paste(page, COVER)
    assert hide.download()[0] == "image.png"
    expect(hide.panel.locator(".chosen").last).to_contain_text("mine.png")


@pytest.mark.parametrize("twice", ["Enter in the box", "Enter on the button", "a double click"])
def test_a_second_press_changes_nothing(page, twice):
    reveal, jobs = Tab(page, "Reveal").choose(stego=("a.jpg", note())), []
    reveal["passphrase"].fill(PASSPHRASE)
    page.on("request", lambda request: request.method == "POST" and jobs.append(request))
    page.route("**/api/reveal", lambda route: None)  # held, so that the job is still running
    if twice == "a double click":
        reveal.button.dblclick(position={"x": reveal.button.bounding_box()["width"] - 20, "y": 20})
    else:
        (reveal["passphrase"] if "box" in twice else reveal.button).focus()
        page.keyboard.press("Enter")
        page.keyboard.press("Enter")
    expect(reveal.panel.get_by_role("button", name="Cancel")).to_be_visible()
    with page.expect_response("**/api/reveal"):
        page.unroute("**/api/reveal")
    assert reveal.download()[1] == b"a note" and len(jobs) == 1


def test_a_double_click_does_not_land_on_what_moves_under_it(page):
    hide, choosers = Tab(page, "Hide").choose(secret=("a", b"a")), []
    page.on("filechooser", lambda chooser: choosers.append(chooser))
    hide.panel.get_by_role("button", name="Secret: Clear").dblclick()  # whose place "Folder" takes
    with page.expect_file_chooser():
        hide.panel.locator(".drop").first.click()
    assert [chooser.element.get_attribute("name") for chooser in choosers] == ["cover"]


def test_cancel_ends_a_job(page):
    reveal = Tab(page, "Reveal").choose(stego=("a.jpg", JPEG))
    page.route("**/api/reveal", lambda route: None)
    with page.expect_request("**/api/reveal"):
        reveal.submit()
    with page.expect_event("requestfailed"):
        reveal.press("Cancel")
    page.unroute("**/api/reveal")
    expect(reveal.button).to_be_focused()
    expect(reveal.panel.locator("[data-kind]")).to_have_count(0)


def test_reveal_blames_the_picture_unless_the_passphrase_is_known_to_be_wrong(page):
    reveal, stego = Tab(page, "Reveal"), Image.open(BytesIO(note()))
    stego.save(resaved := BytesIO(), "JPEG")
    for picture in (JPEG, resaved.getvalue(), png(stego.crop((8, 8, 200, 150)))):
        reveal.choose(stego=("a", picture)).submit()
        expect(reveal["stego"]).to_have_accessible_description(re.compile("Nothing found in this picture"))
        expect(reveal["passphrase"]).not_to_have_attribute("aria-invalid", "true")
    reveal.choose(stego=("a.jpg", note(FOR_CHAT_APPS))).submit("wrong")
    expect(reveal["passphrase"]).to_have_accessible_description(re.compile("does not open it"))
    expect(reveal["passphrase"]).to_be_focused()


def test_the_papers_box_is_pointed_to_and_not_carried_over(page):
    hide = Tab(page, "Hide").choose(
        cover=("a.jpg", photo("coffee", "JPEG", (96, 96))), secret=("b.txt", b"b")
    )
    hide.panel.get_by_text("More", exact=True).click()
    hide.tick("The paper’s model")
    expect(hide["passphrase"]).to_be_hidden()
    expect(hide.submit(None).error("method")).to_contain_text("takes one ordinary picture")
    stego = hide.choose(secret=("b.png", SECRET)).submit(None).download()

    reveal = Tab(page, "Reveal").choose(stego=stego).submit()
    expect(reveal["model"]).to_have_accessible_description(re.compile("Tick this box"))
    reveal["model"].check()
    assert reveal.submit(None).download()[1] == found_in(stego, model="paper").to_bytes()
    expect(reveal.choose(stego=("photo.jpg", JPEG))["model"]).not_to_be_checked()
    reveal["model"].check()
    expect(reveal.submit(None).error("stego")).to_contain_text("Nothing found")
    expect(reveal.link).to_be_hidden()


@pytest.mark.parametrize(
    ("way", "size", "advice"),
    [
        (
            "Through a chat app",
            10**6,
            "No cover is large enough to take that through a chat app: choose “As a",
        ),
        (
            "As a file",
            40 * 10**6,
            r"more covers than the page takes at once: split it into files of [\d.]+\sMB",
        ),
        ("As a file", MAX_REQUEST_BYTES + 1, "that higan takes at once. Split it"),
    ],
)
def test_a_large_secret_is_told_what_can_be_done(page, tmp_path, way, size, advice):
    with (path := tmp_path / "large.bin").open("wb") as file:
        file.write(noise(min(size, 40 * 10**6)))
        file.truncate(size)
    hide = Tab(page, "Hide")
    hide.tick(way)
    hide.choose(cover=("a.jpg", JPEG), secret=path)
    expect(hide.error("secret")).to_contain_text(re.compile(advice))
    expect(hide.submit()["secret"]).to_be_focused()
    expect(hide.error("secret")).to_contain_text(re.compile(advice))
    expect(hide.error("cover")).to_be_empty()
    expect(hide["allow_detectable"]).to_be_hidden()
    path.unlink()


def test_errors_stay_beside_their_fields_and_keep_names_as_they_are(page):
    hide = Tab(page, "Hide").submit(None)
    expect(hide["cover"]).to_be_focused()
    expect(hide["secret"]).to_have_accessible_description("Choose a secret.")
    hide.choose(cover=("my robust <b>stego.pdf", b"%PDF"), secret=("cut short.jpg", JPEG[:9999]))
    expect(hide.error("secret")).to_have_text(re.compile("^cut short.jpg is .* tick “Keep it bit for bit”.$"))
    hide["passphrase"].fill(PASSPHRASE)
    hide.tick("Keep it bit for bit")
    expect(hide.error("secret")).to_be_empty()
    expect(hide.error("cover")).to_have_text(re.compile("^my robust <b>stego.pdf is not a PNG"))

    hide.panel.get_by_label("Keep it bit for bit").uncheck()
    hide.choose(secret=("vast.png", png(Image.new("1", (10_000, 10_000)))))
    expect(hide.error("secret")).to_have_text(re.compile("^vast.png is .* tick “Keep it bit for bit”.$"))
    expect(hide["exact"]).to_be_visible()

    hide.choose(cover=("used.jpg", note(FOR_CHAT_APPS)), secret=("one", b"1"))
    expect(hide.error("cover")).to_have_text(re.compile("already holds a secret.* original photo"))
    expect(hide.panel.locator(".chosen small").last).to_have_text("1 byte")
    hide.choose(cover=("blank.png", png(Image.new("RGB", (256, 256), "white"))))
    expect(hide.error("cover")).to_contain_text("too little texture")

    reveal = Tab(page, "Reveal").choose(stego=("notes", b"words")).submit()
    expect(reveal.error("stego")).to_have_text(re.compile("^notes is not a PNG"))
    reveal["passphrase"].fill("another")
    expect(reveal.error("stego")).not_to_be_empty()


def test_a_file_of_the_stated_capacity_goes_through_a_chat_app_under_its_name(page):
    hide, name = Tab(page, "Hide"), 'Report "final" <img src=x>&amp;100%22.html'
    hide.tick("Through a chat app")
    hide.choose(cover=("holiday.png", photo("coffee", size=(256, 192))))
    expect(page.locator("#room b")).to_have_text(re.compile(r"Holds [\d,]+\sbytes"))
    secret = noise(int(re.sub(r"\D", "", page.locator("#room b").inner_text())))
    stego = hide.choose(secret=(name, secret)).submit().download()
    assert (stego[0], found_in(stego).secret.name) == ("holiday.jpg", name)
    reveal = Tab(page, "Reveal").choose(stego=stego).submit()
    assert reveal.download()[1] == secret
    expect(reveal.link).to_have_attribute("download", name)
    expect(reveal.panel.locator(".result img")).to_have_count(0)


def test_a_small_secrets_changes_show(page):
    hide = Tab(page, "Hide").choose(cover=("a.png", COVER), secret=("a", b"a note")).submit()
    expect(hide.link).to_be_visible()
    view = hide.panel.get_by_alt_text("The difference between")
    assert pixels(view.get_attribute("src")).max() > 200
    hide.tick("×20")
    expect(hide.panel).to_contain_text("Black is unchanged")
    strong = pixels(view.get_attribute("src")).mean()
    hide.tick("×5")
    assert pixels(view.get_attribute("src")).mean() == pytest.approx(strong / 4, rel=0.1)


def test_black_on_clear_shows_on_a_dark_phone(page):
    ImageDraw.Draw(sign := Image.new("RGBA", (200, 400))).rectangle((50, 50, 150, 90), "black")
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": 390, "height": 720})
    reveal = Tab(page, "Reveal").choose(stego=("a.jpg", hidden(sign))).submit()
    picture = reveal.panel.get_by_alt_text("The secret picture")
    expect(picture).to_be_in_viewport(ratio=1)
    expect(reveal.link).to_be_in_viewport(ratio=1)
    shown = pixels(picture.screenshot())
    assert shown[60:80, 60:140].max() < 20 and shown[200:300, 20:180].min() > 100


def test_going_back_and_reloading_keep_the_tab(page):
    reveal = Tab(page, "Reveal").choose(stego=("a.jpg", note())).submit()
    expect(reveal.link).to_be_visible()
    page.get_by_role("link", name="HTTP API").click()
    expect(page.get_by_role("heading", name="HTTP API")).to_be_visible()
    page.go_back()
    assert reveal.download()[1] == b"a note"
    page.reload()
    expect(reveal.panel).to_be_visible()


def test_forced_colours_keep_the_selected_tab_and_the_button(page):
    page.emulate_media(forced_colors="active")
    hide = Tab(page, "Hide")
    parts = page.get_by_role("tab", name="Detect"), page.get_by_role("tab", name="Hide"), hide.button
    plain, *marked = (np.median(pixels(part.screenshot()), axis=(0, 1)) for part in parts)
    assert all(np.abs(colour - plain).max() > 100 for colour in marked)


def test_show_becomes_hide_and_takes_a_finger(page):
    hide = Tab(page, "Hide")
    toggle = hide.panel.locator("passphrase-field button")
    for word, kind in [("Show", "text"), ("Hide", "password")]:
        assert min(toggle.bounding_box()[side] for side in ("width", "height")) >= 44
        expect(toggle).to_have_text(word)
        toggle.click()
        expect(hide["passphrase"]).to_have_attribute("type", kind)


def test_detect_by_keyboard(page):
    expect(page.get_by_role("tabpanel", name="Hide")).to_be_visible()
    for key in ("Tab", "ArrowLeft", "Tab"):
        page.keyboard.press(key)
    expect(page.locator("[name=picture]")).to_be_focused()
    detect = Tab(page, "Detect")
    for picture in (note(FOR_CHAT_APPS), JPEG):
        detection = higan.detect(Upload(picture, "a.jpg"))
        detect.choose(picture=("a.jpg", picture)).button.press("Enter")
        expect(detect.panel.get_by_role("heading")).to_have_text(detection.verdict.capitalize())
        expect(detect.panel).to_contain_text(f"Score {detection.score:.3f}")
