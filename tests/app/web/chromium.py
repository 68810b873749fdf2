"""Finds a Chromium for the browser tests. Run as a script, it installs one if there is none."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

# The headless shell has no browser window around the page, and takes much less time to run.
NAMES = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome", "google-chrome-stable")


def find_chromium(playwright):
    """The one on PATH, or else Playwright's own; None if there is neither."""
    candidates = [*map(shutil.which, NAMES), playwright.chromium.executable_path]
    return next((path for path in candidates if path and Path(path).exists()), None)


def install_from_debian():
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    # Ubuntu has apt too, but its package only points at a snap.
    is_debian = Path("/etc/os-release").exists() and "\nID=debian" in Path("/etc/os-release").read_text()
    if not (is_root and is_debian):
        return False
    quietly = {"env": {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}, "stdout": subprocess.DEVNULL}
    subprocess.run(["apt-get", "update", "-qq"], **quietly)
    install = ["apt-get", "install", "-qq", "--no-install-recommends", "chromium-headless-shell", "fonts-liberation"]
    return subprocess.run(install, **quietly).returncode == 0


def main():
    with sync_playwright() as playwright:
        if find_chromium(playwright):
            return 0
    print("Installing Chromium for the browser tests.")
    if install_from_debian():
        return 0
    return subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"]).returncode


if __name__ == "__main__":
    sys.exit(main())
