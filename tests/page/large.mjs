// How quick the large pages of scripts/check-page are, and screenshots of every view of the others.
// Usage: node large.mjs PACKAGES-FOLDER BROWSER, in the folder of the pages
import assert from "node:assert/strict";
import { basename } from "node:path";
import { startBrowser } from "./driver.mjs";

// Far above what an idle machine takes: these catch work that grows faster than the data.
const MOST_OPENING_MS = 15000;
const MOST_STEP_MS = 5000;

const [packages, executablePath] = process.argv.slice(2);
const tab = await startBrowser(packages, executablePath);

/** @param {string} title @param {number} most @param {() => Promise<unknown>} action */
async function timed(title, most, action) {
  const start = performance.now();

  await action();

  const ms = Math.round(performance.now() - start);

  assert.ok(ms < most, `${title} took ${ms} ms`);
  return `${title} ${ms}`;
}

for (const [file, facts, search] of [["sites.html", "100,000 calls at 100,000 sites", "7"], ["copying.html", "500,000 calls at 2 sites", "r"]]) {
  const times = [await timed("opening", MOST_OPENING_MS, () => tab.open(file))];

  assert.ok((await tab.text("#facts")).endsWith(facts));
  times.push(await timed("sort", MOST_STEP_MS, () => tab.click("th button", "Site")));
  times.push(await timed("search", MOST_STEP_MS, () => tab.fill("#search", search)));
  times.push(await timed("timeline", MOST_STEP_MS, () => tab.click("#tabs a", "Timeline")));
  times.push(await timed("zoom", MOST_STEP_MS, () => tab.click("#controls button", "Zoom in")));
  for (const view of ["Flame graph", "Sites"]) times.push(await timed(`${view} of the range`, MOST_STEP_MS, () => tab.click("#tabs a", view)));
  console.log(`${file}, in ms: ${times.join(", ")}`);
}

for (const [width, theme] of /** @type {const} */ ([[1280, "light"], [400, "dark"]])) {
  await tab.resize(width);
  await tab.open("sampled.html");
  if (theme === "dark") await tab.click("#theme");
  for (const view of await tab.texts("#tabs a")) {
    await tab.click("#tabs a", view);
    await tab.page.screenshot({ path: `${basename(executablePath)}-${theme}-${view.replaceAll(" ", "-")}.png`, fullPage: true });
  }
}
await tab.close();
assert.deepEqual(tab.faults, []);
