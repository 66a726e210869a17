"""Headless Chromium, and the volunteer's page in it."""

import os
import shutil

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

from harness import wait_until

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage",
         "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


def start_chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in FLAGS + (["--no-sandbox"] if os.geteuid() == 0 else []):
        options.add_argument(flag)
    return webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)


class Page:
    """Whichever tab the driver is in."""

    def __init__(self, driver):
        self.driver = driver

    def open(self, url):
        self.driver.get(url)
        wait_until(lambda: self.find("#start").is_enabled(), "the page's script", interval=0.1)

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def evaluate(self, expression):
        return self.driver.execute_script(f"return {expression}")

    def text(self, selector):
        return self.driver.execute_script("return document.querySelector(arguments[0]).innerText", selector)

    def wait_for(self, selector, words):
        try:
            wait_until(lambda: words in self.text(selector), f'"{words}" in {selector}', interval=0.1)
        except TimeoutError as error:
            raise TimeoutError(f"{error}\n{self.text('body')}") from None

    def type(self, selector, text):
        self.driver.execute_script("arguments[0].value = arguments[1]", self.find(selector), text)

    def start(self, name=None):
        if name:
            self.type("#name", name)
        self.find("#start").click()

    def emulate(self, width, height, scheme):
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {
            "features": [{"name": "prefers-color-scheme", "value": scheme}]})
