// Starts a server, and times its flame graph in Chromium. web.py runs it with:
// CHROMIUM proclens|pprof SECONDS COMMAND...
import { type ChildProcess, spawn } from "node:child_process";
import { chromium, type Page } from "playwright-core";

const [executablePath, kind, limit, program = "", ...words] = process.argv.slice(2);
const now = (): number => performance.now() / 1000;

function urlOf(server: ChildProcess): Promise<string> {
  return new Promise((resolve) => {
    const read = (bytes: unknown): void => {
      const url = /http:\/\/127\.0\.0\.1:[^\s#]+/.exec(String(bytes))?.[0];
      if (url) resolve(url);
    };
    server.stdout?.on("data", read);
    server.stderr?.on("data", read);
  });
}

/** The seconds from the event that `act` causes to the frame after the drawing of that answer. */
async function timeOf(page: Page, part: string, act: () => Promise<unknown>): Promise<number> {
  const watch = await page.evaluateHandle((part) => {
    const canvas = document.querySelector("canvas") as HTMLCanvasElement;
    let start = 0;
    for (const name of ["click", "input", "change"])
      addEventListener(name, ({ timeStamp }) => (start ||= timeStamp), { capture: true });
    const seconds = new Promise<number>((resolve) => {
      new MutationObserver(() => {
        if (canvas.dataset.drawn?.includes(part))
          setTimeout(() => resolve((performance.now() - start) / 1000));
      }).observe(canvas, { attributeFilter: ["data-drawn"] });
    });
    return { seconds };
  }, part);
  await act();
  return watch.evaluate(({ seconds }) => seconds);
}

async function ours(page: Page, url: string, started: number): Promise<object> {
  const prepared = page.waitForResponse(/metric=temporary/);
  const asked = now();
  await page.goto(`${url}#/recording/_1/flame?metric=allocated`);
  await page.waitForFunction(() => document.querySelector("canvas")?.dataset.drawn);
  const [first, whole] = [now() - asked, now() - started];
  await prepared;
  const zoom = await timeOf(page, "zoom=", () =>
    page.click("canvas", { position: { x: 20, y: 200 } }),
  );
  await page.goBack();
  await page.waitForSelector('canvas[data-drawn^="api"]:not([data-drawn*="zoom="])');
  const metric = await timeOf(page, "metric=allocations", () =>
    page.getByLabel("Metric").selectOption("allocations"),
  );
  const search = await timeOf(page, "search=", () => page.getByLabel("Search").fill("unicode"));
  return { first, whole, zoom, metric, search };
}

async function peer(page: Page, url: string, started: number): Promise<object> {
  // It prints its URL just before it listens.
  await page.waitForTimeout(50);
  await page.goto(`${url}/ui/flamegraph`);
  await page.waitForSelector("#stack-chart .boxbg");
  return { whole: now() - started };
}

async function main(): Promise<void> {
  const browser = await chromium.launch({ executablePath, args: ["--disable-gpu"] });
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  page.setDefaultTimeout(0);
  const started = now();
  const server = spawn(program, words);
  const failure = await new Promise<string | undefined>((resolve) => {
    setTimeout(resolve, 1000 * Number(limit), "was stopped at the limit of time").unref();
    server.on("exit", () => resolve("ended early, as it does at the limit of memory"));
    urlOf(server)
      .then((url) => (kind === "pprof" ? peer : ours)(page, url, started))
      .then((times) => resolve(void console.log(JSON.stringify(times))))
      .catch((error) => resolve(`failed: ${String(error).split("\n")[0]}`));
  });
  if (failure) console.log(JSON.stringify({ whole: now() - started, failure }));
  server.kill("SIGKILL");
  await browser.close();
}

void main();
