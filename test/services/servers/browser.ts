import { existsSync } from "node:fs";
import path from "node:path";
import { type Browser, chromium } from "playwright-core";
import puppeteer, { type Browser as BidiBrowser } from "puppeteer-core";

function findProgram(variable: string, names: readonly string[]): string {
  const folders = (process.env.PATH ?? "").split(path.delimiter);
  const candidates = names.flatMap((name) => folders.map((folder) => path.join(folder, name)));
  const program = process.env[variable] ?? candidates.find(existsSync);
  if (!program) throw new Error(`These tests need ${names[0]}. Install it, or name it in ${variable}`);
  return program;
}

export function launchChromium(): Promise<Browser> {
  const executablePath = findProgram("SKEIN_CHROMIUM", ["chromium", "chromium-browser", "google-chrome"]);
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/** Playwright drives only a Firefox of its own build, and Puppeteer any, over WebDriver BiDi. */
export function launchFirefox(): Promise<BidiBrowser> {
  const executablePath = findProgram("SKEIN_FIREFOX", ["firefox-esr", "firefox"]);
  return puppeteer.launch({
    browser: "firefox",
    executablePath,
    timeout: 0,
    defaultViewport: { width: 1280, height: 800 },
  });
}
