// From an overview to the code, along the timeline, and through each table.
import type { Page } from "playwright-core";
import { rowsOf, story } from "./harness";

function queryOf(page: Page): string {
  return page.url().split("#")[1]?.split("?")[1] ?? "";
}

/** From one share of the chart's width to another. */
async function drag(page: Page, from: number, to: number): Promise<void> {
  const box = await page.locator(".u-over").boundingBox();
  if (!box) throw new Error("there is no chart");
  await page.mouse.move(box.x + from * box.width, box.y + 20);
  await page.mouse.down();
  await page.mouse.move(box.x + to * box.width, box.y + 20);
  await page.mouse.up();
}

/** Opens a tab, and waits for something in it. */
async function open(page: Page, tab: string, selector: string, sideways: string[]): Promise<void> {
  await page.locator(`nav[aria-label="Views"] >> text="${tab}"`).click();
  await page.locator(selector).first().waitFor();
  const scrolls = (all: Element[]): boolean => all.some((one) => one.scrollWidth > one.clientWidth);
  if (await page.locator("main, table.rows").evaluateAll(scrolls)) sideways.push(tab);
}

async function withoutServer(page: Page, folder: string, sideways: string[]): Promise<void> {
  const file = await (page.context().browser()?.newPage({ viewport: page.viewportSize() }) ?? page);
  const faults: Error[] = [];
  file.on("pageerror", (error) => faults.push(error));
  await file.goto(`${folder}/series.html`);
  await file.locator(".legend >> text=fill ← leak").waitFor();
  await open(file, "Timeline", ".legend >> text=fill ← leak", sideways);
  await open(file, "Buckets", "td >> text=Anonymous", sideways);
  await open(file, "Allocations", ".stack >> text=jump", sideways);
  await open(file, "Mappings", "td >> text=[stack]", sideways);
  await file.goto(`${folder}/heap.html`);
  await open(file, "Timeline", ".legend >> text=early", sideways);
  await open(file, "Buckets", "td >> text=Total", sideways);
  await open(file, "Sizes", ".histogram", sideways);
  await file.goto(`${folder}/files.html`);
  await open(file, "Processes", 'table[aria-label="Files"] >> text=copy', sideways);
  if (faults[0]) throw faults[0];
}

void story<{ hostile: string; folder: string }>(async ({ page, facts, visit }) => {
  const sideways: string[] = [];
  await visit("#/recording/_1");
  await page.locator('table[aria-label^="What grew"] tbody a').first().click();
  const blamed = queryOf(page);

  await visit("#/recording/_1/timeline");
  await drag(page, 0.01, 0.99);
  const dragged = queryOf(page);
  for (const key of ["Home", "ArrowRight", "Shift+ArrowRight", "Shift+ArrowRight", "Enter"])
    await page.getByRole("slider").press(key);
  const keyed = queryOf(page);
  await page.goBack();
  const back = queryOf(page);

  await open(page, "Buckets", ".legend >> text=Libraries", sideways);
  await rowsOf(page, "Buckets", "Libraries").click();
  await page.locator(".legend >> text=Code").waitFor();
  await open(page, "Mappings", "td >> text=[stack]", sideways);
  const afterBuckets = queryOf(page);

  await visit("#/recording/_2");
  await drag(page, 0.5, 0.5);
  const picked = queryOf(page);
  await page.locator(".chart .marked").waitFor();

  await visit("#/recording/_3/processes");
  await rowsOf(page, "Processes", facts.hostile).nth(1).click();
  await rowsOf(page, "Files", facts.hostile).waitFor();

  await visit("#/recording/_4");
  await page.locator('table[aria-label="Deadlock"] tbody a').first().click();
  const stack = await page.locator(".stack").innerText();
  await open(page, "Threads", ".life-split", sideways);

  await visit("#/recording/_5");
  await rowsOf(page, "At the peak", facts.hostile).waitFor();
  await open(page, "Allocations", `.stack >> text=${facts.hostile}`, sideways);

  await withoutServer(page, facts.folder, sideways);
  return { blamed, dragged, keyed, back, afterBuckets, picked, stack, sideways };
});
