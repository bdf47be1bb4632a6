import axe from "axe-core";
import type { Browser, BrowserContextOptions, Page } from "playwright-core";
import { expect, onTestFinished } from "vitest";

/** Opens a view in a page that fails the test if it throws, breaks its policy, or asks another server for anything. */
export async function openConsole(browser: Browser, url: string, view = "", options: BrowserContextOptions = {}) {
  const page = await browser.newPage({ reducedMotion: "reduce", ...options });
  // A busy machine can stall a page for longer than Playwright's 30 seconds.
  page.setDefaultTimeout(120_000);
  const faults: string[] = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on(
    "console",
    (message) => /Content.Security.Policy|Trusted/i.test(message.text()) && faults.push(message.text()),
  );
  page.on("request", (request) => new URL(request.url()).origin !== url && faults.push(request.url()));
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  await page.goto(`${url}/ui/#/${view}`);
  await page.getByRole("main").waitFor();
  return page;
}

export const goTo = (page: Page, view: string) =>
  page.getByRole("navigation", { name: "Views" }).getByRole("link", { name: view }).click();

/** What axe finds serious or critical in the page as it stands, in the light theme and in the dark. */
export async function accessibilityFaults(page: Page): Promise<string[]> {
  if (!(await page.evaluate("'axe' in window"))) await page.evaluate(axe.source);
  const faults: string[] = [];
  for (const colorScheme of ["dark", "light"] as const) {
    await page.emulateMedia({ colorScheme });
    // Only colours differ between the themes.
    const options = {
      resultTypes: ["violations"],
      preload: false,
      ...(colorScheme === "dark" && { runOnly: ["color-contrast"] }),
    };
    const violations: axe.Result[] = await page.evaluate(
      `axe.run(${JSON.stringify(options)}).then((all) => all.violations)`,
    );
    for (const { id, impact, nodes } of violations) {
      if (impact === "serious" || impact === "critical") faults.push(`${colorScheme}: ${id}: ${nodes[0]?.html}`);
    }
  }
  return faults;
}
