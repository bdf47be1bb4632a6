import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { StageSummary } from "../../client/monitoring-messages.ts";
import { formatBytes, pluralize } from "../../config/units.ts";
import { present } from "../../types/errors.ts";
import type { StageInput } from "../../types/query-records.ts";
import { Scroller } from "../components/page.tsx";
import { formatCompact } from "../monitoring/formats.ts";
import { StageCard } from "./stage-card.tsx";
import { layOut } from "./stage-layout.ts";
import "./stage-graph.css";

const ARROW = 7;
const ROW_GAP = 36;

interface Edge {
  readonly key: string;
  readonly input: StageInput;
  readonly reader: number;
  /** Where it meets the reader's lower side, from 0 to 1. */
  readonly port: number;
}

function EdgeLabel({ edge: { key, input, reader } }: { edge: Edge }): JSX.Element {
  const movement = input.keys ? `${input.kind} on ${input.keys}` : input.kind;
  return (
    <div class="edge" data-edge={key} data-kind={input.kind} title={`${movement}, to stage ${reader}`}>
      <span>
        {movement}
        <span class="unseen">, to stage {reader}:</span>
      </span>
      <span>
        {pluralize(input.rows, "row", formatCompact)} · {formatBytes(input.bytes)}
      </span>
    </div>
  );
}

interface Arrow {
  readonly edge: Edge;
  readonly line: string;
  readonly tip: string;
}

/** From the source, through its label, to the reader. */
function measureArrow(graph: HTMLElement, edge: Edge): Arrow {
  const boxOf = (selector: string): DOMRect => present(graph.querySelector(selector)?.getBoundingClientRect());
  const origin = graph.getBoundingClientRect();
  const via = boxOf(`[data-edge="${edge.key}"]`);
  const to = boxOf(`[data-stage="${edge.reader}"]`);
  const x = via.left + via.width / 2 - origin.left;
  const endX = to.left + to.width * edge.port - origin.left;
  const startY = boxOf(`[data-stage="${edge.input.stage}"]`).top - origin.top;
  const tipY = to.bottom - origin.top;
  // It turns only in the gap below the reader's row, where there are no cards.
  const rowEnd = boxOf(`[data-cell="${edge.reader}"]`).bottom - origin.top;
  const middleY = rowEnd + ROW_GAP / 2;
  const turn = `C${x} ${middleY} ${endX} ${middleY + ARROW} ${endX} ${rowEnd + ARROW}`;
  return {
    edge,
    line: `M${x} ${startY}V${rowEnd + ROW_GAP}${turn}V${tipY + ARROW}`,
    tip: `M${endX} ${tipY}l${ARROW - 1} ${ARROW + 1}h${2 - 2 * ARROW}z`,
  };
}

/** An arrow is as thick as its share of the most bytes on any. */
function Arrows({ arrows }: { arrows: readonly Arrow[] }): JSX.Element {
  const mostBytes = Math.max(1, ...arrows.map(({ edge }) => edge.input.bytes));
  return (
    <svg aria-hidden="true">
      {arrows.map(({ edge: { key, input }, line, tip }) => (
        <g key={key} data-kind={input.kind}>
          <path d={line} fill="none" stroke-width={1.5 + 3.5 * Math.sqrt(input.bytes / mostBytes)} />
          <path d={tip} stroke="none" />
        </g>
      ))}
    </svg>
  );
}

interface GraphProps {
  readonly title: string;
  /** Those of one plan. */
  readonly stages: readonly StageSummary[];
  /** Both are indexes among all of the query's stages. */
  readonly slowest: number | undefined;
  readonly chosen: number;
}

/** Rows flow upward. The grid places the cards, and the arrows are drawn once the browser has measured them. */
export function StageGraph({ title, stages, slowest, chosen }: GraphProps): JSX.Element {
  const graph = useRef<HTMLDivElement>(null);
  const [arrows, setArrows] = useState<readonly Arrow[]>([]);
  const byId = new Map(stages.map((stage) => [stage.id, stage]));
  const cells = [...layOut(stages)];
  const edges = cells
    .toSorted(([, a], [, b]) => a.column - b.column)
    .flatMap(([reader]) =>
      present(byId.get(reader)).inputs.map(
        (input, index, { length }): Edge => ({
          key: `${reader}-${index}`,
          input,
          reader,
          port: (index + 1) / (length + 1),
        }),
      ),
    );
  useLayoutEffect(() => {
    const element = present(graph.current ?? undefined);
    setArrows(edges.map((edge) => measureArrow(element, edge)));
  }, [stages]);
  // The last stage is in the middle, also of a graph that is wider than its box.
  useLayoutEffect(() => {
    const box = graph.current?.parentElement;
    box?.scrollTo({ left: (box.scrollWidth - box.clientWidth) / 2 });
  }, []);
  return (
    <>
      <h2>{title}</h2>
      <Scroller label={title}>
        <div class="graph" ref={graph} style={{ rowGap: `${ROW_GAP}px` }}>
          <Arrows arrows={arrows} />
          {cells.toReversed().map(([id, { row, column, span }]) => {
            const stage = present(byId.get(id));
            const leaving = edges.filter(({ input }) => input.stage === id);
            const gridArea = `${row + 1} / ${column + 1} / span 1 / span ${span}`;
            return (
              <div key={id} class="graph-cell" data-cell={id} style={{ gridArea }}>
                <div class="edges">
                  {leaving.map((edge) => (
                    <EdgeLabel key={edge.key} edge={edge} />
                  ))}
                </div>
                <StageCard stage={stage} isSlowest={stage.index === slowest} isChosen={stage.index === chosen} />
              </div>
            );
          })}
        </div>
      </Scroller>
    </>
  );
}
