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
  // An emulated GPU takes several times as long for each frame.
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-software-rasterizer"] });
}

/** @param {string} packages @param {string} executablePath */
export async function startBrowser(packages, executablePath) {
  const browser = await launch(packages, executablePath);
  const page = await browser.newPage();
  /** @type {string[]} what no page may do: fail, log, open a dialog, or use the network */
  const faults = [];
  let loads = 0;
  const settle = () => page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
  const loaded = () => page.waitForFunction(() => document.getElementById("status")?.hidden).then(settle);
  /** @param {string} selector @returns {Promise<string[]>} */
  const texts = (selector) => page.evaluate((/** @type {string} */ selector) =>
    [...document.querySelectorAll(selector)].map((one) => one.textContent), selector);
  /** In the window, once it is in sight. @param {string} selector @param {number} across from 0 to 1 @param {number} down in pixels
   * @returns {Promise<[number, number]>} */
  const pointIn = async (selector, across, down, index = 0) => {
    const { left, top, width } = await page.evaluate((/** @type {[string, number]} */ [selector, index]) => {
      const target = document.querySelectorAll(selector)[index];

      target.scrollIntoView({ block: "nearest" });
      return target.getClientRects()[0].toJSON();
    }, [selector, index]);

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
      // Another query makes the browser load the same file anew.
      await page.goto(`${pathToFileURL(resolve(file))}?${++loads}${hash}`);
      await loaded();
    },
    /** @param {string} selector */
    text: async (selector) => (await texts(selector)).join("|"),
    /** The first that has `text`. @param {string} selector @param {string} text */
    async click(selector, text = "") {
      const index = (await texts(selector)).findIndex((found) => found.includes(text));

      if (index < 0) throw new Error(`no ${selector} has '${text}'`);
      await page.mouse.click(...await pointIn(selector, 0.1, 8, index));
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
      await (text === "" ? page.keyboard.press("Backspace") : (page.keyboard.insertText ?? page.keyboard.type).call(page.keyboard, text));
      await settle();
    },
    /** The colour at a point of a canvas. @param {string} selector @param {number} across @param {number} down
     * @returns {Promise<number[]>} */
    pixel: (selector, across, down) => page.$eval(selector, (/** @type {HTMLCanvasElement} */ canvas, /** @type {number[]} */ [x, y]) => {
      const copy = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });

      copy?.drawImage(canvas, -Math.floor(x * canvas.width), -y);
      return [...copy?.getImageData(0, 0, 1, 1).data ?? []];
    }, [across, down]),
  };
}

/** @typedef {Awaited<ReturnType<typeof startBrowser>>} Tab */
