// Times the live pages in Chromium. live.py runs it with: CHROMIUM URL TABLE|"" SECONDS
// With a table's label, it scrolls and sorts that. Without, it only keeps the page open.
import { chromium } from "playwright-core";

const [executablePath, url = "", label, seconds] = process.argv.slice(2);

/** Runs in the page. The most seconds from an action to the frame after it. */
async function worstTimes(table: Element): Promise<object> {
  const timeOf = async (act: () => void): Promise<number> => {
    const start = performance.now();
    act();
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    return (performance.now() - start) / 1000;
  };
  const [scrolls, sorts]: [number[], number[]] = [[], []];
  for (let step = 1; step <= 50; step++)
    scrolls.push(await timeOf(() => table.scrollTo({ top: (table.scrollHeight * step) / 50 })));
  for (const heading of table.querySelectorAll<HTMLElement>("th > button"))
    sorts.push(await timeOf(() => heading.click()));
  return { scroll: Math.max(...scrolls), sort: Math.max(...sorts) };
}

async function main(): Promise<void> {
  const browser = await chromium.launch({ executablePath, args: ["--disable-gpu"] });
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  await page.goto(url);
  const table = page.locator(`table[aria-label="${label || "Processes"}"]`);
  await table.locator("tbody > tr").first().waitFor();
  console.log(JSON.stringify(label ? await table.evaluate(worstTimes) : {}));
  await page.waitForTimeout(1000 * Number(seconds));
  await browser.close();
}

void main();
