import type { Progress } from "../../client/protocol.ts";
import { formatDuration, pluralize } from "../../config/units.ts";

const REDRAW_MS = 250;
const ERASE_LINE = "\r\x1b[K";

/** A line on the terminal that shows a statement's progress, until there is something better to show. */
export class ProgressLine {
  progress: Progress | undefined;
  private readonly started = performance.now();
  private readonly timer = process.stderr.isTTY ? setInterval(() => this.draw(), REDRAW_MS) : undefined;
  private visible = false;

  get elapsed(): string {
    return formatDuration(performance.now() - this.started);
  }

  stop(): void {
    clearInterval(this.timer);
    if (this.visible) process.stderr.write(ERASE_LINE);
    this.visible = false;
  }

  private draw(): void {
    const { state = "QUEUED", nodes = 0, totalSplits = 0, completedSplits = 0, activity } = this.progress ?? {};
    const work = totalSplits > 0 ? `, ${completedSplits}/${totalSplits} splits on ${pluralize(nodes, "node")}` : "";
    const line = `${state.toLowerCase()} ${this.elapsed}${activity ? `, ${activity}` : work}. Ctrl-C cancels`;
    process.stderr.write(ERASE_LINE + line.slice(0, (process.stderr.columns || Infinity) - 1));
    this.visible = true;
  }
}
