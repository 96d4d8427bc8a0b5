// Use the page in headless Chromium, and print what it showed.
// Usage: node browser.mjs PACKAGES-FOLDER CHROMIUM FILE SEARCH [SCREENSHOT]
import { resolve } from "node:path";

const [packages, executablePath, file, search, screenshot] = process.argv.slice(2);
const { chromium } = await import(`${packages}/playwright-core/index.mjs`);
const browser = await chromium.launch({ executablePath });
const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, offline: true });
const seen = { errors: [], requests: [] };

page.on("console", (message) => seen.errors.push(message.text()));
page.on("pageerror", (error) => seen.errors.push(error.message));
page.on("dialog", (dialog) => seen.errors.push(`dialog: ${dialog.message()}`) && dialog.dismiss());
page.on("request", (request) => seen.requests.push(request.url()));
await page.goto(`file://${resolve(file)}`);
if (screenshot) await page.screenshot({ path: screenshot, fullPage: true });

const names = () => page.locator("tr.row td:first-child").allTextContents();
const drawing = (id) => page.locator(`#${id} canvas`).evaluate((canvas) => canvas.toDataURL());
const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);

seen.notes = await page.locator("#notes li").allTextContents();
seen.legend = await page.locator("#legend li").allTextContents();
seen.bars = await page.locator(".histogram div").count();
seen.byTime = await names();
await page.locator("th button").first().click();
seen.byName = await names();
await page.locator(".scroller").evaluate((scroller) => scroller.scrollTo(0, scroller.scrollHeight));
await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
seen.last = (await names()).at(-1);
await page.fill("#table-search", search);
seen.found = await names();

const whole = await drawing("flame");
await page.locator("#flame canvas").click({ position: { x: 0, y: 30 } });
seen.zoom = await page.textContent("#flame-zoom");
seen.hasZoomed = (await drawing("flame")) !== whole;
await page.keyboard.press("Escape");
seen.hasZoomedOut = (await drawing("flame")) === whole;

const light = await background();
await page.emulateMedia({ colorScheme: "dark" });
await page.waitForSelector("html[data-theme=dark]");
seen.hasDarkTheme = (await background()) !== light;
seen.elements = await page.locator("*").count();
seen.injected = await page.locator("img, marquee").count();

await browser.close();
console.log(JSON.stringify(seen));
