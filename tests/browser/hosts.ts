// A user picks a saved host that fails once, records a process there, and finds the recording.
import { rowsOf, story } from "./harness";

void story(async ({ page, allowStatus }) => {
  allowStatus(502);
  const section = (name: string): Promise<void> =>
    page.getByRole("navigation", { name: "Sections" }).getByText(name).click();
  await page.getByRole("combobox").selectOption("box");
  await page.getByText("These are for box alone.").waitFor();
  await section("Machine");
  const failure = await page.getByRole("alert").textContent();
  await page.getByRole("button", { name: "Try again" }).click();
  await rowsOf(page, "Processes", /^<img/).click();
  await rowsOf(page, "Mappings", "[stack]").waitFor();
  const buttons = await page.locator(".record button").allTextContents();
  await page.getByRole("button", { name: "Take a snapshot" }).click();
  const jobs = page.getByRole("region", { name: "Jobs" });
  await jobs.getByRole("link", { name: "Open" }).waitFor();
  await section("Recordings");
  const link = await jobs.getByRole("link").first().getAttribute("href");
  await page.keyboard.press("Escape");
  await rowsOf(page, "Recordings").waitFor();
  const row = await rowsOf(page, "Recordings").locator("td").allTextContents();
  await section("Machine");
  await page.getByRole("heading", { name: "box" }).waitFor();
  await rowsOf(page, "Processes", /^<img/).waitFor();
  return { failure, buttons, link, row, images: await page.locator("img").count() };
});
