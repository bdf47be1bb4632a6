import type { JSX } from "preact";
import { AdvisorView } from "./advisor/advisor-view.tsx";
import { EditorPage } from "./editor/editor-page.tsx";
import { WorkersView } from "./monitoring/workers.tsx";
import { QueriesView } from "./queries/query-list.tsx";
import { QueryPage } from "./queries/query-page.tsx";
import { TablesView } from "./tables/table-list.tsx";
import { TablePage } from "./tables/table-page.tsx";

export interface View {
  /** In lower case, it is the first part of the view's address. */
  readonly title: string;
  /** Gets the other parts. A view starts anew when they change. */
  render(path: readonly string[]): JSX.Element;
}

export const EDITOR: View = { title: "Editor", render: () => <EditorPage /> };

export const VIEWS: readonly View[] = [
  EDITOR,
  { title: "Queries", render: ([id]) => (id ? <QueryPage id={id} /> : <QueriesView />) },
  { title: "Workers", render: () => <WorkersView /> },
  {
    title: "Tables",
    render: ([catalog, schema, name]) =>
      catalog && schema && name ? <TablePage catalog={catalog} schema={schema} name={name} /> : <TablesView />,
  },
  { title: "Advisor", render: () => <AdvisorView /> },
];
