// What every browser story starts from. tests/web.py runs one with: CHROMIUM URL FACTS
import { chromium, type Locator, type Page } from "playwright-core";

export interface Stage<Facts> {
  /** It is open at the URL, at a laptop's size. */
  page: Page;
  /** What the test that runs the story tells it. */
  facts: Facts;
  /** Loads a place, such as "#/machine", afresh. */
  visit: (place: string) => Promise<void>;
  /** Chromium logs each refused request as an error. From now on, this status is none. */
  allowStatus: (status: number) => void;
}

/** The rows of the table with this label, or those with this text. */
export function rowsOf(page: Page, label: string, hasText?: string | RegExp): Locator {
  return page.locator(`table[aria-label="${label}"] > tbody > tr`, { hasText });
}

function watch(page: Page, url: string, faults: string[], allowed: Set<number>): void {
  const own = [url.replace(/[?#].*/s, ""), "blob:", "data:"];
  page.on("console", (message) => {
    const status = Number(/^Failed to load resource.* status of (\d+)/.exec(message.text())?.[1]);
    if (message.type() === "error" && !allowed.has(status))
      faults.push(`${message.text()} ${message.location().url}`);
  });
  page.on("pageerror", (error) => faults.push(error.stack ?? error.message));
  page.on("dialog", (dialog) => {
    faults.push(`dialog: ${dialog.message()}`);
    void dialog.dismiss();
  });
  page.on("request", (request) => {
    if (!own.some((start) => request.url().startsWith(start)))
      faults.push(`request: ${request.url()}`);
  });
}

/**
 * Runs a story, and prints what it returns as JSON. It fails on any error in the console, any
 * dialog, and any request to elsewhere.
 */
export async function story<Facts>(tell: (stage: Stage<Facts>) => Promise<unknown>): Promise<void> {
  const [executablePath, url = "", facts = "{}"] = process.argv.slice(2);
  const args = ["--disable-gpu", "--disable-quic"];
  const browser = await chromium.launch({ executablePath, args });
  const page = await browser.newPage({ viewport: { width: 1280, height: 720 } });
  const faults: string[] = [];
  const allowed = new Set<number>();
  const visit = async (place: string): Promise<void> => {
    await page.goto("about:blank");
    await page.goto(new URL(place, url).href);
  };
  try {
    page.setDefaultTimeout(30_000);
    watch(page, url, faults, allowed);
    await page.goto(url);
    const allowStatus = (status: number): void => void allowed.add(status);
    const result = await tell({ page, facts: JSON.parse(facts), visit, allowStatus });
    if (faults.length) throw new Error("the page had faults");
    console.log(JSON.stringify(result ?? null));
  } catch (error) {
    const text = await page.innerText("body", { timeout: 1000 }).catch(() => "");
    console.error(error, ...faults.map((fault) => `\n${fault}`), `\n${page.url()}\n${text}`);
    process.exitCode = 1;
  } finally {
    await browser.close();
  }
}
