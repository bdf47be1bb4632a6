import type { Page } from "playwright-core";

/** The editor's controls, as a user finds them. */
export function editorOf(page: Page) {
  const text = page.getByRole("textbox", { name: "SQL" });
  const button = (name) => page.getByRole("button", { name, exact: true });
  const idle = () => page.locator('.results[aria-busy="false"] .result').waitFor();
  async function start(sql, keys = "Control+Enter") {
    await text.fill(sql);
    await page.keyboard.press(keys);
  }
  return {
    text,
    button,
    idle,
    start,
    async run(sql) {
      await start(sql);
      await idle();
    },
    lines: () => page.locator(".cm-line").allTextContents(),
    cells: () => page.getByRole("gridcell").allTextContents(),
    labels: () => page.getByRole("list", { name: "Statements" }).getByRole("button").allTextContents(),
    outcome: () => page.locator(".result strong[role=status]").textContent(),
  };
}
