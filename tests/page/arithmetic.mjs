// The arithmetic of the page's scripts, without a browser. Usage: node arithmetic.mjs
import assert from "node:assert/strict";
import { test } from "node:test";
import { compileFilter, compileSearch, namesIn } from "../../tools/page/script/filter.js";
import * as format from "../../tools/page/script/format.js";
import { notableChanges } from "../../tools/page/script/notable.js";
import * as spans from "../../tools/page/script/spans.js";
import { parseState } from "../../tools/page/script/state.js";
import * as trees from "../../tools/page/script/tree.js";

const [MAIN, WALK, READ] = [0, 1, 2];

// main 1 > walk 2 > (walk 4 > read 8, read 16), and read 32 at the top.
const tree = trees.makeTree({ parent: [-1, 0, 1, 2, 3, 2, 0], label: [-1, MAIN, WALK, WALK, READ, READ, READ] },
  { own: [0, 1, 2, 4, 8, 16, 32], before: [0, 0, 0, 0, 3, 0, 0], count: trees.zeros(7), waiting: trees.zeros(7) });

/** One thread's, with the nodes main, main > walk and main > read.
 * @param {[node: number, start: number, end: number, count?: number, value?: number][]} rows @param {boolean} areCalls */
function spansOf(rows, areCalls = true) {
  return spans.unpackSpans({
    nodes: { parent: [-1, 0, 1, 1], label: [-1, MAIN, WALK, READ] },
    threads: { thread: [0], end: [rows.length], known_from: [0], known_until: [NaN] },
    rows: {
      node: rows.map(([node]) => node),
      flags: rows.map((row) => (row[3] ? spans.MERGED : 0)),
      advance: rows.map(([, , end], i) => end - (rows[i - 1]?.[2] ?? 0)),
      length: rows.map(([, start, end]) => end - start),
      rest: rows.map(([, start, end, , value]) => (value ?? end - start) - (end - start)),
      count: rows.map((row) => row[3] ?? 1),
      text: rows.map(() => ""),
    },
  }, areCalls);
}

const calls = spansOf([[2, 0, 40], [3, 40, 55], [3, 60, 90], [1, 0, 100]]);

test("a time has three digits, also where it rounds up to the next unit", () => {
  assert.deepEqual([0, 12.34, 999, 999.6, 9996, 99960, 1.5e9, 4e12, NaN].map(format.formatTime),
    ["0 ns", "12.3 ns", "999 ns", "1.00 µs", "10.0 µs", "100 µs", "1.50 s", "4,000 s", "–"]);
  assert.deepEqual([1023, 1024, 1.5 * 2 ** 30].map(format.formatSize), ["1,023 B", "1.00 KiB", "1.50 GiB"]);
});

test("a part is neither nothing nor the whole", () => {
  assert.deepEqual([0, 1, 5000, 125000, 999999, 1e6].map((part) => format.formatShare(part, 1e6)),
    ["0%", "0.00010%", "0.50%", "12.5%", ">99.9%", "100%"]);
  assert.equal(format.formatShare(0, 0), "–");
});

test("growth is a percentage, a factor, new or gone", () => {
  assert.deepEqual([[4, 5], [4, 1], [4, 100], [0, 1], [1, 0], [0, 0]].map(([a, b]) => format.formatGrowth(a, b)),
    ["+25.0%", "−75.0%", "×25", "new", "gone", "0%"]);
});

test("a moment has the digits that its precision needs, and can be typed back", () => {
  assert.equal(format.formatMoment(1234567891, 100), "1.2345679 s");
  assert.deepEqual(["1.5", " 20 us", "3µs", "2MS", "1x", "", "-1s"].map(format.parseTime), [1.5e9, 2e4, 3e3, 2e6, NaN, NaN, NaN]);
  assert.deepEqual([0.2, 1, 1.1, 3, 51, 1000].map(format.roundStep), [1, 1, 2, 5, 100, 1000]);
});

test("the last matching term of a filter decides", () => {
  /** @param {string} filter */
  const selected = (filter) => [["zlib", "crc32"], ["zlib", "inflate"], ["app", "a::b"], ["app", "x,y"]]
    .filter(([domain, name]) => compileFilter(filter)([[domain, name]])).map(([, name]) => name).join(" ");

  assert.deepEqual(["zlib:*,!crc*", "!zlib:*,crc??", "a::*", "x\\,y", "*[[:digit:]]", "[!a-h]*", "crc"].map(selected),
    ["inflate", "crc32 a::b x,y", "a::b", "x,y", "crc32", "inflate x,y", ""]);
  for (const bad of ["a:b:c", "[a", "a:", ","]) assert.throws(() => compileFilter(bad), SyntaxError);
});

test("a search finds text, also with a filter's signs in it", () => {
  /** @param {string} search @param {string} name of a site */
  const finds = (search, name) => compileSearch(search)(`app:${name}`, [["app", name]]);

  assert.ok(finds(" FLAT", "inflate"));
  assert.ok(!compileSearch("libz")("inflate", [["libz.so", "inflate"]]));
  assert.ok(finds("operator[]", "list::operator[](int)"));
  assert.ok(finds("app:at[", "at[3]"));
  assert.ok(finds("pair<int, int>", "sort<pair<int, int> >"));
  assert.ok(!finds(`${"*a".repeat(30)}b`, "a".repeat(200)));
});

test("recursion counts once", () => {
  const { own, total, totalBefore } = trees.flatten(tree, 3);

  assert.deepEqual([own, total, totalBefore], [[1, 6, 56], [31, 30, 56], [3, 3, 3]]);
  assert.equal(trees.matchedTotals(tree, tree.total, (label) => label === WALK)[0], 30);
});

test("callers and callees have what passes between them", () => {
  /** @param {number} label @param {"callers" | "callees"} direction */
  const found = (label, direction) => trees.neighbours(tree, label, direction).map(({ label, total }) => [label, total]);

  assert.deepEqual(found(WALK, "callers"), [[MAIN, 30], [WALK, 12]]);
  assert.deepEqual(found(WALK, "callees"), [[READ, 24], [WALK, 12]]);
  assert.deepEqual(found(READ, "callers"), [[WALK, 24]]);
});

test("the main caller is above most of a function's own cost", () => {
  const nested = { ...tree, own: [0, 1, 2, 4, 8, 16, 20] };

  assert.equal(trees.mainCaller(tree, READ, () => true), -1);
  assert.equal(trees.mainCaller(nested, READ, () => true), WALK);
  assert.equal(trees.mainCaller(nested, READ, (label) => label !== WALK), MAIN);
});

test("bottom up, the top frames have their own costs", () => {
  const inverted = trees.invert(tree);

  assert.deepEqual(inverted.children[0].map((node) => [inverted.label[node], inverted.total[node]]), [[READ, 56], [WALK, 6], [MAIN, 1]]);
  assert.equal(inverted.total[trees.followLabels(inverted, [READ, WALK, MAIN, 7])], 16);
});

test("regrouping merges siblings and drops empty branches", () => {
  const merged = trees.regroup(tree, { ...tree, own: [0, 1, 0, 0, 0, 0, 32] }, () => MAIN);

  assert.deepEqual([merged.parent, merged.own], [[-1, 0], [0, 33]]);
});

test("a range takes the part of each call that is inside it", () => {
  assert.deepEqual(spans.costsInRange(calls, { from: 30, to: 70 }).own, [0, 5, 10, 25]);
  assert.deepEqual(spans.costsInRange(calls, { from: 40, to: 55 }).count, [0, 1, 0, 1]);

  const { total, self, max, p50 } = spans.sitesInRange(calls, { from: 30, to: 70 }, 3);

  assert.deepEqual([total, self, max, p50], [[40, 10, 25], [5, 10, 25], [100, 40, 30], [100, 40, 15]]);
  assert.deepEqual([100, 50].map((to) => spans.slowestCall(calls, READ, { from: 0, to })), [2, 1]);
});

test("samples do not enclose each other", () => {
  assert.deepEqual(spans.costsInRange(spansOf([[1, 0, 10], [2, 10, 20]], false), { from: 0, to: 15 }).own, [0, 10, 5, 0]);
});

test("a sum that the range cuts is an estimate, and has no percentiles", () => {
  const merged = spansOf([[1, 0, 100, 10, 50], [1, 100, 130]]);
  const cut = spans.sitesInRange(merged, { from: 60, to: 130 }, 3);

  assert.deepEqual([cut.count[MAIN], cut.total[MAIN], cut.p50[MAIN], cut.max[MAIN], cut.isEstimate], [5, 50, NaN, 30, true]);
  assert.equal(spans.sitesInRange(merged, { from: 0, to: 110 }, 3).isEstimate, false);
});

test("mostly is the site with the most own time, not with the longest call", () => {
  assert.deepEqual(spans.mostlyIn(calls, calls.tracks[0], { from: 0, to: 100 }), { busy: 100, label: READ, own: 45 });
});

test("the depth that is drawn follows time, and not the number of rows", () => {
  const samples = spansOf([[1, 0, 1], [1, 1, 2], [1, 2, 3], [2, 3, 100]], false);
  const brief = spansOf([[2, 0, 1], [1, 1, 100]], false);

  assert.equal(spans.depthFor(samples, samples.tracks[0], 0.5), 2);
  assert.equal(spans.depthFor(brief, brief.tracks[0], 0.98), 1);
  assert.equal(spans.depthFor(brief, brief.tracks[0], 1), 2);
});

test("a filter finds a library by its domain or its file", () => {
  for (const filter of ["libz:*", "libz:inflate", "libz.so.1:*"]) assert.ok(compileFilter(filter)(namesIn("libz.so.1", "inflate")));
});

test("a range has lost what lies before and after the known part", () => {
  const range = { from: 10, to: 50 };

  assert.deepEqual(spans.lostParts(range, { from: 10, to: Infinity }), []);
  assert.deepEqual(spans.lostParts(range, { from: 20, to: 30 }), [{ from: 10, to: 20 }, { from: 30, to: 50 }]);
  assert.deepEqual(spans.lostParts(range, { from: 30, to: 20 }), [{ from: 10, to: 30 }, { from: 30, to: 50 }]);
});

test("stepping visits each call once, the outer first", () => {
  /** @param {number} row @param {1 | -1} direction */
  const next = (row, direction) => spans.nextSpan(calls, { row, time: 0 }, direction, () => true);

  assert.deepEqual([-1, 3, 0, 1, 2].map((row) => next(row, 1)), [3, 0, 1, 2, -1]);
  assert.deepEqual([2, 1, 0, 3].map((row) => next(row, -1)), [1, 0, 3, -1]);
});

test("a run goes on across a narrow gap, but not across another key", () => {
  const keys = [7, undefined, 7, 8, 7, undefined, undefined, 7];

  assert.deepEqual(spans.runsOf(keys, 1).map(({ key, left, right }) => [key, left, right]), [[7, 0, 3], [8, 3, 4], [7, 4, 5], [7, 7, 8]]);
  assert.equal(spans.runsOf(keys, 0).length, 5);
});

test("bars have round edges and every duration", () => {
  assert.deepEqual(spans.barsOf(Float64Array.of(20, 49, 100)).map(Object.values), [[20, 50, 2], [50, 100, 0], [100, 200, 1]]);
  assert.deepEqual(spans.barsOf(Float64Array.of(0, 1)).map(Object.values), [[0, 1, 1], [1, 2, 1]]);
  assert.deepEqual(spans.barsOf(new Float64Array()), []);
});

test("zooming keeps its anchor, and panning stops at the ends", () => {
  const bins = new Float64Array(3);

  assert.deepEqual(spans.scaleRange({ from: 100, to: 500 }, 0.5, 0.25), { from: 150, to: 350 });
  assert.deepEqual(spans.clampRange({ from: 900, to: 1200 }, 1000), { from: 700, to: 1000 });
  assert.deepEqual(spans.clampRange({ from: -50, to: 5000 }, 1000), { from: 0, to: 1000 });
  spans.cover(bins, 0.5, 9, 2);
  assert.deepEqual([...bins], [1, 2, 2]);
});

test("a notable change is over the limit or large, and sure ones come before noise", () => {
  const rows = {
    name: [], module: [], margin: [], count_before: [], count_after: [],
    before: [1000, 10, 100, 100, 1], after: [500, 5, 150, 120, 2], noise: [1, 0, 0, 0, 0], over: [0, 0, 0, 0, 1],
  };

  assert.deepEqual(notableChanges(rows, 0), [4, 2, 0]);
  assert.deepEqual(notableChanges({ ...rows, over: [] }, 1), [0, 2]);
  assert.deepEqual(notableChanges({ ...rows, after: [1001, 5, 150, 120, 2], over: [] }, 1), [2]);
});

test("an address gives only the keys of the state", () => {
  const parsed = parseState("#search=a%26b+c&other=1");

  assert.deepEqual(Object.entries(parsed).filter(([, value]) => value !== ""), [["search", "a&b c"]]);
});
