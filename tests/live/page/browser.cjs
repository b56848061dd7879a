// Opens a page in headless Chromium, and fails on any console error or request.
const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const { pathToFileURL } = require("node:url");
const { chromium } = require("playwright-core");

function findBrowser() {
  const script = 'command -v "${CHROMIUM:-chromium}" || command -v chromium-browser';
  return execFileSync("sh", ["-c", script], { encoding: "utf8" }).trim();
}

async function withPage(path, use, options = {}) {
  const browser = await chromium.launch({ executablePath: findBrowser(), args: ["--disable-gpu", "--disable-quic"] });
  try {
    const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, offline: true, ...options });
    const address = pathToFileURL(path).href;
    const faults = [];
    page.on("console", (message) => faults.push(`console: ${message.text()}`));
    page.on("pageerror", (error) => faults.push(error.stack));
    page.on("dialog", (dialog) => faults.push(`dialog: ${dialog.message()}`));
    page.on("request", (request) => request.url().split("#")[0] === address || faults.push(request.url()));
    page.setDefaultTimeout(60000);
    page.settle = () => page.waitForSelector("body[aria-busy=false]", { state: "attached" });
    await page.goto(address);
    try {
      await page.settle();
      return await use(page);
    } finally {
      assert.deepEqual(faults, []);
    }
  } finally {
    await browser.close();
  }
}

module.exports = { withPage };
