// Usage: flame CHROMIUM FILE STEPS
// Opens a flame graph, takes the steps (JSON), and prints what the page shows before and after each.
// Any error in the page's console, and any dialog or request, fails the run.
import { pathToFileURL } from "node:url";
import { chromium, type Page } from "playwright-core";

const box = (page: Page, name: string) => page.locator("#graph > svg", { hasText: name }).first();

const actions: Record<string, (page: Page, argument: string) => Promise<void>> = {
  hover: (page, name) => box(page, name).locator("rect").hover(),
  click: (page, name) => box(page, name).locator("rect").click({ force: true }),
  "click-nth": (page, index) => page.locator("#graph rect").nth(Number(index)).click(),
  site: (page, name) => page.locator(`.site[data-name="${name}"] rect`).click(),
  reset: (page) => page.click("#reset"),
  press: (page, key) => page.keyboard.press(key),
  resize: (page, width) => page.setViewportSize({ width: Number(width), height: 600 }),
  scroll: async (page, pixels) => {
    await page.mouse.wheel(0, Number(pixels));
    await page.waitForFunction((wanted) => scrollY === wanted, Number(pixels));
  },
  search: async (page, text) => {
    await page.keyboard.press("Control+f");
    await page.keyboard.type(text);
  },
};

/** The events of a scroll or a resize come with the next frame. */
function settle(): Promise<unknown> {
  return new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
}

function observe() {
  const all = (selector: string) => [...document.querySelectorAll(selector)];
  const texts = (selector: string) => all(selector).map((element) => element.textContent);
  const label = (box: Element | null) => box?.querySelector("text")?.firstChild?.textContent;
  const percent = (rect: Element) => (100 * rect.getBoundingClientRect().width) / innerWidth;
  return {
    boxes: all("#graph rect").map((rect) => [
      label(rect.parentElement),
      Math.round(percent(rect) + 0.01),
    ]),
    matches: all(".match").map(label),
    scrolled: scrollY,
    searchTop: document.querySelector("#search")?.getBoundingClientRect().top,
    matched: texts("#matched")[0],
    details: texts("#details:not([hidden]) > div"),
    foreignElements: all("img, script ~ script").length,
  };
}

async function main([executablePath, file = "", steps = "[]"]: string[]) {
  const browser = await chromium.launch({
    executablePath,
    args: ["--disable-gpu", "--disable-quic"],
  });
  try {
    const page = await browser.newPage({ viewport: { width: 1400, height: 800 } });
    const url = pathToFileURL(file).href;
    const faults: string[] = [];
    page.setDefaultTimeout(20_000);
    page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("dialog", (dialog) => faults.push(`dialog: ${dialog.message()}`));
    page.on("request", (request) => request.url() !== url && faults.push(request.url()));
    await page.goto(url);
    const seen = [await page.evaluate(observe)];
    for (const [name, argument = ""] of JSON.parse(steps) as [string, string?][]) {
      const action = actions[name];
      if (!action) throw new Error(`no such step: ${name}`);
      await action(page, argument);
      await page.evaluate(settle);
      seen.push(await page.evaluate(observe));
    }
    if (faults.length) throw new Error(faults.join("\n"));
    console.log(JSON.stringify(seen));
  } finally {
    await browser.close();
  }
}

void main(process.argv.slice(2));
