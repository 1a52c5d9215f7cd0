"""The page's main jobs in a second engine: WebKitGTK, on an X display whose clipboard is real."""

import base64
import os
import subprocess
from pathlib import Path

import pytest
from selenium.webdriver import ActionChains, Keys, WebKitGTK, WebKitGTKOptions, WebKitGTKService
from selenium.webdriver.support.ui import WebDriverWait
from test_web_api import COVER, COVERS, JPEG, PASSPHRASE, holds, noise, serving, unzipped
from test_web_page import found_in, needed

from higan.methods import FOR_CHAT_APPS

pytestmark = pytest.mark.filterwarnings("ignore:setting remote_server_addr")  # Selenium, of its own call

# The driver cannot save a download, and the page may not fetch one, so each is caught as it is made.
CATCH_DOWNLOADS = """
const create = URL.createObjectURL;
window.blobs = {};
URL.createObjectURL = (blob) => { const address = create(blob); blobs[address] = blob; return address; };
"""
READ_DOWNLOAD = """
const [link, done] = arguments, reader = new FileReader();
reader.onload = () => done([link.download, reader.result.split(",")[1]]);
reader.readAsDataURL(blobs[link.href]);
"""


@pytest.fixture(scope="module")
def desktop(tmp_path_factory):
    """The environment of a new X display."""
    command = [needed("Xvfb"), "-displayfd", "1", "-screen", "0", "1280x1280x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as display:
        try:
            settings = {"DISPLAY": f":{display.stdout.readline().strip()}", "GDK_BACKEND": "x11"}
            yield os.environ | settings | {"HOME": str(tmp_path_factory.mktemp("home"))}
        finally:
            display.terminate()


@pytest.fixture(scope="module")
def window(desktop):
    service, options = WebKitGTKService(needed("WebKitWebDriver"), env=desktop), WebKitGTKOptions()
    options.binary_location = str(next(Path("/usr/lib").glob("*/webkit2gtk-4.*/MiniBrowser")))
    options.add_argument("--automation")
    with serving() as address, WebKitGTK(options, service) as driver:
        driver.set_window_size(1280, 1200)
        yield driver, address


class Page:
    def __init__(self, driver, address, folder):
        self.driver, self.folder = driver, folder
        driver.get(address)
        self.open("hide")
        driver.execute_script(CATCH_DOWNLOADS)

    def until(self, condition):
        return WebDriverWait(self.driver, 60, 0.3).until(lambda _: condition())

    def open(self, tab):
        self.until(lambda: self.driver.find_elements("css selector", "[aria-selected=true]"))
        self.driver.find_element("id", f"{tab}-tab").click()
        self.panel = self.driver.find_element("id", f"{tab}-panel")

    def __getitem__(self, selector):
        return self.panel.find_element("css selector", selector)

    def says(self, words):
        self.until(lambda: words in self.panel.get_property("innerText"))

    def choose(self, field, *files):
        for name, data in files:
            (self.folder / name).write_bytes(data)
        self[f"[name={field}]"].send_keys("\n".join(str(self.folder / name) for name, _ in files))
        self.says(files[0][0])

    def submit(self):
        if not self["[name=passphrase]"].get_property("value"):
            self["[name=passphrase]"].send_keys(PASSPHRASE)
        self["submit-row .primary"].click()

    def download(self):
        self.until(self["[data-slot=download]"].is_displayed)
        name, data = self.driver.execute_async_script(READ_DOWNLOAD, self["[data-slot=download]"])
        return name, base64.b64decode(data)

    def paste(self):
        ActionChains(self.driver).key_down(Keys.CONTROL).send_keys("v").key_up(Keys.CONTROL).perform()


@pytest.fixture
def page(window, tmp_path):
    return Page(*window, tmp_path)


def test_a_pasted_cover_takes_a_message_through_a_chat_app(page, desktop):
    # It serves the clipboard until the display ends.
    copy = [needed("xclip"), "-selection", "clipboard", "-target", "image/png"]
    subprocess.run(copy, input=COVER, env=desktop, check=True, stderr=subprocess.DEVNULL)
    page.until(lambda: subprocess.run([*copy, "-out"], env=desktop, capture_output=True).stdout == COVER)
    page.driver.execute_script("window.pastes = 0; addEventListener('paste', () => pastes++)")
    page.paste()
    page.says("Quiet limit")
    page["#as-text"].send_keys(" ")
    page["[name=text]"].send_keys("meet me", Keys.ENTER, "at six")
    page["#by-chat"].click()
    page.submit()
    stego = page.download()
    found = found_in(stego)
    assert (found.text, found.method) == ("meet me\nat six", FOR_CHAT_APPS)
    page["[name=passphrase]"].click()
    page.paste()
    page.until(lambda: page.driver.execute_script("return pastes") == 2)
    assert page.download() == stego

    page.open("reveal")
    page.choose("stego", stego)
    page.submit()
    page.says("meet me\nat six")
    page.open("detect")
    page.choose("picture", stego)
    page["submit-row .primary"].click()
    page.says("Certain")


def test_a_file_goes_in_parts_and_comes_back(page):
    secret = 'Report "final".pdf', noise(sum(holds(cover).quiet_bytes for _, cover in COVERS))
    page.choose("cover", *COVERS)
    page.choose("secret", secret)
    page.submit()
    sent = page.download()
    assert len(unzipped(sent[1])) == len(COVERS)
    page.open("reveal")
    page.choose("stego", sent)
    page.submit()
    assert page.download() == secret


def test_a_file_that_changed_on_disk_must_be_chosen_again(page):
    page.choose("cover", ("a.jpg", JPEG))
    page.choose("secret", ("notes.txt", b"old"))
    page.submit()
    assert found_in(page.download()).data == b"old"
    page.choose("secret", ("notes.txt", b"newer"))
    page.until(lambda: not page["[data-slot=download]"].is_displayed())
    page.submit()
    assert found_in(page.download()).data == b"newer"

    (page.folder / "notes.txt").write_bytes(b"the newest")
    os.utime(page.folder / "notes.txt", (0, 0))
    page.submit()
    page.says("Choose it again")
