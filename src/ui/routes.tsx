import type { JSX } from "preact";
import { DomView } from "./dom-view.tsx";
import { theEditor } from "./editor/open-in-editor.ts";
import { advisorView } from "./views/advisor.ts";
import { queriesView } from "./views/queries.ts";
import { queryView } from "./views/query.ts";
import { tablesView } from "./views/tables.ts";
import { workersView } from "./views/workers.ts";

export interface View {
  /** In lower case, it is the first part of the view's address. */
  readonly title: string;
  /** Gets the other parts. A view starts anew when they change. */
  render(path: readonly string[]): JSX.Element;
}

export const EDITOR: View = { title: "Editor", render: () => <DomView build={() => theEditor().elements} /> };

export const VIEWS: readonly View[] = [
  EDITOR,
  {
    title: "Queries",
    render: ([id]) => <DomView build={(context) => (id ? queryView(id, context) : queriesView(context))} />,
  },
  { title: "Workers", render: () => <DomView build={workersView} /> },
  { title: "Tables", render: () => <DomView build={tablesView} /> },
  { title: "Advisor", render: () => <DomView build={advisorView} /> },
];
