"""Headless Chromium, with its own calls to the network turned off."""

import os
import shutil
from contextlib import contextmanager

from selenium.webdriver import Chrome, ChromeOptions, ChromeService

BROWSER = shutil.which("chromium") or shutil.which("chromium-browser")
DRIVER = shutil.which("chromedriver")
FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--window-size=1280,900"),
]


@contextmanager
def chromium():
    if not (BROWSER and DRIVER):  # Selenium would try to download them
        raise RuntimeError("Install chromium and chromedriver, and put them on PATH.")
    options = ChromeOptions()
    options.binary_location = BROWSER
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    for flag in FLAGS + ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0):
        options.add_argument(flag)
    with Chrome(options, ChromeService(DRIVER)) as browser:
        yield browser
