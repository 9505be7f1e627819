// A process that proclens did not start is tracked at a click, and the function that leaks is named.
import { story } from "./harness";

void story<{ pid: number }>(async ({ page, facts, visit }) => {
  await visit(`#/process/${facts.pid}`);
  const form = page.locator("form", { hasText: "Track allocations" });
  await form.getByLabel("duration").fill("0.5");
  await form.getByRole("button").click();
  await page.getByRole("link", { name: "Open" }).click();
  await page.locator("tbody").getByText("← leak").first().waitFor();
  await page.getByText("blocks still live").waitFor();
});
