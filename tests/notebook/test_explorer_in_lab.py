"""One explorer in a real JupyterLab, which listens on this machine's loopback address only."""

import os
import secrets
import socket
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import pytest
from playwright.sync_api import expect

from analysis.notebook.page import STILL_VARIABLE
from tests.notebook_runner import read_chapter, tags

pytestmark = pytest.mark.xdist_group("browser")
PATIENCE = 120  # seconds


@pytest.fixture
def lab_address(tmp_path):
    """Serve a notebook that holds chapter 5's explorer, with none of the user's own Jupyter settings."""
    (cell,) = (cell for cell in read_chapter("05_lof_aggregation").cells if "explorer" in tags(cell))
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    nbformat.write(nbformat.v4.new_notebook(cells=[cell], metadata=kernel), tmp_path / "explorer.ipynb")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port, token = free.getsockname()[1], secrets.token_hex()
    private = {f"JUPYTER_{name}_DIR": str(tmp_path / name) for name in ("CONFIG", "DATA", "RUNTIME")}
    environment = {**os.environ, **private, "JUPYTER_TOKEN": token, STILL_VARIABLE: ""}
    environment["JUPYTER_PATH"] = str(Path(sys.prefix, "share", "jupyter"))
    command = [
        *(sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1"),
        *(f"--port={port}", "--port-retries=0", "--LabApp.extension_manager=readonly"),
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    with subprocess.Popen(command, cwd=tmp_path, env=environment) as server:
        try:
            deadline = time.monotonic() + PATIENCE
            while not list((tmp_path / "RUNTIME").glob("jpserver-*.html")):
                assert server.poll() is None and time.monotonic() < deadline, "JupyterLab did not start"
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}/lab/tree/explorer.ipynb?token={token}"
        finally:
            server.terminate()


def test_the_slider_works_after_a_reopening_and_comes_back_in_a_new_kernel(browser, lab_address):
    with browser.new_page() as page:
        patience = 1000 * PATIENCE
        page.set_default_timeout(patience)
        picture, slider = (
            page.locator(".jp-OutputArea img:visible"),
            page.locator(".widget-slider .noUi-handle"),
        )

        def choose(menu, item):
            page.get_by_role("menuitem", name=menu, exact=True).click()
            page.locator(".lm-Menu").get_by_text(item, exact=True).click()

        def run():
            page.get_by_text("Python 3 (ipykernel) | Idle").wait_for()
            choose("Run", "Run All Cells")
            slider.wait_for()

        def save_and_reopen():
            with page.expect_response(
                lambda reply: reply.request.method == "PUT" and "/contents/" in reply.url
            ):
                page.keyboard.press("Control+s")
            page.reload()

        def pixels():
            expect(picture).to_have_count(1, timeout=patience)
            return picture.evaluate(
                """async image => {
                    await image.decode();
                    const canvas = Object.assign(document.createElement("canvas"), {width: 800, height: 350});
                    canvas.getContext("2d").drawImage(image, 0, 0);
                    return canvas.toDataURL();
                }"""
            )

        def move(key, to):
            slider.wait_for()
            before = picture.get_attribute("src")
            slider.press(key)
            expect(picture).not_to_have_attribute("src", before, timeout=patience)
            expect(page.locator(".widget-readout")).to_have_text(to)
            return pixels()

        page.goto(lab_address)
        run()
        at_first = pixels()
        moved = move("ArrowLeft", to="10")
        assert moved != at_first

        save_and_reopen()
        assert move("ArrowRight", to="11") == at_first

        choose("Kernel", "Shut Down Kernel")
        save_and_reopen()
        lost = page.get_by_text("model not found")
        expect(lost).to_have_css("font-size", "0px", timeout=patience)
        assert "Run this cell" in lost.evaluate("node => getComputedStyle(node, '::after').content")
        assert pixels() == at_first

        run()
        assert move("ArrowLeft", to="10") == moved
