// Usage: node first_paint.cjs PAGE [FRAGMENT]
// Prints the milliseconds from the start of navigation until a page has drawn what the fragment of
// its address asks for. With none, that is the flame graph.
const assert = require("node:assert/strict");
const { pathToFileURL } = require("node:url");
const { Tab } = require("../live/page/browser.cjs");

async function measure(path, fragment = "") {
  const tab = await Tab.open("chromium");
  try {
    await tab.page.goto(pathToFileURL(path).href + fragment);
    const mark = await tab.page.waitForFunction(() => performance.getEntriesByName("painted")[0]?.startTime);
    assert.deepEqual(tab.faults, []);
    console.log(await mark.jsonValue());
  } finally {
    await tab.browser.close();
  }
}

measure(...process.argv.slice(2));
