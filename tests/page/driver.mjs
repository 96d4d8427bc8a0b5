// A headless browser with one tab. Playwright drives Chromium; only Puppeteer drives a stock Firefox.
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";

/** @param {string} packages a node_modules folder @param {string} executablePath */
async function launch(packages, executablePath) {
  if (executablePath.includes("firefox")) {
    const { launch } = await import(`${packages}/puppeteer-core/lib/esm/puppeteer/puppeteer-core.js`);
    return launch({ browser: "firefox", executablePath });
  }

  const { chromium } = await import(`${packages}/playwright-core/index.mjs`);
  return chromium.launch({ executablePath });
}

/** @param {string} packages @param {string} executablePath */
export async function startBrowser(packages, executablePath) {
  const browser = await launch(packages, executablePath);
  const page = await browser.newPage();
  /** @type {string[]} what no page may do: fail, log, open a dialog, or use the network */
  const faults = [];
  const settle = () => page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
  const loaded = () => page.waitForFunction(() => document.getElementById("status")?.hidden).then(settle);
  /** @param {string} selector @returns {Promise<string[]>} */
  const texts = (selector) => page.$$eval(selector, (/** @type {Element[]} */ all) => all.map((one) => one.textContent));
  /** In the window, once it is in sight. @param {string} selector @param {number} across from 0 to 1 @param {number} down in pixels
   * @returns {Promise<[number, number]>} */
  const pointIn = async (selector, across, down) => {
    await page.$eval(selector, (/** @type {Element} */ one) => one.scrollIntoView({ block: "nearest" }));
    await settle();

    const { left, top, width } = await page.$eval(selector, (/** @type {Element} */ one) => one.getBoundingClientRect().toJSON());
    return [Math.round(left + across * width), Math.round(top + down)];
  };
  /** @param {number} width */
  const resize = (width) => (page.setViewportSize ?? page.setViewport).call(page, { width, height: 900 }).then(settle);

  page.on("console", (/** @type {{text: () => string}} */ message) => faults.push(message.text()));
  page.on("pageerror", (/** @type {Error} */ error) => faults.push(error.stack ?? error.message));
  page.on("dialog", (/** @type {{dismiss: () => void}} */ dialog) => faults.push("a dialog") && dialog.dismiss());
  page.on("request", (/** @type {{url: () => string}} */ request) => /^(file|data|about):/.test(request.url()) || faults.push(request.url()));
  await resize(1280);

  return {
    page, faults, settle, loaded, texts, pointIn, resize,
    close: () => browser.close(),
    /** @param {string} file @param {string} hash */
    async open(file, hash = "") {
      await page.goto("about:blank");
      await page.goto(pathToFileURL(resolve(file)) + hash);
      await loaded();
    },
    /** @param {string} selector */
    text: async (selector) => (await texts(selector)).join("|"),
    /** The first that has `text`. @param {string} selector @param {string} text */
    async click(selector, text = "") {
      const index = (await texts(selector)).findIndex((found) => found.includes(text));

      if (index < 0) throw new Error(`no ${selector} has '${text}'`);
      await (await page.$$(selector))[index].click();
      await settle();
    },
    /** @param {string[]} keys */
    async press(...keys) {
      for (const key of keys) await page.keyboard.press(key);
      await settle();
    },
    /** @param {string} selector @param {string} text */
    async fill(selector, text) {
      await page.$eval(selector, (/** @type {HTMLInputElement} */ input) => (input.focus(), input.select()));
      await (text === "" ? page.keyboard.press("Backspace") : page.keyboard.type(text));
      await settle();
    },
    /** The colour at a point of a canvas. @param {string} selector @param {number} across @param {number} down
     * @returns {Promise<number[]>} */
    pixel: (selector, across, down) => page.$eval(selector, (/** @type {HTMLCanvasElement} */ canvas, /** @type {number[]} */ [x, y]) =>
      [...canvas.getContext("2d")?.getImageData(x * canvas.width, y, 1, 1).data ?? []], [across, down]),
  };
}

/** @typedef {Awaited<ReturnType<typeof startBrowser>>} Tab */
