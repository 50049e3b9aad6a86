"""The workbench in a real browser, served by `tieout app` on loopback."""

import os
import sys
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from tests.servers import PATIENCE_SECONDS, free_port, running

LAPTOP = {"width": 1366, "height": 768}


@contextmanager
def serving(store_url, folder, port=None, **environment):
    """Gives the address of a server that no browser has visited yet."""
    port, tieout = port or free_port(), Path(sys.executable).with_name("tieout")
    environment = os.environ | {"STREAMLIT_SERVER_HEADLESS": "true", "TIEOUT_ACTOR": "Analyst"} | environment
    command = [tieout, "app", "--port", port, "--db", store_url]
    with running(command, port, folder / "server.log", cwd=folder, env=environment):
        yield f"http://127.0.0.1:{port}"


@contextmanager
def browsing(chromium):
    expect.set_options(timeout=PATIENCE_SECONDS * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


def new_page(browser, address, **options):
    page = browser.new_page(base_url=address, viewport=LAPTOP, **options)
    page.set_default_timeout(PATIENCE_SECONDS * 1000)
    return page


def settle(page):
    """Waits until the page has been drawn and has stayed still for a moment."""
    page.wait_for_function(
        """() => {
            const busy = !document.querySelector('[data-test-script-state="notRunning"] h1')
                || document.querySelector('[data-stale="true"], [data-testid="stSkeleton"]');
            if (busy || !window.stillSince) window.stillSince = performance.now();
            return performance.now() - window.stillSince > 350 && delete window.stillSince;
        }"""
    )


def visit(page, path):
    page.goto(path)
    settle(page)


def follow(page, title):
    """Goes to a page by the sidebar."""
    page.get_by_test_id("stSidebar").get_by_role("link", name=title).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(title)
    settle(page)


def button(page, name):
    """The one with this label, in the dialog if one is open."""
    within = dialog if (dialog := page.get_by_role("dialog")).count() else page
    return within.locator("button:visible").filter(has=page.get_by_text(name, exact=True)).first


def press(page, name):
    button(page, name).click()
    settle(page)


def point_at_bar(page, chart, label):
    """Rests the pointer level with a bar's label. Plotly takes a click only where it has hovered."""
    tick = page.locator(f'[class*="st-key-{chart}-"] .ytick', has_text=label).bounding_box()
    page.mouse.move(tick["x"] + tick["width"] + 25, tick["y"] + tick["height"] / 2, steps=3)
    settle(page)


def click_there(page):
    page.mouse.down()
    page.mouse.up()


def fill(page, label, text):
    box = page.get_by_role("textbox", name=label, exact=True)
    box.fill(text)
    box.blur()
    settle(page)


def choose(page, label, option):
    page.get_by_role("combobox", name=label).click()
    page.get_by_role("option", name=option).first.click()
    settle(page)


def upload(page, *paths):
    page.locator("input[type=file]").first.set_input_files(paths)
    expect(page.get_by_test_id("stMain")).to_contain_text(Path(paths[-1]).name)
    settle(page)


def download(page, name):
    with page.expect_download() as started:
        page.get_by_role("button", name=name).click()
    return started.value.path().read_bytes()


def rows_of(page, key):
    """The lines of the table with this key."""
    return page.locator(f".st-key-{key} tbody tr")


def main_of(page):
    return page.get_by_test_id("stMain")
