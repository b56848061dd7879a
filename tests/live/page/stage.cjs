// Plays scenes for stage.bash, with one browser of each kind for all of them. Each line of the input
// is "BROWSER FILE/SCENE DIRECTORY". The answer is a line with "passed" or "failed", and a failure is
// explained in DIRECTORY/scene.log. The browsers close when the input ends.
const { writeFileSync } = require("node:fs");
const { createInterface } = require("node:readline");
const { inspect } = require("node:util");
const { Tab } = require("./browser.cjs");

const tabs = new Map();

async function closeTab(browser) {
  await tabs.get(browser)?.browser.close();
  tabs.delete(browser);
}

async function play(request) {
  const [, browser, file, name, directory] = request.match(/^(\w+) (\w+)\/(\w+) (.*)$/);
  process.chdir(directory);
  try {
    const scene = require(`./${file}.cjs`)[name];
    if (!tabs.has(browser)) tabs.set(browser, await Tab.open(browser));
    await tabs.get(browser).visit("flamerec.html", scene);
    return "passed";
  } catch (error) {
    writeFileSync("scene.log", `${inspect(error)}\n`);
    // A scene that stopped halfway may have left a key or a button down.
    await closeTab(browser);
    return "failed";
  }
}

async function main() {
  for await (const request of createInterface({ input: process.stdin })) console.log(await play(request));
  for (const browser of tabs.keys()) await closeTab(browser);
}

main();
