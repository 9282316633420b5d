"""Makes docs/report.png from the bundled sample: `python docs/screenshot.py`. Needs playwright and Chromium."""

import io
import shutil
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from hasoc_kit import api
from hasoc_kit.report.writing import write_report
from hasoc_kit.util.workspace import Workspace

# The picture leaves out what would make it too tall for a README.
SHORTER = """
document.querySelectorAll(
  ".curves, details, article > .note:not(.signature), #results > .note," +
  "#errors li:nth-child(n+3), #errors button, #suspects, footer"
).forEach((node) => node.remove());
document.body.style.paddingBottom = "14px";
"""


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
        home = Workspace(Path(folder))
        runs = [api.train("B", "en", edition="sample", model=model, workspace=home) for model in ("linear", "topk")]
        (html,) = write_report([*runs, api.ensemble(runs, workspace=home)], html=home.root / "report.html")
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-lcd-text"])
        page = browser.new_page(viewport={"width": 1120, "height": 600}, device_scale_factor=1.5)
        page.goto(html.as_uri())
        page.select_option("#gold", "NONE")
        page.select_option("#predicted", "HATE")
        page.evaluate(SHORTER)
        picture = Image.open(io.BytesIO(page.screenshot(full_page=True))).convert("RGB")
    small = picture.quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
    small.save(Path(__file__).with_name("report.png"), optimize=True)


if __name__ == "__main__":
    main()
