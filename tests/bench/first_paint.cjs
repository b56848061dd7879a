// Prints the milliseconds from the start of navigation until a page has drawn its flame graph.
const { withPage } = require("../live/page/browser.cjs");

withPage(process.argv[2], async (page) => {
  const mark = await page.waitForFunction(() => performance.getEntriesByName("painted")[0]?.startTime);
  console.log(await mark.jsonValue());
});
