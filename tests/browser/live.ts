// A newcomer finds the process that grows, records it, and is shown the function that leaks.
import { rowsOf, story } from "./harness";

void story<{ pid: number }>(async ({ page, facts, visit }) => {
  const first = rowsOf(page, "Processes").first();
  await first.locator("mark").waitFor();
  const listed = await first.locator("a").textContent();
  await page.keyboard.press("/");
  await page.keyboard.type("no such program");
  await page.getByText("No process matches.").waitFor();
  await page.getByRole("searchbox").fill("onerror");
  await rowsOf(page, "Processes", "growing").click();
  await page.waitForURL(new RegExp(`#/process/${facts.pid}\\?start=`));
  await rowsOf(page, "Mappings", "[heap]").locator("svg path").waitFor();
  const heading = await page.textContent("h1");

  await page.getByLabel("count").fill("5");
  await page.getByLabel("interval").fill("0.1");
  await page.getByRole("button", { name: "Record growth" }).click();
  await page.getByRole("region", { name: "Jobs" }).getByText("series").waitFor();
  await page.keyboard.press("Escape");
  await page.getByRole("link", { name: "Pages" }).click();
  await page.getByLabel("Show as").waitFor();
  await page.locator("tbody").getByText("[heap]").first().waitFor();
  await page.getByRole("link", { name: "Sharers" }).click();
  await rowsOf(page, "Sharers", "proclens").first().waitFor();
  const images = await page.locator("img").count();

  await visit("#/machine");
  await page.getByRole("button", { name: "Jobs: 1 ready" }).click();
  await page.getByRole("link", { name: "Open" }).click();
  await page.getByRole("link", { name: "Top", exact: true }).click();
  await page.locator("tbody").getByText("leak", { exact: true }).first().waitFor();
  return { listed, heading, images };
});
