// Starts a headless browser that can reach no host, and fails a visit on any console error or request.
const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const { pathToFileURL } = require("node:url");
const { chromium, firefox } = require("playwright-core");

const VIEWPORT = { width: 1280, height: 800 };
const TIMEOUT_MS = 60000;

// Runs in the page. It costs less than waitForFunction(), which has a new frame drawn for each look.
function whenSettled(timeout) {
  return new Promise((resolve, reject) => {
    const look = () => document.body.ariaBusy === "false" && resolve();
    new MutationObserver(look).observe(document.body, { attributeFilter: ["aria-busy"] });
    setTimeout(() => reject(new Error("the page is still busy")), timeout);
    look();
  });
}

function findProgram(script) {
  return execFileSync("sh", ["-c", script], { encoding: "utf8" }).trim();
}

// This list replaces Playwright's own. The first row would use the network, and the second costs time.
const UNWANTED_FEATURES = [
  ...["MediaRouter", "DialMediaRouteProvider", "OptimizationHints", "NetworkTimeServiceQuerying", "Translate", "AimEnabled"],
  ...["LensOverlay", "PaintHolding", "RenderDocument", "WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "InitialWebUI"],
];

const LAUNCHERS = {
  chromium: () =>
    chromium.launch({
      executablePath: findProgram('command -v "${CHROMIUM:-chromium}" || command -v chromium-browser'),
      args: [
        ...["--disable-quic", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND"],
        ...["--disable-gpu", "--disable-software-rasterizer", `--disable-features=${UNWANTED_FEATURES}`],
      ],
    }),
  // This channel drives a stock Firefox through WebDriver BiDi. From 1.65 on, Playwright sends a
  // command that Firefox ESR 153 lacks, which is why scripts/npm/test.json keeps to 1.64.
  firefox: () =>
    firefox.launch({
      channel: "moz-firefox",
      executablePath: findProgram('command -v "${FIREFOX:-firefox-esr}"'),
      firefoxUserPrefs: {
        "network.dns.disabled": true,
        "network.proxy.type": 0,
        "network.captive-portal-service.enabled": false,
        "network.connectivity-service.enabled": false,
        // The rest spare time, most of it in starting processes.
        "places.history.enabled": false,
        "ui.caretBlinkTime": 0,
        "ui.prefersReducedMotion": 1,
        "accessibility.force_disabled": 1,
        "dom.ipc.processPrelaunch.enabled": false,
        "fission.autostart": false,
        "dom.ipc.processCount": 1,
        "dom.ipc.keepProcessesAlive.file": 1,
        "browser.tabs.remote.separatePrivilegedContentProcess": false,
        "browser.newtab.preload": false,
        "layers.gpu-process.enabled": false,
        "network.process.enabled": false,
        "media.rdd-process.enabled": false,
        "extensions.webextensions.remote": false,
      },
    }),
};

// One tab, which shows page after page.
class Tab {
  static async open(browserName) {
    const tab = new Tab();
    tab.browser = await LAUNCHERS[browserName]();
    const page = (tab.page = await tab.browser.newPage({ viewport: VIEWPORT }));
    page.on("console", (message) => tab.faults.push(`console: ${message.text()}`));
    page.on("pageerror", (error) => tab.faults.push(error.stack));
    page.on("dialog", (dialog) => tab.faults.push(`dialog: ${dialog.message()}`));
    page.on("request", (request) => request.isNavigationRequest() || tab.faults.push(request.url()));
    page.setDefaultTimeout(TIMEOUT_MS);
    page.settle = () => page.evaluate(whenSettled, TIMEOUT_MS);
    return tab;
  }

  faults = [];

  async visit(path, use) {
    this.faults = [];
    await this.page.setViewportSize(VIEWPORT);
    await this.page.goto(pathToFileURL(path).href);
    try {
      await this.page.settle();
      return await use(this.page);
    } finally {
      assert.deepEqual(this.faults, []);
    }
  }
}

async function withPage(path, use) {
  const tab = await Tab.open("chromium");
  try {
    return await tab.visit(path, use);
  } finally {
    await tab.browser.close();
  }
}

module.exports = { Tab, withPage };
