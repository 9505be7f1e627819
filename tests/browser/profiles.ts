// The flame graph, top table, tree and call graph of one recording.
import { rowsOf, story } from "./harness";

void story<{ hostile: string }>(async ({ page, facts, visit }) => {
  const drawn = (part: string): Promise<unknown> =>
    page.waitForSelector(`canvas[data-drawn*="${part}"]`);
  const details = (): Promise<string> => page.innerText(".flame-details > output");
  const caveats: string[] = [];
  const open = async (view: string): Promise<void> => {
    await page.getByRole("link", { name: view, exact: true }).click();
    await page.locator("a[aria-current]", { hasText: view }).waitFor();
    caveats.push(await page.innerText(".recording-notes .warning"));
  };

  await visit("#/recording/_1/flame");
  await drawn("flame");
  await page.focus(".flame");
  for (const key of ["ArrowDown", "ArrowDown", "Enter"]) await page.keyboard.press(key);
  await drawn("zoom=");
  const zoomed = await details();
  await page.reload();
  await drawn("zoom=");
  const restored = await details();
  await page.goBack();
  await page.getByLabel("Search").fill("LEAK|leak");
  await drawn("search=");
  const matches = await page.innerText(".trail > output");
  await page.goBack();
  await page.locator('canvas[data-drawn^="api"]:not([data-drawn*="search="])').waitFor();

  const position = { x: 1100, y: 47 };
  await page.hover("canvas", { position });
  const tooltip = await page.getByRole("tooltip").innerText();
  await page.click("canvas", { position, button: "right" });
  await page.getByRole("menu").getByRole("button", { name: "focus" }).click();
  await drawn("focus=");
  await open("Top");
  await rowsOf(page, "Top", facts.hostile).waitFor();
  const focused = await page.innerText(".trail > strong");
  await page.click(".filter-chip");
  await rowsOf(page, "Top", "parse").click();
  await page.getByRole("region", { name: "Callees" }).getByText("leak").waitFor();
  await page.waitForSelector(".costly");
  const costly = (await page.locator(".costly").allInnerTexts()).map((row) => row.split("\n"));

  await open("Tree");
  await rowsOf(page, "Tree", "main").getByRole("button", { name: "smaller" }).click();
  await rowsOf(page, "Tree", "odd").getByRole("button").click();
  await rowsOf(page, "Tree", "tiny").waitFor();

  await open("Call graph");
  await page.getByLabel("Search").fill("<img");
  await page.click(".box.match");
  await page.getByRole("region", { name: "Callers" }).getByText("main").waitFor();

  await open("Flame graph");
  await page.getByLabel("Compare with").selectOption("base=_2");
  await page.getByLabel("Inverted").click();
  await drawn("inverted=1");
  await page.press(".flame", "ArrowDown");
  const difference = await details();
  return { zoomed, restored, matches, tooltip, focused, costly, difference, caveats };
});
