/** Files of the installed package. The paths are from dist/, where this code runs. */
import path from "node:path";

export const COMMAND_FILE = path.join(__dirname, "../bin/skein.cjs");
export const CONSOLE_FOLDER = path.join(__dirname, "ui");
