// Scenes of the flame chart, and of the processes, the path and the stalls in the lanes.
const assert = require("node:assert/strict");
const { address, back, click, collapse, drag, flamerec, open, press, report } = require("./actions.cjs");

async function sums(page, selector = "#chart-sums") {
  await page.settle();
  return JSON.parse(await page.getAttribute(selector, "data-sums"));
}

async function windowOf(page) {
  await page.settle();
  return [Number(await page.inputValue("#from")), Number(await page.inputValue("#to"))];
}

// In nanoseconds nothing is rounded, so the two must be equal.
async function assertSums(page, flags) {
  const weigh = (more, wanted) => collapse([...more, ...flags], wanted).weight;
  const [all, matched] = [await sums(page), await sums(page, "#chart-matched")];
  const matches = (stack) => stack.includes("receive_payment");
  assert.equal(Math.round(all.time), weigh(["--wall", "--unit", "ns"]));
  assert.equal(Math.round(all.waiting), weigh(["--off-cpu", "--unit", "ns"]));
  assert.equal(all.samples, weigh(["--on-cpu"]));
  assert.equal(Math.round(matched.waiting), weigh(["--off-cpu", "--unit", "ns"], matches));
  assert.equal(matched.samples, weigh(["--on-cpu"], matches));
  assert.ok(matched.samples > 0 && matched.waiting > 0);
}

function laneNames(page) {
  return page.locator("#lanes .lane button.clip").allTextContents();
}

async function tooltipAt(page, selector, fraction, y) {
  const { width } = await page.locator(selector).boundingBox();
  await page.hover(selector, { position: { x: width * fraction, y } });
  return page.innerText("#tooltip");
}

// The columns of a canvas in which some pixel has exactly a colour of the theme, as fractions of its width.
function columnsIn(page, selector, colour) {
  return page.$eval(
    selector,
    (canvas, name) => {
      const probe = document.createElement("canvas").getContext("2d");
      probe.fillStyle = getComputedStyle(canvas).getPropertyValue(`--${name}`);
      probe.fillRect(0, 0, 1, 1);
      const [wanted] = new Uint32Array(probe.getImageData(0, 0, 1, 1).data.buffer);
      const { width, height } = canvas;
      const pixels = new Uint32Array(canvas.getContext("2d").getImageData(0, 0, width, height).data.buffer);
      const columns = new Set([...pixels.keys()].filter((at) => pixels[at] === wanted).map((at) => at % width));
      return { places: [...columns].map((column) => column / width), width };
    },
    colour,
  );
}

module.exports = {
  async leaving(page) {
    await open(page, "zoom=teller&pane=chart&range=1,2");
    await page.focus("#chart-canvas");
    await press(page, "Escape");
    assert.equal(await address(page), "pane=chart&zoom=teller");
    await press(page, "ArrowDown", "ArrowDown", "ArrowDown");
    const [name] = (await page.textContent("#status")).split(":");
    await press(page, "t");
    assert.match(await address(page), /^view=wall&pane=functions/);
    assert.equal(await page.textContent("#relatives h2"), name);

    await open(page, "pane=functions&function=absent;ledger");
    assert.match(await page.textContent("#relatives"), /^absent has no weight in what is chosen/);
  },

  // The recording is of one process that runs another, and waits for it.
  async path(page) {
    const { duration_ns: duration } = report("--view", "path");
    const [, child] = report("--view", "processes").processes;
    const { places, width } = await columnsIn(page, `#lanes .lane:has(.quiet:text-is("${child.pid}")) canvas`, "text");
    const share = child.critical_path_ns / duration;
    assert.ok(Math.abs(places.length / width - share) < 0.15, `${places.length} of ${width} pixels for a share of ${share}`);
    await click(page, "#findings a:has(b:text-is('Critical path:'))");
    assert.ok(await page.isVisible("#chart"));
  },

  async sums(page) {
    await open(page, "pane=chart&search=receive_payment");
    assert.ok(await page.isHidden("#chart-grain"));
    await assertSums(page, []);
    const range = await drag(page, 0.2, 0.7);
    await assertSums(page, range);
    await page.fill("#thread-filter", "teller");
    await assertSums(page, [...range, "--comm", "teller"]);
    await open(page, "pane=chart&focus=post_payment");
    const focused = await sums(page);
    assert.equal(Math.round(focused.waiting), collapse(["--off-cpu", "--unit", "ns", "--focus", "^post_payment$"]).weight);
    assert.equal(focused.samples, collapse(["--focus", "^post_payment$"]).weight);
  },

  async gestures(page) {
    const whole = await windowOf(page);
    const length = async () => (await windowOf(page)).reduce((from, to) => to - from) / (whole[1] - whole[0]);
    const assertNear = (actual, expected) => assert.ok(Math.abs(actual - expected) < 0.01, `${actual} is not ${expected}`);
    await press(page, "c", "w");
    assertNear(await length(), 0.5);
    await press(page, "d");
    assertNear((await windowOf(page))[0] / whole[1], 0.375);
    await back(page);
    assertNear((await windowOf(page))[0] / whole[1], 0.25);

    const { x, y, width } = await page.locator("#chart-canvas").boundingBox();
    await page.mouse.move(x + width * 0.2, y + 40);
    await page.mouse.down();
    await page.mouse.move(x + width * 0.6, y + 40, { steps: 3 });
    await page.mouse.up();
    assertNear((await windowOf(page))[0] / whole[1], 0.05);
    await page.dispatchEvent("#chart-canvas", "wheel", { ctrlKey: true, deltaY: -50, clientX: x, cancelable: true });
    assertNear(await length(), 0.5 * Math.exp(-0.5));
    assertNear((await windowOf(page))[0] / whole[1], 0.05);
    const zoomed = await sums(page);
    await page.reload();
    assert.deepEqual(await sums(page), zoomed);
    await page.focus("#chart-canvas");
    await press(page, "Escape");
    assert.equal(await address(page), "pane=chart");
    await press(page, "2");
    assert.equal(await address(page), "view=off-cpu");
  },

  // The recording has parse for a second, and then emit for two.
  async order(page) {
    await press(page, "c", "ArrowDown", "ArrowDown", "ArrowDown");
    assert.match(await page.textContent("#status"), /^emit: 2\.00 s .*from 1\.000 s; 2,000 samples/);
    await press(page, "ArrowLeft");
    assert.match(await page.textContent("#status"), /^parse: 1\.00 s .*; 1,000 samples/);
    assert.match(await tooltipAt(page, "#chart-canvas", 0.9, 55), /^emit\n/);
    await page.mouse.down();
    await page.mouse.up();
    assert.deepEqual((await windowOf(page)).map(Math.round), [1, 3]);
    await back(page);
    assert.equal(await address(page), "pane=chart");
  },

  // The recording has more changes of stack than a page may hold.
  async coarse(page) {
    await open(page, "pane=chart&search=odd");
    assert.match(await page.innerText("#chart-grain"), /the order of calls within \S+ ms is not kept/);
    const range = await drag(page, 0.3, 0.8);
    assert.equal((await sums(page)).samples, collapse([...range, "--unit", "samples"]).weight);
    assert.equal((await sums(page, "#chart-matched")).samples, collapse([...range, "--unit", "samples", "--grep", "odd"]).weight);

    await open(page, "pane=chart&range=10.0012,10.0031");
    assert.match(await page.textContent("#chart-sums"), /about/);
    assert.match(await tooltipAt(page, "#chart-canvas", 0.2, 55), /At some time between/);
    flamerec("report", ...(await page.textContent("#chart-grain code")).split(" "), "-o", "part.html");
    await page.goto(page.url().replace("flamerec.html", "part.html"));
    await page.settle();
    assert.ok(await page.isHidden("#chart-grain"));
    assert.doesNotMatch(await tooltipAt(page, "#chart-canvas", 0.2, 55), /At some time/);
  },

  // The recording has so many brief functions that the chart keeps only their caller, main.
  async brief(page) {
    await open(page, "pane=chart&focus=main");
    assert.match(await page.textContent("#chart-sums"), /^In view: /);
    assert.equal((await sums(page)).samples, collapse(["--unit", "samples"]).weight);
    await open(page, "pane=chart&focus=leaf7");
    assert.match(await page.textContent("#chart-sums"), /^In view, but for brief calls: /);
    assert.match(await page.innerText("#chart-grain"), /the briefest have no names/);
    assert.ok((await sums(page)).samples < collapse(["--unit", "samples", "--focus", "^leaf7$"]).weight);
  },

  // A shell has run echo many times, one after another. On a busy machine, some may have ended before
  // their command lines were read.
  async processes(page) {
    const [shell, ...children] = report("--view", "processes").processes;
    assert.deepEqual(await laneNames(page), [shell.command, `echo × ${children.length}`]);
    const share = (100 * shell.critical_path_ns) / report("--view", "path").duration_ns;
    const [, shown] = (await tooltipAt(page, "#lanes .lane:first-child canvas", 0.5, 3)).match(/critical path for .*, ([\d.]+)%/);
    assert.ok(share < 6 || (await page.textContent("#findings")).includes(` ${shell.command} (`), "the path's finding lacks the command");
    assert.ok(Math.abs(shown - share) <= 0.051, `${shown} is not ${share}`);

    // A process this brief may have no sample.
    await click(page, "[data-view=wall]");
    await click(page, "#lanes .lane:nth-child(2) .opener");
    const built = (await laneNames(page)).slice(2);
    assert.ok(built.length > 5 && built.length < children.length);
    assert.deepEqual(built, children.slice(0, built.length).map(({ command }) => command));
    await page.evaluate(() => document.getElementById("tracks").scrollTo(0, 1e6));
    const last = children.at(-1);
    await click(page, `#lanes .lane:has(.quiet:text-is("${last.pid}")) button.clip`);
    assert.match(await page.textContent("#command"), new RegExp(`--only-tid ${last.pid}\\b`));
    await page.fill("#thread-filter", "script");
    await page.settle();
    assert.deepEqual(await laneNames(page), [shell.command]);
  },

  async stalls(page) {
    const { stalls, stall_count: count } = report("--view", "stalls");
    const [{ start_ns: start, duration_ns: duration, thread, where }] = stalls;
    assert.match(await page.textContent("#stall-key"), new RegExp(`^${count} stall`));
    const [, end] = await windowOf(page);
    const lane = `#lanes .lane:has(.quiet:text-is("${thread.tid}")) canvas`;
    const { places } = await columnsIn(page, lane, "stall");
    assert.ok(places.some((place) => Math.abs(place * end - start / 1e9) < 0.01 * end), "the stall has no outline");
    assert.ok((await tooltipAt(page, lane, (start + duration / 2) / 1e9 / end, 3)).includes(`in ${where}`));
    await page.mouse.down();
    await page.mouse.up();
    const [from, to] = await windowOf(page);
    assert.ok(Math.abs((from + to) * 5e8 - start - duration / 2) < 10 && (to - from) * 1e9 < 1.3 * duration);
    assert.ok(await page.isVisible("#chart"));
    assert.match(await page.textContent("#command"), new RegExp(`--only-tid ${thread.tid}\\b`));
  },
};
