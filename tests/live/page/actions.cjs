// What scenes share. A scene uses the page as a person would, and compares what it shows with
// flamerec's own output. It runs in the test's directory, beside flamerec.html and flamerec.frec.
const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const { pathToFileURL } = require("node:url");

const ROW = 18;
const OUTPUT = { encoding: "utf8", stdio: "pipe", maxBuffer: 1 << 28 };
let pagesWritten = 0;

function flamerec(...words) {
  return execFileSync("flamerec", words, OUTPUT);
}

function report(...flags) {
  return JSON.parse(flamerec("report", "--format", "json", ...flags));
}

// Runs the command in the page's footer, as if it were pasted into a shell, and gives its lines.
async function runCommand(page) {
  await page.settle();
  const command = await page.textContent("#command");
  return execFileSync("sh", ["-c", command], OUTPUT).trimEnd().split("\n");
}

function collapse(flags, wanted = () => true) {
  const lines = flamerec("collapse", ...flags).trimEnd().split("\n");
  const stacks = lines.map((line) => line.match(/^(.*) (\d+)$/)).filter((found) => wanted(found[1].split(";")));
  return { weight: stacks.reduce((sum, found) => sum + Number(found[2]), 0), lines: stacks.length };
}

async function shown(page, selector) {
  await page.settle();
  return Number(await page.getAttribute(selector, "data-value"));
}

// Each folded line of time is rounded to a microsecond, and the page rounds only its sums.
async function assertShown(page, selector, flags, wanted) {
  const { weight, lines } = collapse(flags, wanted);
  const slack = flags.includes("--on-cpu") ? 0 : Math.max(1, wanted ? lines : 0);
  const actual = await shown(page, selector);
  assert.ok(weight > 0, `nothing for ${flags}`);
  assert.ok(Math.abs(actual - weight) <= slack, `${selector} has ${actual}, and ${flags.join(" ")} has ${weight}`);
}

async function click(page, selector, options) {
  await page.click(selector, options);
  await page.settle();
}

async function press(page, ...keys) {
  for (const key of keys) {
    await page.keyboard.press(key);
    await page.settle();
  }
}

async function crumbs(page) {
  return page.locator("#crumbs button").allTextContents();
}

async function drag(page, from, to) {
  const { x, y, width } = await page.locator("#lanes .lane:not([hidden]) .track").first().boundingBox();
  await page.mouse.move(x + width * from, y + 5);
  await page.mouse.down();
  await page.mouse.move(x + width * to, y + 5, { steps: 4 });
  await page.mouse.up();
  await page.settle();
  return ["--time", `${await page.inputValue("#from")},${await page.inputValue("#to")}`];
}

// Goes to an address, as a link into the page does.
async function open(page, fragment) {
  await page.evaluate(
    (hash) =>
      new Promise((resolve) => {
        addEventListener("hashchange", () => resolve(), { once: true });
        location.hash = hash;
      }),
    fragment,
  );
  await page.settle();
}

// In Firefox, Playwright's goBack() waits for a load, which a step within a page does not have.
async function back(page) {
  await page.evaluate(
    () =>
      new Promise((resolve) => {
        addEventListener("popstate", () => resolve(), { once: true });
        history.back();
      }),
  );
  await page.settle();
}

function address(page) {
  return page.evaluate(() => decodeURIComponent(location.hash.slice(1)));
}

// Leaves the scene's page for another file.
async function visit(page, path) {
  await page.goto(pathToFileURL(path).href);
}

// Writes another page with these flags of `report`, and goes to it.
async function rewrite(page, ...flags) {
  const path = `page-${++pagesWritten}.html`;
  flamerec("report", "-o", path, ...flags);
  await visit(page, path);
  await page.settle();
}

function focused(page) {
  return page.evaluate(() => document.activeElement.id || document.activeElement.textContent);
}

async function listed(page, table = "#table") {
  await page.settle();
  return page.locator(`${table} tbody button`).allTextContents();
}

function readRows(page, table) {
  return page.$$eval(`${table} tbody tr`, (rows) =>
    rows.map((row) => ({
      name: row.querySelector("button").textContent,
      weights: [...row.querySelectorAll(".number")].map((cell) => Number(cell.dataset.value)),
    })),
  );
}

module.exports = {
  ROW,
  address,
  assertShown,
  back,
  click,
  collapse,
  crumbs,
  drag,
  flamerec,
  focused,
  listed,
  open,
  press,
  readRows,
  report,
  rewrite,
  runCommand,
  shown,
  visit,
};
