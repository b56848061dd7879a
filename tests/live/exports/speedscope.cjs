// Opens folded stacks in speedscope, and prints its table as "NAME TOTAL SELF" lines.
const { dirname, join } = require("node:path");
const { pathToFileURL } = require("node:url");
const { chromium } = require("playwright-core");

async function main(executablePath, folded) {
  const application = join(dirname(require.resolve("speedscope/package.json")), "dist/release/index.html");
  const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
  try {
    // The table has only the rows that are in sight.
    const page = await browser.newPage({ viewport: { width: 1600, height: 4000 }, offline: true });
    page.setDefaultTimeout(60000);
    await page.goto(pathToFileURL(application).href);
    await page.setInputFiles("input[type=file]", folded);
    await page.getByText("Sandwich").click();
    await page.waitForSelector("td");
    for (const row of await page.locator("tr:has(td)").allInnerTexts()) {
      const [, total, self, name] = row.replaceAll(",", "").match(/(\d+) \(.*?\)\s+(\d+) \(.*?\)\s+(.*)/s);
      console.log(name.trim(), total, self);
    }
  } finally {
    await browser.close();
  }
}

main(...process.argv.slice(2));
