// Use the pages of pages.sh as a stranger would, in one browser.
// Usage: node walk.mjs PACKAGES-FOLDER BROWSER, in the folder of the pages
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, afterEach, test } from "node:test";
import { startBrowser } from "./driver.mjs";

const tab = await startBrowser(process.argv[2], process.argv[3]);
const { page } = tab;
const FLAME = "#flame canvas";
const TIMELINE = "#timeline canvas";

const names = () => tab.texts("tr.row td:first-child");
const caption = () => tab.text("#caption");
const isTipShown = async () => (await tab.texts("#tip:not([hidden])")).length > 0;
/** @param {string} id @returns {Promise<string>} */
const valueOf = (id) => page.$eval(id, (/** @type {HTMLInputElement} */ input) => input.value);
/** The middle of a flame graph's row. @param {number} depth */
const rowAt = (depth) => 20 * depth + 10;
/** @param {string} selector @param {number} across @param {number} down */
const clickAt = async (selector, across, down) => page.mouse.click(...await tab.pointIn(selector, across, down)).then(tab.settle);
/** @param {string} selector @param {number} across @param {number} down */
const hover = async (selector, across, down) => {
  const point = await tab.pointIn(selector, across, down);

  await tab.settle(); // a scroll would hide the tip
  await page.mouse.move(...point).then(tab.settle);
};

/** @param {string} selector @param {number} from @param {number} to @param {number} down */
async function drag(selector, from, to, down) {
  await hover(selector, from, down);
  await page.mouse.down();
  await hover(selector, to, down);
  await page.mouse.up();
}

/** All that the canvases have as text. @returns {Promise<string>} */
const drawnTexts = () => page.evaluate(() => {
  /** @type {string[]} */
  const texts = [];

  CanvasRenderingContext2D.prototype.fillText = (/** @type {string} */ text) => texts.push(text);
  dispatchEvent(new Event("resize"));
  return texts.join("|");
});

/** Press Tab until `selector` has the focus. @param {string} selector */
async function tabTo(selector) {
  for (let presses = 0; presses < 40 && (await tab.texts(`${selector}:focus`)).length === 0; presses++) await page.keyboard.press("Tab");
  assert.equal((await tab.texts(`${selector}:focus`)).length, 1, `Tab never reaches ${selector}`);
}

afterEach(() => assert.deepEqual(tab.faults.splice(0), []));
after(tab.close);

test("it opens on what matters, in words", async () => {
  await tab.open("phases.html");
  assert.deepEqual((await tab.texts("#findings li")).map((text) => text.replace(/tid \d+/, "tid N")), [
    "app:query took the most time of its own: 28.0 ms in 100 calls, 70.0% of the time in traced calls.",
    "One call of app:query took 20.1 ms, where the median is 100 µs: at 15.00 ms on exported (tid N).",
  ]);
});

test("an estimate is marked, and has its error", async () => {
  await tab.open("thinned.html", "#view=sites");
  assert.ok((await tab.texts("th")).some((title) => title.includes("Total +/-")));
  assert.match((await tab.texts("tr.row")).find((row) => row.includes("app:query")) ?? "", /~/);
});

test("a site's maximum leads to its call", async () => {
  await tab.open("phases.html", "#view=sites");
  await tab.click("tr.row", "app:query");
  assert.match(await tab.text(".slowest"), /^20\.1 ms, at 15\.00 ms on exported \(tid \d+\)/);
  await tab.click(".slowest a");
  assert.equal(await tab.text("#tabs [aria-current]"), "Timeline");
  assert.match(await tab.text("#details"), /^app:query.*Duration20\.1 msStart15\.00 ms.*← app:serve$/);
});

test("the timeline zooms and pans, down to a call with its arguments", async () => {
  await tab.open("arguments.html", "#view=timeline");
  await tab.fill("#search", "store_put");
  await tab.click("#controls button", "Next");
  assert.match(await tab.text("#details code"), /^\(key="a\\"b", weight=2\.5, .*\) = 0$/);
  await tab.click("#details a", "Zoom to it");
  assert.match(await caption(), /^4\.00 µs of/);
  await hover(TIMELINE, 0.5, 70);
  assert.match(await tab.text("#tip"), /store_put\(key=.*2\.00 µs/);

  await tab.open("phases.html", "#view=timeline");
  await hover(TIMELINE, 0.5, 50);
  await page.keyboard.down("Control");
  await (process.argv[3].includes("firefox") ? page.mouse.wheel({ deltaY: -200 }) : page.mouse.wheel(0, -200));
  await page.keyboard.up("Control");
  await page.waitForFunction(() => location.hash.includes("from="));
  assert.ok(Math.abs(parseFloat(await valueOf("#from")) - 10) < 0.1);
  await drag(TIMELINE, 0.5, 0.25, 50);
  assert.ok(Math.abs(parseFloat(await valueOf("#from")) - 15) < 0.1);
  assert.match(await caption(), /^20\.0 ms of/);
});

test("a reload, Back and a sent address restore the view", async () => {
  const shown = async () => [await caption(), await valueOf("#search"), ...await names()];

  await tab.open("phases.html");
  await clickAt(FLAME, 0.1, rowAt(1));
  await tab.fill("#search", "e");

  const zoomed = await caption();

  assert.match(zoomed, /^Zoomed to app:serve.*Matches/);
  await tab.click("#tabs a", "Sites");
  await tab.click("th button", "Site");

  const sorted = await shown();
  const address = await page.evaluate(() => location.hash);

  assert.deepEqual(sorted.slice(1), ["e", "app:next", "app:query", "app:serve", "app:speck", "posix:read", "posix:write"]);
  await page.reload();
  await tab.loaded();
  assert.deepEqual(await shown(), sorted);
  await page.evaluate(() => history.go(-2));
  await page.waitForSelector("#flame:not([hidden])");
  assert.equal(await caption(), zoomed);
  await tab.open("phases.html", address);
  assert.deepEqual(await shown(), sorted);
  await tab.open("phases.html", "#view=timeline&call=99999&zoom=x.7&from=-3&to=y&sort=__proto__&pick=1e9&metric=z");
  assert.match(await caption(), /^40\.0 ms of/);
});

test("the keyboard reaches everything", async () => {
  await tab.open("phases.html");
  await tabTo("#flame");
  await tab.press("ArrowDown", "ArrowRight", "ArrowDown");
  assert.match(await tab.text("#spoken"), /^posix:read\. Total 8\.00 ms \(20\.0%\)/);
  await tab.press("Enter");
  assert.match(await caption(), /^Zoomed to posix:read/);
  await tab.press("Escape");
  assert.match(await caption(), /^All the/);
  await tabTo(".callers a");
  await tab.press("Enter");
  assert.equal(await tab.text("#details h3"), "app:serve");

  await tab.open("phases.html");
  await tabTo("#tabs a:nth-child(4)");
  await tab.press("Enter");
  await tabTo("#timeline");
  await tab.press("n", "n", "+", "ArrowRight");
  assert.deepEqual([await tab.text("#details h3"), await valueOf("#from"), await valueOf("#to")], ["app:most", "14.00 ms", "34.00 ms"]);

  await tab.open("phases.html", "#view=sites");
  await tabTo("#grid");
  await tab.press("ArrowDown", "ArrowDown");
  assert.equal(await tab.text("#details h3"), "app:load");
  await tab.press("/", "l", "a");
  assert.deepEqual(await names(), ["app:last"]);
});

test("every view fits 400 pixels", async () => {
  await tab.resize(400);
  for (const file of ["arguments.html", "changes.html"]) {
    await tab.open(file);
    for (const title of await tab.texts("#tabs a")) {
      await tab.click("#tabs a", title);

      const rights = await page.$$eval("html, section, main, .bar > *, .surface, #details",
        (/** @type {Element[]} */ all) => all.map((one) => one.getBoundingClientRect().left + (one.matches("html") ? one.scrollWidth : one.clientWidth)));

      assert.ok(rights.length > 10 && Math.max(...rights) <= 400, `${title} of ${file}`);
    }
  }
  await tab.resize(1280);
});

test("400 pixels show what a table is sorted by, and the end of a long name", async () => {
  /** @param {string} selector @returns {Promise<number>} */
  const rightOf = (selector) => page.$eval(selector, (/** @type {Element} */ one) => one.getBoundingClientRect().right);

  await tab.resize(400);
  for (const [file, view] of [["phases.html", "sites"], ["changes.html", "sites"], ["files.html", "files"]]) {
    await tab.open(file, `#view=${view}`);
    assert.ok(await rightOf("th[aria-sort]") <= await rightOf("#grid"), file);
  }
  await tab.fill("#search", "filters.json");
  assert.ok(await rightOf("tr.row .name :last-child") <= await rightOf("tr.row td"));
  await tab.resize(1280);
});

test("a search has the true share of narrow frames, and says of what", async () => {
  await tab.open("phases.html", "#search=speck");
  assert.match(await caption(), /Matches: 10 ns, 0\.000025% of all\.$/);
  await tab.fill("#search", "posix:*");
  await clickAt(FLAME, 0.9, rowAt(1));
  assert.match(await caption(), /Matches: 8\.00 ms, 80\.0% of this frame; in the whole graph 10\.0 ms, 25\.0% of all\.$/);
});

test("a filter selects what it does in the command", async () => {
  const answers = Object.entries(JSON.parse(readFileSync("filters.json", "utf8")));

  assert.ok(answers.length > 3);
  await tab.open("phases.html", "#view=sites");
  for (const [filter, selected] of answers) {
    await tab.fill("#search", filter);
    assert.deepEqual((await names()).sort(), selected, filter);
  }
});

test("a search finds the domain that a table shows, and says why half a name is no filter", async () => {
  await tab.open("phases.html", "#view=sites&search=posix");
  assert.deepEqual(await names(), ["posix:read", "posix:write"]);
  await tab.fill("#search", "posix:re");
  assert.match(await caption(), /^0 of .*A filter matches whole names/);
});

test("a million calls have all their digits, and what is lost is said", async () => {
  await tab.open("million.html");
  assert.deepEqual(await page.$eval("tr.row td:nth-child(2)", (/** @type {Element} */ cell) => {
    const text = document.createRange();

    text.selectNodeContents(cell);
    return [cell.textContent, text.getBoundingClientRect().width + 16 <= cell.clientWidth];
  }), ["1,000,000", true]);
  assert.match(await tab.text("#notes"), /kept only each thread's newest events/);
  assert.match(await tab.text("#details"), /Slowest call that has events.*the call of 7\.00 ms was is not known/);
  await drag("#overview-canvas", 0.1, 0.3, 30);
  assert.match(await tab.text("#scope:not([hidden])"), /^This time range is incomplete/);
});

test("the time after a trace was full is lost, and not idle", async () => {
  await tab.open("full.html", "#view=timeline");
  assert.match(await drawnTexts(), /(100|>99\.9)% of the kept part in calls.*overwritten or lost/);
  await tab.open("full.html", "#view=sites&from=30000000");
  assert.match(await tab.text("#scope:not([hidden])"), /^This time range is incomplete: calls after [\d.]+ .s were/);
  assert.notDeepEqual(await tab.pixel("#overview-canvas", 0.7, 44), [0, 0, 0, 0]);
});

test("calls without room are sums, and the slowest stays", async () => {
  await tab.open("merged.html", "#from=0&to=20000000");
  assert.match(await tab.text("#notes"), /Calls under \d+ ns, which the timeline has only as sums/);

  const [, calls, total] = await tab.texts("tr.row td");

  assert.match(calls, /^~133,\d\d\d$/);
  assert.equal(total, "~20.0 ms");
  await tab.click("#whole");
  assert.match(await tab.text(".slowest"), /^7\.00 ms, at 45\.00 ms/);
});

test("the histogram stays with its site through a sort", async () => {
  await tab.open("phases.html", "#view=sites");
  await tab.click("tr.row", "posix:write");
  await tab.click("th button", "Max");
  assert.equal(await tab.text("tr[aria-current] td:first-child, #details h3, .histogram"), "posix:write|posix:write|≥ 20 µs100");
});

test("a search dims nothing, and the tip leaves with the pointer", async () => {
  await tab.open("phases.html");

  const colors = async () => [await tab.pixel(FLAME, 0.7, rowAt(1)), await tab.pixel(FLAME, 0.7, rowAt(2))];
  const [serve, query] = await colors();

  await tab.fill("#search", "query");
  await clickAt(FLAME, 0.1, rowAt(1));
  assert.deepEqual((await colors())[0], serve);
  assert.notDeepEqual((await colors())[1], query);
  await tab.fill("#search", "");
  assert.deepEqual(await colors(), [serve, query]);
  await hover(FLAME, 0.5, rowAt(2));
  assert.ok(await isTipShown());
  await hover("#caption", 0.5, 5);
  assert.ok(!await isTipShown());
});

test("a busy stretch is named for the site with the most time", async () => {
  await tab.open("phases.html", "#view=timeline");
  await hover(TIMELINE, 0, 70);
  assert.match(await tab.text("#tip"), /around here: 100% in calls, (mostly|most in) app:most/);
  await hover(TIMELINE, 0.999, 70);
  assert.match(await tab.text("#tip"), /around here: 100% in calls/);
});

test("a filtered page says so", async () => {
  await tab.open("filtered.html", "#view=sites");
  assert.match(await tab.text("#notes"), /only what matches the filter '!query'/);
  await tab.fill("#from", "10ms");
  await tab.press("Enter");
  assert.deepEqual((await tab.texts("tr.row td")).slice(0, 4), ["app:serve", "1", "30.0 ms", "28.0 ms"]);
});

test("a time range narrows the graph, the tables and the callers", async () => {
  await tab.open("phases.html");
  await tab.fill("#from", "5ms");
  await tab.press("Tab");
  await tab.fill("#to", "0.011");
  await tab.press("Enter");
  assert.match(await caption(), /in the time range: 6\.00 ms/);
  await tab.click("#tabs a", "Functions");
  await tab.click("tr.row", "app:query");
  assert.deepEqual(await tab.texts(".callers li, .callees li"), ["app:serve1.00 ms · 100%", "posix:write200 µs · 20.0%"]);
  await tab.click("#tabs a", "Sites");
  await tab.click("tr.row", "posix:read");
  assert.match(await tab.text("#details dl"), /^Calls1Total3\.10 msSelf3\.10 msMedian8\.00 ms/);
});

test("samples have a range, a metric and their overhead explained", async () => {
  await tab.open("sampled.html");
  assert.match(await tab.text("#notes"), /Overhead is time that calltap itself took/);
  assert.match(await tab.text("#legend"), /native code/);
  assert.match(await tab.text("#findings"), /^[\d.]+% of the CPU time \([\d.]+ m?s of [\d.]+ m?s\) is in /);
  assert.doesNotMatch(await tab.text("#findings"), /in (\w+) itself, mostly below posix:\1/);

  const whole = await caption();

  await drag("#overview-canvas", 0.25, 0.75, 30);
  assert.match(await caption(), /^All the CPU time in the time range: [1-9]/);
  assert.notEqual((await caption()).split(":")[1], whole.split(":")[1]);
  await page.focus("#metric");
  await tab.press("ArrowDown");
  assert.match(await caption(), /^All the time in traced calls/);
});

test("the keyboard reaches the samples beside calls", async () => {
  await tab.open("sampled.html", "#view=timeline&search=!posix:*");
  await page.focus("#timeline");
  await tab.press("n");
  assert.match(await tab.text("#details dl"), /^Duration.* in \d+ samples?Start/);
  await tab.fill("#search", "nowhere");
  assert.match(await caption(), /Nothing here matches\.$/);
});

test("files and groups have tables", async () => {
  await tab.open("files.html");
  assert.equal(await tab.text("#tabs [aria-current]"), "Files");
  await tab.click("#tabs a", "Groups");
  await tab.fill("#search", "*:*filters.json");
  assert.ok((await names()).some((name) => /open.*filters\.json$/.test(name)));
  await tab.fill("#search", "!*open*");
  assert.ok((await names()).length > 0);
  assert.deepEqual((await names()).filter((name) => /^\S*open/.test(name)), []);
});

test("a call that never ended is on the timeline, and named", async () => {
  await tab.open("killed.html", "#view=timeline&search=doomed");
  assert.match(await tab.text("#findings"), /app:doomed had not returned/);
  assert.match(await tab.text("#notes"), /recording stops early.*1 of 1/);
  await tab.click("#controls button", "Previous");
  assert.match(await tab.text("#details"), /^app:doomedIt had not ended/);
});

test("the heap has its size over time", async () => {
  await tab.open("heap.html");
  await hover("#overview-canvas", 0.5, 30);
  assert.match(await tab.text("#tip"), /Heap: [1-9].*B/);
  await drag("#overview-canvas", 0.25, 0.75, 30);
  assert.match(await tab.text("#scope:not([hidden])"), /^This is the whole recording/);
});

test("a comparison names what grew, and draws it red", async () => {
  await tab.open("changes.html", "#view=flame");
  assert.deepEqual((await tab.texts("#findings li")).slice(0, -1), ["The total time of app:varies grew from 1.00 ms to 3.00 ms (+200.0%)."]);

  const [red, , blue] = await tab.pixel(FLAME, 0.5, rowAt(1));

  assert.ok(red > blue + 30);
  assert.equal(new Set((await tab.pixel(FLAME, 0.9, rowAt(1))).slice(0, 3)).size, 1);
  await tab.fill("#search", "removed");
  assert.match(await caption(), /The matches have no width after\.$/);
  await tab.click("#controls button", "Widths as before");
  await hover(FLAME, 0.5, rowAt(1));
  assert.match(await tab.text("#tip"), /^app:steadyTotal 2\.00 ms → 2\.00 ms/);
});

test("a comparison's tables start with the largest change, also if that is a gain", async () => {
  await tab.open("gains.html", "#view=sites");
  assert.deepEqual((await tab.texts("tr.row td")).slice(0, 2), ["app:varies", "−2.00 ms"]);
  await tab.click("#tabs a", "Functions");
  assert.equal((await names())[0], "app:varies");
});

test("a comparison explains overhead once", async () => {
  await tab.open("same.html");
  assert.equal((await tab.texts("#notes li")).filter((note) => note.includes("Overhead is")).length, 1);
});

test("the dark theme reaches the drawings", async () => {
  await tab.open("phases.html");

  const [light] = await tab.pixel(FLAME, 0.5, rowAt(0));

  await tab.click("#theme");
  assert.ok((await tab.pixel(FLAME, 0.5, rowAt(0)))[0] < light / 2);
});
