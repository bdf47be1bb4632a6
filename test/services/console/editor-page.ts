import type { Page } from "playwright-core";

/** The editor's controls, as a user finds them. */
export function editorOf(page: Page) {
  const text = page.getByRole("textbox", { name: "SQL" });
  const button = (name) => page.getByRole("button", { name, exact: true });
  const idle = () => page.locator('.results[aria-busy="false"] .result').waitFor();
  async function write(sql) {
    await text.press("Control+a");
    await page.keyboard.insertText(sql);
  }
  async function start(sql) {
    await write(sql);
    await page.keyboard.press("Control+Enter");
  }
  return {
    text,
    alert: () => page.locator(".result").getByRole("alert").textContent(),
    write,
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
