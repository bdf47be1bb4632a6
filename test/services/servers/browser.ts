import { existsSync } from "node:fs";
import path from "node:path";
import { type Browser, chromium } from "playwright-core";

const NAMES = ["chromium", "chromium-browser", "google-chrome"];

/** The system's Chromium, or the one that `SKEIN_CHROMIUM` names. */
export function launchChromium(): Promise<Browser> {
  const folders = (process.env.PATH ?? "").split(path.delimiter);
  const candidates = NAMES.flatMap((name) => folders.map((folder) => path.join(folder, name)));
  const executablePath = process.env.SKEIN_CHROMIUM ?? candidates.find(existsSync);
  if (!executablePath) throw new Error("These tests need Chromium. Install it, or name it in SKEIN_CHROMIUM");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}
