/** Names that say which process made a file, so that another can tell when it has been left behind. */
import { hostname } from "node:os";

const HOST = `${hostname().replace(/\W/g, "_")}-`;

/** A restarted container gives its process the id that the last one had, so the start tells them apart. */
export const PROCESS_TAG = `${HOST}${process.pid}-${Math.round(performance.timeOrigin)}-`;

/** Whether the process whose tag starts the name has ended. Undefined if it is not of this machine. */
export function hasProcessEnded(name: string): boolean | undefined {
  if (!name.startsWith(HOST)) return undefined;
  const pid = Number.parseInt(name.slice(HOST.length), 10);
  if (pid === process.pid) return !name.startsWith(PROCESS_TAG);
  try {
    process.kill(pid, 0);
    return false;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ESRCH";
  }
}
