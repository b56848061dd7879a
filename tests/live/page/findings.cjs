// The page's opening lines, against the summary of the kept ledger and for namesakes.
const assert = require("node:assert/strict");
const { back, click, crumbs, flamerec, open, report, shown } = require("./actions.cjs");

module.exports = {
  async namesakes(page) {
    assert.match(await page.textContent("#findings"), /led by crunch in one \(\S+\), crunch in two \(\S+\), alone \(/);
  },

  async summary(page) {
    const text = flamerec("report").replace(/\s+/g, " ");
    const { running, waiting, starved } = report();
    const link = (heading) => `#findings a:has(b:text-is('${heading}:'))`;
    const sentence = async (heading) => (await page.textContent(link(heading))).slice(heading.length + 2);
    const pressed = () => page.locator("nav [aria-pressed=true]").allTextContents();
    const follow = async (heading) => {
      await open(page, "search=nothing&range=1,2&threads=0");
      await click(page, link(heading));
    };
    assert.ok(text.includes(await page.textContent("#findings li")));
    for (const heading of ["Hot path", "Starved of CPU"]) assert.ok(text.includes(await sentence(heading)), heading);
    assert.ok(text.includes(await page.textContent("#facts dd")));

    await follow("Likely bottleneck");
    assert.deepEqual(await pressed(), ["Off CPU", "Flame graph"]);
    assert.ok(Math.abs((await shown(page, "#total")) - waiting.ns / 1000) <= 1);
    await back(page);
    assert.equal(await page.inputValue("#search"), "nothing");

    const [place] = waiting.kinds[0].places;
    assert.ok((await sentence("Waiting")).includes(`(${place.percent.toFixed(1)}%) in ${place.where}`));
    await click(page, link("Waiting"));
    assert.deepEqual(await crumbs(page), ["all", place.comm]);

    const [first] = running.own_functions;
    assert.ok((await sentence("Running")).includes(`${first.name} (${first.own_percent.toFixed(1)}%)`));
    await follow("Running");
    assert.equal(await page.textContent("#relatives h2"), first.name);

    await follow("Hot path");
    assert.ok((await page.textContent("#matched")).endsWith(`${running.hot_path.at(-1).total_percent.toFixed(1)}%`));

    await follow("Starved of CPU");
    assert.match(await page.textContent("#command"), new RegExp(`--wall --only-tid ${starved[0].tid} `));

    const [stall] = report("--view", "stalls").stalls;
    await follow("Stalled");
    assert.deepEqual(await pressed(), ["Wall", "Flame chart"]);
    const [, from, to, tid] = (await page.textContent("#command")).match(/--time (\S+),(\S+) --only-tid (\d+)/).map(Number);
    assert.equal(tid, stall.thread.tid);
    assert.ok(from * 1e9 <= stall.start_ns && stall.start_ns + stall.duration_ns <= to * 1e9 && (to - from) * 1e9 < 2 * stall.duration_ns);
  },
};
