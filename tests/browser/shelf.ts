// Finds, compares, downloads, deletes and opens recordings, and changes settings and rules.
import type { Page } from "playwright-core";
import { rowsOf, type Stage, story } from "./harness";

interface Facts {
  hostile: string;
  strace: string;
  folder: string;
}

function click(page: Page, role: "button" | "link", name: string): Promise<void> {
  return page.getByRole(role, { name, exact: true }).click();
}

function drop(page: Page, name: string, text: string): Promise<void> {
  return page.evaluate(
    ({ name, text }) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([text], name));
      document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
    },
    { name, text },
  );
}

async function compare({ page }: Stage<Facts>): Promise<string | null> {
  await click(page, "link", "Recordings");
  await click(page, "link", "list 3");
  for (const number of [3, 1])
    await page.getByLabel(`Compare series.lens, snapshot ${number}`).click();
  await page.reload();
  return page.getByRole("link", { name: "Compare" }).getAttribute("href");
}

async function downloadAndDelete({ page, facts }: Stage<Facts>): Promise<string> {
  await page.getByLabel("Search recordings").fill("ONERROR");
  await rowsOf(page, "Recordings", "series").waitFor({ state: "detached" });
  await rowsOf(page, "Recordings", facts.hostile).waitFor();
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    click(page, "link", "Download"),
  ]);
  await download.path();
  await click(page, "button", "Delete");
  await click(page, "button", "Keep it");
  await page.locator("dialog").waitFor({ state: "detached" });
  await rowsOf(page, "Recordings").getByRole("button", { name: "Delete" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Delete" }).click();
  await page.getByText("No recording matches").waitFor();
  return download.suggestedFilename();
}

async function openFiles({ page, facts, allowStatus }: Stage<Facts>): Promise<void> {
  await page.getByLabel("Open a file").setInputFiles(`${facts.folder}/picked.lens`);
  await page.getByRole("heading", { name: "picked" }).waitFor();
  await drop(page, "dropped", facts.strace);
  await page.waitForURL(/recording\/dropped/);
  allowStatus(422);
  await drop(page, facts.hostile, "nonsense");
  await page.getByText(`${facts.hostile} is not a proclens recording`).waitFor();
  await click(page, "button", "Close");
}

async function changeSettings({ page, allowStatus }: Stage<Facts>): Promise<string> {
  allowStatus(400);
  await click(page, "link", "Settings");
  const paths = page.locator("form", { hasText: "symbols.paths" });
  await paths.getByRole("textbox").fill("/one\n\n/two");
  await paths.getByRole("button").click();
  await paths.getByText("Saved").waitFor();
  const text = page.getByLabel("Text of the rules");
  const example = await text.inputValue();
  await page.getByLabel("Name").fill("mine");
  await text.fill("[{]");
  await click(page, "button", "Save rules");
  const fault = await page.getByRole("alert").innerText();
  await text.fill(example);
  await click(page, "button", "Save rules");
  await click(page, "button", "Delete…");
  await page.getByRole("link", { name: "mine", includeHidden: true }).waitFor();
  await click(page, "button", "Delete");
  await page
    .getByRole("link", { name: "mine", includeHidden: true })
    .waitFor({ state: "detached" });
  return fault;
}

void story<Facts>(async (stage) => {
  const { page } = stage;
  await page.locator('nav[aria-label="Views"]').waitFor();
  const comparison = await compare(stage);
  const download = await downloadAndDelete(stage);
  await openFiles(stage);
  const ruleFault = await changeSettings(stage);
  await stage.visit(`/block${new URL(page.url()).search}`);
  const graphFont = await page.evaluate(
    () => getComputedStyle(document.querySelector("text") ?? document.documentElement).fontFamily,
  );
  return { comparison, download, ruleFault, graphFont };
});
