// Opens each view of a page without a server, and tells the errors that each shows.
import { story } from "./harness";

void story(async ({ page }) => {
  const tabs = page.locator('nav[aria-label="Views"] a');
  await tabs.first().waitFor();
  const errors: Record<string, string[]> = {};
  for (const tab of await tabs.all()) {
    await tab.click();
    await tab.and(page.locator("[aria-current]")).waitFor();
    await page.waitForFunction(() => !document.querySelector(".waiting, [aria-busy=true]"));
    errors[await tab.innerText()] = await page.getByRole("alert").allInnerTexts();
  }
  return errors;
});
