// Open every view of a page in a headless browser, and print what it showed.
// Usage: node browser.mjs PACKAGES-FOLDER BROWSER FILE VIEW SEARCH, where VIEW is a table
import { startBrowser } from "../../page/driver.mjs";

const [packages, executablePath, file, view, search] = process.argv.slice(2);
const tab = await startBrowser(packages, executablePath);
const names = () => tab.texts("tr.row td:first-child");
/** @type {Record<string, unknown>} */
const seen = { faults: tab.faults };

await tab.open(file);
seen.findings = await tab.texts("#findings li");
seen.notes = await tab.texts("#notes li");
seen.metrics = await tab.texts("#metric option");
seen.legend = await tab.texts("#legend li");
seen.firstView = await tab.text("#tabs [aria-current]");
for (const title of await tab.texts("#tabs a")) await tab.click("#tabs a", title);
await tab.click("#tabs a", view);
seen.cells = await tab.texts("tr.row td");
seen.details = await tab.text("#details");
seen.byTime = await names();
await tab.click("th button");
seen.byName = await names();
await tab.page.focus("#grid");
await tab.press("End");
seen.last = (await names()).at(-1);
await tab.fill("#search", search);
seen.found = await names();
seen.elements = (await tab.texts("*")).length;
seen.injected = (await tab.texts("img, marquee")).length;

await tab.close();
console.log(JSON.stringify(seen));
